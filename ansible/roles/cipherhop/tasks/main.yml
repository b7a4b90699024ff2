- name: Check the inventory  # noqa: run-once[task]
  ansible.builtin.fail:
    msg: "{{ cipherhop_problems }}"
  vars:
    cipherhop_problems: "{{ (lookup('template', 'problems.j2') or '').splitlines() | select }}"
  when: cipherhop_problems | length > 0
  run_once: true

- name: Make the lab on the controller  # noqa: run-once[task]
  ansible.builtin.import_tasks: lab.yml
  delegate_to: localhost
  run_once: true
  environment:
    CIPHERHOP_PLUGINS: "{{ cipherhop_plugin_paths | join(':') }}"
  vars:
    ansible_become: false
