- name: Take the checksum of the file to replay
  ansible.builtin.stat:
    path: "{{ publisher_replay }}"
    follow: true
  register: publisher_file
  when: cipherhop_replay is defined
  delegate_to: localhost
  vars:
    ansible_become: false

- name: Run the publisher node
  ansible.builtin.import_role:
    name: node
  vars:
    node_kind: publisher
    node_files: "{{ [{'src': publisher_replay, 'dest': 'replay/'}] if cipherhop_replay is defined else [] }}"
    node_may_finish: "{{ '/' in publisher_source.source | default('') }}"
    # Without a restart, a missing sensor would go unnoticed, and a finished replay stay finished.
    node_read_at_start: ["{{ publisher_source }}", "{{ publisher_file.stat.checksum | default('') }}"]
