---
# Generated from src/api by `kyarn crds`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: queues.kyarn.io
spec:
  group: kyarn.io
  names:
    categories:
    - kyarn
    kind: Queue
    plural: queues
    shortNames:
    - yqueue
    singular: queue
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.path
      name: Path
      type: string
    - jsonPath: .status.state
      name: State
      type: string
    - jsonPath: .status.schedulingPolicy
      name: Policy
      priority: 1
      type: string
    - jsonPath: .status.weight
      name: Weight
      type: number
    - jsonPath: .status.effectiveSpec.capacity
      name: Capacity
      priority: 1
      type: string
    - jsonPath: .status.effectiveSpec.maxCapacity
      name: Max-Capacity
      priority: 1
      type: string
    - jsonPath: .status.summary.cpu
      name: CPU
      type: string
    - jsonPath: .status.summary.memory
      name: Memory
      type: string
    - jsonPath: .status.runningApps
      name: Running
      type: integer
    - jsonPath: .status.pendingApps
      name: Pending
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A queue of applications, with a weighted share of the cluster.
        properties:
          spec:
            default: {}
            description: A queue's place in the tree, its share of the cluster and its limits.
            properties:
              accessiblePartitions:
                description: "Capacity model: the named partitions that the queue's pods may ask for; \"*\" is all. Inherited. Default: all."
                items:
                  type: string
                maxItems: 64
                type: array
              aclAdministerApps:
                description: |-
                  Who administers the queue and all below it; they may submit too. It grants more than RBAC does only in the
                  gateway, over the work that came through it.
                properties:
                  groups:
                    description: Group names; "*" is everybody.
                    items:
                      type: string
                    type: array
                  namespaces:
                    description: Namespaces, for all work in them; "*" is everybody.
                    items:
                      type: string
                    type: array
                  users:
                    description: User names; "*" is everybody.
                    items:
                      type: string
                    type: array
                type: object
              aclSubmitApps:
                description: "Who may submit to the queue and all below it. Default: everybody on root, nobody more on other queues."
                properties:
                  groups:
                    description: Group names; "*" is everybody.
                    items:
                      type: string
                    type: array
                  namespaces:
                    description: Namespaces, for all work in them; "*" is everybody.
                    items:
                      type: string
                    type: array
                  users:
                    description: User names; "*" is everybody.
                    items:
                      type: string
                    type: array
                type: object
              allowPreemptionFrom:
                description: "False protects the queue and all below it from preemption. Default: true."
                type: boolean
              allowPreemptionWithin:
                description: "Capacity model: false keeps a leaf's applications from preempting each other. Inherited. Default: true."
                type: boolean
              autoCreate:
                description: "Capacity model: lets placement make queues below this one, which makes it a parent."
                properties:
                  expireAfter:
                    description: "How long a queue that was made stays without applications; 0s for good. Default: 5m."
                    maxLength: 32
                    pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                    type: string
                  leafTemplate:
                    description: Queue fields for the leaves that are made directly below.
                    properties:
                      accessiblePartitions:
                        items:
                          type: string
                        type: array
                      aclAdministerApps:
                        properties:
                          groups:
                            items:
                              type: string
                            type: array
                          namespaces:
                            items:
                              type: string
                            type: array
                          users:
                            items:
                              type: string
                            type: array
                        type: object
                      aclSubmitApps:
                        properties:
                          groups:
                            items:
                              type: string
                            type: array
                          namespaces:
                            items:
                              type: string
                            type: array
                          users:
                            items:
                              type: string
                            type: array
                        type: object
                      allowPreemptionFrom:
                        type: boolean
                      allowPreemptionWithin:
                        type: boolean
                      capacity:
                        additionalProperties:
                          maxItems: 0
                          maxLength: 32
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0.0
                          not:
                            enum:
                            - true
                            - false
                          pattern: >-
                            $ a quantity, percentage or weight such as 4, 16Gi, 25% or 2w
                            |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%|[0-9]{1,9}(\.[0-9]+)?w)$
                          x-kubernetes-preserve-unknown-fields: true
                        maxItems: 0
                        maxLength: 32
                        maxProperties: 64
                        maximum: 100.0
                        minItems: 1
                        minimum: 0.0
                        not:
                          enum:
                          - true
                          - false
                        pattern: "$ a percentage, weight or map such as 25%, 2w or cpu: 4 |^((100(\\.0+)?|[0-9]{1,2}(\\.[0-9]+)?)%?|[0-9]{1,9}(\\.[0-9]+)?w)$"
                        x-kubernetes-preserve-unknown-fields: true
                      childOrder:
                        enum:
                        - utilization
                        - priority
                        type: string
                      defaultLifetime:
                        maxLength: 32
                        pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                        type: string
                      defaultPartition:
                        type: string
                      defaultPriority:
                        format: int32
                        maximum: 2147483647.0
                        minimum: -2147483648.0
                        type: integer
                      evictAboveMax:
                        type: boolean
                      fairSharePreemptionThreshold:
                        format: double
                        type: number
                      fairSharePreemptionTimeout:
                        maxLength: 32
                        pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                        type: string
                      masterNodeSelector:
                        additionalProperties:
                          type: string
                        type: object
                      maxAMResourceFraction:
                        format: double
                        type: number
                      maxAMShare:
                        format: double
                        type: number
                      maxApplications:
                        format: int64
                        maximum: 4294967295.0
                        minimum: 0.0
                        type: integer
                      maxCapacity:
                        additionalProperties:
                          maxItems: 0
                          maxLength: 32
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0.0
                          not:
                            enum:
                            - true
                            - false
                          pattern: >-
                            $ a quantity, percentage or weight such as 4, 16Gi, 25% or 2w
                            |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%|[0-9]{1,9}(\.[0-9]+)?w)$
                          x-kubernetes-preserve-unknown-fields: true
                        maxItems: 0
                        maxLength: 32
                        maxProperties: 64
                        maximum: 100.0
                        minItems: 1
                        minimum: 0.0
                        not:
                          enum:
                          - true
                          - false
                        pattern: "$ a percentage, weight or map such as 25%, 2w or cpu: 4 |^((100(\\.0+)?|[0-9]{1,2}(\\.[0-9]+)?)%?|[0-9]{1,9}(\\.[0-9]+)?w)$"
                        x-kubernetes-preserve-unknown-fields: true
                      maxChildResources:
                        additionalProperties:
                          maxItems: 0
                          maxLength: 32
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0.0
                          not:
                            enum:
                            - true
                            - false
                          pattern: >-
                            $ a quantity or percentage such as 4, 500m, 16Gi, 16G or 50%
                            |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%)$
                          x-kubernetes-preserve-unknown-fields: true
                        type: object
                      maxContainerAllocation:
                        additionalProperties:
                          maxItems: 0
                          maxLength: 32
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0.0
                          not:
                            enum:
                            - true
                            - false
                          pattern: >-
                            $ a quantity such as 4, 500m, 16Gi or 16G
                            |^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                          x-kubernetes-preserve-unknown-fields: true
                        type: object
                      maxLifetime:
                        maxLength: 32
                        pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                        type: string
                      maxPendingApps:
                        format: int64
                        maximum: 4294967295.0
                        minimum: 0.0
                        type: integer
                      maxResources:
                        additionalProperties:
                          maxItems: 0
                          maxLength: 32
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0.0
                          not:
                            enum:
                            - true
                            - false
                          pattern: >-
                            $ a quantity or percentage such as 4, 500m, 16Gi, 16G or 50%
                            |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%)$
                          x-kubernetes-preserve-unknown-fields: true
                        type: object
                      maxRunningApps:
                        format: int64
                        maximum: 4294967295.0
                        minimum: 0.0
                        type: integer
                      maxUserShare:
                        format: double
                        type: number
                      minResources:
                        additionalProperties:
                          maxItems: 0
                          maxLength: 32
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0.0
                          not:
                            enum:
                            - true
                            - false
                          pattern: >-
                            $ a quantity or percentage such as 4, 500m, 16Gi, 16G or 50%
                            |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%)$
                          x-kubernetes-preserve-unknown-fields: true
                        type: object
                      minRuntime:
                        maxLength: 32
                        pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                        type: string
                      minSharePreemptionTimeout:
                        maxLength: 32
                        pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                        type: string
                      nodeSelector:
                        additionalProperties:
                          type: string
                        type: object
                      partitions:
                        additionalProperties:
                          properties:
                            capacity:
                              additionalProperties:
                                maxItems: 0
                                maxLength: 32
                                maxProperties: 0
                                minItems: 1
                                minProperties: 1
                                minimum: 0.0
                                not:
                                  enum:
                                  - true
                                  - false
                                pattern: >-
                                  $ a quantity, percentage or weight such as 4, 16Gi, 25% or 2w
                                  |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%|[0-9]{1,9}(\.[0-9]+)?w)$
                                x-kubernetes-preserve-unknown-fields: true
                              maxItems: 0
                              maxLength: 32
                              maxProperties: 64
                              maximum: 100.0
                              minItems: 1
                              minimum: 0.0
                              not:
                                enum:
                                - true
                                - false
                              pattern: "$ a percentage, weight or map such as 25%, 2w or cpu: 4 |^((100(\\.0+)?|[0-9]{1,2}(\\.[0-9]+)?)%?|[0-9]{1,9}(\\.[0-9]+)?w)$"
                              x-kubernetes-preserve-unknown-fields: true
                            maxAMResourceFraction:
                              format: double
                              type: number
                            maxCapacity:
                              additionalProperties:
                                maxItems: 0
                                maxLength: 32
                                maxProperties: 0
                                minItems: 1
                                minProperties: 1
                                minimum: 0.0
                                not:
                                  enum:
                                  - true
                                  - false
                                pattern: >-
                                  $ a quantity, percentage or weight such as 4, 16Gi, 25% or 2w
                                  |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%|[0-9]{1,9}(\.[0-9]+)?w)$
                                x-kubernetes-preserve-unknown-fields: true
                              maxItems: 0
                              maxLength: 32
                              maxProperties: 64
                              maximum: 100.0
                              minItems: 1
                              minimum: 0.0
                              not:
                                enum:
                                - true
                                - false
                              pattern: "$ a percentage, weight or map such as 25%, 2w or cpu: 4 |^((100(\\.0+)?|[0-9]{1,2}(\\.[0-9]+)?)%?|[0-9]{1,9}(\\.[0-9]+)?w)$"
                              x-kubernetes-preserve-unknown-fields: true
                            maxResources:
                              additionalProperties:
                                maxItems: 0
                                maxLength: 32
                                maxProperties: 0
                                minItems: 1
                                minProperties: 1
                                minimum: 0.0
                                not:
                                  enum:
                                  - true
                                  - false
                                pattern: >-
                                  $ a quantity or percentage such as 4, 500m, 16Gi, 16G or 50%
                                  |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%)$
                                x-kubernetes-preserve-unknown-fields: true
                              type: object
                            minResources:
                              additionalProperties:
                                maxItems: 0
                                maxLength: 32
                                maxProperties: 0
                                minItems: 1
                                minProperties: 1
                                minimum: 0.0
                                not:
                                  enum:
                                  - true
                                  - false
                                pattern: >-
                                  $ a quantity or percentage such as 4, 500m, 16Gi, 16G or 50%
                                  |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%)$
                                x-kubernetes-preserve-unknown-fields: true
                              type: object
                            weight:
                              format: double
                              type: number
                          type: object
                        type: object
                      position:
                        format: int64
                        maximum: 4294967295.0
                        minimum: 0.0
                        type: integer
                      priority:
                        format: int32
                        maximum: 2147483647.0
                        minimum: -2147483648.0
                        type: integer
                      schedulingPolicy:
                        enum:
                        - drf
                        - fair
                        - fifo
                        type: string
                      sizeBasedWeight:
                        type: boolean
                      state:
                        enum:
                        - Running
                        - Paused
                        - Stopped
                        type: string
                      usageHalfLife:
                        maxLength: 32
                        pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                        type: string
                      userLimit:
                        properties:
                          factor:
                            format: double
                            type: number
                          minimumPercent:
                            format: double
                            type: number
                          weights:
                            additionalProperties:
                              format: double
                              type: number
                            type: object
                        type: object
                      weight:
                        format: double
                        type: number
                    type: object
                  legacy:
                    description: |-
                      True is YARN's auto-create-child-queue: only leaves are made, and only by a rule; those with work get the
                      template's capacity in order of arrival while the parent has any left, and the rest have none. Default: whether
                      leafTemplate has a capacity that is not a weight.
                    type: boolean
                  maxDepth:
                    description: "How many levels may be made below the queue: 1 for leaves alone. Default: 2."
                    format: int64
                    maximum: 4294967295.0
                    minimum: 0.0
                    type: integer
                  maxQueues:
                    description: "How many children the queue may have before no more are made. Default: 1000."
                    format: int64
                    maximum: 4294967295.0
                    minimum: 0.0
                    type: integer
                  nestedLeafTemplate:
                    description: Queue fields for the leaves below those parents.
                    properties:
                      accessiblePartitions:
                        items:
                          type: string
                        type: array
                      aclAdministerApps:
                        properties:
                          groups:
                            items:
                              type: string
                            type: array
                          namespaces:
                            items:
                              type: string
                            type: array
                          users:
                            items:
                              type: string
                            type: array
                        type: object
                      aclSubmitApps:
                        properties:
                          groups:
                            items:
                              type: string
                            type: array
                          namespaces:
                            items:
                              type: string
                            type: array
                          users:
                            items:
                              type: string
                            type: array
                        type: object
                      allowPreemptionFrom:
                        type: boolean
                      allowPreemptionWithin:
                        type: boolean
                      capacity:
                        additionalProperties:
                          maxItems: 0
                          maxLength: 32
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0.0
                          not:
                            enum:
                            - true
                            - false
                          pattern: >-
                            $ a quantity, percentage or weight such as 4, 16Gi, 25% or 2w
                            |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%|[0-9]{1,9}(\.[0-9]+)?w)$
                          x-kubernetes-preserve-unknown-fields: true
                        maxItems: 0
                        maxLength: 32
                        maxProperties: 64
                        maximum: 100.0
                        minItems: 1
                        minimum: 0.0
                        not:
                          enum:
                          - true
                          - false
                        pattern: "$ a percentage, weight or map such as 25%, 2w or cpu: 4 |^((100(\\.0+)?|[0-9]{1,2}(\\.[0-9]+)?)%?|[0-9]{1,9}(\\.[0-9]+)?w)$"
                        x-kubernetes-preserve-unknown-fields: true
                      childOrder:
                        enum:
                        - utilization
                        - priority
                        type: string
                      defaultLifetime:
                        maxLength: 32
                        pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                        type: string
                      defaultPartition:
                        type: string
                      defaultPriority:
                        format: int32
                        maximum: 2147483647.0
                        minimum: -2147483648.0
                        type: integer
                      evictAboveMax:
                        type: boolean
                      fairSharePreemptionThreshold:
                        format: double
                        type: number
                      fairSharePreemptionTimeout:
                        maxLength: 32
                        pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                        type: string
                      masterNodeSelector:
                        additionalProperties:
                          type: string
                        type: object
                      maxAMResourceFraction:
                        format: double
                        type: number
                      maxAMShare:
                        format: double
                        type: number
                      maxApplications:
                        format: int64
                        maximum: 4294967295.0
                        minimum: 0.0
                        type: integer
                      maxCapacity:
                        additionalProperties:
                          maxItems: 0
                          maxLength: 32
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0.0
                          not:
                            enum:
                            - true
                            - false
                          pattern: >-
                            $ a quantity, percentage or weight such as 4, 16Gi, 25% or 2w
                            |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%|[0-9]{1,9}(\.[0-9]+)?w)$
                          x-kubernetes-preserve-unknown-fields: true
                        maxItems: 0
                        maxLength: 32
                        maxProperties: 64
                        maximum: 100.0
                        minItems: 1
                        minimum: 0.0
                        not:
                          enum:
                          - true
                          - false
                        pattern: "$ a percentage, weight or map such as 25%, 2w or cpu: 4 |^((100(\\.0+)?|[0-9]{1,2}(\\.[0-9]+)?)%?|[0-9]{1,9}(\\.[0-9]+)?w)$"
                        x-kubernetes-preserve-unknown-fields: true
                      maxChildResources:
                        additionalProperties:
                          maxItems: 0
                          maxLength: 32
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0.0
                          not:
                            enum:
                            - true
                            - false
                          pattern: >-
                            $ a quantity or percentage such as 4, 500m, 16Gi, 16G or 50%
                            |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%)$
                          x-kubernetes-preserve-unknown-fields: true
                        type: object
                      maxContainerAllocation:
                        additionalProperties:
                          maxItems: 0
                          maxLength: 32
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0.0
                          not:
                            enum:
                            - true
                            - false
                          pattern: >-
                            $ a quantity such as 4, 500m, 16Gi or 16G
                            |^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                          x-kubernetes-preserve-unknown-fields: true
                        type: object
                      maxLifetime:
                        maxLength: 32
                        pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                        type: string
                      maxPendingApps:
                        format: int64
                        maximum: 4294967295.0
                        minimum: 0.0
                        type: integer
                      maxResources:
                        additionalProperties:
                          maxItems: 0
                          maxLength: 32
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0.0
                          not:
                            enum:
                            - true
                            - false
                          pattern: >-
                            $ a quantity or percentage such as 4, 500m, 16Gi, 16G or 50%
                            |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%)$
                          x-kubernetes-preserve-unknown-fields: true
                        type: object
                      maxRunningApps:
                        format: int64
                        maximum: 4294967295.0
                        minimum: 0.0
                        type: integer
                      maxUserShare:
                        format: double
                        type: number
                      minResources:
                        additionalProperties:
                          maxItems: 0
                          maxLength: 32
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0.0
                          not:
                            enum:
                            - true
                            - false
                          pattern: >-
                            $ a quantity or percentage such as 4, 500m, 16Gi, 16G or 50%
                            |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%)$
                          x-kubernetes-preserve-unknown-fields: true
                        type: object
                      minRuntime:
                        maxLength: 32
                        pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                        type: string
                      minSharePreemptionTimeout:
                        maxLength: 32
                        pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                        type: string
                      nodeSelector:
                        additionalProperties:
                          type: string
                        type: object
                      partitions:
                        additionalProperties:
                          properties:
                            capacity:
                              additionalProperties:
                                maxItems: 0
                                maxLength: 32
                                maxProperties: 0
                                minItems: 1
                                minProperties: 1
                                minimum: 0.0
                                not:
                                  enum:
                                  - true
                                  - false
                                pattern: >-
                                  $ a quantity, percentage or weight such as 4, 16Gi, 25% or 2w
                                  |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%|[0-9]{1,9}(\.[0-9]+)?w)$
                                x-kubernetes-preserve-unknown-fields: true
                              maxItems: 0
                              maxLength: 32
                              maxProperties: 64
                              maximum: 100.0
                              minItems: 1
                              minimum: 0.0
                              not:
                                enum:
                                - true
                                - false
                              pattern: "$ a percentage, weight or map such as 25%, 2w or cpu: 4 |^((100(\\.0+)?|[0-9]{1,2}(\\.[0-9]+)?)%?|[0-9]{1,9}(\\.[0-9]+)?w)$"
                              x-kubernetes-preserve-unknown-fields: true
                            maxAMResourceFraction:
                              format: double
                              type: number
                            maxCapacity:
                              additionalProperties:
                                maxItems: 0
                                maxLength: 32
                                maxProperties: 0
                                minItems: 1
                                minProperties: 1
                                minimum: 0.0
                                not:
                                  enum:
                                  - true
                                  - false
                                pattern: >-
                                  $ a quantity, percentage or weight such as 4, 16Gi, 25% or 2w
                                  |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%|[0-9]{1,9}(\.[0-9]+)?w)$
                                x-kubernetes-preserve-unknown-fields: true
                              maxItems: 0
                              maxLength: 32
                              maxProperties: 64
                              maximum: 100.0
                              minItems: 1
                              minimum: 0.0
                              not:
                                enum:
                                - true
                                - false
                              pattern: "$ a percentage, weight or map such as 25%, 2w or cpu: 4 |^((100(\\.0+)?|[0-9]{1,2}(\\.[0-9]+)?)%?|[0-9]{1,9}(\\.[0-9]+)?w)$"
                              x-kubernetes-preserve-unknown-fields: true
                            maxResources:
                              additionalProperties:
                                maxItems: 0
                                maxLength: 32
                                maxProperties: 0
                                minItems: 1
                                minProperties: 1
                                minimum: 0.0
                                not:
                                  enum:
                                  - true
                                  - false
                                pattern: >-
                                  $ a quantity or percentage such as 4, 500m, 16Gi, 16G or 50%
                                  |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%)$
                                x-kubernetes-preserve-unknown-fields: true
                              type: object
                            minResources:
                              additionalProperties:
                                maxItems: 0
                                maxLength: 32
                                maxProperties: 0
                                minItems: 1
                                minProperties: 1
                                minimum: 0.0
                                not:
                                  enum:
                                  - true
                                  - false
                                pattern: >-
                                  $ a quantity or percentage such as 4, 500m, 16Gi, 16G or 50%
                                  |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%)$
                                x-kubernetes-preserve-unknown-fields: true
                              type: object
                            weight:
                              format: double
                              type: number
                          type: object
                        type: object
                      position:
                        format: int64
                        maximum: 4294967295.0
                        minimum: 0.0
                        type: integer
                      priority:
                        format: int32
                        maximum: 2147483647.0
                        minimum: -2147483648.0
                        type: integer
                      schedulingPolicy:
                        enum:
                        - drf
                        - fair
                        - fifo
                        type: string
                      sizeBasedWeight:
                        type: boolean
                      state:
                        enum:
                        - Running
                        - Paused
                        - Stopped
                        type: string
                      usageHalfLife:
                        maxLength: 32
                        pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                        type: string
                      userLimit:
                        properties:
                          factor:
                            format: double
                            type: number
                          minimumPercent:
                            format: double
                            type: number
                          weights:
                            additionalProperties:
                              format: double
                              type: number
                            type: object
                        type: object
                      weight:
                        format: double
                        type: number
                    type: object
                  nestedParentTemplate:
                    description: "Queue fields for the parents below those parents, if maxDepth is above 2. Default: parentTemplate."
                    properties:
                      accessiblePartitions:
                        items:
                          type: string
                        type: array
                      aclAdministerApps:
                        properties:
                          groups:
                            items:
                              type: string
                            type: array
                          namespaces:
                            items:
                              type: string
                            type: array
                          users:
                            items:
                              type: string
                            type: array
                        type: object
                      aclSubmitApps:
                        properties:
                          groups:
                            items:
                              type: string
                            type: array
                          namespaces:
                            items:
                              type: string
                            type: array
                          users:
                            items:
                              type: string
                            type: array
                        type: object
                      allowPreemptionFrom:
                        type: boolean
                      allowPreemptionWithin:
                        type: boolean
                      capacity:
                        additionalProperties:
                          maxItems: 0
                          maxLength: 32
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0.0
                          not:
                            enum:
                            - true
                            - false
                          pattern: >-
                            $ a quantity, percentage or weight such as 4, 16Gi, 25% or 2w
                            |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%|[0-9]{1,9}(\.[0-9]+)?w)$
                          x-kubernetes-preserve-unknown-fields: true
                        maxItems: 0
                        maxLength: 32
                        maxProperties: 64
                        maximum: 100.0
                        minItems: 1
                        minimum: 0.0
                        not:
                          enum:
                          - true
                          - false
                        pattern: "$ a percentage, weight or map such as 25%, 2w or cpu: 4 |^((100(\\.0+)?|[0-9]{1,2}(\\.[0-9]+)?)%?|[0-9]{1,9}(\\.[0-9]+)?w)$"
                        x-kubernetes-preserve-unknown-fields: true
                      childOrder:
                        enum:
                        - utilization
                        - priority
                        type: string
                      defaultLifetime:
                        maxLength: 32
                        pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                        type: string
                      defaultPartition:
                        type: string
                      defaultPriority:
                        format: int32
                        maximum: 2147483647.0
                        minimum: -2147483648.0
                        type: integer
                      evictAboveMax:
                        type: boolean
                      fairSharePreemptionThreshold:
                        format: double
                        type: number
                      fairSharePreemptionTimeout:
                        maxLength: 32
                        pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                        type: string
                      masterNodeSelector:
                        additionalProperties:
                          type: string
                        type: object
                      maxAMResourceFraction:
                        format: double
                        type: number
                      maxAMShare:
                        format: double
                        type: number
                      maxApplications:
                        format: int64
                        maximum: 4294967295.0
                        minimum: 0.0
                        type: integer
                      maxCapacity:
                        additionalProperties:
                          maxItems: 0
                          maxLength: 32
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0.0
                          not:
                            enum:
                            - true
                            - false
                          pattern: >-
                            $ a quantity, percentage or weight such as 4, 16Gi, 25% or 2w
                            |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%|[0-9]{1,9}(\.[0-9]+)?w)$
                          x-kubernetes-preserve-unknown-fields: true
                        maxItems: 0
                        maxLength: 32
                        maxProperties: 64
                        maximum: 100.0
                        minItems: 1
                        minimum: 0.0
                        not:
                          enum:
                          - true
                          - false
                        pattern: "$ a percentage, weight or map such as 25%, 2w or cpu: 4 |^((100(\\.0+)?|[0-9]{1,2}(\\.[0-9]+)?)%?|[0-9]{1,9}(\\.[0-9]+)?w)$"
                        x-kubernetes-preserve-unknown-fields: true
                      maxChildResources:
                        additionalProperties:
                          maxItems: 0
                          maxLength: 32
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0.0
                          not:
                            enum:
                            - true
                            - false
                          pattern: >-
                            $ a quantity or percentage such as 4, 500m, 16Gi, 16G or 50%
                            |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%)$
                          x-kubernetes-preserve-unknown-fields: true
                        type: object
                      maxContainerAllocation:
                        additionalProperties:
                          maxItems: 0
                          maxLength: 32
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0.0
                          not:
                            enum:
                            - true
                            - false
                          pattern: >-
                            $ a quantity such as 4, 500m, 16Gi or 16G
                            |^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                          x-kubernetes-preserve-unknown-fields: true
                        type: object
                      maxLifetime:
                        maxLength: 32
                        pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                        type: string
                      maxPendingApps:
                        format: int64
                        maximum: 4294967295.0
                        minimum: 0.0
                        type: integer
                      maxResources:
                        additionalProperties:
                          maxItems: 0
                          maxLength: 32
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0.0
                          not:
                            enum:
                            - true
                            - false
                          pattern: >-
                            $ a quantity or percentage such as 4, 500m, 16Gi, 16G or 50%
                            |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%)$
                          x-kubernetes-preserve-unknown-fields: true
                        type: object
                      maxRunningApps:
                        format: int64
                        maximum: 4294967295.0
                        minimum: 0.0
                        type: integer
                      maxUserShare:
                        format: double
                        type: number
                      minResources:
                        additionalProperties:
                          maxItems: 0
                          maxLength: 32
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0.0
                          not:
                            enum:
                            - true
                            - false
                          pattern: >-
                            $ a quantity or percentage such as 4, 500m, 16Gi, 16G or 50%
                            |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%)$
                          x-kubernetes-preserve-unknown-fields: true
                        type: object
                      minRuntime:
                        maxLength: 32
                        pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                        type: string
                      minSharePreemptionTimeout:
                        maxLength: 32
                        pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                        type: string
                      nodeSelector:
                        additionalProperties:
                          type: string
                        type: object
                      partitions:
                        additionalProperties:
                          properties:
                            capacity:
                              additionalProperties:
                                maxItems: 0
                                maxLength: 32
                                maxProperties: 0
                                minItems: 1
                                minProperties: 1
                                minimum: 0.0
                                not:
                                  enum:
                                  - true
                                  - false
                                pattern: >-
                                  $ a quantity, percentage or weight such as 4, 16Gi, 25% or 2w
                                  |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%|[0-9]{1,9}(\.[0-9]+)?w)$
                                x-kubernetes-preserve-unknown-fields: true
                              maxItems: 0
                              maxLength: 32
                              maxProperties: 64
                              maximum: 100.0
                              minItems: 1
                              minimum: 0.0
                              not:
                                enum:
                                - true
                                - false
                              pattern: "$ a percentage, weight or map such as 25%, 2w or cpu: 4 |^((100(\\.0+)?|[0-9]{1,2}(\\.[0-9]+)?)%?|[0-9]{1,9}(\\.[0-9]+)?w)$"
                              x-kubernetes-preserve-unknown-fields: true
                            maxAMResourceFraction:
                              format: double
                              type: number
                            maxCapacity:
                              additionalProperties:
                                maxItems: 0
                                maxLength: 32
                                maxProperties: 0
                                minItems: 1
                                minProperties: 1
                                minimum: 0.0
                                not:
                                  enum:
                                  - true
                                  - false
                                pattern: >-
                                  $ a quantity, percentage or weight such as 4, 16Gi, 25% or 2w
                                  |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%|[0-9]{1,9}(\.[0-9]+)?w)$
                                x-kubernetes-preserve-unknown-fields: true
                              maxItems: 0
                              maxLength: 32
                              maxProperties: 64
                              maximum: 100.0
                              minItems: 1
                              minimum: 0.0
                              not:
                                enum:
                                - true
                                - false
                              pattern: "$ a percentage, weight or map such as 25%, 2w or cpu: 4 |^((100(\\.0+)?|[0-9]{1,2}(\\.[0-9]+)?)%?|[0-9]{1,9}(\\.[0-9]+)?w)$"
                              x-kubernetes-preserve-unknown-fields: true
                            maxResources:
                              additionalProperties:
                                maxItems: 0
                                maxLength: 32
                                maxProperties: 0
                                minItems: 1
                                minProperties: 1
                                minimum: 0.0
                                not:
                                  enum:
                                  - true
                                  - false
                                pattern: >-
                                  $ a quantity or percentage such as 4, 500m, 16Gi, 16G or 50%
                                  |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%)$
                                x-kubernetes-preserve-unknown-fields: true
                              type: object
                            minResources:
                              additionalProperties:
                                maxItems: 0
                                maxLength: 32
                                maxProperties: 0
                                minItems: 1
                                minProperties: 1
                                minimum: 0.0
                                not:
                                  enum:
                                  - true
                                  - false
                                pattern: >-
                                  $ a quantity or percentage such as 4, 500m, 16Gi, 16G or 50%
                                  |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%)$
                                x-kubernetes-preserve-unknown-fields: true
                              type: object
                            weight:
                              format: double
                              type: number
                          type: object
                        type: object
                      position:
                        format: int64
                        maximum: 4294967295.0
                        minimum: 0.0
                        type: integer
                      priority:
                        format: int32
                        maximum: 2147483647.0
                        minimum: -2147483648.0
                        type: integer
                      schedulingPolicy:
                        enum:
                        - drf
                        - fair
                        - fifo
                        type: string
                      sizeBasedWeight:
                        type: boolean
                      state:
                        enum:
                        - Running
                        - Paused
                        - Stopped
                        type: string
                      usageHalfLife:
                        maxLength: 32
                        pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                        type: string
                      userLimit:
                        properties:
                          factor:
                            format: double
                            type: number
                          minimumPercent:
                            format: double
                            type: number
                          weights:
                            additionalProperties:
                              format: double
                              type: number
                            type: object
                        type: object
                      weight:
                        format: double
                        type: number
                    type: object
                  parentTemplate:
                    description: Queue fields for the parents that are made.
                    properties:
                      accessiblePartitions:
                        items:
                          type: string
                        type: array
                      aclAdministerApps:
                        properties:
                          groups:
                            items:
                              type: string
                            type: array
                          namespaces:
                            items:
                              type: string
                            type: array
                          users:
                            items:
                              type: string
                            type: array
                        type: object
                      aclSubmitApps:
                        properties:
                          groups:
                            items:
                              type: string
                            type: array
                          namespaces:
                            items:
                              type: string
                            type: array
                          users:
                            items:
                              type: string
                            type: array
                        type: object
                      allowPreemptionFrom:
                        type: boolean
                      allowPreemptionWithin:
                        type: boolean
                      capacity:
                        additionalProperties:
                          maxItems: 0
                          maxLength: 32
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0.0
                          not:
                            enum:
                            - true
                            - false
                          pattern: >-
                            $ a quantity, percentage or weight such as 4, 16Gi, 25% or 2w
                            |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%|[0-9]{1,9}(\.[0-9]+)?w)$
                          x-kubernetes-preserve-unknown-fields: true
                        maxItems: 0
                        maxLength: 32
                        maxProperties: 64
                        maximum: 100.0
                        minItems: 1
                        minimum: 0.0
                        not:
                          enum:
                          - true
                          - false
                        pattern: "$ a percentage, weight or map such as 25%, 2w or cpu: 4 |^((100(\\.0+)?|[0-9]{1,2}(\\.[0-9]+)?)%?|[0-9]{1,9}(\\.[0-9]+)?w)$"
                        x-kubernetes-preserve-unknown-fields: true
                      childOrder:
                        enum:
                        - utilization
                        - priority
                        type: string
                      defaultLifetime:
                        maxLength: 32
                        pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                        type: string
                      defaultPartition:
                        type: string
                      defaultPriority:
                        format: int32
                        maximum: 2147483647.0
                        minimum: -2147483648.0
                        type: integer
                      evictAboveMax:
                        type: boolean
                      fairSharePreemptionThreshold:
                        format: double
                        type: number
                      fairSharePreemptionTimeout:
                        maxLength: 32
                        pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                        type: string
                      masterNodeSelector:
                        additionalProperties:
                          type: string
                        type: object
                      maxAMResourceFraction:
                        format: double
                        type: number
                      maxAMShare:
                        format: double
                        type: number
                      maxApplications:
                        format: int64
                        maximum: 4294967295.0
                        minimum: 0.0
                        type: integer
                      maxCapacity:
                        additionalProperties:
                          maxItems: 0
                          maxLength: 32
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0.0
                          not:
                            enum:
                            - true
                            - false
                          pattern: >-
                            $ a quantity, percentage or weight such as 4, 16Gi, 25% or 2w
                            |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%|[0-9]{1,9}(\.[0-9]+)?w)$
                          x-kubernetes-preserve-unknown-fields: true
                        maxItems: 0
                        maxLength: 32
                        maxProperties: 64
                        maximum: 100.0
                        minItems: 1
                        minimum: 0.0
                        not:
                          enum:
                          - true
                          - false
                        pattern: "$ a percentage, weight or map such as 25%, 2w or cpu: 4 |^((100(\\.0+)?|[0-9]{1,2}(\\.[0-9]+)?)%?|[0-9]{1,9}(\\.[0-9]+)?w)$"
                        x-kubernetes-preserve-unknown-fields: true
                      maxChildResources:
                        additionalProperties:
                          maxItems: 0
                          maxLength: 32
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0.0
                          not:
                            enum:
                            - true
                            - false
                          pattern: >-
                            $ a quantity or percentage such as 4, 500m, 16Gi, 16G or 50%
                            |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%)$
                          x-kubernetes-preserve-unknown-fields: true
                        type: object
                      maxContainerAllocation:
                        additionalProperties:
                          maxItems: 0
                          maxLength: 32
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0.0
                          not:
                            enum:
                            - true
                            - false
                          pattern: >-
                            $ a quantity such as 4, 500m, 16Gi or 16G
                            |^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                          x-kubernetes-preserve-unknown-fields: true
                        type: object
                      maxLifetime:
                        maxLength: 32
                        pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                        type: string
                      maxPendingApps:
                        format: int64
                        maximum: 4294967295.0
                        minimum: 0.0
                        type: integer
                      maxResources:
                        additionalProperties:
                          maxItems: 0
                          maxLength: 32
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0.0
                          not:
                            enum:
                            - true
                            - false
                          pattern: >-
                            $ a quantity or percentage such as 4, 500m, 16Gi, 16G or 50%
                            |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%)$
                          x-kubernetes-preserve-unknown-fields: true
                        type: object
                      maxRunningApps:
                        format: int64
                        maximum: 4294967295.0
                        minimum: 0.0
                        type: integer
                      maxUserShare:
                        format: double
                        type: number
                      minResources:
                        additionalProperties:
                          maxItems: 0
                          maxLength: 32
                          maxProperties: 0
                          minItems: 1
                          minProperties: 1
                          minimum: 0.0
                          not:
                            enum:
                            - true
                            - false
                          pattern: >-
                            $ a quantity or percentage such as 4, 500m, 16Gi, 16G or 50%
                            |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%)$
                          x-kubernetes-preserve-unknown-fields: true
                        type: object
                      minRuntime:
                        maxLength: 32
                        pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                        type: string
                      minSharePreemptionTimeout:
                        maxLength: 32
                        pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                        type: string
                      nodeSelector:
                        additionalProperties:
                          type: string
                        type: object
                      partitions:
                        additionalProperties:
                          properties:
                            capacity:
                              additionalProperties:
                                maxItems: 0
                                maxLength: 32
                                maxProperties: 0
                                minItems: 1
                                minProperties: 1
                                minimum: 0.0
                                not:
                                  enum:
                                  - true
                                  - false
                                pattern: >-
                                  $ a quantity, percentage or weight such as 4, 16Gi, 25% or 2w
                                  |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%|[0-9]{1,9}(\.[0-9]+)?w)$
                                x-kubernetes-preserve-unknown-fields: true
                              maxItems: 0
                              maxLength: 32
                              maxProperties: 64
                              maximum: 100.0
                              minItems: 1
                              minimum: 0.0
                              not:
                                enum:
                                - true
                                - false
                              pattern: "$ a percentage, weight or map such as 25%, 2w or cpu: 4 |^((100(\\.0+)?|[0-9]{1,2}(\\.[0-9]+)?)%?|[0-9]{1,9}(\\.[0-9]+)?w)$"
                              x-kubernetes-preserve-unknown-fields: true
                            maxAMResourceFraction:
                              format: double
                              type: number
                            maxCapacity:
                              additionalProperties:
                                maxItems: 0
                                maxLength: 32
                                maxProperties: 0
                                minItems: 1
                                minProperties: 1
                                minimum: 0.0
                                not:
                                  enum:
                                  - true
                                  - false
                                pattern: >-
                                  $ a quantity, percentage or weight such as 4, 16Gi, 25% or 2w
                                  |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%|[0-9]{1,9}(\.[0-9]+)?w)$
                                x-kubernetes-preserve-unknown-fields: true
                              maxItems: 0
                              maxLength: 32
                              maxProperties: 64
                              maximum: 100.0
                              minItems: 1
                              minimum: 0.0
                              not:
                                enum:
                                - true
                                - false
                              pattern: "$ a percentage, weight or map such as 25%, 2w or cpu: 4 |^((100(\\.0+)?|[0-9]{1,2}(\\.[0-9]+)?)%?|[0-9]{1,9}(\\.[0-9]+)?w)$"
                              x-kubernetes-preserve-unknown-fields: true
                            maxResources:
                              additionalProperties:
                                maxItems: 0
                                maxLength: 32
                                maxProperties: 0
                                minItems: 1
                                minProperties: 1
                                minimum: 0.0
                                not:
                                  enum:
                                  - true
                                  - false
                                pattern: >-
                                  $ a quantity or percentage such as 4, 500m, 16Gi, 16G or 50%
                                  |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%)$
                                x-kubernetes-preserve-unknown-fields: true
                              type: object
                            minResources:
                              additionalProperties:
                                maxItems: 0
                                maxLength: 32
                                maxProperties: 0
                                minItems: 1
                                minProperties: 1
                                minimum: 0.0
                                not:
                                  enum:
                                  - true
                                  - false
                                pattern: >-
                                  $ a quantity or percentage such as 4, 500m, 16Gi, 16G or 50%
                                  |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%)$
                                x-kubernetes-preserve-unknown-fields: true
                              type: object
                            weight:
                              format: double
                              type: number
                          type: object
                        type: object
                      position:
                        format: int64
                        maximum: 4294967295.0
                        minimum: 0.0
                        type: integer
                      priority:
                        format: int32
                        maximum: 2147483647.0
                        minimum: -2147483648.0
                        type: integer
                      schedulingPolicy:
                        enum:
                        - drf
                        - fair
                        - fifo
                        type: string
                      sizeBasedWeight:
                        type: boolean
                      state:
                        enum:
                        - Running
                        - Paused
                        - Stopped
                        type: string
                      usageHalfLife:
                        maxLength: 32
                        pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                        type: string
                      userLimit:
                        properties:
                          factor:
                            format: double
                            type: number
                          minimumPercent:
                            format: double
                            type: number
                          weights:
                            additionalProperties:
                              format: double
                              type: number
                            type: object
                        type: object
                      weight:
                        format: double
                        type: number
                    type: object
                type: object
              capacity:
                additionalProperties:
                  maxItems: 0
                  maxLength: 32
                  maxProperties: 0
                  minItems: 1
                  minProperties: 1
                  minimum: 0.0
                  not:
                    enum:
                    - true
                    - false
                  pattern: >-
                    $ a quantity, percentage or weight such as 4, 16Gi, 25% or 2w
                    |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%|[0-9]{1,9}(\.[0-9]+)?w)$
                  x-kubernetes-preserve-unknown-fields: true
                description: |-
                  Capacity model: what the queue is guaranteed of its parent's capacity. It is a percentage (25 or 25%), a weight
                  (2w), or a map from resources to those or to quantities. Quantities are served first, percentages are of the
                  rest, and weights divide what is then left. Default: 1w.
                maxItems: 0
                maxLength: 32
                maxProperties: 64
                maximum: 100.0
                minItems: 1
                minimum: 0.0
                not:
                  enum:
                  - true
                  - false
                pattern: "$ a percentage, weight or map such as 25%, 2w or cpu: 4 |^((100(\\.0+)?|[0-9]{1,2}(\\.[0-9]+)?)%?|[0-9]{1,9}(\\.[0-9]+)?w)$"
                x-kubernetes-preserve-unknown-fields: true
              childOrder:
                description: |-
                  Capacity model: which child is served next: utilization (the default), the one that uses least of its capacity,
                  or priority, the one of highest priority unless only another is below its capacity. Inherited.
                enum:
                - utilization
                - priority
                type: string
              defaultLifetime:
                description: The lifetime of applications that state none. Inherited.
                maxLength: 32
                pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                type: string
              defaultPartition:
                description: The partition of pods that neither name nor imply one. Inherited.
                type: string
              defaultPriority:
                description: "Capacity model: the priority of a leaf's applications that state none. Default: 0."
                format: int32
                maximum: 2147483647.0
                minimum: -2147483648.0
                type: integer
              evictAboveMax:
                description: "Evict pods while the queue holds more than its maximum, as after lowering it. Inherited. Default: false."
                type: boolean
              fairSharePreemptionThreshold:
                description: "The fraction of the fair share below which that timeout runs. Inherited. Default: 0.5."
                format: double
                type: number
                x-kubernetes-validations:
                - message: write a fraction from 0 to 1, such as 0.5
                  rule: self >= 0.0 && self <= 1.0
              fairSharePreemptionTimeout:
                description: |-
                  How long the queue, or an application in it, stays below the threshold of its fair share before it preempts.
                  Inherited. Unset all the way up: never.
                maxLength: 32
                pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                type: string
              masterNodeSelector:
                additionalProperties:
                  type: string
                description: >-
                  Labels that a node needs for the queue's masters. Those of its ancestors apply
                  too.
                type: object
              maxAMResourceFraction:
                description: "Capacity model: the fraction of a leaf that masters may hold. Default: 0.1."
                format: double
                type: number
                x-kubernetes-validations:
                - message: write a fraction from 0 to 1, such as 0.5
                  rule: self >= 0.0 && self <= 1.0
              maxAMShare:
                description: "The fraction of a leaf's fair share that masters may hold; -1 turns the limit off. Default: 0.5."
                format: double
                type: number
                x-kubernetes-validations:
                - message: write a fraction from 0 to 1, such as 0.5, or -1 for no limit
                  rule: self == -1.0 || self >= 0.0 && self <= 1.0
              maxApplications:
                description: |-
                  Capacity model: how many applications may run or wait in a leaf. Further ones are refused. Default: its part of
                  the policy's capacity.dividedApplications.
                format: int64
                maximum: 4294967295.0
                minimum: 0.0
                type: integer
              maxCapacity:
                additionalProperties:
                  maxItems: 0
                  maxLength: 32
                  maxProperties: 0
                  minItems: 1
                  minProperties: 1
                  minimum: 0.0
                  not:
                    enum:
                    - true
                    - false
                  pattern: >-
                    $ a quantity, percentage or weight such as 4, 16Gi, 25% or 2w
                    |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%|[0-9]{1,9}(\.[0-9]+)?w)$
                  x-kubernetes-preserve-unknown-fields: true
                description: |-
                  Capacity model: the most that the queue may hold, as a percentage of its parent's maximum or a map from
                  resources to percentages or quantities. Default: 100%.
                maxItems: 0
                maxLength: 32
                maxProperties: 64
                maximum: 100.0
                minItems: 1
                minimum: 0.0
                not:
                  enum:
                  - true
                  - false
                pattern: "$ a percentage, weight or map such as 25%, 2w or cpu: 4 |^((100(\\.0+)?|[0-9]{1,2}(\\.[0-9]+)?)%?|[0-9]{1,9}(\\.[0-9]+)?w)$"
                x-kubernetes-preserve-unknown-fields: true
              maxChildResources:
                additionalProperties:
                  maxLength: 32
                  minimum: 0.0
                  pattern: >-
                    $ a quantity or percentage such as 4, 500m, 16Gi, 16G or 50%
                    |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%)$
                  x-kubernetes-int-or-string: true
                description: The maxResources of each direct child that is not declared.
                maxProperties: 64
                type: object
                x-kubernetes-validations:
                - message: "\"*\" stands for resources with different units: give it a percentage such as 50%, or 0"
                  rule: "!('*' in self) || string(self['*']) == '0' || string(self['*']).endsWith('%')"
              maxContainerAllocation:
                additionalProperties:
                  maxItems: 0
                  maxLength: 32
                  maxProperties: 0
                  minItems: 1
                  minProperties: 1
                  minimum: 0.0
                  not:
                    enum:
                    - true
                    - false
                  pattern: >-
                    $ a quantity such as 4, 500m, 16Gi or 16G
                    |^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                  x-kubernetes-preserve-unknown-fields: true
                description: The most that one pod may request. Inherited.
                maxProperties: 64
                type: object
              maxLifetime:
                description: The longest lifetime that an application gets, whatever it states. Inherited.
                maxLength: 32
                pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                type: string
              maxPendingApps:
                description: >-
                  How many applications may wait to start in the queue and all below it. Further
                  ones are refused.
                format: int64
                maximum: 4294967295.0
                minimum: 0.0
                type: integer
              maxResources:
                additionalProperties:
                  maxLength: 32
                  minimum: 0.0
                  pattern: >-
                    $ a quantity or percentage such as 4, 500m, 16Gi, 16G or 50%
                    |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%)$
                  x-kubernetes-int-or-string: true
                description: |-
                  What the queue and all below it may hold at once: quantities, or percentages of the cluster. "*" stands for
                  every resource not named.
                maxProperties: 64
                type: object
                x-kubernetes-validations:
                - message: "\"*\" stands for resources with different units: give it a percentage such as 50%, or 0"
                  rule: "!('*' in self) || string(self['*']) == '0' || string(self['*']).endsWith('%')"
              maxRunningApps:
                description: >-
                  How many applications may run at once in the queue and all below it. The rest
                  wait.
                format: int64
                maximum: 4294967295.0
                minimum: 0.0
                type: integer
              maxUserShare:
                description: >-
                  The fraction of a leaf's maximum (of the cluster, where it has none) that one
                  user may hold. Inherited.
                format: double
                type: number
                x-kubernetes-validations:
                - message: write a fraction from 0 to 1, such as 0.5
                  rule: self >= 0.0 && self <= 1.0
              minResources:
                additionalProperties:
                  maxLength: 32
                  minimum: 0.0
                  pattern: >-
                    $ a quantity or percentage such as 4, 500m, 16Gi, 16G or 50%
                    |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%)$
                  x-kubernetes-int-or-string: true
                description: |-
                  What the queue gets before weights count: quantities, or percentages of the cluster. "*" stands for every
                  resource not named.
                maxProperties: 64
                type: object
                x-kubernetes-validations:
                - message: "\"*\" stands for resources with different units: give it a percentage such as 50%, or 0"
                  rule: "!('*' in self) || string(self['*']) == '0' || string(self['*']).endsWith('%')"
              minRuntime:
                description: "How long a pod runs before it can be preempted. Inherited. Default: 0s."
                maxLength: 32
                pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                type: string
              minSharePreemptionTimeout:
                description: "How long the queue stays below its minimum before it preempts. Inherited. Unset all the way up: never."
                maxLength: 32
                pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                type: string
              nodeSelector:
                additionalProperties:
                  type: string
                description: >-
                  Labels that a node needs for any pod of the queue. Those of its ancestors apply
                  too.
                type: object
              partitions:
                additionalProperties:
                  properties:
                    capacity:
                      additionalProperties:
                        maxItems: 0
                        maxLength: 32
                        maxProperties: 0
                        minItems: 1
                        minProperties: 1
                        minimum: 0.0
                        not:
                          enum:
                          - true
                          - false
                        pattern: >-
                          $ a quantity, percentage or weight such as 4, 16Gi, 25% or 2w
                          |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%|[0-9]{1,9}(\.[0-9]+)?w)$
                        x-kubernetes-preserve-unknown-fields: true
                      description: "Capacity model: its capacity there. Default: none."
                      maxItems: 0
                      maxLength: 32
                      maxProperties: 64
                      maximum: 100.0
                      minItems: 1
                      minimum: 0.0
                      not:
                        enum:
                        - true
                        - false
                      pattern: "$ a percentage, weight or map such as 25%, 2w or cpu: 4 |^((100(\\.0+)?|[0-9]{1,2}(\\.[0-9]+)?)%?|[0-9]{1,9}(\\.[0-9]+)?w)$"
                      x-kubernetes-preserve-unknown-fields: true
                    maxAMResourceFraction:
                      description: "Capacity model: the fraction that masters may hold there. Default: its own maxAMResourceFraction."
                      format: double
                      type: number
                      x-kubernetes-validations:
                      - message: write a fraction from 0 to 1, such as 0.5
                        rule: self >= 0.0 && self <= 1.0
                    maxCapacity:
                      additionalProperties:
                        maxItems: 0
                        maxLength: 32
                        maxProperties: 0
                        minItems: 1
                        minProperties: 1
                        minimum: 0.0
                        not:
                          enum:
                          - true
                          - false
                        pattern: >-
                          $ a quantity, percentage or weight such as 4, 16Gi, 25% or 2w
                          |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%|[0-9]{1,9}(\.[0-9]+)?w)$
                        x-kubernetes-preserve-unknown-fields: true
                      description: "Capacity model: its maximum capacity there. Default: 100%."
                      maxItems: 0
                      maxLength: 32
                      maxProperties: 64
                      maximum: 100.0
                      minItems: 1
                      minimum: 0.0
                      not:
                        enum:
                        - true
                        - false
                      pattern: "$ a percentage, weight or map such as 25%, 2w or cpu: 4 |^((100(\\.0+)?|[0-9]{1,2}(\\.[0-9]+)?)%?|[0-9]{1,9}(\\.[0-9]+)?w)$"
                      x-kubernetes-preserve-unknown-fields: true
                    maxResources:
                      additionalProperties:
                        maxItems: 0
                        maxLength: 32
                        maxProperties: 0
                        minItems: 1
                        minProperties: 1
                        minimum: 0.0
                        not:
                          enum:
                          - true
                          - false
                        pattern: >-
                          $ a quantity or percentage such as 4, 500m, 16Gi, 16G or 50%
                          |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%)$
                        x-kubernetes-preserve-unknown-fields: true
                      description: "Its maximum there; percentages are of the partition. Default: its own maxResources."
                      maxProperties: 64
                      type: object
                    minResources:
                      additionalProperties:
                        maxItems: 0
                        maxLength: 32
                        maxProperties: 0
                        minItems: 1
                        minProperties: 1
                        minimum: 0.0
                        not:
                          enum:
                          - true
                          - false
                        pattern: >-
                          $ a quantity or percentage such as 4, 500m, 16Gi, 16G or 50%
                          |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%)$
                        x-kubernetes-preserve-unknown-fields: true
                      description: "Its minimum there; percentages are of the partition. Default: none."
                      maxProperties: 64
                      type: object
                    weight:
                      description: "The queue's weight in this partition. Default: its own weight."
                      format: double
                      maximum: 1000000000.0
                      minimum: 0.0
                      type: number
                  type: object
                description: |-
                  The queue's share of each named partition of the nodes. Where one is left out, the queue's own weight and
                  maxResources apply there too, with no minimum.
                maxProperties: 64
                type: object
              path:
                description: |-
                  The queue's full name, such as root.analytics; "root." may be left out. Default: metadata.name. Set it for
                  names that no object may have (cjmQ, ad_hoc). It cannot be changed.
                maxLength: 512
                pattern: >-
                  $ names joined by single dots, such as root.team.etl
                  |^[^.\s]([^.]*[^.\s])?(\.[^.\s]([^.]*[^.\s])?)*$
                type: string
              position:
                description: "Capacity model: of siblings that are otherwise equal, the lowest position is served first. Default: last."
                format: int64
                maximum: 4294967295.0
                minimum: 0.0
                type: integer
              priority:
                description: "Capacity model: the queue's priority among its siblings, under childOrder priority. Default: 0."
                format: int32
                maximum: 2147483647.0
                minimum: -2147483648.0
                type: integer
              schedulingPolicy:
                description: |-
                  How children or applications are ordered: drf (by dominant resource; the default), fair (by memory) or fifo
                  (by priority, then age; leaves only). Under the Capacity model it is for leaves alone, and fifo is the default.
                enum:
                - drf
                - fair
                - fifo
                type: string
              sizeBasedWeight:
                description: "Weigh each application by the logarithm of its memory demand, instead of equally. Inherited. Default: false."
                type: boolean
              state:
                description: |-
                  Running (the default); Paused: accept applications, but start no pod; Stopped: refuse applications, and let
                  the rest finish. It holds for all queues below too.
                enum:
                - Running
                - Paused
                - Stopped
                type: string
              type:
                description: >-
                  Parent marks a queue that takes no applications itself. Only needed while it
                  has no declared children.
                enum:
                - Parent
                - Leaf
                type: string
              usageHalfLife:
                description: |-
                  On a parent: what its children have held in the past counts in their order, half as much after each such time.
                  Default: 0s, so that only the present counts.
                maxLength: 32
                pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                type: string
              userLimit:
                description: "Capacity model: what one user may hold of a leaf."
                properties:
                  factor:
                    description: "How many times the leaf's capacity one user may hold; -1 for no such limit. Default: 1."
                    format: double
                    type: number
                    x-kubernetes-validations:
                    - message: >-
                        write how many times the capacity one user may hold, such as 2, or -1 for no
                        limit
                      rule: self == -1.0 || self >= 0.0
                  minimumPercent:
                    description: "The percentage of the leaf that each user may hold however many others want it. Default: 100."
                    format: double
                    maximum: 100.0
                    minimum: 0.0
                    type: number
                  weights:
                    additionalProperties:
                      format: double
                      maximum: 1000000000.0
                      minimum: 0.0
                      type: number
                    description: "By user, what their limits are multiplied by. Inherited. Default: 1."
                    type: object
                type: object
              weight:
                description: "The queue's part of its parent's share, relative to its active siblings. Default: 1."
                format: double
                maximum: 1000000000.0
                minimum: 0.0
                type: number
            type: object
            x-kubernetes-validations:
            - fieldPath: .minResources
              message: "the minimum of cpu is above its maximum: lower it, or raise maxResources"
              rule: "!has(self.minResources) || !has(self.maxResources) || !('cpu' in self.minResources) || !('cpu' in self.maxResources) || !isQuantity(string(self.minResources['cpu'])) || !isQuantity(string(self.maxResources['cpu'])) || quantity(string(self.minResources['cpu'])).compareTo(quantity(string(self.maxResources['cpu']))) <= 0"
            - fieldPath: .minResources
              message: "the minimum of memory is above its maximum: lower it, or raise maxResources"
              rule: "!has(self.minResources) || !has(self.maxResources) || !('memory' in self.minResources) || !('memory' in self.maxResources) || !isQuantity(string(self.minResources['memory'])) || !isQuantity(string(self.maxResources['memory'])) || quantity(string(self.minResources['memory'])).compareTo(quantity(string(self.maxResources['memory']))) <= 0"
            - fieldPath: .minResources
              message: "the minimum of nvidia.com/gpu is above its maximum: lower it, or raise maxResources"
              rule: "!has(self.minResources) || !has(self.maxResources) || !('nvidia.com/gpu' in self.minResources) || !('nvidia.com/gpu' in self.maxResources) || !isQuantity(string(self.minResources['nvidia.com/gpu'])) || !isQuantity(string(self.maxResources['nvidia.com/gpu'])) || quantity(string(self.minResources['nvidia.com/gpu'])).compareTo(quantity(string(self.maxResources['nvidia.com/gpu']))) <= 0"
          status:
            description: >-
              What the queue holds and is due. The figures at the top level are for the nodes
              outside every named partition.
            properties:
              amLimit:
                additionalProperties:
                  maxItems: 0
                  maxLength: 32
                  maxProperties: 0
                  minItems: 1
                  minProperties: 1
                  minimum: 0.0
                  not:
                    enum:
                    - true
                    - false
                  pattern: >-
                    $ a quantity such as 4, 500m, 16Gi or 16G
                    |^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                  x-kubernetes-preserve-unknown-fields: true
                description: What a leaf's masters may hold. Absent where there is no limit.
                type: object
              amUsed:
                additionalProperties:
                  maxItems: 0
                  maxLength: 32
                  maxProperties: 0
                  minItems: 1
                  minProperties: 1
                  minimum: 0.0
                  not:
                    enum:
                    - true
                    - false
                  pattern: >-
                    $ a quantity such as 4, 500m, 16Gi or 16G
                    |^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                  x-kubernetes-preserve-unknown-fields: true
                default: {}
                description: What its masters hold.
                type: object
              conditions:
                description: |-
                  Ready: the spec is in force. MinimumGuaranteed (when False): an ancestor cannot give the minimum, or
                  the capacity leaves out CPU or memory.
                  AllFieldsUsed (when False): some fields are for the other queue model. Plausible (when False): a setting is in
                  force but is unlikely to be what was meant. Drained: a stopped or deleted queue has no work left.
                items:
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      default: ""
                      description: The cause, for people.
                      type: string
                    reason:
                      description: The cause, as one word for programs.
                      type: string
                    status:
                      description: True or False.
                      type: string
                    type:
                      description: What the condition is about.
                      type: string
                  required:
                  - lastTransitionTime
                  - reason
                  - status
                  - type
                  type: object
                type: array
              demand:
                additionalProperties:
                  maxItems: 0
                  maxLength: 32
                  maxProperties: 0
                  minItems: 1
                  minProperties: 1
                  minimum: 0.0
                  not:
                    enum:
                    - true
                    - false
                  pattern: >-
                    $ a quantity such as 4, 500m, 16Gi or 16G
                    |^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                  x-kubernetes-preserve-unknown-fields: true
                default: {}
                description: What they hold and wait for; under the Fair model, up to the maximum.
                type: object
              effectiveSpec:
                description: The last good spec, which stays in force after a bad edit.
                properties:
                  accessiblePartitions:
                    description: "Capacity model: the named partitions that the queue's pods may ask for; \"*\" is all. Inherited. Default: all."
                    items:
                      type: string
                    type: array
                  aclAdministerApps:
                    description: |-
                      Who administers the queue and all below it; they may submit too. It grants more than RBAC does only in the
                      gateway, over the work that came through it.
                    properties:
                      groups:
                        description: Group names; "*" is everybody.
                        items:
                          type: string
                        type: array
                      namespaces:
                        description: Namespaces, for all work in them; "*" is everybody.
                        items:
                          type: string
                        type: array
                      users:
                        description: User names; "*" is everybody.
                        items:
                          type: string
                        type: array
                    type: object
                  aclSubmitApps:
                    description: "Who may submit to the queue and all below it. Default: everybody on root, nobody more on other queues."
                    properties:
                      groups:
                        description: Group names; "*" is everybody.
                        items:
                          type: string
                        type: array
                      namespaces:
                        description: Namespaces, for all work in them; "*" is everybody.
                        items:
                          type: string
                        type: array
                      users:
                        description: User names; "*" is everybody.
                        items:
                          type: string
                        type: array
                    type: object
                  allowPreemptionFrom:
                    description: "False protects the queue and all below it from preemption. Default: true."
                    type: boolean
                  allowPreemptionWithin:
                    description: "Capacity model: false keeps a leaf's applications from preempting each other. Inherited. Default: true."
                    type: boolean
                  autoCreate:
                    description: "Capacity model: lets placement make queues below this one, which makes it a parent."
                    properties:
                      expireAfter:
                        description: "How long a queue that was made stays without applications; 0s for good. Default: 5m."
                        maxLength: 32
                        pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                        type: string
                      leafTemplate:
                        description: Queue fields for the leaves that are made directly below.
                        properties:
                          accessiblePartitions:
                            items:
                              type: string
                            type: array
                          aclAdministerApps:
                            properties:
                              groups:
                                items:
                                  type: string
                                type: array
                              namespaces:
                                items:
                                  type: string
                                type: array
                              users:
                                items:
                                  type: string
                                type: array
                            type: object
                          aclSubmitApps:
                            properties:
                              groups:
                                items:
                                  type: string
                                type: array
                              namespaces:
                                items:
                                  type: string
                                type: array
                              users:
                                items:
                                  type: string
                                type: array
                            type: object
                          allowPreemptionFrom:
                            type: boolean
                          allowPreemptionWithin:
                            type: boolean
                          capacity:
                            additionalProperties:
                              maxItems: 0
                              maxLength: 32
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0.0
                              not:
                                enum:
                                - true
                                - false
                              pattern: >-
                                $ a quantity, percentage or weight such as 4, 16Gi, 25% or 2w
                                |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%|[0-9]{1,9}(\.[0-9]+)?w)$
                              x-kubernetes-preserve-unknown-fields: true
                            maxItems: 0
                            maxLength: 32
                            maxProperties: 64
                            maximum: 100.0
                            minItems: 1
                            minimum: 0.0
                            not:
                              enum:
                              - true
                              - false
                            pattern: "$ a percentage, weight or map such as 25%, 2w or cpu: 4 |^((100(\\.0+)?|[0-9]{1,2}(\\.[0-9]+)?)%?|[0-9]{1,9}(\\.[0-9]+)?w)$"
                            x-kubernetes-preserve-unknown-fields: true
                          childOrder:
                            enum:
                            - utilization
                            - priority
                            type: string
                          defaultLifetime:
                            maxLength: 32
                            pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                            type: string
                          defaultPartition:
                            type: string
                          defaultPriority:
                            format: int32
                            maximum: 2147483647.0
                            minimum: -2147483648.0
                            type: integer
                          evictAboveMax:
                            type: boolean
                          fairSharePreemptionThreshold:
                            format: double
                            type: number
                          fairSharePreemptionTimeout:
                            maxLength: 32
                            pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                            type: string
                          masterNodeSelector:
                            additionalProperties:
                              type: string
                            type: object
                          maxAMResourceFraction:
                            format: double
                            type: number
                          maxAMShare:
                            format: double
                            type: number
                          maxApplications:
                            format: int64
                            maximum: 4294967295.0
                            minimum: 0.0
                            type: integer
                          maxCapacity:
                            additionalProperties:
                              maxItems: 0
                              maxLength: 32
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0.0
                              not:
                                enum:
                                - true
                                - false
                              pattern: >-
                                $ a quantity, percentage or weight such as 4, 16Gi, 25% or 2w
                                |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%|[0-9]{1,9}(\.[0-9]+)?w)$
                              x-kubernetes-preserve-unknown-fields: true
                            maxItems: 0
                            maxLength: 32
                            maxProperties: 64
                            maximum: 100.0
                            minItems: 1
                            minimum: 0.0
                            not:
                              enum:
                              - true
                              - false
                            pattern: "$ a percentage, weight or map such as 25%, 2w or cpu: 4 |^((100(\\.0+)?|[0-9]{1,2}(\\.[0-9]+)?)%?|[0-9]{1,9}(\\.[0-9]+)?w)$"
                            x-kubernetes-preserve-unknown-fields: true
                          maxChildResources:
                            additionalProperties:
                              maxItems: 0
                              maxLength: 32
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0.0
                              not:
                                enum:
                                - true
                                - false
                              pattern: >-
                                $ a quantity or percentage such as 4, 500m, 16Gi, 16G or 50%
                                |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%)$
                              x-kubernetes-preserve-unknown-fields: true
                            type: object
                          maxContainerAllocation:
                            additionalProperties:
                              maxItems: 0
                              maxLength: 32
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0.0
                              not:
                                enum:
                                - true
                                - false
                              pattern: >-
                                $ a quantity such as 4, 500m, 16Gi or 16G
                                |^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                              x-kubernetes-preserve-unknown-fields: true
                            type: object
                          maxLifetime:
                            maxLength: 32
                            pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                            type: string
                          maxPendingApps:
                            format: int64
                            maximum: 4294967295.0
                            minimum: 0.0
                            type: integer
                          maxResources:
                            additionalProperties:
                              maxItems: 0
                              maxLength: 32
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0.0
                              not:
                                enum:
                                - true
                                - false
                              pattern: >-
                                $ a quantity or percentage such as 4, 500m, 16Gi, 16G or 50%
                                |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%)$
                              x-kubernetes-preserve-unknown-fields: true
                            type: object
                          maxRunningApps:
                            format: int64
                            maximum: 4294967295.0
                            minimum: 0.0
                            type: integer
                          maxUserShare:
                            format: double
                            type: number
                          minResources:
                            additionalProperties:
                              maxItems: 0
                              maxLength: 32
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0.0
                              not:
                                enum:
                                - true
                                - false
                              pattern: >-
                                $ a quantity or percentage such as 4, 500m, 16Gi, 16G or 50%
                                |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%)$
                              x-kubernetes-preserve-unknown-fields: true
                            type: object
                          minRuntime:
                            maxLength: 32
                            pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                            type: string
                          minSharePreemptionTimeout:
                            maxLength: 32
                            pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                            type: string
                          nodeSelector:
                            additionalProperties:
                              type: string
                            type: object
                          partitions:
                            additionalProperties:
                              properties:
                                capacity:
                                  additionalProperties:
                                    maxItems: 0
                                    maxLength: 32
                                    maxProperties: 0
                                    minItems: 1
                                    minProperties: 1
                                    minimum: 0.0
                                    not:
                                      enum:
                                      - true
                                      - false
                                    pattern: >-
                                      $ a quantity, percentage or weight such as 4, 16Gi, 25% or 2w
                                      |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%|[0-9]{1,9}(\.[0-9]+)?w)$
                                    x-kubernetes-preserve-unknown-fields: true
                                  maxItems: 0
                                  maxLength: 32
                                  maxProperties: 64
                                  maximum: 100.0
                                  minItems: 1
                                  minimum: 0.0
                                  not:
                                    enum:
                                    - true
                                    - false
                                  pattern: "$ a percentage, weight or map such as 25%, 2w or cpu: 4 |^((100(\\.0+)?|[0-9]{1,2}(\\.[0-9]+)?)%?|[0-9]{1,9}(\\.[0-9]+)?w)$"
                                  x-kubernetes-preserve-unknown-fields: true
                                maxAMResourceFraction:
                                  format: double
                                  type: number
                                maxCapacity:
                                  additionalProperties:
                                    maxItems: 0
                                    maxLength: 32
                                    maxProperties: 0
                                    minItems: 1
                                    minProperties: 1
                                    minimum: 0.0
                                    not:
                                      enum:
                                      - true
                                      - false
                                    pattern: >-
                                      $ a quantity, percentage or weight such as 4, 16Gi, 25% or 2w
                                      |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%|[0-9]{1,9}(\.[0-9]+)?w)$
                                    x-kubernetes-preserve-unknown-fields: true
                                  maxItems: 0
                                  maxLength: 32
                                  maxProperties: 64
                                  maximum: 100.0
                                  minItems: 1
                                  minimum: 0.0
                                  not:
                                    enum:
                                    - true
                                    - false
                                  pattern: "$ a percentage, weight or map such as 25%, 2w or cpu: 4 |^((100(\\.0+)?|[0-9]{1,2}(\\.[0-9]+)?)%?|[0-9]{1,9}(\\.[0-9]+)?w)$"
                                  x-kubernetes-preserve-unknown-fields: true
                                maxResources:
                                  additionalProperties:
                                    maxItems: 0
                                    maxLength: 32
                                    maxProperties: 0
                                    minItems: 1
                                    minProperties: 1
                                    minimum: 0.0
                                    not:
                                      enum:
                                      - true
                                      - false
                                    pattern: >-
                                      $ a quantity or percentage such as 4, 500m, 16Gi, 16G or 50%
                                      |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%)$
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: object
                                minResources:
                                  additionalProperties:
                                    maxItems: 0
                                    maxLength: 32
                                    maxProperties: 0
                                    minItems: 1
                                    minProperties: 1
                                    minimum: 0.0
                                    not:
                                      enum:
                                      - true
                                      - false
                                    pattern: >-
                                      $ a quantity or percentage such as 4, 500m, 16Gi, 16G or 50%
                                      |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%)$
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: object
                                weight:
                                  format: double
                                  type: number
                              type: object
                            type: object
                          position:
                            format: int64
                            maximum: 4294967295.0
                            minimum: 0.0
                            type: integer
                          priority:
                            format: int32
                            maximum: 2147483647.0
                            minimum: -2147483648.0
                            type: integer
                          schedulingPolicy:
                            enum:
                            - drf
                            - fair
                            - fifo
                            type: string
                          sizeBasedWeight:
                            type: boolean
                          state:
                            enum:
                            - Running
                            - Paused
                            - Stopped
                            type: string
                          usageHalfLife:
                            maxLength: 32
                            pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                            type: string
                          userLimit:
                            properties:
                              factor:
                                format: double
                                type: number
                              minimumPercent:
                                format: double
                                type: number
                              weights:
                                additionalProperties:
                                  format: double
                                  type: number
                                type: object
                            type: object
                          weight:
                            format: double
                            type: number
                        type: object
                      legacy:
                        description: |-
                          True is YARN's auto-create-child-queue: only leaves are made, and only by a rule; those with work get the
                          template's capacity in order of arrival while the parent has any left, and the rest have none. Default: whether
                          leafTemplate has a capacity that is not a weight.
                        type: boolean
                      maxDepth:
                        description: "How many levels may be made below the queue: 1 for leaves alone. Default: 2."
                        format: int64
                        maximum: 4294967295.0
                        minimum: 0.0
                        type: integer
                      maxQueues:
                        description: "How many children the queue may have before no more are made. Default: 1000."
                        format: int64
                        maximum: 4294967295.0
                        minimum: 0.0
                        type: integer
                      nestedLeafTemplate:
                        description: Queue fields for the leaves below those parents.
                        properties:
                          accessiblePartitions:
                            items:
                              type: string
                            type: array
                          aclAdministerApps:
                            properties:
                              groups:
                                items:
                                  type: string
                                type: array
                              namespaces:
                                items:
                                  type: string
                                type: array
                              users:
                                items:
                                  type: string
                                type: array
                            type: object
                          aclSubmitApps:
                            properties:
                              groups:
                                items:
                                  type: string
                                type: array
                              namespaces:
                                items:
                                  type: string
                                type: array
                              users:
                                items:
                                  type: string
                                type: array
                            type: object
                          allowPreemptionFrom:
                            type: boolean
                          allowPreemptionWithin:
                            type: boolean
                          capacity:
                            additionalProperties:
                              maxItems: 0
                              maxLength: 32
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0.0
                              not:
                                enum:
                                - true
                                - false
                              pattern: >-
                                $ a quantity, percentage or weight such as 4, 16Gi, 25% or 2w
                                |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%|[0-9]{1,9}(\.[0-9]+)?w)$
                              x-kubernetes-preserve-unknown-fields: true
                            maxItems: 0
                            maxLength: 32
                            maxProperties: 64
                            maximum: 100.0
                            minItems: 1
                            minimum: 0.0
                            not:
                              enum:
                              - true
                              - false
                            pattern: "$ a percentage, weight or map such as 25%, 2w or cpu: 4 |^((100(\\.0+)?|[0-9]{1,2}(\\.[0-9]+)?)%?|[0-9]{1,9}(\\.[0-9]+)?w)$"
                            x-kubernetes-preserve-unknown-fields: true
                          childOrder:
                            enum:
                            - utilization
                            - priority
                            type: string
                          defaultLifetime:
                            maxLength: 32
                            pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                            type: string
                          defaultPartition:
                            type: string
                          defaultPriority:
                            format: int32
                            maximum: 2147483647.0
                            minimum: -2147483648.0
                            type: integer
                          evictAboveMax:
                            type: boolean
                          fairSharePreemptionThreshold:
                            format: double
                            type: number
                          fairSharePreemptionTimeout:
                            maxLength: 32
                            pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                            type: string
                          masterNodeSelector:
                            additionalProperties:
                              type: string
                            type: object
                          maxAMResourceFraction:
                            format: double
                            type: number
                          maxAMShare:
                            format: double
                            type: number
                          maxApplications:
                            format: int64
                            maximum: 4294967295.0
                            minimum: 0.0
                            type: integer
                          maxCapacity:
                            additionalProperties:
                              maxItems: 0
                              maxLength: 32
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0.0
                              not:
                                enum:
                                - true
                                - false
                              pattern: >-
                                $ a quantity, percentage or weight such as 4, 16Gi, 25% or 2w
                                |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%|[0-9]{1,9}(\.[0-9]+)?w)$
                              x-kubernetes-preserve-unknown-fields: true
                            maxItems: 0
                            maxLength: 32
                            maxProperties: 64
                            maximum: 100.0
                            minItems: 1
                            minimum: 0.0
                            not:
                              enum:
                              - true
                              - false
                            pattern: "$ a percentage, weight or map such as 25%, 2w or cpu: 4 |^((100(\\.0+)?|[0-9]{1,2}(\\.[0-9]+)?)%?|[0-9]{1,9}(\\.[0-9]+)?w)$"
                            x-kubernetes-preserve-unknown-fields: true
                          maxChildResources:
                            additionalProperties:
                              maxItems: 0
                              maxLength: 32
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0.0
                              not:
                                enum:
                                - true
                                - false
                              pattern: >-
                                $ a quantity or percentage such as 4, 500m, 16Gi, 16G or 50%
                                |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%)$
                              x-kubernetes-preserve-unknown-fields: true
                            type: object
                          maxContainerAllocation:
                            additionalProperties:
                              maxItems: 0
                              maxLength: 32
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0.0
                              not:
                                enum:
                                - true
                                - false
                              pattern: >-
                                $ a quantity such as 4, 500m, 16Gi or 16G
                                |^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                              x-kubernetes-preserve-unknown-fields: true
                            type: object
                          maxLifetime:
                            maxLength: 32
                            pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                            type: string
                          maxPendingApps:
                            format: int64
                            maximum: 4294967295.0
                            minimum: 0.0
                            type: integer
                          maxResources:
                            additionalProperties:
                              maxItems: 0
                              maxLength: 32
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0.0
                              not:
                                enum:
                                - true
                                - false
                              pattern: >-
                                $ a quantity or percentage such as 4, 500m, 16Gi, 16G or 50%
                                |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%)$
                              x-kubernetes-preserve-unknown-fields: true
                            type: object
                          maxRunningApps:
                            format: int64
                            maximum: 4294967295.0
                            minimum: 0.0
                            type: integer
                          maxUserShare:
                            format: double
                            type: number
                          minResources:
                            additionalProperties:
                              maxItems: 0
                              maxLength: 32
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0.0
                              not:
                                enum:
                                - true
                                - false
                              pattern: >-
                                $ a quantity or percentage such as 4, 500m, 16Gi, 16G or 50%
                                |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%)$
                              x-kubernetes-preserve-unknown-fields: true
                            type: object
                          minRuntime:
                            maxLength: 32
                            pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                            type: string
                          minSharePreemptionTimeout:
                            maxLength: 32
                            pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                            type: string
                          nodeSelector:
                            additionalProperties:
                              type: string
                            type: object
                          partitions:
                            additionalProperties:
                              properties:
                                capacity:
                                  additionalProperties:
                                    maxItems: 0
                                    maxLength: 32
                                    maxProperties: 0
                                    minItems: 1
                                    minProperties: 1
                                    minimum: 0.0
                                    not:
                                      enum:
                                      - true
                                      - false
                                    pattern: >-
                                      $ a quantity, percentage or weight such as 4, 16Gi, 25% or 2w
                                      |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%|[0-9]{1,9}(\.[0-9]+)?w)$
                                    x-kubernetes-preserve-unknown-fields: true
                                  maxItems: 0
                                  maxLength: 32
                                  maxProperties: 64
                                  maximum: 100.0
                                  minItems: 1
                                  minimum: 0.0
                                  not:
                                    enum:
                                    - true
                                    - false
                                  pattern: "$ a percentage, weight or map such as 25%, 2w or cpu: 4 |^((100(\\.0+)?|[0-9]{1,2}(\\.[0-9]+)?)%?|[0-9]{1,9}(\\.[0-9]+)?w)$"
                                  x-kubernetes-preserve-unknown-fields: true
                                maxAMResourceFraction:
                                  format: double
                                  type: number
                                maxCapacity:
                                  additionalProperties:
                                    maxItems: 0
                                    maxLength: 32
                                    maxProperties: 0
                                    minItems: 1
                                    minProperties: 1
                                    minimum: 0.0
                                    not:
                                      enum:
                                      - true
                                      - false
                                    pattern: >-
                                      $ a quantity, percentage or weight such as 4, 16Gi, 25% or 2w
                                      |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%|[0-9]{1,9}(\.[0-9]+)?w)$
                                    x-kubernetes-preserve-unknown-fields: true
                                  maxItems: 0
                                  maxLength: 32
                                  maxProperties: 64
                                  maximum: 100.0
                                  minItems: 1
                                  minimum: 0.0
                                  not:
                                    enum:
                                    - true
                                    - false
                                  pattern: "$ a percentage, weight or map such as 25%, 2w or cpu: 4 |^((100(\\.0+)?|[0-9]{1,2}(\\.[0-9]+)?)%?|[0-9]{1,9}(\\.[0-9]+)?w)$"
                                  x-kubernetes-preserve-unknown-fields: true
                                maxResources:
                                  additionalProperties:
                                    maxItems: 0
                                    maxLength: 32
                                    maxProperties: 0
                                    minItems: 1
                                    minProperties: 1
                                    minimum: 0.0
                                    not:
                                      enum:
                                      - true
                                      - false
                                    pattern: >-
                                      $ a quantity or percentage such as 4, 500m, 16Gi, 16G or 50%
                                      |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%)$
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: object
                                minResources:
                                  additionalProperties:
                                    maxItems: 0
                                    maxLength: 32
                                    maxProperties: 0
                                    minItems: 1
                                    minProperties: 1
                                    minimum: 0.0
                                    not:
                                      enum:
                                      - true
                                      - false
                                    pattern: >-
                                      $ a quantity or percentage such as 4, 500m, 16Gi, 16G or 50%
                                      |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%)$
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: object
                                weight:
                                  format: double
                                  type: number
                              type: object
                            type: object
                          position:
                            format: int64
                            maximum: 4294967295.0
                            minimum: 0.0
                            type: integer
                          priority:
                            format: int32
                            maximum: 2147483647.0
                            minimum: -2147483648.0
                            type: integer
                          schedulingPolicy:
                            enum:
                            - drf
                            - fair
                            - fifo
                            type: string
                          sizeBasedWeight:
                            type: boolean
                          state:
                            enum:
                            - Running
                            - Paused
                            - Stopped
                            type: string
                          usageHalfLife:
                            maxLength: 32
                            pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                            type: string
                          userLimit:
                            properties:
                              factor:
                                format: double
                                type: number
                              minimumPercent:
                                format: double
                                type: number
                              weights:
                                additionalProperties:
                                  format: double
                                  type: number
                                type: object
                            type: object
                          weight:
                            format: double
                            type: number
                        type: object
                      nestedParentTemplate:
                        description: "Queue fields for the parents below those parents, if maxDepth is above 2. Default: parentTemplate."
                        properties:
                          accessiblePartitions:
                            items:
                              type: string
                            type: array
                          aclAdministerApps:
                            properties:
                              groups:
                                items:
                                  type: string
                                type: array
                              namespaces:
                                items:
                                  type: string
                                type: array
                              users:
                                items:
                                  type: string
                                type: array
                            type: object
                          aclSubmitApps:
                            properties:
                              groups:
                                items:
                                  type: string
                                type: array
                              namespaces:
                                items:
                                  type: string
                                type: array
                              users:
                                items:
                                  type: string
                                type: array
                            type: object
                          allowPreemptionFrom:
                            type: boolean
                          allowPreemptionWithin:
                            type: boolean
                          capacity:
                            additionalProperties:
                              maxItems: 0
                              maxLength: 32
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0.0
                              not:
                                enum:
                                - true
                                - false
                              pattern: >-
                                $ a quantity, percentage or weight such as 4, 16Gi, 25% or 2w
                                |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%|[0-9]{1,9}(\.[0-9]+)?w)$
                              x-kubernetes-preserve-unknown-fields: true
                            maxItems: 0
                            maxLength: 32
                            maxProperties: 64
                            maximum: 100.0
                            minItems: 1
                            minimum: 0.0
                            not:
                              enum:
                              - true
                              - false
                            pattern: "$ a percentage, weight or map such as 25%, 2w or cpu: 4 |^((100(\\.0+)?|[0-9]{1,2}(\\.[0-9]+)?)%?|[0-9]{1,9}(\\.[0-9]+)?w)$"
                            x-kubernetes-preserve-unknown-fields: true
                          childOrder:
                            enum:
                            - utilization
                            - priority
                            type: string
                          defaultLifetime:
                            maxLength: 32
                            pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                            type: string
                          defaultPartition:
                            type: string
                          defaultPriority:
                            format: int32
                            maximum: 2147483647.0
                            minimum: -2147483648.0
                            type: integer
                          evictAboveMax:
                            type: boolean
                          fairSharePreemptionThreshold:
                            format: double
                            type: number
                          fairSharePreemptionTimeout:
                            maxLength: 32
                            pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                            type: string
                          masterNodeSelector:
                            additionalProperties:
                              type: string
                            type: object
                          maxAMResourceFraction:
                            format: double
                            type: number
                          maxAMShare:
                            format: double
                            type: number
                          maxApplications:
                            format: int64
                            maximum: 4294967295.0
                            minimum: 0.0
                            type: integer
                          maxCapacity:
                            additionalProperties:
                              maxItems: 0
                              maxLength: 32
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0.0
                              not:
                                enum:
                                - true
                                - false
                              pattern: >-
                                $ a quantity, percentage or weight such as 4, 16Gi, 25% or 2w
                                |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%|[0-9]{1,9}(\.[0-9]+)?w)$
                              x-kubernetes-preserve-unknown-fields: true
                            maxItems: 0
                            maxLength: 32
                            maxProperties: 64
                            maximum: 100.0
                            minItems: 1
                            minimum: 0.0
                            not:
                              enum:
                              - true
                              - false
                            pattern: "$ a percentage, weight or map such as 25%, 2w or cpu: 4 |^((100(\\.0+)?|[0-9]{1,2}(\\.[0-9]+)?)%?|[0-9]{1,9}(\\.[0-9]+)?w)$"
                            x-kubernetes-preserve-unknown-fields: true
                          maxChildResources:
                            additionalProperties:
                              maxItems: 0
                              maxLength: 32
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0.0
                              not:
                                enum:
                                - true
                                - false
                              pattern: >-
                                $ a quantity or percentage such as 4, 500m, 16Gi, 16G or 50%
                                |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%)$
                              x-kubernetes-preserve-unknown-fields: true
                            type: object
                          maxContainerAllocation:
                            additionalProperties:
                              maxItems: 0
                              maxLength: 32
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0.0
                              not:
                                enum:
                                - true
                                - false
                              pattern: >-
                                $ a quantity such as 4, 500m, 16Gi or 16G
                                |^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                              x-kubernetes-preserve-unknown-fields: true
                            type: object
                          maxLifetime:
                            maxLength: 32
                            pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                            type: string
                          maxPendingApps:
                            format: int64
                            maximum: 4294967295.0
                            minimum: 0.0
                            type: integer
                          maxResources:
                            additionalProperties:
                              maxItems: 0
                              maxLength: 32
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0.0
                              not:
                                enum:
                                - true
                                - false
                              pattern: >-
                                $ a quantity or percentage such as 4, 500m, 16Gi, 16G or 50%
                                |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%)$
                              x-kubernetes-preserve-unknown-fields: true
                            type: object
                          maxRunningApps:
                            format: int64
                            maximum: 4294967295.0
                            minimum: 0.0
                            type: integer
                          maxUserShare:
                            format: double
                            type: number
                          minResources:
                            additionalProperties:
                              maxItems: 0
                              maxLength: 32
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0.0
                              not:
                                enum:
                                - true
                                - false
                              pattern: >-
                                $ a quantity or percentage such as 4, 500m, 16Gi, 16G or 50%
                                |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%)$
                              x-kubernetes-preserve-unknown-fields: true
                            type: object
                          minRuntime:
                            maxLength: 32
                            pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                            type: string
                          minSharePreemptionTimeout:
                            maxLength: 32
                            pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                            type: string
                          nodeSelector:
                            additionalProperties:
                              type: string
                            type: object
                          partitions:
                            additionalProperties:
                              properties:
                                capacity:
                                  additionalProperties:
                                    maxItems: 0
                                    maxLength: 32
                                    maxProperties: 0
                                    minItems: 1
                                    minProperties: 1
                                    minimum: 0.0
                                    not:
                                      enum:
                                      - true
                                      - false
                                    pattern: >-
                                      $ a quantity, percentage or weight such as 4, 16Gi, 25% or 2w
                                      |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%|[0-9]{1,9}(\.[0-9]+)?w)$
                                    x-kubernetes-preserve-unknown-fields: true
                                  maxItems: 0
                                  maxLength: 32
                                  maxProperties: 64
                                  maximum: 100.0
                                  minItems: 1
                                  minimum: 0.0
                                  not:
                                    enum:
                                    - true
                                    - false
                                  pattern: "$ a percentage, weight or map such as 25%, 2w or cpu: 4 |^((100(\\.0+)?|[0-9]{1,2}(\\.[0-9]+)?)%?|[0-9]{1,9}(\\.[0-9]+)?w)$"
                                  x-kubernetes-preserve-unknown-fields: true
                                maxAMResourceFraction:
                                  format: double
                                  type: number
                                maxCapacity:
                                  additionalProperties:
                                    maxItems: 0
                                    maxLength: 32
                                    maxProperties: 0
                                    minItems: 1
                                    minProperties: 1
                                    minimum: 0.0
                                    not:
                                      enum:
                                      - true
                                      - false
                                    pattern: >-
                                      $ a quantity, percentage or weight such as 4, 16Gi, 25% or 2w
                                      |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%|[0-9]{1,9}(\.[0-9]+)?w)$
                                    x-kubernetes-preserve-unknown-fields: true
                                  maxItems: 0
                                  maxLength: 32
                                  maxProperties: 64
                                  maximum: 100.0
                                  minItems: 1
                                  minimum: 0.0
                                  not:
                                    enum:
                                    - true
                                    - false
                                  pattern: "$ a percentage, weight or map such as 25%, 2w or cpu: 4 |^((100(\\.0+)?|[0-9]{1,2}(\\.[0-9]+)?)%?|[0-9]{1,9}(\\.[0-9]+)?w)$"
                                  x-kubernetes-preserve-unknown-fields: true
                                maxResources:
                                  additionalProperties:
                                    maxItems: 0
                                    maxLength: 32
                                    maxProperties: 0
                                    minItems: 1
                                    minProperties: 1
                                    minimum: 0.0
                                    not:
                                      enum:
                                      - true
                                      - false
                                    pattern: >-
                                      $ a quantity or percentage such as 4, 500m, 16Gi, 16G or 50%
                                      |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%)$
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: object
                                minResources:
                                  additionalProperties:
                                    maxItems: 0
                                    maxLength: 32
                                    maxProperties: 0
                                    minItems: 1
                                    minProperties: 1
                                    minimum: 0.0
                                    not:
                                      enum:
                                      - true
                                      - false
                                    pattern: >-
                                      $ a quantity or percentage such as 4, 500m, 16Gi, 16G or 50%
                                      |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%)$
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: object
                                weight:
                                  format: double
                                  type: number
                              type: object
                            type: object
                          position:
                            format: int64
                            maximum: 4294967295.0
                            minimum: 0.0
                            type: integer
                          priority:
                            format: int32
                            maximum: 2147483647.0
                            minimum: -2147483648.0
                            type: integer
                          schedulingPolicy:
                            enum:
                            - drf
                            - fair
                            - fifo
                            type: string
                          sizeBasedWeight:
                            type: boolean
                          state:
                            enum:
                            - Running
                            - Paused
                            - Stopped
                            type: string
                          usageHalfLife:
                            maxLength: 32
                            pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                            type: string
                          userLimit:
                            properties:
                              factor:
                                format: double
                                type: number
                              minimumPercent:
                                format: double
                                type: number
                              weights:
                                additionalProperties:
                                  format: double
                                  type: number
                                type: object
                            type: object
                          weight:
                            format: double
                            type: number
                        type: object
                      parentTemplate:
                        description: Queue fields for the parents that are made.
                        properties:
                          accessiblePartitions:
                            items:
                              type: string
                            type: array
                          aclAdministerApps:
                            properties:
                              groups:
                                items:
                                  type: string
                                type: array
                              namespaces:
                                items:
                                  type: string
                                type: array
                              users:
                                items:
                                  type: string
                                type: array
                            type: object
                          aclSubmitApps:
                            properties:
                              groups:
                                items:
                                  type: string
                                type: array
                              namespaces:
                                items:
                                  type: string
                                type: array
                              users:
                                items:
                                  type: string
                                type: array
                            type: object
                          allowPreemptionFrom:
                            type: boolean
                          allowPreemptionWithin:
                            type: boolean
                          capacity:
                            additionalProperties:
                              maxItems: 0
                              maxLength: 32
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0.0
                              not:
                                enum:
                                - true
                                - false
                              pattern: >-
                                $ a quantity, percentage or weight such as 4, 16Gi, 25% or 2w
                                |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%|[0-9]{1,9}(\.[0-9]+)?w)$
                              x-kubernetes-preserve-unknown-fields: true
                            maxItems: 0
                            maxLength: 32
                            maxProperties: 64
                            maximum: 100.0
                            minItems: 1
                            minimum: 0.0
                            not:
                              enum:
                              - true
                              - false
                            pattern: "$ a percentage, weight or map such as 25%, 2w or cpu: 4 |^((100(\\.0+)?|[0-9]{1,2}(\\.[0-9]+)?)%?|[0-9]{1,9}(\\.[0-9]+)?w)$"
                            x-kubernetes-preserve-unknown-fields: true
                          childOrder:
                            enum:
                            - utilization
                            - priority
                            type: string
                          defaultLifetime:
                            maxLength: 32
                            pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                            type: string
                          defaultPartition:
                            type: string
                          defaultPriority:
                            format: int32
                            maximum: 2147483647.0
                            minimum: -2147483648.0
                            type: integer
                          evictAboveMax:
                            type: boolean
                          fairSharePreemptionThreshold:
                            format: double
                            type: number
                          fairSharePreemptionTimeout:
                            maxLength: 32
                            pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                            type: string
                          masterNodeSelector:
                            additionalProperties:
                              type: string
                            type: object
                          maxAMResourceFraction:
                            format: double
                            type: number
                          maxAMShare:
                            format: double
                            type: number
                          maxApplications:
                            format: int64
                            maximum: 4294967295.0
                            minimum: 0.0
                            type: integer
                          maxCapacity:
                            additionalProperties:
                              maxItems: 0
                              maxLength: 32
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0.0
                              not:
                                enum:
                                - true
                                - false
                              pattern: >-
                                $ a quantity, percentage or weight such as 4, 16Gi, 25% or 2w
                                |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%|[0-9]{1,9}(\.[0-9]+)?w)$
                              x-kubernetes-preserve-unknown-fields: true
                            maxItems: 0
                            maxLength: 32
                            maxProperties: 64
                            maximum: 100.0
                            minItems: 1
                            minimum: 0.0
                            not:
                              enum:
                              - true
                              - false
                            pattern: "$ a percentage, weight or map such as 25%, 2w or cpu: 4 |^((100(\\.0+)?|[0-9]{1,2}(\\.[0-9]+)?)%?|[0-9]{1,9}(\\.[0-9]+)?w)$"
                            x-kubernetes-preserve-unknown-fields: true
                          maxChildResources:
                            additionalProperties:
                              maxItems: 0
                              maxLength: 32
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0.0
                              not:
                                enum:
                                - true
                                - false
                              pattern: >-
                                $ a quantity or percentage such as 4, 500m, 16Gi, 16G or 50%
                                |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%)$
                              x-kubernetes-preserve-unknown-fields: true
                            type: object
                          maxContainerAllocation:
                            additionalProperties:
                              maxItems: 0
                              maxLength: 32
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0.0
                              not:
                                enum:
                                - true
                                - false
                              pattern: >-
                                $ a quantity such as 4, 500m, 16Gi or 16G
                                |^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                              x-kubernetes-preserve-unknown-fields: true
                            type: object
                          maxLifetime:
                            maxLength: 32
                            pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                            type: string
                          maxPendingApps:
                            format: int64
                            maximum: 4294967295.0
                            minimum: 0.0
                            type: integer
                          maxResources:
                            additionalProperties:
                              maxItems: 0
                              maxLength: 32
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0.0
                              not:
                                enum:
                                - true
                                - false
                              pattern: >-
                                $ a quantity or percentage such as 4, 500m, 16Gi, 16G or 50%
                                |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%)$
                              x-kubernetes-preserve-unknown-fields: true
                            type: object
                          maxRunningApps:
                            format: int64
                            maximum: 4294967295.0
                            minimum: 0.0
                            type: integer
                          maxUserShare:
                            format: double
                            type: number
                          minResources:
                            additionalProperties:
                              maxItems: 0
                              maxLength: 32
                              maxProperties: 0
                              minItems: 1
                              minProperties: 1
                              minimum: 0.0
                              not:
                                enum:
                                - true
                                - false
                              pattern: >-
                                $ a quantity or percentage such as 4, 500m, 16Gi, 16G or 50%
                                |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%)$
                              x-kubernetes-preserve-unknown-fields: true
                            type: object
                          minRuntime:
                            maxLength: 32
                            pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                            type: string
                          minSharePreemptionTimeout:
                            maxLength: 32
                            pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                            type: string
                          nodeSelector:
                            additionalProperties:
                              type: string
                            type: object
                          partitions:
                            additionalProperties:
                              properties:
                                capacity:
                                  additionalProperties:
                                    maxItems: 0
                                    maxLength: 32
                                    maxProperties: 0
                                    minItems: 1
                                    minProperties: 1
                                    minimum: 0.0
                                    not:
                                      enum:
                                      - true
                                      - false
                                    pattern: >-
                                      $ a quantity, percentage or weight such as 4, 16Gi, 25% or 2w
                                      |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%|[0-9]{1,9}(\.[0-9]+)?w)$
                                    x-kubernetes-preserve-unknown-fields: true
                                  maxItems: 0
                                  maxLength: 32
                                  maxProperties: 64
                                  maximum: 100.0
                                  minItems: 1
                                  minimum: 0.0
                                  not:
                                    enum:
                                    - true
                                    - false
                                  pattern: "$ a percentage, weight or map such as 25%, 2w or cpu: 4 |^((100(\\.0+)?|[0-9]{1,2}(\\.[0-9]+)?)%?|[0-9]{1,9}(\\.[0-9]+)?w)$"
                                  x-kubernetes-preserve-unknown-fields: true
                                maxAMResourceFraction:
                                  format: double
                                  type: number
                                maxCapacity:
                                  additionalProperties:
                                    maxItems: 0
                                    maxLength: 32
                                    maxProperties: 0
                                    minItems: 1
                                    minProperties: 1
                                    minimum: 0.0
                                    not:
                                      enum:
                                      - true
                                      - false
                                    pattern: >-
                                      $ a quantity, percentage or weight such as 4, 16Gi, 25% or 2w
                                      |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%|[0-9]{1,9}(\.[0-9]+)?w)$
                                    x-kubernetes-preserve-unknown-fields: true
                                  maxItems: 0
                                  maxLength: 32
                                  maxProperties: 64
                                  maximum: 100.0
                                  minItems: 1
                                  minimum: 0.0
                                  not:
                                    enum:
                                    - true
                                    - false
                                  pattern: "$ a percentage, weight or map such as 25%, 2w or cpu: 4 |^((100(\\.0+)?|[0-9]{1,2}(\\.[0-9]+)?)%?|[0-9]{1,9}(\\.[0-9]+)?w)$"
                                  x-kubernetes-preserve-unknown-fields: true
                                maxResources:
                                  additionalProperties:
                                    maxItems: 0
                                    maxLength: 32
                                    maxProperties: 0
                                    minItems: 1
                                    minProperties: 1
                                    minimum: 0.0
                                    not:
                                      enum:
                                      - true
                                      - false
                                    pattern: >-
                                      $ a quantity or percentage such as 4, 500m, 16Gi, 16G or 50%
                                      |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%)$
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: object
                                minResources:
                                  additionalProperties:
                                    maxItems: 0
                                    maxLength: 32
                                    maxProperties: 0
                                    minItems: 1
                                    minProperties: 1
                                    minimum: 0.0
                                    not:
                                      enum:
                                      - true
                                      - false
                                    pattern: >-
                                      $ a quantity or percentage such as 4, 500m, 16Gi, 16G or 50%
                                      |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%)$
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: object
                                weight:
                                  format: double
                                  type: number
                              type: object
                            type: object
                          position:
                            format: int64
                            maximum: 4294967295.0
                            minimum: 0.0
                            type: integer
                          priority:
                            format: int32
                            maximum: 2147483647.0
                            minimum: -2147483648.0
                            type: integer
                          schedulingPolicy:
                            enum:
                            - drf
                            - fair
                            - fifo
                            type: string
                          sizeBasedWeight:
                            type: boolean
                          state:
                            enum:
                            - Running
                            - Paused
                            - Stopped
                            type: string
                          usageHalfLife:
                            maxLength: 32
                            pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                            type: string
                          userLimit:
                            properties:
                              factor:
                                format: double
                                type: number
                              minimumPercent:
                                format: double
                                type: number
                              weights:
                                additionalProperties:
                                  format: double
                                  type: number
                                type: object
                            type: object
                          weight:
                            format: double
                            type: number
                        type: object
                    type: object
                  capacity:
                    additionalProperties:
                      maxItems: 0
                      maxLength: 32
                      maxProperties: 0
                      minItems: 1
                      minProperties: 1
                      minimum: 0.0
                      not:
                        enum:
                        - true
                        - false
                      pattern: >-
                        $ a quantity, percentage or weight such as 4, 16Gi, 25% or 2w
                        |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%|[0-9]{1,9}(\.[0-9]+)?w)$
                      x-kubernetes-preserve-unknown-fields: true
                    description: |-
                      Capacity model: what the queue is guaranteed of its parent's capacity. It is a percentage (25 or 25%), a weight
                      (2w), or a map from resources to those or to quantities. Quantities are served first, percentages are of the
                      rest, and weights divide what is then left. Default: 1w.
                    maxItems: 0
                    maxLength: 32
                    maxProperties: 64
                    maximum: 100.0
                    minItems: 1
                    minimum: 0.0
                    not:
                      enum:
                      - true
                      - false
                    pattern: "$ a percentage, weight or map such as 25%, 2w or cpu: 4 |^((100(\\.0+)?|[0-9]{1,2}(\\.[0-9]+)?)%?|[0-9]{1,9}(\\.[0-9]+)?w)$"
                    x-kubernetes-preserve-unknown-fields: true
                  childOrder:
                    description: |-
                      Capacity model: which child is served next: utilization (the default), the one that uses least of its capacity,
                      or priority, the one of highest priority unless only another is below its capacity. Inherited.
                    enum:
                    - utilization
                    - priority
                    type: string
                  defaultLifetime:
                    description: The lifetime of applications that state none. Inherited.
                    maxLength: 32
                    pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                    type: string
                  defaultPartition:
                    description: The partition of pods that neither name nor imply one. Inherited.
                    type: string
                  defaultPriority:
                    description: "Capacity model: the priority of a leaf's applications that state none. Default: 0."
                    format: int32
                    maximum: 2147483647.0
                    minimum: -2147483648.0
                    type: integer
                  evictAboveMax:
                    description: "Evict pods while the queue holds more than its maximum, as after lowering it. Inherited. Default: false."
                    type: boolean
                  fairSharePreemptionThreshold:
                    description: "The fraction of the fair share below which that timeout runs. Inherited. Default: 0.5."
                    format: double
                    type: number
                  fairSharePreemptionTimeout:
                    description: |-
                      How long the queue, or an application in it, stays below the threshold of its fair share before it preempts.
                      Inherited. Unset all the way up: never.
                    maxLength: 32
                    pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                    type: string
                  masterNodeSelector:
                    additionalProperties:
                      type: string
                    description: >-
                      Labels that a node needs for the queue's masters. Those of its ancestors apply
                      too.
                    type: object
                  maxAMResourceFraction:
                    description: "Capacity model: the fraction of a leaf that masters may hold. Default: 0.1."
                    format: double
                    type: number
                  maxAMShare:
                    description: "The fraction of a leaf's fair share that masters may hold; -1 turns the limit off. Default: 0.5."
                    format: double
                    type: number
                  maxApplications:
                    description: |-
                      Capacity model: how many applications may run or wait in a leaf. Further ones are refused. Default: its part of
                      the policy's capacity.dividedApplications.
                    format: int64
                    maximum: 4294967295.0
                    minimum: 0.0
                    type: integer
                  maxCapacity:
                    additionalProperties:
                      maxItems: 0
                      maxLength: 32
                      maxProperties: 0
                      minItems: 1
                      minProperties: 1
                      minimum: 0.0
                      not:
                        enum:
                        - true
                        - false
                      pattern: >-
                        $ a quantity, percentage or weight such as 4, 16Gi, 25% or 2w
                        |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%|[0-9]{1,9}(\.[0-9]+)?w)$
                      x-kubernetes-preserve-unknown-fields: true
                    description: |-
                      Capacity model: the most that the queue may hold, as a percentage of its parent's maximum or a map from
                      resources to percentages or quantities. Default: 100%.
                    maxItems: 0
                    maxLength: 32
                    maxProperties: 64
                    maximum: 100.0
                    minItems: 1
                    minimum: 0.0
                    not:
                      enum:
                      - true
                      - false
                    pattern: "$ a percentage, weight or map such as 25%, 2w or cpu: 4 |^((100(\\.0+)?|[0-9]{1,2}(\\.[0-9]+)?)%?|[0-9]{1,9}(\\.[0-9]+)?w)$"
                    x-kubernetes-preserve-unknown-fields: true
                  maxChildResources:
                    additionalProperties:
                      maxItems: 0
                      maxLength: 32
                      maxProperties: 0
                      minItems: 1
                      minProperties: 1
                      minimum: 0.0
                      not:
                        enum:
                        - true
                        - false
                      pattern: >-
                        $ a quantity or percentage such as 4, 500m, 16Gi, 16G or 50%
                        |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%)$
                      x-kubernetes-preserve-unknown-fields: true
                    description: The maxResources of each direct child that is not declared.
                    type: object
                  maxContainerAllocation:
                    additionalProperties:
                      maxItems: 0
                      maxLength: 32
                      maxProperties: 0
                      minItems: 1
                      minProperties: 1
                      minimum: 0.0
                      not:
                        enum:
                        - true
                        - false
                      pattern: >-
                        $ a quantity such as 4, 500m, 16Gi or 16G
                        |^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                      x-kubernetes-preserve-unknown-fields: true
                    description: The most that one pod may request. Inherited.
                    type: object
                  maxLifetime:
                    description: The longest lifetime that an application gets, whatever it states. Inherited.
                    maxLength: 32
                    pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                    type: string
                  maxPendingApps:
                    description: >-
                      How many applications may wait to start in the queue and all below it. Further
                      ones are refused.
                    format: int64
                    maximum: 4294967295.0
                    minimum: 0.0
                    type: integer
                  maxResources:
                    additionalProperties:
                      maxItems: 0
                      maxLength: 32
                      maxProperties: 0
                      minItems: 1
                      minProperties: 1
                      minimum: 0.0
                      not:
                        enum:
                        - true
                        - false
                      pattern: >-
                        $ a quantity or percentage such as 4, 500m, 16Gi, 16G or 50%
                        |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%)$
                      x-kubernetes-preserve-unknown-fields: true
                    description: |-
                      What the queue and all below it may hold at once: quantities, or percentages of the cluster. "*" stands for
                      every resource not named.
                    type: object
                  maxRunningApps:
                    description: >-
                      How many applications may run at once in the queue and all below it. The rest
                      wait.
                    format: int64
                    maximum: 4294967295.0
                    minimum: 0.0
                    type: integer
                  maxUserShare:
                    description: >-
                      The fraction of a leaf's maximum (of the cluster, where it has none) that one
                      user may hold. Inherited.
                    format: double
                    type: number
                  minResources:
                    additionalProperties:
                      maxItems: 0
                      maxLength: 32
                      maxProperties: 0
                      minItems: 1
                      minProperties: 1
                      minimum: 0.0
                      not:
                        enum:
                        - true
                        - false
                      pattern: >-
                        $ a quantity or percentage such as 4, 500m, 16Gi, 16G or 50%
                        |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%)$
                      x-kubernetes-preserve-unknown-fields: true
                    description: |-
                      What the queue gets before weights count: quantities, or percentages of the cluster. "*" stands for every
                      resource not named.
                    type: object
                  minRuntime:
                    description: "How long a pod runs before it can be preempted. Inherited. Default: 0s."
                    maxLength: 32
                    pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                    type: string
                  minSharePreemptionTimeout:
                    description: "How long the queue stays below its minimum before it preempts. Inherited. Unset all the way up: never."
                    maxLength: 32
                    pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                    type: string
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: >-
                      Labels that a node needs for any pod of the queue. Those of its ancestors apply
                      too.
                    type: object
                  partitions:
                    additionalProperties:
                      properties:
                        capacity:
                          additionalProperties:
                            maxItems: 0
                            maxLength: 32
                            maxProperties: 0
                            minItems: 1
                            minProperties: 1
                            minimum: 0.0
                            not:
                              enum:
                              - true
                              - false
                            pattern: >-
                              $ a quantity, percentage or weight such as 4, 16Gi, 25% or 2w
                              |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%|[0-9]{1,9}(\.[0-9]+)?w)$
                            x-kubernetes-preserve-unknown-fields: true
                          description: "Capacity model: its capacity there. Default: none."
                          maxItems: 0
                          maxLength: 32
                          maxProperties: 64
                          maximum: 100.0
                          minItems: 1
                          minimum: 0.0
                          not:
                            enum:
                            - true
                            - false
                          pattern: "$ a percentage, weight or map such as 25%, 2w or cpu: 4 |^((100(\\.0+)?|[0-9]{1,2}(\\.[0-9]+)?)%?|[0-9]{1,9}(\\.[0-9]+)?w)$"
                          x-kubernetes-preserve-unknown-fields: true
                        maxAMResourceFraction:
                          description: "Capacity model: the fraction that masters may hold there. Default: its own maxAMResourceFraction."
                          format: double
                          type: number
                        maxCapacity:
                          additionalProperties:
                            maxItems: 0
                            maxLength: 32
                            maxProperties: 0
                            minItems: 1
                            minProperties: 1
                            minimum: 0.0
                            not:
                              enum:
                              - true
                              - false
                            pattern: >-
                              $ a quantity, percentage or weight such as 4, 16Gi, 25% or 2w
                              |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%|[0-9]{1,9}(\.[0-9]+)?w)$
                            x-kubernetes-preserve-unknown-fields: true
                          description: "Capacity model: its maximum capacity there. Default: 100%."
                          maxItems: 0
                          maxLength: 32
                          maxProperties: 64
                          maximum: 100.0
                          minItems: 1
                          minimum: 0.0
                          not:
                            enum:
                            - true
                            - false
                          pattern: "$ a percentage, weight or map such as 25%, 2w or cpu: 4 |^((100(\\.0+)?|[0-9]{1,2}(\\.[0-9]+)?)%?|[0-9]{1,9}(\\.[0-9]+)?w)$"
                          x-kubernetes-preserve-unknown-fields: true
                        maxResources:
                          additionalProperties:
                            maxItems: 0
                            maxLength: 32
                            maxProperties: 0
                            minItems: 1
                            minProperties: 1
                            minimum: 0.0
                            not:
                              enum:
                              - true
                              - false
                            pattern: >-
                              $ a quantity or percentage such as 4, 500m, 16Gi, 16G or 50%
                              |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%)$
                            x-kubernetes-preserve-unknown-fields: true
                          description: "Its maximum there; percentages are of the partition. Default: its own maxResources."
                          type: object
                        minResources:
                          additionalProperties:
                            maxItems: 0
                            maxLength: 32
                            maxProperties: 0
                            minItems: 1
                            minProperties: 1
                            minimum: 0.0
                            not:
                              enum:
                              - true
                              - false
                            pattern: >-
                              $ a quantity or percentage such as 4, 500m, 16Gi, 16G or 50%
                              |^(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?|(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)%)$
                            x-kubernetes-preserve-unknown-fields: true
                          description: "Its minimum there; percentages are of the partition. Default: none."
                          type: object
                        weight:
                          description: "The queue's weight in this partition. Default: its own weight."
                          format: double
                          type: number
                      type: object
                    description: |-
                      The queue's share of each named partition of the nodes. Where one is left out, the queue's own weight and
                      maxResources apply there too, with no minimum.
                    type: object
                  path:
                    description: |-
                      The queue's full name, such as root.analytics; "root." may be left out. Default: metadata.name. Set it for
                      names that no object may have (cjmQ, ad_hoc). It cannot be changed.
                    type: string
                  position:
                    description: "Capacity model: of siblings that are otherwise equal, the lowest position is served first. Default: last."
                    format: int64
                    maximum: 4294967295.0
                    minimum: 0.0
                    type: integer
                  priority:
                    description: "Capacity model: the queue's priority among its siblings, under childOrder priority. Default: 0."
                    format: int32
                    maximum: 2147483647.0
                    minimum: -2147483648.0
                    type: integer
                  schedulingPolicy:
                    description: |-
                      How children or applications are ordered: drf (by dominant resource; the default), fair (by memory) or fifo
                      (by priority, then age; leaves only). Under the Capacity model it is for leaves alone, and fifo is the default.
                    enum:
                    - drf
                    - fair
                    - fifo
                    type: string
                  sizeBasedWeight:
                    description: "Weigh each application by the logarithm of its memory demand, instead of equally. Inherited. Default: false."
                    type: boolean
                  state:
                    description: |-
                      Running (the default); Paused: accept applications, but start no pod; Stopped: refuse applications, and let
                      the rest finish. It holds for all queues below too.
                    enum:
                    - Running
                    - Paused
                    - Stopped
                    type: string
                  type:
                    description: >-
                      Parent marks a queue that takes no applications itself. Only needed while it
                      has no declared children.
                    enum:
                    - Parent
                    - Leaf
                    type: string
                  usageHalfLife:
                    description: |-
                      On a parent: what its children have held in the past counts in their order, half as much after each such time.
                      Default: 0s, so that only the present counts.
                    maxLength: 32
                    pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                    type: string
                  userLimit:
                    description: "Capacity model: what one user may hold of a leaf."
                    properties:
                      factor:
                        description: "How many times the leaf's capacity one user may hold; -1 for no such limit. Default: 1."
                        format: double
                        type: number
                      minimumPercent:
                        description: "The percentage of the leaf that each user may hold however many others want it. Default: 100."
                        format: double
                        type: number
                      weights:
                        additionalProperties:
                          format: double
                          type: number
                        description: "By user, what their limits are multiplied by. Inherited. Default: 1."
                        type: object
                    type: object
                  weight:
                    description: "The queue's part of its parent's share, relative to its active siblings. Default: 1."
                    format: double
                    type: number
                type: object
              fairShare:
                additionalProperties:
                  maxItems: 0
                  maxLength: 32
                  maxProperties: 0
                  minItems: 1
                  minProperties: 1
                  minimum: 0.0
                  not:
                    enum:
                    - true
                    - false
                  pattern: >-
                    $ a quantity such as 4, 500m, 16Gi or 16G
                    |^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                  x-kubernetes-preserve-unknown-fields: true
                default: {}
                description: |-
                  The queue's share among the queues that have work now. Preemption and the AM limit follow it. Under the
                  Capacity model: its ideal allocation, which preemption works towards.
                type: object
              maxApplications:
                description: "Capacity model: how many applications may run or wait in the leaf."
                format: int64
                maximum: 4294967295.0
                minimum: 0.0
                type: integer
              maxApplicationsPerUser:
                description: "Capacity model: how many of those may be one user's."
                format: int64
                maximum: 4294967295.0
                minimum: 0.0
                type: integer
              maxResources:
                additionalProperties:
                  maxItems: 0
                  maxLength: 32
                  maxProperties: 0
                  minItems: 1
                  minProperties: 1
                  minimum: 0.0
                  not:
                    enum:
                    - true
                    - false
                  pattern: >-
                    $ a quantity such as 4, 500m, 16Gi or 16G
                    |^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                  x-kubernetes-preserve-unknown-fields: true
                description: >-
                  The maximum in force, with percentages worked out. Resources that are left out
                  have none.
                type: object
              maxRunningApps:
                description: How many applications may run at once, if that is limited.
                format: int64
                maximum: 4294967295.0
                minimum: 0.0
                type: integer
              minResources:
                additionalProperties:
                  maxItems: 0
                  maxLength: 32
                  maxProperties: 0
                  minItems: 1
                  minProperties: 1
                  minimum: 0.0
                  not:
                    enum:
                    - true
                    - false
                  pattern: >-
                    $ a quantity such as 4, 500m, 16Gi or 16G
                    |^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                  x-kubernetes-preserve-unknown-fields: true
                description: The minimum in force, with percentages worked out.
                type: object
              observedGeneration:
                description: The generation of the spec that this status reflects.
                format: int64
                type: integer
              partitions:
                additionalProperties:
                  properties:
                    amLimit:
                      additionalProperties:
                        maxItems: 0
                        maxLength: 32
                        maxProperties: 0
                        minItems: 1
                        minProperties: 1
                        minimum: 0.0
                        not:
                          enum:
                          - true
                          - false
                        pattern: >-
                          $ a quantity such as 4, 500m, 16Gi or 16G
                          |^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                        x-kubernetes-preserve-unknown-fields: true
                      description: What a leaf's masters may hold. Absent where there is no limit.
                      type: object
                    amUsed:
                      additionalProperties:
                        maxItems: 0
                        maxLength: 32
                        maxProperties: 0
                        minItems: 1
                        minProperties: 1
                        minimum: 0.0
                        not:
                          enum:
                          - true
                          - false
                        pattern: >-
                          $ a quantity such as 4, 500m, 16Gi or 16G
                          |^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                        x-kubernetes-preserve-unknown-fields: true
                      default: {}
                      description: What its masters hold.
                      type: object
                    demand:
                      additionalProperties:
                        maxItems: 0
                        maxLength: 32
                        maxProperties: 0
                        minItems: 1
                        minProperties: 1
                        minimum: 0.0
                        not:
                          enum:
                          - true
                          - false
                        pattern: >-
                          $ a quantity such as 4, 500m, 16Gi or 16G
                          |^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                        x-kubernetes-preserve-unknown-fields: true
                      default: {}
                      description: What they hold and wait for; under the Fair model, up to the maximum.
                      type: object
                    fairShare:
                      additionalProperties:
                        maxItems: 0
                        maxLength: 32
                        maxProperties: 0
                        minItems: 1
                        minProperties: 1
                        minimum: 0.0
                        not:
                          enum:
                          - true
                          - false
                        pattern: >-
                          $ a quantity such as 4, 500m, 16Gi or 16G
                          |^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                        x-kubernetes-preserve-unknown-fields: true
                      default: {}
                      description: |-
                        The queue's share among the queues that have work now. Preemption and the AM limit follow it. Under the
                        Capacity model: its ideal allocation, which preemption works towards.
                      type: object
                    maxResources:
                      additionalProperties:
                        maxItems: 0
                        maxLength: 32
                        maxProperties: 0
                        minItems: 1
                        minProperties: 1
                        minimum: 0.0
                        not:
                          enum:
                          - true
                          - false
                        pattern: >-
                          $ a quantity such as 4, 500m, 16Gi or 16G
                          |^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                        x-kubernetes-preserve-unknown-fields: true
                      description: >-
                        The maximum in force, with percentages worked out. Resources that are left out
                        have none.
                      type: object
                    minResources:
                      additionalProperties:
                        maxItems: 0
                        maxLength: 32
                        maxProperties: 0
                        minItems: 1
                        minProperties: 1
                        minimum: 0.0
                        not:
                          enum:
                          - true
                          - false
                        pattern: >-
                          $ a quantity such as 4, 500m, 16Gi or 16G
                          |^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                        x-kubernetes-preserve-unknown-fields: true
                      description: The minimum in force, with percentages worked out.
                      type: object
                    pastUsage:
                      description: What it has held lately, if its parent has a usageHalfLife.
                      properties:
                        average:
                          additionalProperties:
                            format: double
                            type: number
                          default: {}
                          description: "By resource, what it has held on average up to that time: CPUs, bytes or devices."
                          type: object
                        halfLife:
                          description: The parent's usageHalfLife.
                          maxLength: 32
                          pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                          type: string
                        time:
                          description: >-
                            When its usage last changed. Since then the average has moved towards what it
                            holds.
                          format: date-time
                          type: string
                      required:
                      - halfLife
                      - time
                      type: object
                    starvedSince:
                      description: >-
                        When its running preemption timeouts began, so that they outlast a restart of
                        the operator.
                      properties:
                        applicationShare:
                          description: >-
                            Since when one of its applications has been below the threshold of its own
                            share.
                          format: date-time
                          type: string
                        fairShare:
                          description: Since when it has been below the threshold of its fair share.
                          format: date-time
                          type: string
                        minShare:
                          description: Since when it has been below its minimum.
                          format: date-time
                          type: string
                      type: object
                    steadyFairShare:
                      additionalProperties:
                        maxItems: 0
                        maxLength: 32
                        maxProperties: 0
                        minItems: 1
                        minProperties: 1
                        minimum: 0.0
                        not:
                          enum:
                          - true
                          - false
                        pattern: >-
                          $ a quantity such as 4, 500m, 16Gi or 16G
                          |^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                        x-kubernetes-preserve-unknown-fields: true
                      default: {}
                      description: |-
                        The share that it would have if every queue had work. Under the Capacity model: its capacity. For root it is
                        the whole cluster.
                      type: object
                    summary:
                      description: Usage and fair share, or capacity, in short, for kubectl get.
                      properties:
                        cpu:
                          description: CPUs used, and the fair share or capacity of them.
                          type: string
                        memory:
                          description: Memory used, and the fair share or capacity of it.
                          type: string
                      required:
                      - cpu
                      - memory
                      type: object
                    used:
                      additionalProperties:
                        maxItems: 0
                        maxLength: 32
                        maxProperties: 0
                        minItems: 1
                        minProperties: 1
                        minimum: 0.0
                        not:
                          enum:
                          - true
                          - false
                        pattern: >-
                          $ a quantity such as 4, 500m, 16Gi or 16G
                          |^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                        x-kubernetes-preserve-unknown-fields: true
                      default: {}
                      description: What its pods hold.
                      type: object
                    userAMLimit:
                      additionalProperties:
                        maxItems: 0
                        maxLength: 32
                        maxProperties: 0
                        minItems: 1
                        minProperties: 1
                        minimum: 0.0
                        not:
                          enum:
                          - true
                          - false
                        pattern: >-
                          $ a quantity such as 4, 500m, 16Gi or 16G
                          |^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                        x-kubernetes-preserve-unknown-fields: true
                      description: "Capacity model: what the masters of one user of weight 1 may hold in the leaf."
                      type: object
                    userLimit:
                      additionalProperties:
                        maxItems: 0
                        maxLength: 32
                        maxProperties: 0
                        minItems: 1
                        minProperties: 1
                        minimum: 0.0
                        not:
                          enum:
                          - true
                          - false
                        pattern: >-
                          $ a quantity such as 4, 500m, 16Gi or 16G
                          |^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                        x-kubernetes-preserve-unknown-fields: true
                      description: "Capacity model: up to what one user of weight 1 is served in the leaf."
                      type: object
                    weight:
                      description: The weight in force.
                      format: double
                      type: number
                  type: object
                description: The same figures for each named partition.
                type: object
              pastUsage:
                description: What it has held lately, if its parent has a usageHalfLife.
                properties:
                  average:
                    additionalProperties:
                      format: double
                      type: number
                    default: {}
                    description: "By resource, what it has held on average up to that time: CPUs, bytes or devices."
                    type: object
                  halfLife:
                    description: The parent's usageHalfLife.
                    maxLength: 32
                    pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                    type: string
                  time:
                    description: >-
                      When its usage last changed. Since then the average has moved towards what it
                      holds.
                    format: date-time
                    type: string
                required:
                - halfLife
                - time
                type: object
              path:
                default: ""
                description: The queue's full name.
                type: string
              pendingApps:
                default: 0
                description: Applications in and below the queue that wait to start.
                format: int64
                maximum: 4294967295.0
                minimum: 0.0
                type: integer
              queueModel:
                description: Capacity, if that is the model in force.
                enum:
                - Fair
                - Capacity
                type: string
              runningApps:
                default: 0
                description: Applications in and below the queue that have started.
                format: int64
                maximum: 4294967295.0
                minimum: 0.0
                type: integer
              schedulingPolicy:
                description: The scheduling policy in force.
                enum:
                - drf
                - fair
                - fifo
                type: string
              starvedSince:
                description: >-
                  When its running preemption timeouts began, so that they outlast a restart of
                  the operator.
                properties:
                  applicationShare:
                    description: >-
                      Since when one of its applications has been below the threshold of its own
                      share.
                    format: date-time
                    type: string
                  fairShare:
                    description: Since when it has been below the threshold of its fair share.
                    format: date-time
                    type: string
                  minShare:
                    description: Since when it has been below its minimum.
                    format: date-time
                    type: string
                type: object
              state:
                description: The state in force, which may come from an ancestor.
                enum:
                - Running
                - Paused
                - Stopped
                type: string
              steadyFairShare:
                additionalProperties:
                  maxItems: 0
                  maxLength: 32
                  maxProperties: 0
                  minItems: 1
                  minProperties: 1
                  minimum: 0.0
                  not:
                    enum:
                    - true
                    - false
                  pattern: >-
                    $ a quantity such as 4, 500m, 16Gi or 16G
                    |^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                  x-kubernetes-preserve-unknown-fields: true
                default: {}
                description: |-
                  The share that it would have if every queue had work. Under the Capacity model: its capacity. For root it is
                  the whole cluster.
                type: object
              summary:
                description: Usage and fair share, or capacity, in short, for kubectl get.
                properties:
                  cpu:
                    description: CPUs used, and the fair share or capacity of them.
                    type: string
                  memory:
                    description: Memory used, and the fair share or capacity of it.
                    type: string
                required:
                - cpu
                - memory
                type: object
              type:
                description: Leaf if it takes applications, else Parent.
                enum:
                - Parent
                - Leaf
                type: string
              used:
                additionalProperties:
                  maxItems: 0
                  maxLength: 32
                  maxProperties: 0
                  minItems: 1
                  minProperties: 1
                  minimum: 0.0
                  not:
                    enum:
                    - true
                    - false
                  pattern: >-
                    $ a quantity such as 4, 500m, 16Gi or 16G
                    |^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                  x-kubernetes-preserve-unknown-fields: true
                default: {}
                description: What its pods hold.
                type: object
              userAMLimit:
                additionalProperties:
                  maxItems: 0
                  maxLength: 32
                  maxProperties: 0
                  minItems: 1
                  minProperties: 1
                  minimum: 0.0
                  not:
                    enum:
                    - true
                    - false
                  pattern: >-
                    $ a quantity such as 4, 500m, 16Gi or 16G
                    |^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                  x-kubernetes-preserve-unknown-fields: true
                description: "Capacity model: what the masters of one user of weight 1 may hold in the leaf."
                type: object
              userLimit:
                additionalProperties:
                  maxItems: 0
                  maxLength: 32
                  maxProperties: 0
                  minItems: 1
                  minProperties: 1
                  minimum: 0.0
                  not:
                    enum:
                    - true
                    - false
                  pattern: >-
                    $ a quantity such as 4, 500m, 16Gi or 16G
                    |^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                  x-kubernetes-preserve-unknown-fields: true
                description: "Capacity model: up to what one user of weight 1 is served in the leaf."
                type: object
              weight:
                description: The weight in force.
                format: double
                type: number
            type: object
        title: Queue
        type: object
        x-kubernetes-validations:
        - fieldPath: .spec.path
          message: "cannot be changed: make a Queue for the new path, and delete this one"
          rule: "(has(self.spec.path) ? self.spec.path : self.metadata.name) == (has(oldSelf.spec.path) ? oldSelf.spec.path : oldSelf.metadata.name)"
        - fieldPath: .spec.path
          message: "the queue is too deep: give its path at most 16 parts, counting root"
          rule: "size((has(self.spec.path) ? self.spec.path : self.metadata.name).split('.')) <= ((has(self.spec.path) ? self.spec.path : self.metadata.name).startsWith('root.') ? 16 : 16 - 1)"
        - fieldPath: .spec.schedulingPolicy
          message: "fifo orders applications, and a parent has none: use drf or fair"
          rule: "!has(self.spec.schedulingPolicy) || self.spec.schedulingPolicy != 'fifo' || (has(self.spec.path) ? self.spec.path : self.metadata.name) != 'root' && (!has(self.spec.type) || self.spec.type != 'Parent')"
    served: true
    storage: true
    subresources:
      status: {}
