# What would a guarantee for the analysts cost the nightly load? Compare:
#
#   kyarn simulate cluster.yaml work.yaml
#   kyarn simulate cluster.yaml work.yaml guarantee.yaml --chart guarantee.svg
apiVersion: v1
kind: Node
metadata: {name: node-1}
status:
  allocatable: {cpu: 16, memory: 64Gi}
---
apiVersion: v1
kind: Node
metadata: {name: node-2}
status:
  allocatable: {cpu: 16, memory: 64Gi}
---
apiVersion: kyarn.io/v1alpha1
kind: Queue
metadata: {name: root.etl}
---
apiVersion: kyarn.io/v1alpha1
kind: Queue
metadata: {name: root.analytics}
