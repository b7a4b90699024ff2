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
    # One that has reached the end of its file no longer follows its share.
    node_may_finish: "{{ publisher_reads_file }}"
    node_read_at_start: "{{ [publisher_source, publisher_file.stat.checksum | default('')] if publisher_reads_file else [] }}"
