#!/usr/bin/env bash
# Builds and runs the Hadoop oracle. Needs Java 17 or newer and Maven. See README.md.
set -euo pipefail
cd "$(dirname "$0")"
export LC_ALL=C

usage() {
  echo "usage: $0 record | output | scenarios FIRST LAST | capacity FIRST LAST | capacity-files FILE... |" \
    "fixtures FOLDER... | bench fair|capacity NODES QUEUES APPLICATIONS" >&2
  exit 2
}

build() {
  if [[ ! -f target/built || -n $(find pom.xml src -newer target/built) ]]; then
    mvn --batch-mode --quiet compile >&2
    touch target/built
  fi
}

oracle() {
  local flags=(-XX:+UseParallelGC)
  # Preemption breaks ties by objects' hash codes. With all of them equal, a seed gives one result in any run.
  [[ $1 != capacity* ]] || flags+=(-XX:+UnlockExperimentalVMOptions -XX:hashCode=2)
  java "${flags[@]}" -cp "target/classes:$(<target/classpath)" oracle.Main "$@"
}

# A run that fails leaves the old recording in place.
record() {
  local file=$1
  shift
  if [[ $file == *.gz ]]; then oracle "$@" | gzip -9n; else oracle "$@"; fi >"target/$file"
  mv "target/$file" "recordings/$file"
}

# What `yarn` and the REST API print, from a ResourceManager and a NodeManager on loopback.
record_output() {
  mkdir -p target
  python3 record_output.py "$(../../scripts/cluster tool hadoop)" >target/output.json
  mv target/output.json recordings
}

case "${1:-}:$#" in
  record:1)
    build
    record about.json about
    record fixtures.jsonl fixtures ../fixtures/import/*/
    record scenarios.jsonl.gz scenarios 1 1200
    record capacity.jsonl.gz capacity 1 2091
    record capacity-files.jsonl.gz capacity-files ../fixtures/import/capacity-*/
    record_output
    ;;
  output:1) record_output ;;
  scenarios:3 | capacity:3 | capacity-files:* | fixtures:* | bench:5)
    build
    oracle "$@"
    ;;
  *) usage ;;
esac
