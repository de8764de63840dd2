# The first master fails, as on faulty hardware. Its node is still the emptiest when the second is placed.
apiVersion: kyarn.io/v1alpha1
kind: Application
metadata: {name: job}
spec:
  master:
    template:
      metadata:
        annotations: {sim.kyarn.io/runs-for: 2s, sim.kyarn.io/exit-codes: "1,0"}
      spec:
        nodeSelector: {role: CORE}
        containers:
          - name: master
            image: busybox:stable
            command: [sh, -c, 'sleep 2; test $KYARN_ATTEMPT -gt 1']
            resources: {requests: {cpu: 100m, memory: 15104Mi}}
