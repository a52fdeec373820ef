# promtool test rules deploy/prometheus/alerts.test.yml
# A series has one value a minute. Each alert must stay silent at a near miss, and fire past it.
rule_files: [alerts.yml]
tests:
  # A restart is no outage. A service that fails its scrapes is, and so is one that has left discovery.
  - interval: 1m
    input_series:
      - {series: 'up{job="pianoprint-gateway", instance="a"}', values: 1x20}
      - {series: 'up{job="pianoprint-gateway", instance="b"}', values: 0x20}
      - {series: 'up{job="pianoprint-cleanup", instance="a"}', values: 1 0 1x8 0x10}
      - {series: 'up{job="pianoprint-features", instance="a"}', values: 1x20}
      - {series: 'up{job="pianoprint-models", instance="a"}', values: 1x10 stale}
      - {series: 'up{job="pianoprint-charts", instance="a"}', values: 1x10 stale}
      - {series: 'up{job="pianoprint-transcription", instance="a"}', values: 1x10 stale}
    alert_rule_test:
      - {eval_time: 1m, alertname: PianoprintServiceDown, exp_alerts: []}
      - {eval_time: 3m, alertname: PianoprintServiceDown, exp_alerts: []}
    promql_expr_test:
      - eval_time: 15m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="PianoprintServiceDown", alertstate="firing"})
        exp_samples:
          - {labels: '{severity="critical", job="pianoprint-cleanup"}', value: 1}
          - {labels: '{severity="critical", job="pianoprint-models"}', value: 1}
          - {labels: '{severity="critical", job="pianoprint-charts"}', value: 1}
          - {labels: '{severity="critical", job="pianoprint-transcription"}', value: 1}

  # One of two gateways. The only cleanup replica is left to the alert above.
  - interval: 1m
    input_series:
      - {series: 'up{job="pianoprint-gateway", instance="a"}', values: 1x20}
      - {series: 'up{job="pianoprint-gateway", instance="b"}', values: 0x20}
      - {series: 'up{job="pianoprint-cleanup", instance="a"}', values: 0x20}
    alert_rule_test:
      - {eval_time: 9m, alertname: PianoprintReplicaDown, exp_alerts: []}
    promql_expr_test:
      - eval_time: 11m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="PianoprintReplicaDown", alertstate="firing"})
        exp_samples:
          - {labels: '{severity="warning", job="pianoprint-gateway", instance="b"}', value: 1}

  # Bad files that a service refuses are no failures. Calls to models go from 2% failed to 17%.
  - interval: 1m
    input_series:
      - {series: 'pianoprint_service_calls_total{service="cleanup", outcome="refused"}', values: 0+100x40}
      - {series: 'pianoprint_service_calls_total{service="models", outcome="ok"}', values: 0+100x40}
      - {series: 'pianoprint_service_calls_total{service="models", outcome="failed"}', values: 0+2x20 60+20x19}
    alert_rule_test:
      - {eval_time: 20m, alertname: PianoprintServiceCallsFailing, exp_alerts: []}
    promql_expr_test:
      - eval_time: 35m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="PianoprintServiceCallsFailing", alertstate="firing"})
        exp_samples:
          - {labels: '{severity="critical", service="models"}', value: 1}

  # One bad scrape, and later one gateway of two cut off.
  - interval: 1m
    input_series:
      - {series: 'pianoprint_job_records_up{instance="a"}', values: 1x20}
      - {series: 'pianoprint_job_records_up{instance="b"}', values: 1 0 1x8 0x10}
    alert_rule_test:
      - {eval_time: 1m, alertname: PianoprintDatabaseDown, exp_alerts: []}
      - {eval_time: 3m, alertname: PianoprintDatabaseDown, exp_alerts: []}
    promql_expr_test:
      - eval_time: 15m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="PianoprintDatabaseDown", alertstate="firing"})
        exp_samples:
          - {labels: '{severity="critical"}', value: 1}

  # One burst, and later errors that go on.
  - interval: 1m
    input_series:
      - {series: 'pianoprint_cache_errors_total', values: 0 9x19 16+7x19}
    alert_rule_test:
      - {eval_time: 2m, alertname: PianoprintRedisFailing, exp_alerts: []}
      - {eval_time: 7m, alertname: PianoprintRedisFailing, exp_alerts: []}
    promql_expr_test:
      - eval_time: 30m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="PianoprintRedisFailing", alertstate="firing"})
        exp_samples:
          - {labels: '{severity="warning"}', value: 1}

  # From 0.5% to 5%. Refusals are not errors, and probes do not hide any.
  - interval: 1m
    input_series:
      - {series: 'pianoprint_requests_total{job="pianoprint-gateway", route="/v1/attributions", status="200"}', values: 0+100x40}
      - {series: 'pianoprint_requests_total{job="pianoprint-gateway", route="/v1/attributions", status="422"}', values: 0+50x40}
      - {series: 'pianoprint_requests_total{job="pianoprint-gateway", route="/v1/attributions", status="503"}', values: 0+50x40}
      - {series: 'pianoprint_requests_total{job="pianoprint-gateway", route="/readyz", status="200"}', values: 0+9000x40}
      - {series: 'pianoprint_requests_total{job="pianoprint-gateway", route="/v1/attributions", status="500"}', values: 0+1x20 30+10x19}
    alert_rule_test:
      - {eval_time: 20m, alertname: PianoprintServerErrors, exp_alerts: []}
    promql_expr_test:
      - eval_time: 35m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="PianoprintServerErrors", alertstate="firing"})
        exp_samples:
          - {labels: '{severity="critical"}', value: 1}

  # From 2% to 20%. What an inner service refuses is counted once, at the gateway.
  - interval: 1m
    input_series:
      - {series: 'pianoprint_requests_total{job="pianoprint-gateway", route="/v1/attributions", status="200"}', values: 0+100x40}
      - {series: 'pianoprint_refusals_total{job="pianoprint-gateway", cause="overloaded"}', values: 0+2x20 60+20x19}
      - {series: 'pianoprint_refusals_total{job="pianoprint-models", cause="overloaded"}', values: 0+50x40}
    alert_rule_test:
      - {eval_time: 20m, alertname: PianoprintOverloaded, exp_alerts: []}
    promql_expr_test:
      - eval_time: 40m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="PianoprintOverloaded", alertstate="firing"})
        exp_samples:
          - {labels: '{severity="warning"}', value: 1}

  # From 2% of requests over 2.5 s to 20%.
  - interval: 1m
    input_series:
      - {series: 'pianoprint_request_seconds_bucket{job="pianoprint-gateway", route="/v1/attributions", le="2.5"}', values: 0+98x20 2040+80x29}
      - {series: 'pianoprint_request_seconds_bucket{job="pianoprint-gateway", route="/v1/attributions", le="10.0"}', values: 0+100x50}
      - {series: 'pianoprint_request_seconds_bucket{job="pianoprint-gateway", route="/v1/attributions", le="+Inf"}', values: 0+100x50}
    alert_rule_test:
      - {eval_time: 20m, alertname: PianoprintSlowAttributions, exp_alerts: []}
    promql_expr_test:
      - eval_time: 45m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="PianoprintSlowAttributions", alertstate="firing"})
        exp_samples:
          - {labels: '{severity="warning"}', value: 1}

  # Attributions that are slow because they are of audio.
  - interval: 1m
    input_series:
      - {series: 'pianoprint_request_seconds_bucket{job="pianoprint-gateway", route="/v1/attributions", le="2.5"}', values: 0x30}
      - {series: 'pianoprint_request_seconds_bucket{job="pianoprint-gateway", route="/v1/attributions", le="10.0"}', values: 0+2x30}
      - {series: 'pianoprint_request_seconds_bucket{job="pianoprint-gateway", route="/v1/attributions", le="+Inf"}', values: 0+2x30}
      - {series: 'pianoprint_transcribed_audio_seconds_total{job="pianoprint-transcription"}', values: 0+120x30}
    alert_rule_test:
      - {eval_time: 25m, alertname: PianoprintSlowAttributions, exp_alerts: []}
    promql_expr_test: []

  # Two replicas, with lines of four on average and then of six.
  - interval: 1m
    input_series:
      - {series: 'pianoprint_transcriptions_in_hand{job="pianoprint-transcription", instance="a"}', values: 6x20 8x20}
      - {series: 'pianoprint_transcriptions_in_hand{job="pianoprint-transcription", instance="b"}', values: 2x20 4x20}
    alert_rule_test:
      - {eval_time: 20m, alertname: PianoprintTranscriptionsWaiting, exp_alerts: []}
    promql_expr_test:
      - eval_time: 40m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="PianoprintTranscriptionsWaiting", alertstate="firing"})
        exp_samples:
          - {labels: '{severity="warning"}', value: 1}

  # The very first refusal counts, and the alert ends when there are no more.
  - interval: 1m
    input_series:
      - {series: 'pianoprint_requests_total{job="pianoprint-gateway", route="/v1/attributions", status="200"}', values: 0+100x60}
      - {series: 'pianoprint_requests_total{job="pianoprint-gateway", route="/v1/attributions", status="507"}', values: _x10 1x29 2x20}
    alert_rule_test:
      - {eval_time: 5m, alertname: PianoprintStorageFull, exp_alerts: []}
      - {eval_time: 35m, alertname: PianoprintStorageFull, exp_alerts: []}
    promql_expr_test:
      - eval_time: 11m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="PianoprintStorageFull", alertstate="firing"})
        exp_samples:
          - {labels: '{severity="warning"}', value: 1}
      - eval_time: 42m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="PianoprintStorageFull", alertstate="firing"})
        exp_samples:
          - {labels: '{severity="warning"}', value: 1}

  # An empty gpu queue needs no worker. The cpu queue loses its own.
  - interval: 1m
    input_series:
      - {series: 'pianoprint_queue_depth{queue="cpu", instance="a"}', values: 2x40}
      - {series: 'pianoprint_queue_depth{queue="cpu", instance="b"}', values: 2x40}
      - {series: 'pianoprint_workers{queue="cpu", instance="a"}', values: 1x19 0x20}
      - {series: 'pianoprint_workers{queue="cpu", instance="b"}', values: 1x19 0x20}
      - {series: 'pianoprint_queue_depth{queue="gpu"}', values: 0x40}
      - {series: 'pianoprint_workers{queue="gpu"}', values: 0x40}
    alert_rule_test:
      - {eval_time: 19m, alertname: PianoprintNoWorker, exp_alerts: []}
      - {eval_time: 25m, alertname: PianoprintNoWorker, exp_alerts: []}
    promql_expr_test:
      - eval_time: 31m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="PianoprintNoWorker", alertstate="firing"})
        exp_samples:
          - {labels: '{severity="critical", queue="cpu"}', value: 1}

  # Two gateways report the same wait, which passes two hours at minute 20.
  - interval: 1m
    input_series:
      - {series: 'pianoprint_queue_oldest_seconds{queue="cpu", instance="a"}', values: 6000+60x40}
      - {series: 'pianoprint_queue_oldest_seconds{queue="cpu", instance="b"}', values: 6000+60x40}
      - {series: 'pianoprint_workers{queue="cpu", instance="a"}', values: 1x40}
      - {series: 'pianoprint_workers{queue="cpu", instance="b"}', values: 1x40}
    alert_rule_test:
      - {eval_time: 19m, alertname: PianoprintQueueBacklog, exp_alerts: []}
    promql_expr_test:
      - eval_time: 30m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="PianoprintQueueBacklog", alertstate="firing"})
        exp_samples:
          - {labels: '{severity="warning", queue="cpu"}', value: 1}

  # Two failures seen by two gateways, then old records deleted, then three failures.
  - interval: 1m
    input_series:
      - {series: 'pianoprint_jobs_total{kind="batch", outcome="failed", instance="a"}', values: 50x69 52x19 40x69 43x20}
      - {series: 'pianoprint_jobs_total{kind="batch", outcome="failed", instance="b"}', values: 50x69 52x19 40x69 43x20}
    alert_rule_test:
      - {eval_time: 80m, alertname: PianoprintJobsFailing, exp_alerts: []}
      - {eval_time: 100m, alertname: PianoprintJobsFailing, exp_alerts: []}
    promql_expr_test:
      - eval_time: 170m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="PianoprintJobsFailing", alertstate="firing"})
        exp_samples:
          - {labels: '{severity="warning"}', value: 1}

  # Likewise for crashes.
  - interval: 1m
    input_series:
      - {series: 'pianoprint_job_resumptions_total{instance="a"}', values: 50x69 52x19 40x69 43x20}
      - {series: 'pianoprint_job_resumptions_total{instance="b"}', values: 50x69 52x19 40x69 43x20}
    alert_rule_test:
      - {eval_time: 80m, alertname: PianoprintJobsCrashing, exp_alerts: []}
      - {eval_time: 100m, alertname: PianoprintJobsCrashing, exp_alerts: []}
    promql_expr_test:
      - eval_time: 170m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="PianoprintJobsCrashing", alertstate="firing"})
        exp_samples:
          - {labels: '{severity="warning"}', value: 1}
