- name: Take cipherhop's files out of Grafana
  ansible.builtin.file:
    path: "{{ item }}"
    state: absent
  loop:
    - "{{ monitoring_grafana_unit_folder }}/cipherhop.conf"
    - /etc/grafana/provisioning/datasources/cipherhop.yml
    - /etc/grafana/provisioning/dashboards/cipherhop.yml
    - /etc/grafana/cipherhop
  notify: Restart Grafana
