# A cluster frozen in an interesting moment: no operator runs, and each status is written as it stands here.
kind: SchedulerPolicy
metadata: {name: default}
spec: {nodeSelector: {pool: batch}}
---
kind: Node
metadata: {name: node-1, labels: {pool: batch, topology.kubernetes.io/zone: east}}
status:
  allocatable: {cpu: "8", memory: 16Gi}
  conditions: [{type: Ready, status: "True"}]
  addresses: [{type: InternalIP, address: 127.0.0.1}]
  daemonEndpoints: {kubeletEndpoint: {Port: KUBELET_PORT}}
---
kind: Node
metadata: {name: node-2, labels: {pool: batch}}
status:
  allocatable: {cpu: "8", memory: 16Gi}
  conditions: [{type: Ready, status: Unknown, message: Kubelet stopped posting node status.}]
---
kind: Node
metadata: {name: not-for-batch}
status: {allocatable: {cpu: "2"}, conditions: [{type: Ready, status: "True"}]}
---
kind: Queue
metadata: {name: root--auto}
spec: {path: root}
status:
  path: root
  type: Parent
  fairShare: {cpu: 8, memory: 16Gi}
  steadyFairShare: {cpu: 8, memory: 16Gi}
  used: {cpu: 6, memory: 6Gi}
  demand: {cpu: 6, memory: 8Gi}
  partitions: {gpu: {steadyFairShare: {a.io/gpu: 4}, used: {a.io/gpu: 1}, demand: {a.io/gpu: 1}}}
  runningApps: 2
  pendingApps: 1
---
kind: Queue
metadata: {name: root.etl}
spec: {minResources: {cpu: 2}, maxResources: {cpu: 4}, maxRunningApps: 5}
status:
  path: root.etl
  type: Leaf
  state: Running
  schedulingPolicy: drf
  weight: 1
  maxRunningApps: 5
  minResources: {cpu: 2}
  maxResources: {cpu: 4}
  fairShare: {cpu: 2, memory: 8Gi}
  steadyFairShare: {cpu: 2, memory: 8Gi}
  used: {cpu: 4, memory: 4Gi}
  demand: {cpu: 4, memory: 6Gi}
  amUsed: {cpu: 1, memory: 1Gi}
  amLimit: {cpu: 2, memory: 4Gi}
  partitions: {gpu: {fairShare: {a.io/gpu: 3}, used: {a.io/gpu: 1}, demand: {a.io/gpu: 1}}}
  runningApps: 1
  pendingApps: 1
---
kind: Queue
metadata: {name: marked-up}
spec: {path: "root.bi.<img src=x onerror=alert(1)>"}
status:
  path: "root.bi.<img src=x onerror=alert(1)>"
  type: Leaf
  fairShare: {cpu: 6, memory: 8Gi}
  used: {cpu: 2, memory: 2Gi}
  demand: {cpu: 2, memory: 2Gi}
  runningApps: 1
---
kind: Application
metadata: {namespace: etl, name: nightly, labels: {team: data}}
spec: {queue: etl, user: mira, priority: 3}
status:
  state: RUNNING
  applicationId: application_1767225600000_0001
  queue: root.etl
  allocated: {cpu: 4, memory: 4Gi}
  runningPods: 2
  attempts: [{number: 1, pod: nightly-master, node: node-1, startTime: "2026-01-01T00:00:00Z"}]
  workers: [{name: map, running: 1, succeeded: 3}]
  preemptedPods: 1
  preemptions: [{pod: nightly-map-9, evictTime: "2026-01-01T00:05:00Z", evicted: true, message: root.bi was below its minimum}]
---
kind: Application
metadata: {namespace: etl, name: late}
spec: {queue: etl, user: noor}
status:
  state: ACCEPTED
  applicationId: application_1767225600000_0002
  queue: root.etl
  attempts: [{number: 1, pod: late-master}]
  waiting:
    reason: QueueMaxExceeded
    message: root.etl holds 4 of its maximum of 4 CPUs
    remedy: raise maxResources of root.etl
    preemption: a maximum is never passed by preempting
    queue: root.etl
    requested: {cpu: 1500m}
    used: {cpu: 4}
    limit: {cpu: 4}
    nodes: [{cause: not ready, count: 1}]
---
kind: Application
metadata: {namespace: etl, name: broken}
spec: {queue: etl, user: "=cmd|' /C calc'!A0"}
status:
  state: FAILED
  finalStatus: FAILED
  applicationId: application_1767225600000_0003
  queue: root.etl
  finishTime: "2026-01-01T01:00:00Z"
  diagnostics: "<script>alert(1)</script> \e[2J\e]0;title\a\x9b"
  resourceSeconds: {cpu: 120, memory: 128849018880}
  attempts:
    - {number: 1, pod: broken-1, node: node-2, finishTime: "2026-01-01T00:30:00Z", exitStatus: -104, reason: OutOfMemory,
       diagnostics: it passed its limit of 1Gi}
    - {number: 2, pod: broken-2, node: node-1, finishTime: "2026-01-01T01:00:00Z", exitStatus: 3, reason: Error,
       diagnostics: "<b>exit 3</b>"}
---
kind: Application
metadata: {namespace: etl, name: done}
spec: {queue: etl, user: mira}
status:
  state: FINISHED
  finalStatus: SUCCEEDED
  applicationId: application_1767225600000_0004
  queue: root.etl
  finishTime: "2026-02-01T00:00:00Z"
  resourceSeconds: {cpu: 30, memory: 32212254720, nvidia.com/gpu: 15}
---
kind: Application
metadata: {namespace: bi, name: report}
spec: {user: "<i>sam</i>"}
status:
  state: RUNNING
  applicationId: application_1767225600000_0005
  queue: "root.bi.<img src=x onerror=alert(1)>"
  allocated: {cpu: 2, memory: 2Gi}
  runningPods: 1
---
kind: Pod
metadata: {namespace: etl, name: nightly-master, labels: {kyarn.io/application: nightly, kyarn.io/role: master, kyarn.io/attempt: "1"}}
spec: {schedulerName: kyarn, nodeName: node-1, requests: {cpu: 1, memory: 1Gi}}
status: {phase: Running, state: {running: {}}}
---
kind: Pod
metadata: {namespace: etl, name: nightly-map-3, labels: {kyarn.io/application: nightly, kyarn.io/role: map, kyarn.io/attempt: "1"}}
spec: {schedulerName: kyarn, nodeName: node-1, requests: {cpu: 3, memory: 3Gi}}
status: {phase: Running, state: {running: {}}}
---
kind: Pod
metadata: {namespace: etl, name: broken-2, labels: {kyarn.io/application: broken, kyarn.io/role: master, kyarn.io/attempt: "2"}}
spec: {schedulerName: kyarn, nodeName: node-1, requests: {cpu: 1, memory: 1Gi}}
status: {phase: Failed, state: {terminated: {exitCode: 3, reason: Error, message: "PASSWORD=hunter2"}}}
---
kind: Pod
metadata: {namespace: default, name: proxy}
spec: {nodeName: node-1, requests: {cpu: 500m, memory: 1Gi}}
status: {phase: Running, state: {running: {}}}
