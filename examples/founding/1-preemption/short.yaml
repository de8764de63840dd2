# Its master takes the free 2Gi. Its task has room only once one of the long job's is evicted.
apiVersion: kyarn.io/v1alpha1
kind: Application
metadata:
  name: short
  annotations: {sim.kyarn.io/at: 30s}
spec:
  queue: cjmQ
  completeWhen: WorkersFinish
  master:
    template:
      spec:
        containers:
          - name: master
            image: busybox:stable
            command: [sh, -c, 'trap exit TERM; sleep inf & wait']
            resources: {requests: {cpu: 100m, memory: 2Gi}}
  workers:
    - name: task
      count: 1
      template:
        metadata:
          annotations: {sim.kyarn.io/runs-for: 2s}
        spec:
          containers:
            - name: task
              image: busybox:stable
              command: [sh, -c, 'sleep 2']
              resources: {requests: {cpu: 100m, memory: 2Gi}}
