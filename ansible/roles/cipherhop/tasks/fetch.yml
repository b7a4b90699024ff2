# The login user owns the folder and fetches without sudo, which would hold each file in memory.
- name: Make a private folder on the host's disk
  ansible.builtin.tempfile:
    state: directory
    path: /var/tmp
  register: cipherhop_outgoing
  changed_when: false
  vars:
    ansible_become: false

- name: Pass the results through it
  vars:
    cipherhop_wanted: "{{ cipherhop_results | combine(cipherhop_fog_results if 'fog' in group_names else {}) }}"
  block:
    - name: Export
      ansible.builtin.shell:
        cmd: set -o pipefail; umask 022; {{ cipherhop_wanted[item] }} | gzip --no-name > {{ cipherhop_outgoing.path }}/{{ item }}
        chdir: /
        executable: /bin/bash
      loop: "{{ cipherhop_wanted | list }}"
      changed_when: false
      become: true

    - name: Make the lab's folder  # noqa: run-once[task]
      ansible.builtin.import_tasks: folder.yml
      delegate_to: localhost
      run_once: true
      vars:
        ansible_become: false

    - name: Fetch
      ansible.builtin.fetch:
        src: "{{ cipherhop_outgoing.path }}/{{ item }}"
        dest: "{{ cipherhop_lab_folder }}/results/{{ inventory_hostname }}/"
        flat: true
      loop: "{{ cipherhop_wanted | list }}"
      vars:
        ansible_become: false
  always:
    - name: Remove the folder
      ansible.builtin.file:
        path: "{{ cipherhop_outgoing.path }}"
        state: absent
      changed_when: false
      become: true
