# docs/alerts.md says what to do about each. alerts.test.yml holds their tests.
groups:
  - name: pianoprint-services
    rules:
      # A stopped container leaves discovery, and then it has no `up` to be 0.
      - alert: PianoprintServiceDown
        expr: |
          max by (job) (up{job=~"pianoprint-.+"}) == 0
            or absent(up{job="pianoprint-gateway"})
            or absent(up{job="pianoprint-cleanup"})
            or absent(up{job="pianoprint-features"})
            or absent(up{job="pianoprint-models"})
            or absent(up{job="pianoprint-charts"})
            or absent(up{job="pianoprint-transcription"})
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "No replica of {{ $labels.job }} answers."}

      - alert: PianoprintReplicaDown
        expr: up{job=~"pianoprint-.+"} == 0 and on (job) up == 1
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} of {{ $labels.job }} does not answer."}

      - alert: PianoprintServiceCallsFailing
        expr: |
          sum by (service) (rate(pianoprint_service_calls_total{outcome="failed"}[5m]))
            / sum by (service) (rate(pianoprint_service_calls_total[5m])) > 0.05
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "{{ $value | humanizePercentage }} of the calls to {{ $labels.service }} fail."}

      - alert: PianoprintDatabaseDown
        expr: min(pianoprint_job_records_up) == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: A gateway cannot read the job records.}

      - alert: PianoprintRedisFailing
        expr: sum(rate(pianoprint_cache_errors_total[2m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: Calls to Redis keep failing.}

  # Shares are of the /v1 routes, since probes would thin them out.
  - name: pianoprint-requests
    rules:
      - alert: PianoprintServerErrors
        expr: |
          sum(rate(pianoprint_requests_total{job="pianoprint-gateway", route=~"/v1/.+", status="500"}[5m]))
            / sum(rate(pianoprint_requests_total{job="pianoprint-gateway", route=~"/v1/.+"}[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "{{ $value | humanizePercentage }} of requests end in a 500."}

      - alert: PianoprintOverloaded
        expr: |
          sum(rate(pianoprint_refusals_total{job="pianoprint-gateway", cause="overloaded"}[5m]))
            / sum(rate(pianoprint_requests_total{job="pianoprint-gateway", route=~"/v1/.+"}[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "{{ $value | humanizePercentage }} of requests are turned away for want of capacity."}

      # Audio takes seconds by nature, and has the next alert.
      - alert: PianoprintSlowAttributions
        expr: |
          histogram_quantile(0.95, sum by (le) (
            rate(pianoprint_request_seconds_bucket{job="pianoprint-gateway", route="/v1/attributions"}[5m])
          )) > 2.5
            unless on () sum(rate(pianoprint_transcribed_audio_seconds_total[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "One attribution in twenty takes over {{ $value | humanizeDuration }}."}

      - alert: PianoprintTranscriptionsWaiting
        expr: avg(avg_over_time(pianoprint_transcriptions_in_hand{job="pianoprint-transcription"}[5m])) > 4
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "{{ $value | humanize }} requests with audio are in line at each transcription service."}

      # The series begins with the first refusal, which increase() alone would miss.
      - alert: PianoprintStorageFull
        expr: |
          count(
            increase(pianoprint_requests_total{job="pianoprint-gateway", status="507"}[15m]) > 0
              or pianoprint_requests_total{job="pianoprint-gateway", status="507"}
                unless last_over_time(pianoprint_requests_total[1d] offset 15m)
          )
        labels: {severity: warning}
        annotations: {summary: An upload was refused because the disk or the quota is full.}

  # Every gateway reads these from the same records, so they take the maximum and not the sum.
  - name: pianoprint-jobs
    rules:
      - alert: PianoprintNoWorker
        expr: max by (queue) (pianoprint_queue_depth) > 0 and max by (queue) (pianoprint_workers) == 0
        for: 10m
        labels: {severity: critical}
        annotations: {summary: "Jobs wait on the {{ $labels.queue }} queue, which has no worker."}

      - alert: PianoprintQueueBacklog
        expr: max by (queue) (pianoprint_queue_oldest_seconds) > 7200 and max by (queue) (pianoprint_workers) > 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "A job has waited {{ $value | humanizeDuration }} on the {{ $labels.queue }} queue."}

      # These two totals fall when records are deleted, and increase() would count all that remain as new.
      - alert: PianoprintJobsFailing
        expr: |
          sum(max by (kind) (pianoprint_jobs_total{outcome="failed"}))
            - sum(max by (kind) (pianoprint_jobs_total{outcome="failed"} offset 1h)) >= 3
        labels: {severity: warning}
        annotations: {summary: "{{ $value }} jobs have failed in an hour."}

      - alert: PianoprintJobsCrashing
        expr: max(pianoprint_job_resumptions_total) - max(pianoprint_job_resumptions_total offset 1h) >= 3
        labels: {severity: warning}
        annotations: {summary: "Jobs have crashed {{ $value }} times in an hour."}
