# shellcheck shell=bash
# A real control plane in $DIR: etcd, kube-apiserver and, on request, kube-controller-manager and kube-scheduler.

SERVICE_ADDRESS=10.96.0.1
NO_RATE_LIMIT=(--kube-api-qps=10000 --kube-api-burst=10000)
GATES=()

plane_command() {
  [ $# -ge 2 ] || bad_usage "plane needs a command and a folder"
  local command=$1
  DIR=$(absolute "$2")
  shift 2
  [ "$command" = start ] || [ -f "$DIR/watchdog.sh" ] || die "$DIR holds no control plane"
  case $command in
    start) plane_start "$@" ;;
    stop) plane_stop ;;
    adopt) [ $# -eq 1 ] || bad_usage "plane adopt needs a process id"; record "adopted-$1" "$1" ;;
    user) [ $# -ge 1 ] || bad_usage "plane user needs a name"; plane_user "$@" ;;
    halt | resume | restart)
      [ -f "$DIR/${1:-}.sh" ] || bad_usage "the control plane in $DIR has no part named '${1:-}'"
      [ "$command" = resume ] || halt "$1"
      [ "$command" = halt ] || { resume "$1"; gone etcd || gone apiserver || await "$1" api_ready; } ;;
    *) bad_usage "unknown command 'plane $command'" ;;
  esac
}

plane_start() {
  local parts=''
  while [ $# -gt 0 ]; do
    case $1 in
      --controllers | --scheduler | --audit) parts+=" $1" ;;
      --alpha-devices) GATES=("--feature-gates=DRAExtendedResource=true,DRADeviceTaints=true") ;;
      --time-limit | --parent) set_limit "$1" "${2:-}"; shift ;;
      *) bad_usage "unknown flag '$1'" ;;
    esac
    shift
  done
  gone etcd || die "a control plane already runs in $DIR"
  mkdir -p "$DIR"
  chmod 700 "$DIR"
  trap plane_stop EXIT
  stop_at_limits "$ROOT/scripts/cluster" plane stop "$DIR"
  start_plane "$parts"
  trap - EXIT
}

# start_plane PARTS: on loopback, for nodes that have no kubelet.
start_plane() {
  local port flags=(--bind-address=127.0.0.1 --advertise-address="$SERVICE_ADDRESS" --endpoint-reconciler-type=none)
  # These plugins wait for controllers that do not run here.
  local disabled=TaintNodesByCondition
  [[ $1 == *--controllers* ]] || disabled+=,ServiceAccount,StorageObjectInUseProtection
  [[ $1 != *--audit* ]] || flags+=(--audit-policy-file="$ROOT/scripts/lib/audit-policy.yaml" --audit-log-path=audit.log)
  # With device taints on, kube-scheduler does not start until it can list their rules.
  [ ${#GATES[@]} -eq 0 ] || flags+=(--runtime-config=resource.k8s.io/v1alpha3=true)
  port=$(free_port)
  make_credentials "https://127.0.0.1:$port"
  start_etcd
  start_apiserver --secure-port="$port" --disable-admission-plugins="$disabled" "${flags[@]}" "${GATES[@]}"
  await apiserver api_ready
  [[ $1 != *--controllers* ]] || start_controllers kubeconfig --controllers='*,-node-lifecycle-controller' "${GATES[@]}"
  [[ $1 != *--scheduler* ]] || start_scheduler kubeconfig
}

# Logs and the kubeconfig stay, for whoever wants to know what went wrong.
plane_stop() {
  halt_all
  [ ! -L "$DIR/etcd" ] || rm -rf "$(readlink "$DIR/etcd")"
  rm -rf "$DIR/etcd"
}

new_key() { openssl ecparam -name prime256v1 -genkey -noout -out "$1"; }

# sign NAME SUBJECT EXTENSIONS: writes NAME.key and NAME.crt.
sign() {
  new_key "$1.key"
  openssl req -new -utf8 -key "$1.key" -subj "$2" |
    quietly openssl x509 -req -days 30 -CA "$DIR/ca.crt" -CAkey "$DIR/ca.key" -set_serial "$RANDOM$RANDOM" \
      -extfile <(printf '%b\n' "$3") -out "$1.crt"
}

make_credentials() {
  echo "$1" >"$DIR/server"
  new_key "$DIR/ca.key"
  new_key "$DIR/accounts.key"
  quietly openssl req -x509 -days 30 -key "$DIR/ca.key" -subj /CN=kyarn-test -out "$DIR/ca.crt"
  sign "$DIR/apiserver" /CN=kube-apiserver \
    "extendedKeyUsage=serverAuth,clientAuth\nsubjectAltName=IP:127.0.0.1,IP:$SERVICE_ADDRESS,DNS:kubernetes.default.svc"
  openssl rand -hex 16 >"$DIR/token"
  echo "$(<"$DIR/token"),admin,admin,system:masters" >"$DIR/tokens.csv"
  kubeconfig "$1" "token: \"$(<"$DIR/token")\"" >"$DIR/kubeconfig"
}

# kubeconfig SERVER CREDENTIALS
kubeconfig() {
  cat <<END
apiVersion: v1
kind: Config
current-context: kyarn
contexts: [{name: kyarn, context: {cluster: kyarn, user: kyarn}}]
clusters: [{name: kyarn, cluster: {server: "$1", certificate-authority: "$DIR/ca.crt"}}]
users: [{name: kyarn, user: {$2}}]
END
}

plane_user() {
  local file group subject="/CN=${1//\//\\/}"
  for group in "${@:2}"; do subject+="/O=${group//\//\\/}"; done
  file=$(mktemp "$DIR/user.XXXXXX")
  sign "$file" "$subject" extendedKeyUsage=clientAuth
  kubeconfig "$(<"$DIR/server")" "client-certificate: \"$file.crt\", client-key: \"$file.key\"" >"$file"
  echo "$file"
}

api_ready() {
  curl -fs --noproxy '*' --max-time 5 --cacert "$DIR/ca.crt" "$(<"$DIR/server")/readyz"
}

# On sockets in $DIR, so that no other user of the machine can reach it. etcd wants a port even there.
start_etcd() {
  local etcd
  etcd=$(tool etcd)
  # In memory where there is room, since it waits for the disk at every write.
  if df -Pk /dev/shm 2>/dev/null | awk 'NR == 2 { room = $4 } END { exit room < 2000000 }'; then
    ln -s "$(mktemp -d /dev/shm/kyarn-etcd.XXXXXX)" "$DIR/etcd"
  fi
  # shellcheck disable=SC2016 # the inner shell expands it
  launch etcd sh -c 'rm -f clients:0 peers:0 && exec "$@"' sh "$etcd" --data-dir=etcd --quota-backend-bytes=8000000000 \
    --heartbeat-interval=20 --election-timeout=100 \
    --listen-client-urls=unix://clients:0 --advertise-client-urls=unix://clients:0 \
    --listen-peer-urls=unix://peers:0 --initial-advertise-peer-urls=unix://peers:0 --initial-cluster=default=unix://peers:0
  await etcd test -S "$DIR/clients:0"
}

# Commands that enter the control plane's network, if it has one of its own.
IN_NETWORK=(env)

start_apiserver() {
  local apiserver
  apiserver=$(tool kube-apiserver)
  # WatchList needs progress requests, which the pinned etcd lacks.
  launch apiserver "${IN_NETWORK[@]}" env GOGC=400 GOMEMLIMIT=4GiB "$apiserver" --etcd-servers=unix://clients:0 \
    --feature-gates=WatchList=false --tls-cert-file=apiserver.crt --tls-private-key-file=apiserver.key \
    --client-ca-file=ca.crt --token-auth-file=tokens.csv --authorization-mode=RBAC \
    --enable-admission-plugins=OwnerReferencesPermissionEnforcement --allow-privileged \
    --service-account-issuer=https://kubernetes.default.svc --service-account-key-file=accounts.key \
    --service-account-signing-key-file=accounts.key --service-cluster-ip-range=10.96.0.0/16 "$@"
}

# Each controller acts under its own service account, as on a real cluster: admission policies go by that.
start_controllers() {
  local manager
  manager=$(tool kube-controller-manager)
  launch controllers "${IN_NETWORK[@]}" "$manager" --kubeconfig="$1" --secure-port=0 --leader-elect=false \
    --use-service-account-credentials --root-ca-file=ca.crt --service-account-private-key-file=accounts.key \
    --flex-volume-plugin-dir=flex-volumes "${NO_RATE_LIMIT[@]}" "${@:2}"
}

start_scheduler() {
  local scheduler
  scheduler=$(tool kube-scheduler)
  launch scheduler "${IN_NETWORK[@]}" "$scheduler" --kubeconfig="$1" --secure-port=0 --leader-elect=false \
    "${NO_RATE_LIMIT[@]}" "${GATES[@]}"
}
