- name: Run the fog node
  ansible.builtin.import_role:
    name: node
  vars:
    node_kind: fog
