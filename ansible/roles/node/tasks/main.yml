- name: Run the node as a service
  ansible.builtin.import_role:
    name: service
  vars:
    service_name: "{{ node_kind }}"
    service_state: "{{ node_names[node_kind] }}"
    service_command: /opt/cipherhop/venv/bin/cipherhop {{ node_kind }} --lab /etc/cipherhop/{{ node_kind }}/lab.toml
    service_files: >-
      {{ node_files | default([])
         + [{'src': [cipherhop_lab_folder, 'shares', node_names[node_kind], 'lab.toml'] | path_join, 'dest': 'lab.toml'}] }}
    # A node follows the rest of its share while it runs.
    service_read_at_start:
      - "{{ install_release }}"
      - "{{ cipherhop_plan.monitoring.listen }}"
      - "{{ node_tables[node_kind].metrics_port }}"
      - "{{ node_read_at_start | default([]) }}"
    service_may_finish: "{{ node_may_finish | default(false) }}"
