# A later object of the same name is an edit, so this replaces the queue in cluster.yaml.
apiVersion: kyarn.io/v1alpha1
kind: Queue
metadata: {name: root.analytics}
spec:
  minResources: {"*": 40%}
  minSharePreemptionTimeout: 30s
