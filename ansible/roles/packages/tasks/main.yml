# Much quicker than apt on a Pi Zero, and it needs no network.
- name: Look for {{ packages_title }}
  ansible.builtin.command:
    argv: "{{ ['dpkg-query', '--show', '--showformat=${db:Status-Status} '] + packages_names }}"
    expand_argument_vars: false
  register: packages_status
  changed_when: false
  failed_when: false

- name: Install {{ packages_title }}
  ansible.builtin.apt:
    name: "{{ packages_names }}"
    install_recommends: false
    update_cache: true
    lock_timeout: 600
    policy_rc_d: 101 # Starts nothing.
  register: packages_result
  when: packages_status.rc != 0 or packages_status.stdout.split() | unique != ['installed']

# One that was there before is the user's, and is left alone.
- name: Keep Debian's own service from starting at boot  # noqa: no-handler
  ansible.builtin.systemd_service:
    name: "{{ packages_server }}"
    enabled: false
  when: packages_server != '' and packages_result is changed
