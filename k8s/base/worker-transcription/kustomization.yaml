apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../templates/worker]
nameSuffix: -worker-transcription
labels:
  - pairs: {app.kubernetes.io/component: worker-transcription}
    includeSelectors: true
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: pianoprint}
      spec:
        template:
          spec:
            containers:
              - name: main
                args: [worker, --queue, transcription]
                resources: {requests: {cpu: "1", memory: 1536Mi}, limits: {memory: 4Gi}}
  - target: {kind: HorizontalPodAutoscaler}
    patch: |
      - {op: replace, path: /spec/metrics/0/external/metric/selector/matchLabels/queue, value: transcription}
