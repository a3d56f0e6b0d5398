# Scrapes a whole hub. The token's owner needs the scope custom:resources:read.
scrape_configs:
  - job_name: jupyterhub-resources
    scheme: https
    metrics_path: /services/resources/metrics
    authorization:
      credentials_file: hub-token
    static_configs:
      - targets: [hub.example.org]
rule_files:
  - hub-alerts.yml
