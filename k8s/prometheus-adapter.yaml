# Values for the prometheus-adapter chart. They publish the metrics that workers and transcription scale on.
# Running jobs count too, or a worker would be removed just because it had emptied the queue.
# A large batch counts once more for every 300 chunks (9,600 files) left: minutes of work for a new worker.
# A batch of audio counts once more for every chunk (one file) but the last, since each takes long.
# Every gateway reports the same figures, hence max.
rules:
  external:
    - seriesQuery: pianoprint_queue_depth
      resources: {overrides: {namespace: {resource: namespace}}}
      name: {matches: ^pianoprint_queue_depth$, as: pianoprint_queue_jobs}
      metricsQuery: >-
        max by (queue) (pianoprint_queue_depth{<<.LabelMatchers>>})
        + max by (queue) (pianoprint_jobs_running{<<.LabelMatchers>>})
        + (
          clamp_min(max by (queue) (pianoprint_batch_chunks_left{<<.LabelMatchers>>, queue="transcription"}) - 1, 0)
          or floor(max by (queue) (pianoprint_batch_chunks_left{<<.LabelMatchers>>}) / 300)
        )
  custom:
    - seriesQuery: pianoprint_transcriptions_in_hand{job="pianoprint-transcription"}
      resources: {overrides: {namespace: {resource: namespace}, pod: {resource: pod}}}
      metricsQuery: max by (<<.GroupBy>>) (avg_over_time(<<.Series>>{<<.LabelMatchers>>}[2m]))
