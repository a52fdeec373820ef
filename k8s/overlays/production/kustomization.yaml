# Several nodes, GPUs, a shared volume, and a PostgreSQL with failover that you run or rent.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: pianoprint
resources: [../../base, worker-gpu, network.yaml]
components: [../../components/ingress]
labels:
  - pairs: {app.kubernetes.io/name: pianoprint}
    includeTemplates: true
configMapGenerator:
  - name: pianoprint-settings
    behavior: merge
    literals:
      - PIANOPRINT_ALLOWED_HOSTS=pianoprint.example
      - PIANOPRINT_STORAGE_BYTES=429496729600  # 400 GiB of the volume's 500
images:
  - {name: pianoprint, newName: pianoprint, newTag: "0.2.0"}
  - {name: pianoprint-cuda, newName: pianoprint-cuda, newTag: "0.2.0"}
patches:
  - target: {kind: PersistentVolumeClaim}
    patch: |
      - {op: replace, path: /spec/resources/requests/storage, value: 500Gi}
  - target: {kind: HorizontalPodAutoscaler, labelSelector: pianoprint/role!=worker}
    patch: |
      - {op: replace, path: /spec/minReplicas, value: 2}
      - {op: replace, path: /spec/maxReplicas, value: 8}
  # One file keeps every core busy, so only the length of the line says whether a pod is missing.
  - target: {kind: HorizontalPodAutoscaler, name: pianoprint-transcription}
    patch: |
      - op: replace
        path: /spec/metrics
        value:
          - type: Pods
            pods:
              metric: {name: pianoprint_transcriptions_in_hand}  # see prometheus-adapter.yaml
              target: {type: AverageValue, averageValue: "1"}
