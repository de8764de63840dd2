# Records what the operator writes, so that tests can count it. Lease renewals never stop, and are left out.
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - level: None
    resources: [{group: coordination.k8s.io}]
  - level: Metadata
    users: ["system:serviceaccount:kyarn-system:kyarn"]
    verbs: [create, update, patch, delete, deletecollection]
