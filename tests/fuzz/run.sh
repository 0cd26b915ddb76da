#!/usr/bin/env bash
# usage: run.sh PROGRAM FOLDER [SECONDS [TARGET...]]
# Fuzzes each target, $JOBS at a time. FOLDER keeps the logs, the corpora and any input that shows a fault.
set -euo pipefail
program=$1 folder=$2 seconds=${3:-600}
kept=$(dirname "$0")/kept
# Arrow's own allocator would hide overruns.
export ARROW_DEFAULT_MEMORY_POOL=system ASAN_OPTIONS=quarantine_size_mb=32 UBSAN_OPTIONS=print_stacktrace=1

fuzz() {
  local log=$folder/$1.log corpus=$folder/corpus/$1
  mkdir -p "$corpus"
  [[ ! -d $kept/$1 ]] || cp "$kept/$1"/* "$corpus"
  if nice -n 15 "$program" "--$1" "$corpus" -max_total_time="$seconds" -max_len=4096 -timeout=120 -rss_limit_mb=1024 \
    -close_fd_mask=3 -print_final_stats=1 -artifact_prefix="$folder/$1-" 2>"$log"; then
    echo "$1: no fault in $(sed -n 's/^stat::number_of_executed_units: *//p' "$log") executions"
  else
    echo "$1: FAULT, see $log. Once it is mended, put the input in $kept/$1."
    return 1
  fi
}

export -f fuzz
export program folder seconds kept
if (($# > 3)); then printf '%s\n' "${@:4}"; else "$program"; fi |
  xargs --max-args=1 --max-procs="${JOBS:-$(nproc)}" bash -c 'fuzz "$0"'
