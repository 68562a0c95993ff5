// What the parts of the GPU planner share.
#ifndef WF_GPU_PLAN_PLANNER_H
#define WF_GPU_PLAN_PLANNER_H

#include "gpu/plan/plan.h"

// Roundings in a row that one level of a cascade may make. The accuracy bound allows about 64 in
// all, and the trees in runs and across threads need their share.
#define WF_MAX_CHAIN 32

#define WF_MAX_CLUSTER 16

typedef struct wf_gpu_planner {
  const wf_gpu_traits *traits;
  const wf_gpu_tuning *tuning;
  bool aligned;
  wf_gpu_plan *plan;
} wf_gpu_planner;

// A skeleton fills in a pass that has its operands, axes and job, or declines and leaves it alone.
// A pass that comes back with more parts than its cluster has needs their states merged.
bool wf_plan_rows(const wf_gpu_planner *planner, wf_gpu_pass *pass, bool last_resort);
bool wf_plan_columns(const wf_gpu_planner *planner, wf_gpu_pass *pass, bool last_resort);
bool wf_plan_tiles(const wf_gpu_planner *planner, wf_gpu_pass *pass);
void wf_plan_general(const wf_gpu_planner *planner, wf_gpu_pass *pass);
// Rows of an odd width start off 16-byte boundaries, but every few of them together fill whole
// vectors. Where it pays, this makes a reduction down columns read those few as one long row. Each
// slice then leaves a state for each, and the pass that merges them folds the rows left over.
void wf_join_rows(const wf_gpu_planner *planner, wf_gpu_pass *pass);
// An input that outgrows the cache and is broadcast along an outer axis, as attention's bias is
// along the batch, would be read from memory again for each step of that axis. If the slices are
// long rows, this makes that axis the innermost.
void wf_order_rows(const wf_gpu_planner *planner, wf_gpu_pass *pass);
// For wf_problem.sums: how many parts they should have, up to `most`, or 0; and the pass.
int64_t wf_row_sum_parts(const wf_gpu_planner *planner, const wf_gpu_pass *job, int kinds,
                         int64_t most);
void wf_add_row_sums(const wf_gpu_planner *planner, const wf_gpu_pass *job, int kinds,
                     int64_t parts);
// Adds all the passes of a segmented problem.
void wf_plan_segments(const wf_gpu_planner *planner, wf_gpu_pass *job);
// The same for a selection.
void wf_plan_selection(const wf_gpu_planner *planner, wf_gpu_pass *job, const wf_axis *picks);
// And for a scan. Its passes are one, unless it `may_split`.
void wf_plan_scan(const wf_gpu_planner *planner, wf_gpu_pass *job, bool may_split);
// Adds a pass that reduces by KEYS and leaves states to merge, with the groups as the job's first
// kept axis. Or declines, and returns NULL.
wf_gpu_pass *wf_add_tables(const wf_gpu_planner *planner, wf_gpu_pass *job);
// Adds the passes that sort the job's KEYS, which leaves it a segmented one.
void wf_add_sort(const wf_gpu_planner *planner, wf_gpu_pass *job);

// Adds a copy of `job` to the plan; wf_finish_pass completes it once its skeleton has.
wf_gpu_pass *wf_add_pass(const wf_gpu_planner *planner, const wf_gpu_pass *job);
void wf_finish_pass(const wf_gpu_planner *planner, wf_gpu_pass *pass);
// Takes workspace for `count` arrays of one `bytes` for each slice, and makes `operand` the first.
void wf_place_in_workspace(const wf_gpu_planner *planner, wf_gpu_pass *pass, int operand,
                           int64_t bytes, int64_t count);
// Drops an operand, or all that are read for each element, or all the outputs with what only a map
// reads.
void wf_drop_operand(wf_gpu_pass *pass, int operand);
void wf_drop_inputs(wf_gpu_pass *pass);
void wf_drop_outputs(wf_gpu_pass *pass);
// Drops all operands, and the folds for the plainest one, so that all operations share the kernel.
void wf_make_plain(wf_gpu_pass *pass, wf_skeleton skeleton);

// Keeps the order of the others.
void wf_move_axis_first(wf_gpu_axis *axes, int axis);

// Gives `slice_threads` of a block's `threads` to each of `slices`.
void wf_map_threads(wf_gpu_pass *pass, int threads, int64_t slice_threads, int64_t slices);
// The parts that make `groups` groups of slices fill the device evenly, with blocks that take
// `registers` a thread.
int64_t wf_filling_parts(const wf_gpu_planner *planner, int64_t groups, int threads,
                         int64_t registers, int64_t shared_bytes);
// The most parts whose states fit the workspace.
int64_t wf_affordable_parts(const wf_gpu_pass *pass);
// The parts, at least `wanted` if the workspace allows, that keep a thread to `chain` of the
// `units` that it would otherwise get.
int64_t wf_choose_parts(const wf_gpu_planner *planner, const wf_gpu_pass *pass, int64_t wanted,
                        int64_t units, int64_t chain);
// Sets the vector length and works out how each operand steps along `axis`.
void wf_use_vectors(const wf_gpu_planner *planner, wf_gpu_pass *pass, const wf_gpu_axis *axis,
                    int vector);
// How many of a batch's vectors a fold sees at once, in rows.
int wf_run_vectors(const wf_gpu_tuning *tuning, const wf_gpu_pass *pass, int unrolled);
// How many neighbouring slices, up to `most`, a thread can load as one vector.
int wf_column_vector(const wf_gpu_planner *planner, const wf_gpu_pass *pass, int64_t most);
// Whether all of an operand's addresses, the walk along `axis` aside, are multiples of `bytes`.
bool wf_is_aligned(const wf_gpu_planner *planner, const wf_gpu_pass *pass, int operand,
                   const wf_gpu_axis *axis, int64_t bytes);
// Sets the prefetches of rows or columns, once their loop is planned.
void wf_plan_prefetches(const wf_gpu_planner *planner, wf_gpu_pass *pass);
// Asks the compiler to leave room for as many blocks as `registers` for a thread allow.
void wf_budget_registers(const wf_gpu_planner *planner, wf_gpu_pass *pass, int64_t registers);

int wf_block_threads(const wf_gpu_planner *planner, int wanted);
int wf_cluster_limit(const wf_gpu_planner *planner, const wf_gpu_pass *pass);
int64_t wf_slice_count(const wf_gpu_pass *pass);
int64_t wf_slice_length(const wf_gpu_pass *pass);
int64_t wf_input_bytes(const wf_gpu_pass *pass);
bool wf_is_small(const wf_gpu_planner *planner, const wf_gpu_pass *pass);
// Whether a merge rounds, so that chains of them must stay short.
bool wf_rounds(const wf_gpu_pass *pass);
int wf_state_words(const wf_gpu_pass *pass);
// The bytes loaded for one position, from all the inputs that a fold reads.
int wf_position_bytes(const wf_gpu_pass *pass);
wf_divisor wf_divisor_of(int64_t length);

static inline void wf_bind(wf_gpu_operand *operand, wf_operand to) {
  operand->is_bound = true;
  operand->bound_to = to;
}
// Makes a pass fetch X into the L2 cache so far ahead of its loads, unless `lead` is 0.
static inline void wf_prefetch_ahead(wf_gpu_pass *pass, int64_t lead) {
  pass->variant.loop.prefetches = lead > 0;
  pass->layout.lead = (uint64_t)lead;
}
static inline int wf_x_bytes(const wf_gpu_pass *pass) {
  return (int)wf_dtype_size(pass->operand[WF_OPERAND_X].dtype);
}
static inline bool wf_maps(const wf_gpu_pass *pass) {
  return pass->variant.job.output == WF_OUTPUT_MAPPED;
}
static inline bool wf_maps_stored(const wf_gpu_pass *pass) {
  return pass->operand[WF_OPERAND_STATES].used;
}
// Whether the pass must both fold and map, which only one block or cluster can do for a
// slice.
static inline bool wf_folds_and_maps(const wf_gpu_pass *pass) {
  return wf_maps(pass) && !wf_maps_stored(pass);
}

// The margin covers the counts that idle threads reach past the end.
static inline bool wf_is_wide_count(int64_t count) { return count > INT32_MAX - (1 << 24); }

static inline int64_t wf_min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t wf_max(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t wf_within(int64_t n, int64_t low, int64_t high) {
  return wf_min(wf_max(n, low), high);
}
static inline int64_t wf_ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }
static inline int wf_ceil_log2(int64_t n) {
  return n <= 1 ? 0 : 64 - __builtin_clzll((uint64_t)n - 1);
}
static inline int64_t wf_ceil_power(int64_t n) { return (int64_t)1 << wf_ceil_log2(n); }
static inline int64_t wf_floor_power(int64_t n) { return n <= 1 ? 1 : wf_ceil_power(n + 1) / 2; }
static inline int64_t wf_forced(int forced, int64_t derived) { return forced ? forced : derived; }

#endif
