# Its master needs all that masters may hold.
apiVersion: kyarn.io/v1alpha1
kind: Application
metadata:
  name: next
  annotations: {sim.kyarn.io/at: 1m}
spec:
  queue: spark
  master:
    template:
      metadata:
        annotations: {sim.kyarn.io/runs-for: 2s}
      spec:
        containers:
          - name: master
            image: busybox:stable
            command: [sh, -c, 'sleep 2']
            resources: {requests: {cpu: 100m, memory: 4Gi}}
