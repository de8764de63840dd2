# A GPU pool with shares of its own. The second gang starts whole when the first has ended, and the CPU work
# beside them is not affected.
#
#   kyarn simulate examples/gpu-gangs.yaml
apiVersion: v1
kind: Node
metadata: {name: cpu-1}
status:
  allocatable: {cpu: 16, memory: 64Gi}
---
apiVersion: v1
kind: Node
metadata: {name: gpu-1, labels: {pool: gpu}}
status:
  allocatable: {cpu: 32, memory: 256Gi, nvidia.com/gpu: 4}
---
apiVersion: v1
kind: Node
metadata: {name: gpu-2, labels: {pool: gpu}}
status:
  allocatable: {cpu: 32, memory: 256Gi, nvidia.com/gpu: 4}
---
apiVersion: kyarn.io/v1alpha1
kind: SchedulerPolicy
metadata: {name: default}
spec:
  partitions:
  - {name: gpu, nodeSelector: {pool: gpu}}
---
apiVersion: kyarn.io/v1alpha1
kind: Queue
metadata: {name: root.research}
spec:
  partitions:
    gpu: {weight: 3}
---
apiVersion: kyarn.io/v1alpha1
kind: Queue
metadata: {name: root.product}
---
apiVersion: kyarn.io/v1alpha1
kind: Application
metadata: {name: pretrain}
spec:
  queue: research
  workers:
  - name: trainer
    count: 3
    minAvailable: 3
    template:
      metadata:
        annotations: {sim.kyarn.io/runs-for: 1h}
      spec:
        nodeSelector: {pool: gpu}
        containers:
        - {name: main, image: busybox, resources: {limits: {cpu: 8, memory: 64Gi, nvidia.com/gpu: 2}}}
---
apiVersion: kyarn.io/v1alpha1
kind: Application
metadata: {name: finetune, annotations: {sim.kyarn.io/at: 10m}}
spec:
  queue: product
  workers:
  - name: trainer
    count: 3
    minAvailable: 3
    template:
      metadata:
        annotations: {sim.kyarn.io/runs-for: 1h}
      spec:
        nodeSelector: {pool: gpu}
        containers:
        - {name: main, image: busybox, resources: {limits: {cpu: 8, memory: 64Gi, nvidia.com/gpu: 2}}}
---
apiVersion: kyarn.io/v1alpha1
kind: Application
metadata: {name: features, annotations: {sim.kyarn.io/at: 5m}}
spec:
  queue: research
  workers:
  - name: tasks
    count: 16
    template:
      metadata:
        annotations: {sim.kyarn.io/runs-for: 20m}
      spec:
        containers:
        - {name: main, image: busybox, resources: {limits: {cpu: 2, memory: 8Gi}}}
