# Two teams with equal weights. Either may use the whole cluster while the other is idle.
apiVersion: kyarn.io/v1alpha1
kind: Queue
metadata: {name: root.etl}
spec:
  weight: 1
---
apiVersion: kyarn.io/v1alpha1
kind: Queue
metadata: {name: root.analytics}
spec:
  weight: 1
  # After 5 seconds below 90% of its fair share, it takes room back.
  fairSharePreemptionTimeout: 5s
  fairSharePreemptionThreshold: 0.9
