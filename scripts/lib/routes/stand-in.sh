# shellcheck shell=bash
# A real control plane whose nodes are only Node objects. A small program plays their kubelet.

route_up() {
  local kubelet node
  kubelet=$(cargo_build --example stand-in-kubelet)
  say "Starting a control plane with stand-in nodes. Nothing really runs on them: that needs Docker, or root on Linux"
  start_plane "--controllers --scheduler"
  launch kubelet env KUBECONFIG="$KUBECONFIG" "$kubelet" "cpu=$NODE_CPUS,memory=${NODE_MEBIBYTES}Mi" "${NODES[@]}"
  for node in "${NODES[@]}"; do await kubelet kubectl get node "$node"; done
}

# No pod can run the operator, so it runs beside the control plane, under the chart's service account.
route_install() {
  local token
  install_chart --set replicas=0 "$@"
  token=$(kubectl create token kyarn --namespace $NAMESPACE --duration 720h)
  kubeconfig "$(<"$DIR/server")" "token: \"$token\"" >"$DIR/operator.kubeconfig"
  say "Starting the operator on this machine; its log is $DIR/operator.log"
  halt operator
  launch operator env KUBECONFIG="$DIR/operator.kubeconfig" "$BINARY" operator \
    --listen "127.0.0.1:$(free_port)" --no-leader-election
}

route_down() { :; }
