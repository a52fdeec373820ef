# To add a service: copy a folder, list it here, and give its address in ../kustomization.yaml.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [cleanup, features, models, charts, transcription]
labels:
  - pairs: {pianoprint/role: service}
    includeTemplates: true
