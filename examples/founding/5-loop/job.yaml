# A job to run again and again.
apiVersion: kyarn.io/v1alpha1
kind: Application
metadata: {name: job}
spec:
  completeWhen: WorkersFinish
  master:
    template:
      spec:
        containers:
          - name: master
            image: busybox:stable
            command: [sh, -c, 'trap exit TERM; sleep inf & wait']
            resources: {requests: {cpu: 100m, memory: 64Mi}}
  workers:
    - name: task
      count: 2
      template:
        metadata:
          annotations: {sim.kyarn.io/runs-for: 0s}
        spec:
          containers:
            - name: task
              image: busybox:stable
              command: [sh, -c, 'true']
              resources: {requests: {cpu: 100m, memory: 64Mi}}
