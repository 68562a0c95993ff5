#!/bin/bash
# usage: conform.sh BUILD TARGET (skeletons | LEVEL) [options of `warpfold check`]
#        conform.sh BUILD TARGET hashes [EVERY [FIRST]]
# Runs the conformance suite, or the table of exact hashes, on a stand-in for a GPU or on a Mac's
# own. The targets are listed below.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
build=$(cd "$1" && pwd) target=$2 cases=$3
shift 3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
command=("$build/warpfold_test" check --max-elements 200000 "$@")

need() {
  command -v "$1" > /dev/null || { echo "skipped: $1 is not installed"; exit 77; }
}

need_device() {
  local devices
  devices=$("$build/warpfold_test" info)
  [[ $devices == *$1:0* ]] || { echo "skipped: there is no $1 device"; exit 77; }
}

case $target in
  runner) command+=(--device runner) ;;
  metal)
    if [ "$(uname)" = Darwin ]; then
      need_device metal
    else
      need clang
      export WARPFOLD_METAL_STAND_IN=$build/tests/metal/libmetal_stand_in.so
    fi
    command+=(--device metal) ;;
  opencl)
    need_device opencl
    # PoCL compiles a kernel twice to give its binary.
    export WARPFOLD_CACHE=off
    command+=(--device opencl) ;;
  oclgrind)
    need oclgrind
    export WARPFOLD_CACHE=off
    command=(oclgrind --data-races --check-api --compute-units 4 --log "$work/oclgrind"
      "${command[@]}" --device opencl --jobs 1) ;;
  *) echo "unknown target: $target"; exit 2 ;;
esac

run() {
  "${command[@]}" "$@"
  # oclgrind exits with 0 whatever it finds.
  [ ! -s "$work/oclgrind" ] || { head -n 60 "$work/oclgrind"; exit 1; }
}

run_skeletons() {
  export WARPFOLD_DUMP=${WARPFOLD_DUMP:-$work/kernels} TMPDIR=$work
  export WARPFOLD_SELF_TEST=off # its kernels would count as met
  local patterns skeleton variant
  patterns=$(grep -v '^#' "$here/skeletons.txt" | paste -sd, -)
  run --level smoke --filter "$patterns"
  WARPFOLD_TUNING=${WARPFOLD_TUNING:+$WARPFOLD_TUNING,}skeleton=4 run --level smoke --filter "${patterns%%,*},^selection/median/f32/21xr256$"

  for skeleton in $(cd "$here/../../src" && grep -l 'void wf_do_item' gpu/kernels/{.,select,keys}/*.h | sed 's,/\./,/,'); do
    [[ $skeleton != */by_warp.h || $target == runner ]] || continue # it needs CUDA's warps
    grep -qF "#line 1 \"$skeleton\"" "$WARPFOLD_DUMP"/*.c ||
      { echo "no case in skeletons.txt meets $skeleton"; exit 1; }
  done
  for variant in ROWS SPLIT MERGES_STORED MAPS; do
    grep -q "^#define WF_$variant 1" "$WARPFOLD_DUMP"/*.c ||
      { echo "no case in skeletons.txt has WF_$variant"; exit 1; }
  done
}

case $cases in
  skeletons) run_skeletons ;;
  hashes) "$build/tests/exact/exact_hashes" "$target" "$@" ;;
  *) run --level "$cases" ;;
esac
