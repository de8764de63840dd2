# Each master crashes while some of its eight tasks still wait for room.
apiVersion: kyarn.io/v1alpha1
kind: Application
metadata: {name: crashing}
spec:
  queue: spark
  maxAttempts: 3
  master:
    template:
      metadata:
        annotations: {sim.kyarn.io/runs-for: 2s, sim.kyarn.io/exit-codes: "1"}
      spec:
        containers:
          - name: master
            image: busybox:stable
            command: [sh, -c, 'sleep 2; exit 1']
            resources: {requests: {cpu: 100m, memory: 1Gi}}
  workers:
    - name: task
      count: 8
      template:
        spec:
          containers:
            - name: task
              image: busybox:stable
              command: [sh, -c, 'trap exit TERM; sleep inf & wait']
              resources: {requests: {cpu: 100m, memory: 3Gi}}
