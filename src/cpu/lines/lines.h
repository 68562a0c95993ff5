// Scans and groups on the CPU. Both need each slice's elements in a given order, which panels do
// not keep. A line is one slice, or one segment or group of it, and the lanes of a fold's kernel go
// along up to 1,024 lines side by side. Those are:
//
//   neighbouring slices     where there are many
//   neighbouring segments   where they are short
//   the pieces of one line  otherwise; the pieces' states are then scanned across the lanes
//
// A cheap fold scans a long contiguous line as it lies, with no lanes.
#ifndef WF_CPU_LINES_LINES_H
#define WF_CPU_LINES_LINES_H

#include "base/text.h"
#include "cpu/device.h"
#include "cpu/run/interrupt.h"

enum {
  WF_CPU_MOST_LINES = 1024,
  WF_CPU_MOST_UNEVEN_LINES = 64,
  WF_CPU_CARRY_LEVELS = 10, // of radix WF_CPU_CHAIN, for 2^44 elements
};

typedef struct wf_cpu_line_plan {
  wf_problem problem;      // with one reduced axis, and first among the kept ones that of the lanes
  const wf_cpu_pass *pass; // its operands and folds
  bool by_slices, by_rows;
  int lanes, steps;              // of a tile
  int levels;                    // of a carry
  int64_t batches, task_batches; // of `lanes` slices if by slices, and else of one
  int64_t parts, part_length;    // of a line; with segments, of their positions plus their number
  size_t set_bytes, tile_bytes, scratch_bytes;
  int tile_elements;
  size_t order_at; // in the workspace, behind the offsets, where keys are sorted
  struct {
    int64_t parts, part_length; // 0 if the keys are sorted instead
    size_t bytes;               // of one part's table
  } tables;
  size_t workspace_bytes;
} wf_cpu_line_plan;

// Lane l has the positions from begin[l] to before end[l], at origin + l * lane_stride.
typedef struct wf_cpu_lines {
  int count;
  int64_t origin[WF_OPERANDS];
  const int64_t *lane_stride;
  bool is_even; // all are as long as the first, and lane l begins l * spacing after it
  int64_t spacing, longest;
  int64_t begin[WF_CPU_MOST_UNEVEN_LINES], end[WF_CPU_MOST_UNEVEN_LINES]; // only the first, if even
  bool are_left_out;
} wf_cpu_lines;

// Some steps of some lines, in the order of memory even if a scan runs backwards.
typedef struct wf_cpu_tile {
  const wf_cpu_lines *lines;
  int64_t done; // steps before it
  int steps, pitch;
  wf_cpu_batch batch;
  bool has_own_indices; // for each step, so that a kernel can take only one at a time
  int64_t offsets[WF_CPU_INPUTS + 1][WF_CPU_MAX_ROWS]; // of the steps, where they follow an order
} wf_cpu_tile;

// A task's work on one fold.
typedef struct wf_cpu_line_work {
  const wf_cpu_line_plan *plan;
  wf_cpu_worker *worker;
  const wf_cpu_fold *fold;
  const void *params;
  wf_cpu_lines *lines, *pieces;
  wf_cpu_tile *tile;
  char *input[WF_CPU_INPUTS], *raw, *valid, *index, *values; // tiles; values for each output
  char *sets;
} wf_cpu_line_work;

// ---- plan.c ----

// `pass` is empty, and keeps the kernels.
wf_status wf_cpu_plan_lines(const wf_problem *problem, wf_cpu_device *device, wf_cpu_pass *pass,
                            wf_cpu_line_plan *plan);
void wf_cpu_explain_lines(const wf_cpu_line_plan *plan, wf_text *text);
wf_cpu_line_work wf_cpu_start_line_work(wf_cpu_worker *worker, const wf_cpu_line_plan *plan,
                                        int fold);

// The sets of states in scratch. The levels of two carries follow them.
enum {
  WF_CPU_BLANK_SET, // the identity, with each lane's arguments
  WF_CPU_STEP_SET,
  WF_CPU_RUNNING_SET,
  WF_CPU_START_SET,
  WF_CPU_TOTAL_SET,
  WF_CPU_PIECE_SET,
  WF_CPU_SHIFTED_SET,
  WF_CPU_NAMED_SETS
};

static inline char *wf_cpu_set_at(const wf_cpu_line_work *w, int set) {
  return w->sets + (size_t)set * w->plan->set_bytes;
}

// ---- run.c ----

void wf_cpu_run_lines(wf_cpu_run *run, const wf_cpu_line_plan *plan);
// Finds the first slice of a batch, and returns how many it has.
int wf_cpu_locate_batch(const wf_cpu_line_plan *plan, int64_t batch, int64_t *origin);

// ---- walk.c. Each takes w->lines, and those that return a bool give false if interrupted ----

// Whether one line, which is long, has its pieces in the lanes.
static inline bool wf_cpu_goes_by_pieces(const wf_cpu_line_work *w) {
  return !w->plan->by_slices && w->lines->is_even;
}

// Sets WF_CPU_BLANK_SET for these lines, and returns the bytes of their sets.
size_t wf_cpu_open_lines(const wf_cpu_line_work *w);
// Leaves their folds in WF_CPU_TOTAL_SET. With a `start`, also writes their scans from there.
bool wf_cpu_fold_lines(const wf_cpu_line_work *w, const char *start, bool needs_total);
bool wf_cpu_map_lines(const wf_cpu_line_work *w, const char *set);
void wf_cpu_read_line_states(const wf_cpu_line_work *w, char *set);
void wf_cpu_write_line_results(const wf_cpu_line_work *w, char *set);

// ---- tiles.c ----

// Makes w->tile these steps of the lines.
void wf_cpu_fetch_tile(const wf_cpu_line_work *w, const wf_cpu_lines *lines, int64_t done,
                       int steps, bool for_map);
// Some of its steps, counted in the order of the scan.
wf_cpu_batch wf_cpu_steps_of_tile(const wf_cpu_line_work *w, int first, int count);
void wf_cpu_store_tile(const wf_cpu_line_work *w, wf_operand output, wf_dtype type, char *values);
// One element for each lane, from or to `values`, which has that `type`.
void wf_cpu_move_lanes(const wf_cpu_line_work *w, wf_operand operand, wf_dtype type, char *values,
                       bool inward);
// `count` elements of a line, from `position` on in the order of the scan, as `type`: in place, or
// else in `room`.
const void *wf_cpu_read_line(const wf_cpu_line_work *w, wf_operand operand, const int64_t *origin,
                             int64_t position, int count, wf_dtype type, char *room);
// NULL unless they lie side by side, as `type`.
char *wf_cpu_line_in_place(const wf_cpu_line_work *w, wf_operand operand, const int64_t *origin,
                           int64_t position, wf_dtype type);
void wf_cpu_write_line(const wf_cpu_line_work *w, wf_operand output, int64_t position, int count,
                       wf_dtype type, char *values);
// The inputs of such a stretch. Unless all count, also sets `valid`.
wf_cpu_row wf_cpu_read_row(const wf_cpu_line_work *w, const int64_t *origin, int64_t position,
                           int count);

// An entry of OFFSETS or ORDER.
static inline int64_t wf_cpu_position_at(const char *data, wf_dtype type, int64_t at) {
  return type == WF_I32 ? ((const int32_t *)data)[at] : ((const int64_t *)data)[at];
}

static inline bool wf_cpu_stops_lines(const wf_cpu_line_work *w, int64_t elements) {
  if (w->worker->polls) wf_cpu_poll_from_task(w->worker, elements);
  return wf_cpu_was_interrupted(w->worker->run);
}

// ---- keys.c ----

static inline bool wf_cpu_sorts(const wf_cpu_line_plan *plan) {
  return plan->order_at || plan->problem.job == WF_JOB_SORT;
}

// Writes OFFSETS and ORDER, and any copy of the keys.
void wf_cpu_sort_keys(const wf_cpu_run *run, const wf_cpu_line_plan *plan);
// Reduces by KEYS with no sort, through a table of states for each part of the axis.
void wf_cpu_reduce_in_tables(wf_cpu_run *run, const wf_cpu_line_plan *plan);

#endif
