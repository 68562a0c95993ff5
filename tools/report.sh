#!/bin/bash
# usage: report.sh BUILD DEVICE [options of `warpfold bench`]
# Runs the conformance suite and the benchmark on a device, whatever fails, and writes all that they
# print to warpfold-report.txt. `make report` calls this.
set -uo pipefail
warpfold=$1/warpfold device=$2 report=${REPORT:-warpfold-report.txt}
shift 2
failed=0

section() {
  local start=$SECONDS status
  printf '\n==== %s\n' "$1"
  "${@:2}" 2>&1
  status=$?
  echo "==== exit $status, after $((SECONDS - start)) s"
  [ $status = 0 ] || failed=1
}

# Nothing here names the machine or its owner.
describe() {
  "$warpfold" --version
  git describe --always --dirty 2> /dev/null
  uname -srm
  if [ "$(uname)" = Darwin ]; then
    sw_vers
    sysctl -n machdep.cpu.brand_string hw.model hw.memsize
  fi
  cc --version | head -n 1
  "$warpfold" info
}

everything() {
  section "the machine" describe
  section "conformance on the CPU" "$warpfold" check --level standard
  # A device that fails its self-test would show nothing else.
  section "the self-test" "$warpfold" check --device "$device" --level smoke --filter ^types/max/
  export WARPFOLD_SELF_TEST=off
  [[ $device != metal* ]] ||
    section "conformance under Metal's validation" env MTL_DEBUG_LAYER=1 MTL_SHADER_VALIDATION=1 \
      "$warpfold" check --device "$device" --level smoke --sample 4
  section "conformance" "$warpfold" check --device "$device" --level "${LEVEL:-full}" --max-failures 200
  section "the benchmark" "$warpfold" bench --device "$device" "$@"
  return $failed
}

everything "$@" | sed "s,$HOME,~,g" | tee "$report"
status=$?
echo "Wrote $report. Please read it, and send it to warpfold's maintainers."
exit $status
