- name: Run the gateway node
  ansible.builtin.import_role:
    name: node
  vars:
    node_kind: gateway
