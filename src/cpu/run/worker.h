// What a thread needs to work on a run of a pass.
#ifndef WF_CPU_RUN_WORKER_H
#define WF_CPU_RUN_WORKER_H

#include <stdatomic.h>

#include "cpu/plan/pass.h"
#include "cpu/run/floating_point.h"
#include "cpu/scratch_pool.h"

#define WF_CPU_MAX_LEVELS 24 // of radix 4 or more, for 2^44 elements

typedef struct wf_cpu_run {
  const wf_cpu_pass *pass; // NULL for work that is not laid out in panels
  const void *job;         // what the tasks of such work need to know
  char *data[WF_OPERANDS]; // the element at offset 0
  const unsigned char *params;
  char *workspace;
  wf_cpu_arena *arena;
  const wf_executor *executor;
  int threads;
  atomic_bool *needs_fallback;         // set where a quick exact fold flags a result
  struct wf_cpu_interrupt *interrupt;  // NULL if the call cannot be interrupted
  const wf_cpu_fp_mode *outer_fp_mode; // the calling thread's own, while it computes between tasks
} wf_cpu_run;

// A set of states is an array of blocks for each fold.
typedef struct wf_cpu_worker {
  const wf_cpu_pass *pass;
  const wf_cpu_run *run;
  const unsigned char *params;
  char *latest, *spare; // sets: the latest panel's, and one for any short use
  char *level[WF_CPU_MAX_LEVELS];
  int merged[WF_CPU_MAX_LEVELS]; // how many sets each level of the cascade holds
  char *raw, *input[WF_CPU_INPUTS], *valid, *values; // tiles
  char *row_blocks[2];          // WF_CPU_ROWS: a block for each of several rows
  char *kept;                   // for a microkernel's `fold_and_map`
  void *kernel_scratch;         // wf_cpu_panel.scratch
  uint64_t *index;              // for each lane of a batch
  int64_t *segment_starts;      // for each operand, those of a batch of short segments
  wf_cpu_fp_mode outer_fp_mode; // the thread's own, which it gets back
  bool polls;                   // whether this thread asks wf_launch.interrupted
  int64_t unpolled_elements;    // since it last read the clock
} wf_cpu_worker;

// The slices of one group, or a part of them along a ragged axis.
typedef struct wf_cpu_group {
  int64_t origin[WF_OPERANDS];
  const wf_cpu_box *box; // of its slices
  int lanes, slices;
  int64_t cut_length, steps; // of the loops over steps
  bool left_out;             // no position counts
} wf_cpu_group;

// Some of a panel.
typedef struct wf_cpu_window {
  const int64_t *origin;
  const wf_cpu_box *rows, *columns;
  int first_row, height, first_column, width;
  const uint8_t *widths;  // if not NULL: by row, how much of the width is there
  const uint8_t *heights; // if not NULL, the columns are slices: by column, the rows that count
} wf_cpu_window;

// One row, with a column for each of `count` positions of `box`.
static inline wf_cpu_window wf_cpu_lane_window(const wf_cpu_group *group, const wf_cpu_box *box,
                                               int count) {
  static const wf_cpu_box one_row = {.count = 1, .unit = 1};
  return (wf_cpu_window){group->origin, &one_row, box, .height = 1, .width = count};
}

static inline char *wf_cpu_blocks_of(const wf_cpu_pass *pass, const wf_cpu_fold *fold,
                                     const char *set) {
  return (char *)set + fold->offset * (size_t)pass->cascade.set_blocks;
}

static inline const void *wf_cpu_params(const wf_cpu_worker *worker, const wf_cpu_fold *fold) {
  return worker->params + fold->param_offset;
}

#endif
