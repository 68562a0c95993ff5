#!/bin/bash
# usage: sweep.sh BUILD NAME
# One sweep of `make test-long`, which CONTRIBUTING.md describes with its settings.
set -euo pipefail
build=$1
seconds=${WARPFOLD_TEST_SECONDS:-600} seed=${WARPFOLD_TEST_SEED:-1}
conform=$(dirname "$0")/../drivers/conform.sh

# A sweep takes every case, or in CI's sample every Nth.
every() { if [ -n "${WARPFOLD_TEST_SAMPLE:-}" ]; then echo "$1"; else echo 1; fi; }

# TARGET LEVEL N
conformance() { "$conform" "$build" "$1" "$2" --seed "$seed" --sample "$(every "$3")" --jobs 1; }
# ISA N
on_cpu() { WARPFOLD_ISA=$1 "$build/warpfold" check --device cpu --seed "$seed" --sample "$(every "$2")"; }
# TARGET N FIRST
table() { "$conform" "$build" "$1" hashes "$(every "$2")" "$3"; }

case $2 in
  cpu) on_cpu "" 30 ;;
  cpu_baseline) on_cpu baseline 30 ;;
  runner) conformance runner full 400 ;;
  metal) conformance metal standard 80 ;;
  opencl) conformance opencl standard 900 ;;
  exact_runner) table runner 12 0 ;;
  exact_metal) table metal 17 1 ;;
  exact_opencl) table opencl 101 18 ;;
  random_cpu) "$build/warpfold" check --device cpu --seconds "$seconds" --seed "$seed" ;;
  random_runner) "$build/warpfold_test" check --device runner --seconds "$seconds" --seed "$seed" \
    --max-elements 200000 ;;
  *) echo "unknown sweep: $2"; exit 2 ;;
esac
