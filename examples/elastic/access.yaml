# Lets the master edit its own Application and no other.
apiVersion: v1
kind: ServiceAccount
metadata: {name: elastic, namespace: default}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: elastic, namespace: default}
rules:
  - {apiGroups: [kyarn.io], resources: [applications], resourceNames: [elastic], verbs: [get, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: elastic, namespace: default}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: elastic}
subjects:
  - {kind: ServiceAccount, name: elastic, namespace: default}
