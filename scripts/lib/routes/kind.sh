# shellcheck shell=bash
# Three kind workers in Docker.

# Not named `kind`, which `tool` would take for the program.
run_kind() { "$DIR/bin/kind" "$@" --name "$(cluster_name)" >&2; }

route_up() {
  local cpus bytes node program image=kindest/node:v$KUBERNETES_VERSION
  docker info >/dev/null 2>&1 || die "this route needs a Docker engine, and 'docker info' reaches none"
  program=$(tool kind)
  ln -s "$program" "$DIR/bin/kind"
  read -r cpus bytes < <(docker info --format '{{.NCPU}} {{.MemTotal}}')
  {
    printf '%s\n' 'kind: Cluster' 'apiVersion: kind.x-k8s.io/v1alpha4' 'kubeadmConfigPatches:' '  - |' \
      '    kind: KubeletConfiguration' "    $(system_reserved "$cpus" $((bytes / 1048576)))" \
      'nodes:' '  - role: control-plane'
    for node in "${NODES[@]}"; do echo "  - role: worker # $node"; done
  } >"$DIR/kind.yaml"
  say "Starting a kind cluster from $image"
  run_kind create cluster --config "$DIR/kind.yaml" --image "$image" --kubeconfig "$KUBECONFIG"
  quietly kubectl wait --for=condition=Ready nodes --all --timeout=5m
  # A node that is only tainted counts towards the queues' shares, which would make them a third larger here.
  quietly kubectl cordon --selector node-role.kubernetes.io/control-plane
}

route_install() {
  local image
  image=$(new_image)
  say "Building the image; the first build takes several minutes"
  docker build --tag "$image" "$ROOT" >&2
  run_kind load docker-image "$image"
  install_image "$image" "$@"
}

route_spark() { echo "spark.kubernetes.container.image apache/spark:$SPARK_VERSION"; }

route_down() { [ ! -L "$DIR/bin/kind" ] || run_kind delete cluster --kubeconfig "$KUBECONFIG"; }
