#!/bin/bash
# usage: on_cuda.sh BUILD [conformance] [masked] [sanitizer]
# The checks that need an NVIDIA GPU, and so are not in CI. With no names, all of them.
set -uo pipefail
here=$(cd "$(dirname "$0")" && pwd)
command=$1/warpfold
shift
status=0

check() {
  echo "== WARPFOLD_TUNING=$1"
  WARPFOLD_TUNING=$1 "${wrapper[@]}" "$command" check --device cuda "${@:2}" || status=1
}

# The suite's cases are mostly small. These settings plan them as a large problem is planned.
as_large=small_bytes=0,processors=3,cached_bytes=0

conformance() {
  check "" --level full --huge
  check $as_large --level standard
}

# The paths of other generations: sm_80 and sm_120 (no clusters, or only portable ones), sm_75,
# and a device with no sub-groups, small limits and no f64.
masked() {
  local sm_80=max_cluster=1,has_dependent_launch=0
  check $sm_80 --level smoke
  check $as_large,max_cluster=8 --level smoke
  check $as_large,$sm_80,has_redux=0,has_async_copy=0 --level smoke
  check warp_size=1,has_f64=0,max_threads=128,max_blocks=40,shared_bytes=16384,max_argument_bytes=512 --level smoke
}

sanitizer() {
  local patterns tool tuning wrapper
  patterns=$(grep -v '^#' "$here/../drivers/skeletons.txt" | paste -sd, -)
  for tool in memcheck racecheck; do
    wrapper=(compute-sanitizer --tool "$tool" --error-exitcode 1)
    for tuning in "" $as_large skeleton=4; do
      check "$tuning" --level smoke --filter "$patterns,^rows/softmax/f32/1xr32769"
    done
  done
}

wrapper=(env)
[ $# -gt 0 ] || set -- conformance masked sanitizer
for name; do
  case $name in
    conformance) conformance ;;
    masked) masked ;;
    sanitizer) sanitizer ;;
    *) echo "unknown check: $name"; exit 2 ;;
  esac
done
exit $status
