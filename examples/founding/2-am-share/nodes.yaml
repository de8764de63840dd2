# For the simulator. Do not apply this file to a cluster.
apiVersion: v1
kind: Node
metadata: {name: node-1}
status:
  allocatable: {cpu: "8", memory: 20Gi}
