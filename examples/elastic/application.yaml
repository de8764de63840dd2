# A master asks for workers by editing the count of its own Application.
apiVersion: kyarn.io/v1alpha1
kind: Application
metadata: {name: elastic, namespace: default}
spec:
  completeWhen: WorkersFinish
  master:
    template:
      spec:
        serviceAccountName: elastic
        initContainers:
          - name: ask
            image: registry.k8s.io/kubectl:v1.34.3
            args:
              - patch
              - yapp/$(KYARN_APPLICATION)
              - --namespace=$(KYARN_NAMESPACE)
              - --type=json
              - '--patch=[{"op": "replace", "path": "/spec/workers/0/count", "value": 3}]'
        containers:
          - name: master
            image: busybox:stable
            command: [sh, -c, 'trap exit TERM; sleep inf & wait']
            resources: {requests: {cpu: 100m, memory: 64Mi}}
  workers:
    - name: task
      count: 0
      template:
        metadata:
          annotations: {sim.kyarn.io/runs-for: 1s}
        spec:
          containers:
            - name: task
              image: busybox:stable
              command: [sh, -c, 'echo task $KYARN_INDEX of $KYARN_COUNT']
              resources: {requests: {cpu: 100m, memory: 64Mi}}
