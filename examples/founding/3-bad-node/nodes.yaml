# For the simulator. Do not apply this file to a cluster.
apiVersion: v1
kind: Node
metadata:
  name: core-1
  labels: {role: CORE}
status:
  allocatable: {cpu: "16", memory: 64Gi}
---
apiVersion: v1
kind: Node
metadata:
  name: core-2
  labels: {role: CORE}
status:
  allocatable: {cpu: "4", memory: 16Gi}
---
apiVersion: v1
kind: Node
metadata: {name: task-1}
status:
  allocatable: {cpu: "8", memory: 32Gi}
---
apiVersion: v1
kind: Node
metadata: {name: task-2}
status:
  allocatable: {cpu: "8", memory: 32Gi}
