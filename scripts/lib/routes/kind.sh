# shellcheck shell=bash
# Three kind workers in Docker.

kind() { "$(tool kind)" "$@" --name "$(cluster_name)"; }

route_up() {
  local cpus bytes node image=kindest/node:v$KUBERNETES_VERSION
  read -r cpus bytes < <(docker info --format '{{.NCPU}} {{.MemTotal}}')
  {
    printf '%s\n' 'kind: Cluster' 'apiVersion: kind.x-k8s.io/v1alpha4' 'kubeadmConfigPatches:' '  - |' \
      '    kind: KubeletConfiguration' "    $(system_reserved "$cpus" $((bytes / 1048576)))" \
      'nodes:' '  - role: control-plane'
    for node in "${NODES[@]}"; do echo "  - role: worker # $node"; done
  } >"$DIR/kind.yaml"
  say "Starting a kind cluster from $image"
  kind create cluster --config "$DIR/kind.yaml" --image "$image" --kubeconfig "$KUBECONFIG" >&2
  quietly kubectl wait --for=condition=Ready nodes --all --timeout=5m
}

route_install() {
  local image
  image=$(new_image)
  say "Building the image; the first build takes several minutes"
  docker build --tag "$image" "$ROOT" >&2
  kind load docker-image "$image" >&2
  install_image "$image" "$@"
}

route_spark() { echo "spark.kubernetes.container.image apache/spark:$SPARK_VERSION"; }

route_down() { kind delete cluster --kubeconfig "$KUBECONFIG" >&2; }
