apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: pianoprint
  annotations:  # for an nginx controller; give another the same limits
    nginx.ingress.kubernetes.io/proxy-body-size: 16g  # PIANOPRINT_MAX_AUDIO_BYTES
    nginx.ingress.kubernetes.io/proxy-request-buffering: "off"  # so that a refusal comes before the upload
    nginx.ingress.kubernetes.io/proxy-read-timeout: "600"  # a corpus is read, or audio transcribed, before its upload is answered
spec:
  tls: [{hosts: [replaced], secretName: pianoprint-tls}]
  rules:
    - host: replaced
      http:
        paths:
          - path: /
            pathType: Prefix
            backend: {service: {name: pianoprint-gateway, port: {name: http}}}
