apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [namespace.yaml, home.yaml, network.yaml, gateway, services, worker-cpu, worker-transcription, redis]
configMapGenerator:
  - name: pianoprint-settings
    literals:
      - PIANOPRINT_HOST=0.0.0.0
      - PIANOPRINT_PORT=3000
      - PIANOPRINT_CLEANUP_URL=http://pianoprint-cleanup:3000
      - PIANOPRINT_FEATURES_URL=http://pianoprint-features:3000
      - PIANOPRINT_MODELS_URL=http://pianoprint-models:3000
      - PIANOPRINT_CHARTS_URL=http://pianoprint-charts:3000
      - PIANOPRINT_TRANSCRIPTION_URL=http://pianoprint-transcription:3000
