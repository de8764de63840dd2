# Four tasks, which fit within half of the demo's cluster.
apiVersion: kyarn.io/v1alpha1
kind: Application
metadata: {name: report, namespace: default}
spec:
  queue: root.analytics
  completeWhen: WorkersFinish
  master:
    template:
      spec:
        containers:
          - name: master
            image: busybox:stable
            command: [sh, -c, "trap exit TERM; echo leading; sleep inf & wait"]
            resources: {requests: {cpu: 100m, memory: 128Mi}}
  workers:
    - name: task
      count: 4
      template:
        metadata:
          annotations: {sim.kyarn.io/runs-for: 5m} # for the simulator and for stand-in nodes
        spec:
          containers:
            - name: task
              image: busybox:stable
              command: [sh, -c, "trap 'echo told to stop; exit 143' TERM; echo working; sleep 5m & wait"]
              resources: {requests: {cpu: 100m, memory: 1200Mi}}
