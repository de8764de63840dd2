# The master passes its memory limit in both attempts.
apiVersion: kyarn.io/v1alpha1
kind: Application
metadata: {name: pi}
spec:
  master:
    template:
      metadata:
        annotations: {sim.kyarn.io/runs-for: 1s, sim.kyarn.io/exit-codes: OOM}
      spec:
        containers:
          - name: master
            image: busybox:stable
            command: [sh, -c, 'exec tail /dev/zero']
            resources: {requests: {cpu: 100m}, limits: {memory: 64Mi}}
