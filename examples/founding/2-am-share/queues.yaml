# On a node of 20Gi its masters may hold 4Gi.
apiVersion: kyarn.io/v1alpha1
kind: Queue
metadata: {name: root.spark}
spec:
  maxAMShare: 0.2
