{{- if .Values.serve.enabled }}
apiVersion: v1
kind: ServiceAccount
{{ include "kyarn.namespacedMetadata" (list $ "kyarn-serve") }}
---
# Each request is answered with its own token. These rights only keep the usage history and find a tenant's namespaces.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "kyarn.metadata" (list $ "kyarn-serve") }}
rules:
  - apiGroups: [kyarn.io]
    resources: [queues]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
{{ include "kyarn.metadata" (list $ "kyarn-serve") }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kyarn-serve}
subjects:
  - {kind: ServiceAccount, name: kyarn-serve, namespace: {{ .Release.Namespace | quote }}}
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
          args:
            - serve
            - --listen=0.0.0.0:8088
            {{- if .Values.serve.tlsSecret }}
            - --tls-cert=/tls/tls.crt
            - --tls-key=/tls/tls.key
            {{- end }}
            {{- if .Values.gateway.enabled }}
            - --gateway={{ include "kyarn.gatewayAddress" . }}
            - --gateway-namespace={{ join "," .Values.gateway.namespaces }}
            {{- end }}
          {{- include "kyarn.containerSettings" . | nindent 10 }}
          ports:
            - {name: web, containerPort: 8088}
          readinessProbe:
            httpGet: {path: /healthz, port: web{{ if .Values.serve.tlsSecret }}, scheme: HTTPS{{ end }}}
            periodSeconds: 2
          resources:
            {{- toYaml .Values.serve.resources | nindent 12 }}
          {{- with .Values.serve.tlsSecret }}
          volumeMounts:
            - {name: tls, mountPath: /tls, readOnly: true}
      volumes:
        - {name: tls, secret: {secretName: {{ quote . }}}}
          {{- end }}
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
