apiVersion: kyarn.io/v1alpha1
kind: Queue
metadata: {name: root.cjmq}
spec:
  path: root.cjmQ
  minResources: {memory: 2Gi}
  schedulingPolicy: fifo
  maxRunningApps: 1
  minSharePreemptionTimeout: 5s
  fairSharePreemptionTimeout: 5s
---
apiVersion: kyarn.io/v1alpha1
kind: Queue
metadata: {name: root.slotsq}
spec:
  path: root.slotsQ
  minResources: {memory: 1Mi}
  maxRunningApps: 1
  minSharePreemptionTimeout: 5s
  fairSharePreemptionTimeout: 5s
