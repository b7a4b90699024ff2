# Prometheus reads rules.yml and targets.json from this file's folder, and follows changes to the
# second. Write it with: cipherhop targets --lab FILE > targets.json
global:
  scrape_interval: 5s
  scrape_timeout: 4s
  evaluation_interval: 5s

rule_files: [rules.yml]

scrape_configs:
  - job_name: cipherhop
    # A target has its node's own `node` and `role`, so that `up` has them too.
    honor_labels: true
    file_sd_configs:
      - files: [targets.json]
        refresh_interval: 10s # A change behind a symbolic link is not announced.
