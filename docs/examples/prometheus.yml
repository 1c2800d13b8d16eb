# Scrapes a watcher at each site. Each was started with --prometheus 0.0.0.0:9464 --tag site=NAME.
global:
  scrape_interval: 30s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: ttft-tui
    static_configs:
      - targets: ["watcher-eu.example:9464", "watcher-us.example:9464"]
