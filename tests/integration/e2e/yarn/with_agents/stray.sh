#!/bin/bash
# The map of a word count. It leaves a process outside its own group, and fails if its pod still has an earlier one.
if [ -e /yarn/stray ] && grep -qs sleep "/proc/$(</yarn/stray)/cmdline"; then exit 1; fi
set -m
sleep 1000 &>/dev/null &
echo $! >/yarn/stray
echo "left a process" >&2
awk '{ for (word = 1; word <= NF; word++) print $word "\t1" }'
