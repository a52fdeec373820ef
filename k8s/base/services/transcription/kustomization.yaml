apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../../templates/server]
nameSuffix: -transcription
labels:
  - pairs: {app.kubernetes.io/component: transcription}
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
                args: [serve, --service, transcription]
                resources: {requests: {cpu: "1", memory: 1536Mi}, limits: {memory: 2Gi}}
            # Uploads wait here, and a video of a few minutes can be of gigabytes.
            volumes: [{name: tmp, emptyDir: {sizeLimit: 20Gi}}]
