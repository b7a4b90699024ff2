"""Grafana's dashboards and provisioning. `python -m cipherhop.dashboards.grafana` writes json/."""
