apiVersion: 1
providers:
  - name: cipherhop
    type: file
    allowUiUpdates: false
    options:
      path: /etc/grafana/cipherhop
