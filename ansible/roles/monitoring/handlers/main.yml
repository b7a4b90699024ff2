# By a pattern, which does nothing where Grafana is absent or stopped.
- name: Restart Grafana
  ansible.builtin.shell: systemctl daemon-reload && systemctl try-restart 'grafana-server*' # noqa: command-instead-of-module
  changed_when: true
