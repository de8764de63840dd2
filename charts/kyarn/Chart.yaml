apiVersion: v2
name: kyarn
description: "YARN's queues for Kubernetes: hierarchical fair share, timed preemption and AM limits"
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.33.0-0"
keywords: [scheduler, batch, yarn, spark]
