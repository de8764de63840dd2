apiVersion: apps/v1
kind: Deployment
{{ include "kyarn.namespacedMetadata" (list $ "kyarn") }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      {{- include "kyarn.selector" "operator" | nindent 6 }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      {{- include "kyarn.podMetadata" (list $ "operator") | nindent 6 }}
    spec:
      serviceAccountName: kyarn
      {{- include "kyarn.podSettings" . | nindent 6 }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          # As a mere preference, it would put both replicas on whichever node of a full cluster has room.
          whenUnsatisfiable: DoNotSchedule
          nodeTaintsPolicy: Honor
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              {{- include "kyarn.selector" "operator" | nindent 14 }}
      containers:
        - name: operator
          args:
            - operator
            - --listen=0.0.0.0:8080
            - --lease-namespace={{ .Release.Namespace }}
            - --lease-name=kyarn
            {{- with .Values.monitoring.userMetrics }}
            - --user-metrics={{ int . }}
            {{- end }}
            {{- if .Values.history.enabled }}
            - --history-namespace={{ .Release.Namespace }}
            - --history-hold={{ .Values.history.hold }}
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          {{- include "kyarn.containerSettings" . | nindent 10 }}
          ports:
            - {name: http, containerPort: 8080}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
{{- if and .Values.podDisruptionBudget.enabled (gt (int .Values.replicas) 1) }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "kyarn.namespacedMetadata" (list $ "kyarn") }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "kyarn.selector" "operator" | nindent 6 }}
{{- end }}
