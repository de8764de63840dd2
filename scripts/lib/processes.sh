# shellcheck shell=bash
# A cluster's background processes. Each has NAME.sh, NAME.log and NAME.pid in the cluster's folder, $DIR.

TIME_LIMIT=240
PARENT=

# Reads --time-limit or --parent, with its value.
set_limit() {
  [[ ${2:-} =~ ^[1-9][0-9]*$ ]] || bad_usage "$1 needs a whole number above 0, not '${2:-}'"
  if [ "$1" = --parent ]; then PARENT=$2; else TIME_LIMIT=$2; fi
}

# launch NAME COMMAND...: records the command, so that `resume` can run it again, and starts it.
launch() {
  local name=$1
  shift
  { printf 'exec'; printf ' %q' "$@"; echo; } >"$DIR/$name.sh"
  resume "$name"
}

resume() {
  ! running "$1" || return 0
  # A process group of its own keeps the caller's Ctrl-C away from it.
  (
    cd "$DIR" || exit
    set -m
    nohup bash "$1.sh" </dev/null >>"$1.log" 2>&1 &
    record "$1" $!
  )
}

record() { echo "$2 $(started_at "$2")" >"$DIR/$1.pid"; }

# The start time tells a process from a later one with the same id. A zombie has none once its last thread has ended;
# until then it still holds its sockets.
started_at() {
  local fields
  if [ -d /proc/self ]; then
    { read -r fields <"/proc/$1/stat"; } 2>/dev/null || return 0
    read -ra fields <<<"${fields##*) }"
    [[ ${fields[0]} == Z && ${fields[17]} == 1 ]] || echo "${fields[19]}"
  else
    ps -o lstart= -p "$1" | tr -d ' ' || true
  fi
}

pid_of() { cut -d ' ' -f 1 "$DIR/$1.pid"; }

running() {
  local pid started
  [ -f "$DIR/$1.pid" ] && read -r pid started <"$DIR/$1.pid" && [ -n "$started" ] && [ "$(started_at "$pid")" = "$started" ]
}

gone() { ! running "$1"; }

halt() {
  ! running "$1" || kill -KILL "$(pid_of "$1")" 2>/dev/null || true
  within 60 gone "$1" || die "$1 (process $(pid_of "$1")) does not end"
}

halt_all() {
  local file
  for file in "$DIR"/*.pid; do
    [ ! -f "$file" ] || halt "$(basename "$file" .pid)"
  done
}

# await NAME COMMAND...: waits until the command succeeds, and shows NAME's log if NAME ends or takes too long.
await() {
  local name=$1
  if ! within 240 done_or_gone "$@" || gone "$name"; then
    tail -n 20 "$DIR/$name.log" >&2
    die "$name did not become ready; the end of its log is above"
  fi
}

done_or_gone() { gone "$1" || "${@:2}"; }

# stop_at_limits COMMAND...: runs the command once the time limit has passed or the parent has ended.
stop_at_limits() {
  # shellcheck disable=SC2016 # the inner shell expands these
  launch watchdog bash -c '
    while [ "$SECONDS" -lt "$1" ] && { [ -z "$2" ] || kill -0 "$2"; }; do sleep 2; done
    rm -f watchdog.pid
    exec "${@:3}"' watchdog $((TIME_LIMIT * 60)) "$PARENT" "$@"
}

# A port below the ephemeral range that nothing listens on, so that it is still free after a restart.
free_port() {
  local port
  while port=$((20000 + RANDOM % 12000)); grep -qs "$(printf ':%04X 0*:0000 0A' "$port")" /proc/net/tcp /proc/net/tcp6; do :; done
  echo "$port"
}
