image:
  # Build it from the Dockerfile and push it to a registry that your nodes can reach.
  repository: kyarn
  # Default: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

crds:
  # Install and upgrade the CRDs with the release. Turn this off if you apply crds/ yourself.
  # Uninstalling keeps them either way, and with them every Queue and Application.
  install: true

# One replica leads; the others stand by with warm caches.
replicas: 2
# A tracing filter, such as `debug` or `info,kyarn=debug`.
logLevel: info
extraArgs: []
resources:
  requests: {cpu: 100m, memory: 256Mi}
# Default: the class `kyarn` (1,000,000), which the chart then makes. A class that cannot preempt batch pods leaves
# upgrades and lost replicas waiting on a full cluster.
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
podLabels: {}
podAnnotations: {}

podDisruptionBudget:
  # Only with more than one replica.
  enabled: true

flowControl:
  # Give the operator its own share of the API server, and its lease the share of leader elections.
  enabled: true
  concurrencyShares: 40

rbac:
  # Extend the built-in view, edit and admin roles to Applications.
  aggregate: true
  # Groups that may read Queues and the SchedulerPolicy.
  queueViewers: ["system:authenticated"]

admission:
  # The policies that keep tenants apart. Without them anybody can claim any user's name and groups.
  enabled: true
  # Who may submit in the names of others, and where. "*" is every namespace.
  #   - namespaces: [etl]
  #     users: ["system:serviceaccount:airflow:airflow-worker"]
  #     groups: []
  proxyUsers: []
  # Namespaces in which every pod must go through kyarn.
  requireSchedulerIn: []

# Web pages and YARN's REST API. Each request acts with its own bearer token.
serve:
  enabled: false
  replicas: 1
  resources:
    requests: {cpu: 10m, memory: 64Mi}
  service:
    type: ClusterIP
    port: 8088

monitoring:
  # These two need the Prometheus operator's CRDs.
  serviceMonitor:
    enabled: false
    interval: 30s
    labels: {}
  alerts:
    enabled: false
    labels: {}
  # A ConfigMap for Grafana's dashboard sidecar.
  dashboard:
    enabled: false
    labels: {grafana_dashboard: "1"}
