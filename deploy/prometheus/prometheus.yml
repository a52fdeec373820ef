global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

# Compose gives a service's name one address for each replica, so every replica is scraped.
scrape_configs:
  - job_name: pianoprint-gateway
    dns_sd_configs: [{names: [gateway], type: A, port: 9090}]
  - job_name: pianoprint-cleanup
    dns_sd_configs: [{names: [cleanup], type: A, port: 3000}]
  - job_name: pianoprint-features
    dns_sd_configs: [{names: [features], type: A, port: 3000}]
  - job_name: pianoprint-models
    dns_sd_configs: [{names: [models], type: A, port: 3000}]
  - job_name: pianoprint-charts
    dns_sd_configs: [{names: [charts], type: A, port: 3000}]
  - job_name: pianoprint-transcription
    dns_sd_configs: [{names: [transcription], type: A, port: 3000}]
