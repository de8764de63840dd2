# Nine tasks, which fill the demo's three nodes of 4Gi.
apiVersion: kyarn.io/v1alpha1
kind: Application
metadata: {name: nightly, namespace: default}
spec:
  queue: root.etl
  completeWhen: WorkersFinish
  master:
    template:
      spec:
        containers:
          - name: master
            image: busybox:stable
            command: [sh, -c, "trap exit TERM; echo leading; sleep inf & wait"]
            resources: {requests: {cpu: 100m, memory: 160Mi}}
  workers:
    - name: task
      count: 9
      template:
        metadata:
          annotations: {sim.kyarn.io/runs-for: 60m} # for the simulator and for stand-in nodes
        spec:
          containers:
            - name: task
              image: busybox:stable
              command: [sh, -c, "trap 'echo told to stop; exit 143' TERM; echo working; sleep 60m & wait"]
              resources: {requests: {cpu: 100m, memory: 1200Mi}}
