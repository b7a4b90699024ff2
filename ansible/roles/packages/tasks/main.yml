- name: Install {{ packages_server or 'packages' }}
  ansible.builtin.apt:
    name: "{{ packages_names }}"
    install_recommends: false
    cache_valid_time: 86400
    lock_timeout: 600
    policy_rc_d: 101 # Starts nothing.
  register: packages_result

# One that was there before is the user's, and is left alone.
- name: Keep Debian's own service from starting at boot  # noqa: no-handler
  ansible.builtin.systemd_service:
    name: "{{ packages_server }}"
    enabled: false
  when: packages_server != '' and packages_result is changed
