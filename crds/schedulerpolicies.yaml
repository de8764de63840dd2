---
# Generated from src/api by `kyarn crds`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: schedulerpolicies.kyarn.io
spec:
  group: kyarn.io
  names:
    categories:
    - kyarn
    kind: SchedulerPolicy
    plural: schedulerpolicies
    shortNames:
    - ypolicy
    singular: schedulerpolicy
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          Settings for the whole cluster. It is named "default", and kyarn works without
          one.
        properties:
          spec:
            default: {}
            description: Settings for the whole cluster.
            properties:
              capacity:
                description: "Capacity model: settings for all queues."
                properties:
                  dividedApplications:
                    description: |-
                      A leaf with no maxApplications gets the part of this number that its capacity is of the cluster. Default:
                      maxApplications.
                    format: int64
                    maximum: 4294967295.0
                    minimum: 0.0
                    type: integer
                  legacyQueueMode:
                    description: |-
                      False divides capacities as Hadoop does outside its legacy mode: each is cut to its maximum, which leaves more
                      for siblings with weights, and percentages above 100 in all are served in order of position. Default: true.
                    type: boolean
                  maxApplicationPriority:
                    description: "The highest priority that an application gets, whatever it states. Default: no limit."
                    format: int32
                    maximum: 2147483647.0
                    minimum: -2147483648.0
                    type: integer
                  maxApplications:
                    description: "How many applications may run or wait in the cluster. Default: 10000."
                    format: int64
                    maximum: 4294967295.0
                    minimum: 0.0
                    type: integer
                  minimumAllocation:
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
                    description: "The step to which user limits and AM limits are rounded. Requests are not rounded. Default: cpu 1, memory 1Gi."
                    maxProperties: 64
                    type: object
                  resourceCalculator:
                    description: |-
                      What order and limits go by: Dominant (the default), the resource of which most is held, or Memory, which
                      leaves every other resource unlimited. A pod must fit its node in every resource either way.
                    enum:
                    - Dominant
                    - Memory
                    type: string
                type: object
              clusterResources:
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
                description: "What an autoscaled cluster may grow to, outside the named partitions: the base for percentages and AM limits."
                type: object
              failRefusedPods:
                description: |-
                  Fail the pods of a Job, a Spark driver or the like when no queue takes them or their application is killed, so
                  that their submitter ends. Pods with restartPolicy Always stay Pending.
                  Default: false, so that all stay Pending.
                type: boolean
              gpuResources:
                description: |-
                  The resources that nodes are kept for: other pods go to such nodes last, and pods pack on them. An empty list
                  turns that off. Default: any with "gpu" in its name, nvidia.com/mig-*, google.com/tpu, aws.amazon.com/neuron*
                  and habana.ai/gaudi.
                items:
                  type: string
                maxItems: 64
                type: array
              localityDelay:
                description: "How long a pod with preferred node affinity waits for a node that it prefers. Default: 0s."
                maxLength: 32
                pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                type: string
              masterAvoidance:
                description: How a master is kept off the nodes that failed it.
                properties:
                  enabled:
                    description: "False lets a master return at once to a node that failed it. Default: true."
                    type: boolean
                  maxWait:
                    description: "How long the next master waits for another node. Default: 10m."
                    maxLength: 32
                    pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                    type: string
                type: object
              minimumCharge:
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
                description: "The least cpu and memory that a pod counts for, in its queue and on its node, whatever it requests. Default: 0."
                maxProperties: 2
                type: object
              nodeOrder:
                description: |-
                  Spread (the default) puts a pod on the emptiest node that fits; Pack on the fullest, so that others can be
                  scaled down.
                enum:
                - Spread
                - Pack
                type: string
              nodeSelector:
                additionalProperties:
                  type: string
                description: "Labels that a node needs for kyarn to use it. Default: every node."
                type: object
              partitions:
                description: >-
                  Pools of nodes with shares of their own. A node belongs to the first that it
                  matches.
                items:
                  properties:
                    clusterResources:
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
                      description: What an autoscaled partition may grow to.
                      type: object
                    exclusive:
                      description: "Capacity model: false lends its idle room to workers that ask for no partition. Default: true."
                      type: boolean
                    name:
                      description: The name that queues and pods know the partition by.
                      maxLength: 63
                      minLength: 1
                      type: string
                    nodeSelector:
                      additionalProperties:
                        type: string
                      description: The labels of its nodes.
                      type: object
                  required:
                  - name
                  - nodeSelector
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              placementRules:
                description: |-
                  Rules that give each new application its queue; the first that yields one decides. Default: the queue that
                  it names, or root.default if it names none.
                items:
                  properties:
                    applications:
                      description: >-
                        Apply the rule only to applications of these names. A record that kyarn made
                        goes by its name without the digest.
                      items:
                        type: string
                      type: array
                    create:
                      description: "Make the queue if it does not exist; if false, go on to the next rule. Default: true."
                      type: boolean
                    fallback:
                      description: |-
                        Capacity model: what happens if the rule's queue is not a leaf that exists or can be made: skip (the default)
                        goes on to the next rule, default takes the default queue, and reject refuses the application.
                      enum:
                      - skip
                      - default
                      - reject
                      type: string
                    match:
                      description: Apply the rule only to these users, groups or namespaces.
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
                    name:
                      description: |-
                        Where the queue's name comes from: specified (the application), user, primaryGroup,
                        secondaryGroupExistingQueue, namespace, or default (this rule's queue). reject refuses the application.
                        Capacity model: also custom (this rule's queue), and setDefault, which makes it the default for later rules.
                      enum:
                      - specified
                      - user
                      - primaryGroup
                      - secondaryGroupExistingQueue
                      - namespace
                      - default
                      - reject
                      - custom
                      - setDefault
                      type: string
                    parent:
                      description: "The rule that gives the parent of this rule's queue, as in YARN's nestedUserQueue. Default: root."
                      properties:
                        create:
                          description: "Make the queue if it does not exist; if false, go on to the next rule. Default: true."
                          type: boolean
                        name:
                          description: |-
                            Where the queue's name comes from: specified (the application), user, primaryGroup,
                            secondaryGroupExistingQueue, namespace, or default (this rule's queue). reject refuses the application.
                            Capacity model: also custom (this rule's queue), and setDefault, which makes it the default for later rules.
                          enum:
                          - specified
                          - user
                          - primaryGroup
                          - secondaryGroupExistingQueue
                          - namespace
                          - default
                          - reject
                          - custom
                          - setDefault
                          type: string
                        queue:
                          description: |-
                            The queue of a default rule. Default: root.default. Capacity model: also that of a custom or setDefault rule;
                            a part of it may be %user, %primary_group, %secondary_group, %namespace, %application, %specified or %default.
                          maxLength: 512
                          pattern: >-
                            $ names joined by single dots, such as root.team.etl
                            |^[^.\s]([^.]*[^.\s])?(\.[^.\s]([^.]*[^.\s])?)*$
                          type: string
                      required:
                      - name
                      type: object
                    queue:
                      description: |-
                        The queue of a default rule. Default: root.default. Capacity model: also that of a custom or setDefault rule;
                        a part of it may be %user, %primary_group, %secondary_group, %namespace, %application, %specified or %default.
                      maxLength: 512
                      pattern: >-
                        $ names joined by single dots, such as root.team.etl
                        |^[^.\s]([^.]*[^.\s])?(\.[^.\s]([^.]*[^.\s])?)*$
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 10000
                type: array
              preemption:
                description: When pods are taken from one queue or application for another.
                properties:
                  capacity:
                    description: "Capacity model: what is preempted for, and how fast."
                    properties:
                      balanceAboveCapacity:
                        description: "Preempt also to divide spare room among queues that have their capacity. Default: false."
                        type: boolean
                      balanceDelay:
                        description: "The pause before each round of that. Default: 5m."
                        maxLength: 32
                        pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                        type: string
                      betweenQueues:
                        description: "Take room from queues above their capacity for queues below theirs. Default: false."
                        type: boolean
                      interval:
                        description: "The length of a round. Default: 3s."
                        maxLength: 32
                        pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                        type: string
                      maxIgnoredOverCapacity:
                        description: "Nothing is taken from a queue that is above its capacity by no more than this fraction of it. Default: 0.1."
                        format: double
                        minimum: 0.0
                        type: number
                      naturalTerminationFactor:
                        description: "The fraction of a queue's excess that is taken at a time. Default: 0.2."
                        format: double
                        type: number
                        x-kubernetes-validations:
                        - message: write a fraction from 0 to 1, such as 0.5
                          rule: self >= 0.0 && self <= 1.0
                      queuePriorityDelay:
                        description: |-
                          How long a leaf below its capacity waits before it takes workers from queues of lower priority, even from
                          those below theirs. Default: never.
                        maxLength: 32
                        pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                        type: string
                      totalPerRound:
                        description: "The fraction of the cluster that one round may take. Default: 0.1."
                        format: double
                        type: number
                        x-kubernetes-validations:
                        - message: write a fraction from 0 to 1, such as 0.5
                          rule: self >= 0.0 && self <= 1.0
                      withinQueueOrder:
                        description: >-
                          UserLimitFirst (the default) takes no user below their limit; PriorityFirst
                          does, for a higher priority.
                        enum:
                        - UserLimitFirst
                        - PriorityFirst
                        type: string
                      withinQueuePerRound:
                        description: "The fraction of a leaf's capacity that one round may take within it. Default: 0.2."
                        format: double
                        type: number
                        x-kubernetes-validations:
                        - message: write a fraction from 0 to 1, such as 0.5
                          rule: self >= 0.0 && self <= 1.0
                      withinQueueThreshold:
                        description: "The fraction of its capacity that a leaf must use before it preempts within itself. Default: 0.5."
                        format: double
                        type: number
                        x-kubernetes-validations:
                        - message: write a fraction from 0 to 1, such as 0.5
                          rule: self >= 0.0 && self <= 1.0
                      withinQueues:
                        description: "Preempt within a leaf, for users below their limit and applications of higher priority. Default: false."
                        type: boolean
                    type: object
                  deadlockTimeout:
                    description: |-
                      How long applications wait on each other before one is preempted, and how long a gang stays below its minimum
                      before it gives up the rest of its pods. Default: 10m.
                    maxLength: 32
                    pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                    type: string
                  enabled:
                    description: "False turns preemption off, whatever the queues' timeouts. Default: true."
                    type: boolean
                  maxGracePeriod:
                    description: |-
                      The longest grace period that a victim gets. A pod that is already terminating is cut short to this when a
                      starved pod waits for its room. Default: each pod's own.
                    maxLength: 32
                    pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                    type: string
                  overrideBudgetAfter:
                    description: |-
                      Once PodDisruptionBudgets have refused evictions from a queue for this long, its victims are deleted all the
                      same. Default: never.
                    maxLength: 32
                    pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                    type: string
                  utilizationThreshold:
                    description: "Preempt only while more than this fraction of some resource is in use. Default: 0."
                    format: double
                    type: number
                    x-kubernetes-validations:
                    - message: write a fraction from 0 to 1, such as 0.5
                      rule: self >= 0.0 && self <= 1.0
                  waitTimeBeforeKill:
                    description: "The time from a victim's warning to its eviction. Default: 15s."
                    maxLength: 32
                    pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                    type: string
                type: object
              protectMastersFromScaleDown:
                description: |-
                  Mark masters so that Karpenter and cluster-autoscaler leave their nodes alone. False marks them, and the workers
                  that kyarn makes, as safe to evict. Default: true.
                type: boolean
              queueDefaults:
                description: |-
                  Queue fields, for queues that leave them out and for those that kyarn makes. Inherited fields and ACLs apply
                  to root.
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
              queueModel:
                description: |-
                  Whose rules the queues follow: those of YARN's Fair Scheduler (Fair, the default) or of its Capacity Scheduler
                  (Capacity).
                enum:
                - Fair
                - Capacity
                type: string
              usePriorityClass:
                description: "Give an application that states no priority that of its pods' PriorityClass. Default: false."
                type: boolean
              userLimits:
                description: Limits on each user, over all queues.
                properties:
                  default:
                    description: The limits of users who are not listed.
                    properties:
                      maxRunningApps:
                        description: How many of the user's applications may run at once.
                        format: int64
                        maximum: 4294967295.0
                        minimum: 0.0
                        type: integer
                    type: object
                  namespaceAsUser:
                    description: |-
                      Count work with no user as the user system:namespace:NAME, here and for maxUserShare. Default: false, so that
                      such work is under no user limit.
                    type: boolean
                  users:
                    additionalProperties:
                      properties:
                        maxRunningApps:
                          description: How many of the user's applications may run at once.
                          format: int64
                          maximum: 4294967295.0
                          minimum: 0.0
                          type: integer
                      type: object
                    description: Limits by user name.
                    type: object
                type: object
            type: object
          status:
            description: Whether the policy is in force.
            properties:
              conditions:
                description: "Ready: the spec is in force. Plausible (when False): a setting is unlikely to be what was meant."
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
              effectiveSpec:
                description: The last good spec, which stays in force after a bad edit.
                properties:
                  capacity:
                    description: "Capacity model: settings for all queues."
                    properties:
                      dividedApplications:
                        description: |-
                          A leaf with no maxApplications gets the part of this number that its capacity is of the cluster. Default:
                          maxApplications.
                        format: int64
                        maximum: 4294967295.0
                        minimum: 0.0
                        type: integer
                      legacyQueueMode:
                        description: |-
                          False divides capacities as Hadoop does outside its legacy mode: each is cut to its maximum, which leaves more
                          for siblings with weights, and percentages above 100 in all are served in order of position. Default: true.
                        type: boolean
                      maxApplicationPriority:
                        description: "The highest priority that an application gets, whatever it states. Default: no limit."
                        format: int32
                        maximum: 2147483647.0
                        minimum: -2147483648.0
                        type: integer
                      maxApplications:
                        description: "How many applications may run or wait in the cluster. Default: 10000."
                        format: int64
                        maximum: 4294967295.0
                        minimum: 0.0
                        type: integer
                      minimumAllocation:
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
                        description: "The step to which user limits and AM limits are rounded. Requests are not rounded. Default: cpu 1, memory 1Gi."
                        type: object
                      resourceCalculator:
                        description: |-
                          What order and limits go by: Dominant (the default), the resource of which most is held, or Memory, which
                          leaves every other resource unlimited. A pod must fit its node in every resource either way.
                        enum:
                        - Dominant
                        - Memory
                        type: string
                    type: object
                  clusterResources:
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
                    description: "What an autoscaled cluster may grow to, outside the named partitions: the base for percentages and AM limits."
                    type: object
                  failRefusedPods:
                    description: |-
                      Fail the pods of a Job, a Spark driver or the like when no queue takes them or their application is killed, so
                      that their submitter ends. Pods with restartPolicy Always stay Pending.
                      Default: false, so that all stay Pending.
                    type: boolean
                  gpuResources:
                    description: |-
                      The resources that nodes are kept for: other pods go to such nodes last, and pods pack on them. An empty list
                      turns that off. Default: any with "gpu" in its name, nvidia.com/mig-*, google.com/tpu, aws.amazon.com/neuron*
                      and habana.ai/gaudi.
                    items:
                      type: string
                    type: array
                  localityDelay:
                    description: "How long a pod with preferred node affinity waits for a node that it prefers. Default: 0s."
                    maxLength: 32
                    pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                    type: string
                  masterAvoidance:
                    description: How a master is kept off the nodes that failed it.
                    properties:
                      enabled:
                        description: "False lets a master return at once to a node that failed it. Default: true."
                        type: boolean
                      maxWait:
                        description: "How long the next master waits for another node. Default: 10m."
                        maxLength: 32
                        pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                        type: string
                    type: object
                  minimumCharge:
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
                    description: "The least cpu and memory that a pod counts for, in its queue and on its node, whatever it requests. Default: 0."
                    type: object
                  nodeOrder:
                    description: |-
                      Spread (the default) puts a pod on the emptiest node that fits; Pack on the fullest, so that others can be
                      scaled down.
                    enum:
                    - Spread
                    - Pack
                    type: string
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: "Labels that a node needs for kyarn to use it. Default: every node."
                    type: object
                  partitions:
                    description: >-
                      Pools of nodes with shares of their own. A node belongs to the first that it
                      matches.
                    items:
                      properties:
                        clusterResources:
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
                          description: What an autoscaled partition may grow to.
                          type: object
                        exclusive:
                          description: "Capacity model: false lends its idle room to workers that ask for no partition. Default: true."
                          type: boolean
                        name:
                          description: The name that queues and pods know the partition by.
                          type: string
                        nodeSelector:
                          additionalProperties:
                            type: string
                          description: The labels of its nodes.
                          type: object
                      required:
                      - name
                      - nodeSelector
                      type: object
                    type: array
                  placementRules:
                    description: |-
                      Rules that give each new application its queue; the first that yields one decides. Default: the queue that
                      it names, or root.default if it names none.
                    items:
                      properties:
                        applications:
                          description: >-
                            Apply the rule only to applications of these names. A record that kyarn made
                            goes by its name without the digest.
                          items:
                            type: string
                          type: array
                        create:
                          description: "Make the queue if it does not exist; if false, go on to the next rule. Default: true."
                          type: boolean
                        fallback:
                          description: |-
                            Capacity model: what happens if the rule's queue is not a leaf that exists or can be made: skip (the default)
                            goes on to the next rule, default takes the default queue, and reject refuses the application.
                          enum:
                          - skip
                          - default
                          - reject
                          type: string
                        match:
                          description: Apply the rule only to these users, groups or namespaces.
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
                        name:
                          description: |-
                            Where the queue's name comes from: specified (the application), user, primaryGroup,
                            secondaryGroupExistingQueue, namespace, or default (this rule's queue). reject refuses the application.
                            Capacity model: also custom (this rule's queue), and setDefault, which makes it the default for later rules.
                          enum:
                          - specified
                          - user
                          - primaryGroup
                          - secondaryGroupExistingQueue
                          - namespace
                          - default
                          - reject
                          - custom
                          - setDefault
                          type: string
                        parent:
                          description: "The rule that gives the parent of this rule's queue, as in YARN's nestedUserQueue. Default: root."
                          properties:
                            create:
                              description: "Make the queue if it does not exist; if false, go on to the next rule. Default: true."
                              type: boolean
                            name:
                              description: |-
                                Where the queue's name comes from: specified (the application), user, primaryGroup,
                                secondaryGroupExistingQueue, namespace, or default (this rule's queue). reject refuses the application.
                                Capacity model: also custom (this rule's queue), and setDefault, which makes it the default for later rules.
                              enum:
                              - specified
                              - user
                              - primaryGroup
                              - secondaryGroupExistingQueue
                              - namespace
                              - default
                              - reject
                              - custom
                              - setDefault
                              type: string
                            queue:
                              description: |-
                                The queue of a default rule. Default: root.default. Capacity model: also that of a custom or setDefault rule;
                                a part of it may be %user, %primary_group, %secondary_group, %namespace, %application, %specified or %default.
                              type: string
                          required:
                          - name
                          type: object
                        queue:
                          description: |-
                            The queue of a default rule. Default: root.default. Capacity model: also that of a custom or setDefault rule;
                            a part of it may be %user, %primary_group, %secondary_group, %namespace, %application, %specified or %default.
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                  preemption:
                    description: When pods are taken from one queue or application for another.
                    properties:
                      capacity:
                        description: "Capacity model: what is preempted for, and how fast."
                        properties:
                          balanceAboveCapacity:
                            description: "Preempt also to divide spare room among queues that have their capacity. Default: false."
                            type: boolean
                          balanceDelay:
                            description: "The pause before each round of that. Default: 5m."
                            maxLength: 32
                            pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                            type: string
                          betweenQueues:
                            description: "Take room from queues above their capacity for queues below theirs. Default: false."
                            type: boolean
                          interval:
                            description: "The length of a round. Default: 3s."
                            maxLength: 32
                            pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                            type: string
                          maxIgnoredOverCapacity:
                            description: "Nothing is taken from a queue that is above its capacity by no more than this fraction of it. Default: 0.1."
                            format: double
                            type: number
                          naturalTerminationFactor:
                            description: "The fraction of a queue's excess that is taken at a time. Default: 0.2."
                            format: double
                            type: number
                          queuePriorityDelay:
                            description: |-
                              How long a leaf below its capacity waits before it takes workers from queues of lower priority, even from
                              those below theirs. Default: never.
                            maxLength: 32
                            pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                            type: string
                          totalPerRound:
                            description: "The fraction of the cluster that one round may take. Default: 0.1."
                            format: double
                            type: number
                          withinQueueOrder:
                            description: >-
                              UserLimitFirst (the default) takes no user below their limit; PriorityFirst
                              does, for a higher priority.
                            enum:
                            - UserLimitFirst
                            - PriorityFirst
                            type: string
                          withinQueuePerRound:
                            description: "The fraction of a leaf's capacity that one round may take within it. Default: 0.2."
                            format: double
                            type: number
                          withinQueueThreshold:
                            description: "The fraction of its capacity that a leaf must use before it preempts within itself. Default: 0.5."
                            format: double
                            type: number
                          withinQueues:
                            description: "Preempt within a leaf, for users below their limit and applications of higher priority. Default: false."
                            type: boolean
                        type: object
                      deadlockTimeout:
                        description: |-
                          How long applications wait on each other before one is preempted, and how long a gang stays below its minimum
                          before it gives up the rest of its pods. Default: 10m.
                        maxLength: 32
                        pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                        type: string
                      enabled:
                        description: "False turns preemption off, whatever the queues' timeouts. Default: true."
                        type: boolean
                      maxGracePeriod:
                        description: |-
                          The longest grace period that a victim gets. A pod that is already terminating is cut short to this when a
                          starved pod waits for its room. Default: each pod's own.
                        maxLength: 32
                        pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                        type: string
                      overrideBudgetAfter:
                        description: |-
                          Once PodDisruptionBudgets have refused evictions from a queue for this long, its victims are deleted all the
                          same. Default: never.
                        maxLength: 32
                        pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                        type: string
                      utilizationThreshold:
                        description: "Preempt only while more than this fraction of some resource is in use. Default: 0."
                        format: double
                        type: number
                      waitTimeBeforeKill:
                        description: "The time from a victim's warning to its eviction. Default: 15s."
                        maxLength: 32
                        pattern: $ a duration such as 30s, 5m or 1h30m |^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                        type: string
                    type: object
                  protectMastersFromScaleDown:
                    description: |-
                      Mark masters so that Karpenter and cluster-autoscaler leave their nodes alone. False marks them, and the workers
                      that kyarn makes, as safe to evict. Default: true.
                    type: boolean
                  queueDefaults:
                    description: |-
                      Queue fields, for queues that leave them out and for those that kyarn makes. Inherited fields and ACLs apply
                      to root.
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
                  queueModel:
                    description: |-
                      Whose rules the queues follow: those of YARN's Fair Scheduler (Fair, the default) or of its Capacity Scheduler
                      (Capacity).
                    enum:
                    - Fair
                    - Capacity
                    type: string
                  usePriorityClass:
                    description: "Give an application that states no priority that of its pods' PriorityClass. Default: false."
                    type: boolean
                  userLimits:
                    description: Limits on each user, over all queues.
                    properties:
                      default:
                        description: The limits of users who are not listed.
                        properties:
                          maxRunningApps:
                            description: How many of the user's applications may run at once.
                            format: int64
                            maximum: 4294967295.0
                            minimum: 0.0
                            type: integer
                        type: object
                      namespaceAsUser:
                        description: |-
                          Count work with no user as the user system:namespace:NAME, here and for maxUserShare. Default: false, so that
                          such work is under no user limit.
                        type: boolean
                      users:
                        additionalProperties:
                          properties:
                            maxRunningApps:
                              description: How many of the user's applications may run at once.
                              format: int64
                              maximum: 4294967295.0
                              minimum: 0.0
                              type: integer
                          type: object
                        description: Limits by user name.
                        type: object
                    type: object
                type: object
              observedGeneration:
                description: The generation of the spec that this status reflects.
                format: int64
                type: integer
            type: object
        title: SchedulerPolicy
        type: object
        x-kubernetes-validations:
        - message: "a cluster has one SchedulerPolicy: set metadata.name to default"
          rule: self.metadata.name == 'default'
    served: true
    storage: true
    subresources:
      status: {}
