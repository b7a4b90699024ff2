"""Prometheus's configuration and Grafana's dashboards."""
