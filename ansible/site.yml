# Deploys or upgrades a lab: ansible-playbook -i INVENTORY site.yml
- name: Deploy cipherhop
  hosts: all
  gather_facts: false
  become: true
  roles:
    - role: cipherhop
      tags: [lab]
      any_errors_fatal: true
    - install
    - role: broker
      when: "'brokers' in group_names"
    - role: fog
      when: "'fog' in group_names"
    - role: gateway
      when: "'gateways' in group_names"
    - role: publisher
      when: "'publishers' in group_names"
    - role: monitoring
      when: "'monitoring' in group_names"
  tasks:
    - name: Remove the services that the inventory no longer gives this host
      ansible.builtin.import_role:
        name: service
        tasks_from: remove
      vars:
        service_kept: "{{ cipherhop_services }}"

    - name: Wait for the nodes
      ansible.builtin.import_role:
        name: node
        tasks_from: wait

    - name: Say what comes next  # noqa: run-once[task]
      ansible.builtin.debug:
        msg: "Measure it with: cipherhop run --lab {{ cipherhop_lab_file }}"
      run_once: true
