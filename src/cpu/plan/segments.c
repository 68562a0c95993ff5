// Plans batches of short segments, as in a graph's neighbourhoods. Starting on a segment costs more
// than reading a short one, so many share one panel: see run/short_segments.c.
#include "cpu/kept.h"
#include "cpu/plan/box.h"
#include "cpu/plan/stages.h"
#include "cpu/plan/tuning.h"
#include "plan/exact.h"

static bool suits_microkernels(const wf_cpu_pass *pass) {
  bool suits = WF_CPU_KEEPS_EXTRA_LOOPS && !wf_cpu_is_masked(pass) &&
               pass->segments->ragged.stride[WF_OPERAND_X] == 1;
  for (int f = 0; f < pass->folds.count; f++) {
    const wf_cpu_microkernel *microkernel = &pass->folds.at[f].microkernel;
    suits = suits && microkernel->takes_ragged &&
            microkernel->input == pass->operands.dtype[WF_OPERAND_X];
  }
  return suits;
}

bool wf_cpu_plan_segment_batches(wf_cpu_pass *pass) {
  wf_cpu_segments *segments = pass->segments;
  if (!segments) return true;
  segments->short_length = -1;
  if (pass->panels.layout != WF_CPU_ROWS) return true;
  // Exact mode's fallback pass takes whole groups, so its segments are not batched.
  for (int f = 0; f < pass->folds.count; f++)
    if (wf_is_exact_fold(pass->folds.at[f].kind)) return true;
  int longest = pass->job == WF_CPU_MAP_FUSED ? WF_CPU_COLUMN_SEGMENT : WF_CPU_SHORT_SEGMENT;
  segments->short_length = (int)wf_cpu_min(longest, pass->panels.columns.count);
  segments->are_read_in_place = suits_microkernels(pass);
  int batch =
      pass->folds.block_bytes <= WF_CPU_SMALL_BLOCK_BYTES ? WF_CPU_MAX_SEGMENTS : WF_CPU_LANES;
  return wf_cpu_make_box(pass, &segments->batch, &segments->axis, (wf_cpu_cut){0, batch, batch});
}
