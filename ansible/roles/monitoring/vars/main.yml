monitoring_packages: [prometheus]
monitoring_dashboards: "{{ playbook_dir | dirname }}/dashboards"
monitoring_prometheus_url: http://{{ cipherhop_prometheus_listen | regex_replace('^(0[.]0[.]0[.]0)?:', '127.0.0.1:') }}
monitoring_grafana_files:
  - {src: datasources/cipherhop.yml, folder: /etc/grafana/provisioning/datasources}
  - {src: providers/cipherhop.yml, folder: /etc/grafana/provisioning/dashboards}
monitoring_grafana_unit_folder: /etc/systemd/system/grafana-server.service.d
