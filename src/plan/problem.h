// The canonical problem: one read of the input, as the API hands it to a back end.
#ifndef WF_PLAN_PROBLEM_H
#define WF_PLAN_PROBLEM_H

#include <warpfold.h>

#include "ops/table/descriptor.h"

#define WF_MAX_AXES 48 // 2^44 elements have at most 44 axes longer than 1

typedef struct wf_axis {
  int64_t length;
  int64_t stride[WF_OPERANDS]; // in elements; 0 for an operand that is absent
} wf_axis;

typedef enum wf_job {
  WF_JOB_REDUCE,  // fold each slice
  WF_JOB_MAP,     // fold each slice (or read its state from STATES), then map its elements
  WF_JOB_COMBINE, // no reduced axes: take STATES, merged with OTHER_STATES if present
  WF_JOB_SELECT,  // pick elements of each slice by their rank
  WF_JOB_SCAN,    // one reduced axis: give each position the result of all up to it
  WF_JOB_SORT,    // no folds and no X: write the OFFSETS and the ORDER of KEYS, and copy them to
                  // OUTPUT
} wf_job;

// One use of a fold file: the values of the macros that src/fold/begin.h lists.
typedef struct wf_fold_use {
  wf_fold_kind kind;
  int variant;     // WF_VARIANT, from src/fold/variants.h
  int option_bits; // more of WF_VARIANT, for a back end that compiles on demand
  const wf_fold *user;
  wf_dtype accumulator; // WF_ACC_T
  int first_output, outputs;
  int param_offset, param_bytes; // within wf_arguments.params; multiples of 8
  int state_bytes;               // with 64-bit indices, as stored
  int narrow_state_bytes;        // with 32-bit indices, if that is less; else 0
  bool indexed;                  // reads the index
  bool associative;              // merges without rounding, so chains may be any length
  bool same_bits; // is made for exact mode, which needs a device that rounds to nearest
} wf_fold_use;

// The elements of a result that is an array. Any other has a length of 0.
typedef struct wf_result_array {
  int length;
  int64_t stride;
} wf_result_array;

// Axes of length 1 are gone, X has no negative stride, neighbours that all operands walk alike
// are merged, and each list is sorted by X's stride (COMBINE: by STATES'), innermost first, with
// stride 0 last. Either list may be empty. No kept axis has length 0; where a slice is empty
// there is one reduced axis, of length 0.
typedef struct wf_problem {
  wf_job job;
  int fold_count;
  wf_fold_use folds[WF_MAX_OUTPUTS];
  int output_count;
  wf_result_array arrays[WF_MAX_OUTPUTS]; // by output. With one, there is only a user's fold
  bool skip_nan;                          // leaves out positions where X is NaN
  bool writes_states;      // OUTPUT gets the one fold's stored states, with strides in states
  bool exclusive, reverse; // of a scan
  int stored_bytes; // from one stored state to the next: the fold's own may be followed by others
  // WF_NO_DTYPE for an operand that is absent. States are WF_U8. INDEX is WF_U32 where every
  // position is below 2^32 - 1 and no stored state is read or written, else WF_U64.
  wf_dtype dtype[WF_OPERANDS];
  // The operands that the map reads and the fold does not, such as a norm's weight, as a set of
  // WF_OPERAND_BIT.
  uint32_t map_only;
  int64_t base[WF_OPERANDS]; // offset of the first element walked, from flipped axes and shards
  int kept_rank, reduced_rank;
  wf_axis kept[WF_MAX_AXES], reduced[WF_MAX_AXES];
  // With OFFSETS there is exactly one reduced axis, never flipped and of any length, and this
  // axis counts the segments: it strides OFFSETS, all that has one element a slice, and the outputs
  // of a REDUCE. The index counts from the start of each segment. A map treats positions outside
  // every segment as left out, and so does a scan.
  //
  // KEYS make the segments groups, and the index then counts along the axis. If they were sorted
  // before, OFFSETS and ORDER come with them.
  wf_axis segments;
  // A selection has several results for each slice, and this axis counts them. For top_k and sample
  // the reduced axes keep the caller's order and direction, so that a position is its index. INDEX
  // gives sample a slice's position among those that share a seed.
  wf_axis picks;
  // The gradient of a norm may also add up its map's further outputs over the slices: those are the
  // terms of the gradients of the weight and the bias. SUMS then holds `parts` x `kinds` dense rows
  // of the accumulator's type, each as long as a slice. All are written, for a later step to add.
  struct {
    int kinds;
    int64_t parts;
  } sums;
} wf_problem;

// What may change from run to run.
typedef struct wf_arguments {
  void *data[WF_OPERANDS];
  uint64_t byte_offset[WF_OPERANDS];
  _Alignas(8) unsigned char params[WF_PARAM_BYTES]; // each fold's wf_params, or a user's struct
} wf_arguments;

static inline bool wf_is_grouped(const wf_problem *problem) {
  return problem->dtype[WF_OPERAND_KEYS];
}

static inline bool wf_keeps_order(const wf_problem *problem) {
  return problem->job == WF_JOB_SELECT && problem->folds[0].kind != WF_FOLD_QUANTILE;
}

static inline int64_t wf_axes_volume(const wf_axis *axes, int rank) {
  int64_t volume = 1;
  for (int i = 0; i < rank; i++) volume *= axes[i].length;
  return volume;
}

// The slices that one part of wf_problem.sums may add in a row.
#define WF_MAX_SUMS_CHAIN 512

// The most parts that keep wf_problem.sums within about 4% of the input, and 1 MB.
static inline int64_t wf_affordable_sums(const wf_problem *problem) {
  const int64_t length = wf_axes_volume(problem->reduced, problem->reduced_rank);
  const int64_t input_bytes = wf_axes_volume(problem->kept, problem->kept_rank) * length *
                              (int64_t)wf_dtype_size(problem->dtype[WF_OPERAND_X]);
  return (input_bytes / 24 + (800 << 10)) /
         (problem->sums.kinds * length * (int64_t)wf_dtype_size(problem->dtype[WF_OPERAND_SUMS]));
}

#endif
