// Turns a canonical problem into a list of kernel launches. It calls no driver.
#ifndef WF_GPU_PLAN_PLAN_H
#define WF_GPU_PLAN_PLAN_H

#include "gpu/kernels/layout.h"
#include "gpu/plan/tuning.h"
#include "gpu/plan/variant.h"
#include "plan/problem.h"

// Operands that only passes have.
enum {
  WF_OPERAND_FALLBACK_FLAGS = WF_OPERANDS,
  WF_OPERAND_FIRSTS,
  WF_OPERAND_PARTIALS,
  WF_OPERAND_VALUES, // with the next: the picks of an earlier pass
  WF_OPERAND_INDICES,
  WF_OPERAND_SORTED, // keys
  WF_GPU_OPERANDS
};

#define WF_NO_PARAMS (-1) // as the param_offset of a fold that the planner adds: all zeros

typedef struct wf_gpu_axis {
  int64_t length;
  int64_t stride[WF_GPU_OPERANDS]; // bytes; the index's own units
} wf_gpu_axis;

typedef struct wf_gpu_operand {
  bool used, in_workspace, map_only;
  bool is_reloaded; // for the map, from the cache, and so takes no registers meanwhile
  wf_dtype dtype;   // of X, Y, Z and W, also when unused: the folds are made for them
  int64_t base;     // bytes from the operand's or the workspace's start
  int step;         // WF_STEP_*
  bool is_bound;    // to the memory of another operand of the problem,
  int bound_to;     // which is this one
} wf_gpu_operand;

typedef struct wf_gpu_pass {
  wf_gpu_variant variant;
  int fold_count, output_count;
  wf_fold_use folds[WF_MAX_OUTPUTS];
  wf_result_array arrays[WF_MAX_OUTPUTS];
  wf_gpu_operand operand[WF_GPU_OPERANDS];
  int kept_rank, reduced_rank; // at least 1
  wf_gpu_axis kept[WF_MAX_AXES], reduced[WF_MAX_AXES], segments;
  int64_t parts, groups; // a work item for each part of each group of slices
  int64_t written;       // states for each slice, by a pass that leaves them in the workspace
  int64_t joined_rows;   // that it reads as one; see wf_join_rows
  wf_layout layout;
  wf_tiling tiling;
  wf_segmenting segmenting;
  wf_selecting selecting;
  wf_sorting sorting;
} wf_gpu_pass;

// The most are those of a large top_k: ten rounds of a search, and a merge for each bit of k.
#define WF_GPU_MAX_PASSES 48

typedef struct wf_gpu_plan {
  int pass_count;
  size_t workspace_bytes;
  wf_gpu_pass passes[WF_GPU_MAX_PASSES];
  // The planner's drafts, which are too large for a small stack.
  wf_gpu_pass job, derived_job;
} wf_gpu_plan;

// `aligned`: every operand but OFFSETS starts on a 16-byte boundary.
void wf_plan_for_gpu(const wf_problem *problem, bool aligned, const wf_gpu_traits *traits,
                     const wf_gpu_tuning *tuning, wf_gpu_plan *plan);

// As wf_backend.count_sum_parts. `plan` is scratch.
int64_t wf_gpu_sum_parts(const wf_problem *problem, const wf_gpu_traits *traits,
                         const wf_gpu_tuning *tuning, wf_gpu_plan *plan);

// The room that the folds' joined state takes in memory.
int64_t wf_joined_bytes(const wf_gpu_pass *pass);

#endif
