{{- if .Values.serve.enabled }}
# This account has no rights: each request brings its own token.
apiVersion: v1
kind: ServiceAccount
{{ include "kyarn.namespacedMetadata" (list $ "kyarn-serve") }}
---
apiVersion: apps/v1
kind: Deployment
{{ include "kyarn.namespacedMetadata" (list $ "kyarn-serve") }}
spec:
  replicas: {{ .Values.serve.replicas }}
  selector:
    matchLabels:
      {{- include "kyarn.selector" "serve" | nindent 6 }}
  template:
    metadata:
      {{- include "kyarn.podMetadata" (list $ "serve") | nindent 6 }}
    spec:
      serviceAccountName: kyarn-serve
      {{- include "kyarn.podSettings" . | nindent 6 }}
      containers:
        - name: serve
          args: [serve, "--listen=0.0.0.0:8088"]
          {{- include "kyarn.containerSettings" . | nindent 10 }}
          ports:
            - {name: web, containerPort: 8088}
          readinessProbe:
            tcpSocket: {port: web}
            periodSeconds: 2
          resources:
            {{- toYaml .Values.serve.resources | nindent 12 }}
---
apiVersion: v1
kind: Service
{{ include "kyarn.namespacedMetadata" (list $ "kyarn-serve") }}
spec:
  type: {{ .Values.serve.service.type }}
  selector:
    {{- include "kyarn.selector" "serve" | nindent 4 }}
  ports:
    - {name: web, port: {{ .Values.serve.service.port }}, targetPort: web}
{{- end }}
