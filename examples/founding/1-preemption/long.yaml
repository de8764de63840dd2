# On a node of 24Gi five tasks start, the sixth waits, and 2Gi stay free.
apiVersion: kyarn.io/v1alpha1
kind: Application
metadata: {name: long}
spec:
  queue: slotsQ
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
      count: 6
      template:
        metadata:
          annotations: {sim.kyarn.io/runs-for: 10m}
        spec:
          containers:
            - name: task
              image: busybox:stable
              command: [sh, -c, 'trap exit TERM; sleep 10m & wait']
              resources: {requests: {cpu: 100m, memory: 4Gi}}
