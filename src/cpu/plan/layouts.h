// The planners of the three layouts, and what they share.
#ifndef WF_CPU_PLAN_LAYOUTS_H
#define WF_CPU_PLAN_LAYOUTS_H

#include "cpu/kept.h"
#include "cpu/plan/box.h"
#include "cpu/plan/stages.h"
#include "cpu/plan/tuning.h"

typedef struct {
  wf_cpu_pass *pass;
  const wf_problem *problem;
  int64_t slices, slice_length; // with segments, the average length
  int x_size, staged_size;      // of an element in memory, and in the tile that folds read
  int widest_size;              // of an element of any operand, stored or staged
  int most_lanes;               // of a panel
  bool converts;                // X passes through a tile, whatever its strides
  bool all_microkernels;        // every fold has one
} planner;

static inline int64_t rank_in_memory(const wf_axis *axis) {
  return axis->stride[WF_OPERAND_X] ? axis->stride[WF_OPERAND_X] : INT64_MAX;
}

// Whether the next axis outward in memory is a reduced one, after so many of each kind.
static inline bool reduced_is_next(const wf_problem *problem, int kept, int reduced) {
  if (reduced == problem->reduced_rank) return false;
  return kept == problem->kept_rank ||
         rank_in_memory(&problem->reduced[reduced]) <= rank_in_memory(&problem->kept[kept]);
}

// Whether the microkernels read X where it lies, given that this axis runs along the panel's rows.
static inline bool is_read_in_place(const planner *p, const wf_axis *axis) {
  return p->all_microkernels && !p->converts && axis->stride[WF_OPERAND_X] == 1;
}

// Whether a map writes its results where they belong, with no tile between.
static inline bool is_written_in_place(const planner *p, const wf_axis *axis) {
  const wf_cpu_microkernel *microkernel = &p->pass->folds.at[0].microkernel;
  return !wf_cpu_maps(p->pass) ||
         (microkernel->map && microkernel->input == p->pass->operands.dtype[WF_OPERAND_OUTPUT] &&
          axis->stride[WF_OPERAND_OUTPUT] == 1);
}

// As many rows as a tile holds of `width` columns, if the panel must pass through one.
static inline int64_t rows_for(const planner *p, int width, bool in_place) {
  if (in_place || !p->all_microkernels) return WF_CPU_MAX_ROWS;
  return wf_cpu_min(WF_CPU_MAX_ROWS, p->pass->tiles.microkernel_elements / wf_cpu_padded(width));
}

static inline bool can_fuse(const planner *p) {
  const wf_cpu_pass *pass = p->pass;
  return wf_cpu_maps(pass) && !wf_cpu_has(pass, WF_OPERAND_STATES) &&
         pass->folds.at[0].microkernel.fold_and_map;
}

// Whether a softmax or logsumexp has a mask, bias or cap to apply in a tile. A layout may then give
// the microkernel larger tiles.
static inline bool stages_logits(const planner *p) {
  const wf_cpu_folds *folds = &p->pass->folds;
  return WF_CPU_KEEPS_EXTRA_LOOPS && folds->count == 1 && !p->pass->segments &&
         folds->at[0].kind == WF_FOLD_LOGSUMEXP && folds->at[0].microkernel.has_mask_or_bias;
}

static inline int64_t fused_elements(const planner *p) {
  return WF_CPU_FUSED_BYTES / WF_T_BYTES(p->pass->folds.at[0].kernel->accumulator);
}

// The innermost axes, kept and reduced alike, as the columns of WF_CPU_INTERLEAVED.
typedef struct {
  wf_axis axes[12];
  bool is_reduced[12];
  int kept, reduced; // how many of each kind are whole
  wf_cpu_cut cut;
  int ways;
} interleaved_columns;

bool wf_cpu_suits_rows(const planner *p);
bool wf_cpu_suits_transposed_rows(const planner *p);
bool wf_cpu_suits_interleaved(const planner *p, interleaved_columns *m); // and if so, with which

// These return false when memory runs out.
bool wf_cpu_plan_rows(const planner *p);
bool wf_cpu_plan_columns(const planner *p);
bool wf_cpu_plan_interleaved(const planner *p, const interleaved_columns *m);

#endif
