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
  # The name of a Secret of the type kubernetes.io/tls in the release's namespace. With one, it speaks HTTPS.
  tlsSecret: ""

# Keeps applications, their pods, logs and usage after Kubernetes has forgotten them: see docs/history.md.
history:
  enabled: false
  # Groups that may ask it. It tells each caller only what Kubernetes lets them read.
  callers: ["system:authenticated"]
  # How long records wait in the cluster while it is down.
  hold: 24h
  keepRecords: 400d
  keepLogs: 30d
  # Of the end of each container's log, and of all logs once compressed.
  logSize: 10Mi
  allLogsSize: 10Gi
  # An object store for the logs, such as s3://bucket/prefix. Default: the volume.
  logs: ""
  # A Secret whose keys become its environment: KYARN_HISTORY_DATABASE for PostgreSQL, and the object store's AWS_,
  # GOOGLE_ or AZURE_ settings.
  secret: ""
  # For a cloud's workload identity.
  serviceAccountAnnotations: {}
  # Uninstalling keeps the claim that the chart makes.
  volume:
    size: 20Gi
    storageClassName: ""
    existingClaim: ""
  extraArgs: []
  resources:
    requests: {cpu: 50m, memory: 256Mi}

# A ResourceManager for Hadoop's own clients. A submission is a shell command in somebody's name: see docs/yarn-gateway.md.
gateway:
  enabled: false
  # `token`, from `kyarn login`, or `simple`, which believes any name that a client gives.
  auth: token
  # Where containers may run. They must exist. With simple auth, work goes to the first unless `users` says otherwise.
  namespaces: []
  # For simple auth, such as `alice: {namespace: etl, groups: [analysts]}`.
  users: {}
  containers:
    # Has Java, Hadoop, bash and kyarn. Build it from examples/yarn/Dockerfile.
    image: ""
    # Files, such as core-site.xml, that replace the image's HADOOP_CONF_DIR.
    hadoopConfig: {}
    # Merged into the spec of each pod, and into its container. Both pass Pod Security's `restricted` as they are.
    podSpec: {}
    container: {}
    podLabels: {}
    podAnnotations: {}
  # A DaemonSet for the shuffle of MapReduce and Tez, `yarn logs`, and a cache of containers' files. It runs as root on the
  # nodes' network with a host path, so the release's namespace must allow that. The containers stay `restricted`.
  agent:
    enabled: false
    hostPath: /var/lib/kyarn
    port: 13562
    # Of that path on each node, and of the cache within it.
    maxDisk: 100Gi
    cacheSize: 10Gi
    # Where finished applications' logs go, as by yarn.nodemanager.remote-app-log-dir. It must exist, with mode 1777.
    # Empty keeps none.
    logFolder: /tmp/logs
    # The folder in each user's there. Hadoop before 3.3 looks in `logs`.
    logSuffix: bucket-logs-tfile
    # It must run wherever containers can.
    nodeSelector: {}
    tolerations: [{operator: Exists}]
    resources:
      requests: {cpu: 10m, memory: 64Mi}
  # Take applications whose master runs in their client, where it counts against no limit.
  unmanagedMasters: false
  service:
    type: ClusterIP
    port: 8032
    # If set, pods and the published yarn-site.xml use it in place of the Service's DNS name.
    clusterIP: ""
  # Masters start containers through this port of each node, at the node's InternalIP or Hostname.
  nodePort: 30841
  nodeAddress: InternalIP
  networkPolicy:
    enabled: true
    # NetworkPolicy peers that may connect, beside the pods of `namespaces`: `- ipBlock: {cidr: 10.1.0.0/16}`.
    clients: []
  # Where browsers reach `kyarn serve`, for tracking URLs.
  webUrl: ""
  extraArgs: []
  resources:
    requests: {cpu: 50m, memory: 128Mi}

monitoring:
  # Above 0, usage is also reported by user, for at most this many. Whoever can reach /metrics then sees their names.
  userMetrics: 0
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
