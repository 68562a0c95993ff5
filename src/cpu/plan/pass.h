// One pass over a problem's input, as the planner lays it out and run/ walks it.
//
// The input is cut into panels. A panel's rows and its columns are each a box: some axes whole,
// and part of one more. The slices that share panels are a group, and a group's panels are
// its steps. None of this depends on the number of threads, and so no result does.
#ifndef WF_CPU_PLAN_PASS_H
#define WF_CPU_PLAN_PASS_H

#include "cpu/isa.h"

#define WF_CPU_MAX_SEGMENTS 128 // in a batch

// What becomes of a group's states, which are folded from X or read from WF_OPERAND_STATES.
typedef enum wf_cpu_job {
  WF_CPU_REDUCE,         // a result for each slice
  WF_CPU_REDUCE_DIRECT,  // the same; if a group is one panel, the microkernel writes them itself
  WF_CPU_REDUCE_FLAGGED, // the same, only for the groups that exact mode's first pass flagged
  WF_CPU_WRITE_STATES,   // they are stored as they are
  WF_CPU_MAP,            // a result for each element, from a second read
  WF_CPU_MAP_FUSED,      // the same; if a group is one panel, the microkernel reads it only once
} wf_cpu_job;

typedef struct wf_cpu_operands {
  int count;
  uint8_t present[WF_OPERANDS];                  // the first `count`
  wf_dtype dtype[WF_OPERANDS];                   // WF_NO_DTYPE for one that is absent
  int size[WF_OPERANDS];                         // of an element or a stored state, in bytes
  int64_t first[WF_OPERANDS], last[WF_OPERANDS]; // the first element walked; the highest
  uint32_t map_only;                             // as in wf_problem
  bool skip_nan;                                 // of X
} wf_cpu_operands;

typedef struct wf_cpu_folds {
  int count;
  wf_cpu_fold at[WF_MAX_OUTPUTS];
  size_t block_bytes;                     // a block of each
  wf_result_array arrays[WF_MAX_OUTPUTS]; // as in wf_problem
  // A map has one fold. These are the types in which its kernel writes each output.
  int map_outputs;
  wf_dtype map_type[WF_MAX_OUTPUTS];
} wf_cpu_folds;

// ---- Panels ----

typedef enum wf_cpu_layout {
  WF_CPU_ROWS,        // rows are kept and columns reduced: a lane of state for each row
  WF_CPU_COLUMNS,     // columns are kept and rows reduced: a lane for each column
  WF_CPU_INTERLEAVED, // as COLUMNS, but several columns belong to one slice, and are merged last
} wf_cpu_layout;

typedef struct wf_cpu_box {
  int count; // positions, where the last axis is not cut short
  int unit;  // positions for each step along the last axis
  wf_cpu_offsets offsets[WF_OPERANDS];
  int run[WF_OPERANDS];             // as in wf_cpu_span
  int64_t reach[WF_OPERANDS];       // the greatest offset within the first unit
  int64_t last_stride[WF_OPERANDS]; // from unit to unit
} wf_cpu_box;

// The places where a box is put: its last axis in parts, and the axes that it does not have.
typedef struct wf_cpu_loop_nest {
  int rank;
  const wf_axis *axes;
  int64_t count;
  int cut; // which of the axes goes in parts, or -1
  int64_t cut_length, extent;
} wf_cpu_loop_nest;

typedef struct wf_cpu_interleaving {
  int ways;            // columns for each slice
  int reduced_per_row; // if the columns end in a reduced axis: how much of it a row covers; else 0
  const int *by_way;   // the column at way * slices.count + slice
  const int *slice_of; // by column
} wf_cpu_interleaving;

typedef struct wf_cpu_panels {
  wf_cpu_layout layout;
  wf_cpu_box rows, columns;
  wf_cpu_box slices; // the kept axes of those two
  wf_cpu_loop_nest groups, steps;
  const wf_cpu_interleaving *interleaved; // NULL in the other layouts
} wf_cpu_panels;

// For folds that read the index.
typedef struct wf_cpu_indices {
  const int64_t *lanes;        // the columns' index offsets, padded to whole blocks
  const uint8_t *row_order[2]; // wf_cpu_panel.order, for whole panels and for the last part
} wf_cpu_indices;

typedef struct wf_cpu_segments {
  wf_axis axis, ragged;   // the axis that counts segments, and the one that they cut
  int short_length;       // segments up to this long go in batches; -1 if none do
  bool are_read_in_place; // by microkernels, up to a greater length
  wf_cpu_box batch;       // the largest; its count is 0 if there are none
} wf_cpu_segments;

typedef struct wf_cpu_prefetch_plan {
  ptrdiff_t ahead;                 // of X where it is read in place, in bytes; or 0
  int64_t next_panel[WF_OPERANDS]; // from a panel to one that follows soon, in elements
  int rows_ahead;                  // as in wf_cpu_panel
} wf_cpu_prefetch_plan;

// ---- Threads ----

typedef struct wf_cpu_tasks {
  int64_t bytes;                 // about what a run reads and writes
  int64_t splits;                // parts of a group's steps; with segments, of the ragged axis
  int64_t groups_per_task;       // 1 if split
  int64_t sum_parts, sum_length; // with wf_problem.sums, a task for each part; and a row's length
  int sum_kinds;
  size_t partial_bytes; // of one split's states, in the workspace
  size_t workspace_bytes;
} wf_cpu_tasks;

// How many elements a tile holds.
typedef struct wf_cpu_tiles {
  int elements;             // of any operand, as the kernels take it
  int microkernel_elements; // as microkernels take X, and any operand of logits: no fewer
} wf_cpu_tiles;

// The tree in which the states of a group's panels are merged.
typedef struct wf_cpu_cascade {
  int set_blocks; // a set of states has this many blocks of each fold
  int levels, radix;
} wf_cpu_cascade;

// Where the parts of a thread's scratch lie, in bytes from its start. The microkernels' own
// scratch comes first.
typedef struct wf_cpu_scratch_layout {
  size_t sets, set_bytes; // two sets of states, then one for each level of the cascade
  size_t input[WF_CPU_INPUTS], raw, valid, row_blocks[2], kept;
  size_t values, values_bytes; // a tile of results; for a map, one for each output
  size_t index, segment_starts;
  size_t tile_bytes; // of the sets and the tiles
  size_t bytes;      // of everything
} wf_cpu_scratch_layout;

typedef struct wf_cpu_pass {
  const wf_cpu_isa *isa;
  wf_cpu_job job;
  wf_cpu_operands operands;
  wf_cpu_folds folds;
  wf_cpu_segments *segments; // NULL without offsets
  wf_cpu_tiles tiles;
  wf_cpu_panels panels;
  wf_cpu_indices indices;
  wf_cpu_prefetch_plan prefetch;
  wf_cpu_tasks tasks;
  wf_cpu_cascade cascade;
  wf_cpu_scratch_layout scratch;
  struct wf_cpu_table *tables; // the memory that the parts above point to
} wf_cpu_pass;

static inline int64_t wf_cpu_ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }
static inline int64_t wf_cpu_min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t wf_cpu_max(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int wf_cpu_blocks(int lanes) { return (lanes + WF_CPU_LANES - 1) / WF_CPU_LANES; }
static inline int wf_cpu_padded(int lanes) { return wf_cpu_blocks(lanes) * WF_CPU_LANES; }

static inline bool wf_cpu_has(const wf_cpu_pass *pass, wf_operand operand) {
  return pass->operands.dtype[operand] != WF_NO_DTYPE;
}

static inline bool wf_cpu_is_masked(const wf_cpu_pass *pass) {
  return pass->operands.skip_nan || wf_cpu_has(pass, WF_OPERAND_MASK);
}

static inline bool wf_cpu_writes_statistics(const wf_cpu_pass *pass) {
  return wf_cpu_has(pass, WF_OPERAND_RSTD) || wf_cpu_has(pass, WF_OPERAND_MEAN);
}

static inline bool wf_cpu_is_dense(const wf_cpu_box *box, wf_operand operand) {
  return box->run[operand] >= box->count;
}

static inline bool wf_cpu_maps(const wf_cpu_pass *pass) {
  return pass->job == WF_CPU_MAP || pass->job == WF_CPU_MAP_FUSED;
}

// How many rows' lanes a kernel holds at once, in WF_CPU_ROWS.
int wf_cpu_row_batch(const wf_cpu_pass *pass);

#endif
