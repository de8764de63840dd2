# shellcheck shell=bash
# Messages and waiting.

say() { printf '==> %s\n' "$*" >&2; }
die() { printf 'error: %s\n' "$*" >&2; exit 1; }
bad_usage() { printf 'error: %s; see scripts/cluster help\n' "$*" >&2; exit 2; }
# Programs only: several have a function of the same name here.
have() { type -P "$1" >/dev/null; }

# quietly COMMAND...: shows the command's output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || { printf '%s\n' "$output" >&2; die "failed: $*"; }
}

# within SECONDS COMMAND...: repeats the command until it succeeds; fails if it has not in that time.
within() {
  local deadline=$((SECONDS + $1))
  shift
  until "$@" >/dev/null 2>&1; do
    [ "$SECONDS" -lt "$deadline" ] || return 1
    sleep 0.2
  done
}

absolute() {
  case $1 in
    /*) printf '%s\n' "$1" ;;
    *) printf '%s\n' "$PWD/$1" ;;
  esac
}
