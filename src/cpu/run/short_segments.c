#include "cpu/run/short_segments.h"

#include <string.h>

#include "cpu/kept.h"
#include "cpu/plan/tuning.h"
#include "cpu/run/kernels.h"
#include "cpu/run/microkernels.h"
#include "cpu/run/offsets.h"
#include "cpu/run/sets.h"

typedef struct {
  int64_t first, offsets[WF_CPU_MAX_SEGMENTS + 1];
  int count, longest;
  uint8_t lengths[WF_CPU_MAX_SEGMENTS + WF_CPU_LANES];
} segment_batch;

static void collect(const wf_cpu_run *run, segment_batch *restrict b, int64_t most, int64_t limit) {
  const wf_cpu_bounds bounds = wf_cpu_bounds_of(run);
  int64_t start = b->offsets[0] = wf_cpu_bound(bounds, b->first), longest = 1;
  int count = 0;
  for (; count < most; count++) {
    int64_t end = wf_cpu_bound(bounds, b->first + count + 1);
    if (end - start > limit) break;
    longest = wf_cpu_max(longest, end - start);
    b->lengths[count] = (uint8_t)(end - start);
    start = b->offsets[count + 1] = end;
  }
  memset(b->lengths + count, 0, WF_CPU_LANES);
  b->count = count;
  b->longest = (int)longest;
}

// A box with a position at the start of each segment.
static wf_cpu_box box_of_starts(const wf_cpu_worker *worker, const segment_batch *b) {
  const wf_cpu_pass *pass = worker->pass;
  wf_cpu_box box = {.count = pass->segments->batch.count, .unit = 1};
  for (int i = 0; i < pass->operands.count; i++) {
    const int operand = pass->operands.present[i];
    const int64_t stride = pass->segments->ragged.stride[operand];
    static const int64_t zeros[WF_CPU_MAX_SEGMENTS];
    int64_t *starts = worker->segment_starts + (ptrdiff_t)i * box.count;
    for (int s = 0; stride != 0 && stride != 1 && s < b->count; s++)
      starts[s] = b->offsets[s] * stride;
    box.offsets[operand].table = stride == 0 ? zeros : stride == 1 ? b->offsets : starts;
    box.run[operand] = 1;
    box.reach[operand] = wf_cpu_max(b->offsets[b->count - 1] * stride, 0);
  }
  return box;
}

static void do_slice(wf_cpu_worker *worker, const wf_cpu_group *batch,
                     const wf_cpu_window *window) {
  const wf_cpu_pass *pass = worker->pass;
  char *set = worker->latest;
  if (wf_cpu_has(pass, WF_OPERAND_STATES)) {
    set = wf_cpu_read_states(worker, batch);
  } else {
    wf_cpu_set_arguments(worker, batch, set, true);
    for (const wf_cpu_fold *fold = pass->folds.at; fold < pass->folds.at + pass->folds.count;
         fold++)
      wf_cpu_accumulate(worker, fold, window, wf_cpu_blocks_of(pass, fold, set));
  }
  if (wf_cpu_maps(pass))
    wf_cpu_map(worker, window, set, false);
  else
    wf_cpu_write_results(worker, batch, set);
}

// Columns are all read to the length of the longest, which must stay inside the tensor.
static bool collect_columns(const wf_cpu_run *run, segment_batch *b, int64_t most,
                            int64_t longest) {
  const wf_cpu_pass *pass = run->pass;

  collect(run, b, wf_cpu_min(most, pass->segments->batch.count),
          wf_cpu_min(longest, WF_CPU_COLUMN_SEGMENT));
  return b->count >= WF_CPU_LANES &&
         b->offsets[b->count - 1] + b->longest <= pass->segments->ragged.length;
}

// Moves a batch to one slice of a group, and to its first segment.
static void locate(const wf_cpu_pass *pass, const wf_cpu_group *group, int slice, int64_t first,
                   wf_cpu_group *batch) {
  for (int i = 0; i < pass->operands.count; i++) {
    int operand = pass->operands.present[i];
    batch->origin[operand] = group->origin[operand] + first * pass->segments->axis.stride[operand] +
                             wf_cpu_offset(pass->panels.slices.offsets[operand], slice);
  }
}

// Lists WF_CPU_LANES segments from `first`, and returns the greatest length. It has no branch, so
// that it is vectorised where `bounds` has a constant type and stride.
static inline __attribute__((always_inline)) int64_t list_block(wf_cpu_bounds bounds, int64_t first,
                                                                int64_t *restrict starts,
                                                                int32_t *restrict lengths) {
  int32_t longest = 0;
  for (int i = 0; i < WF_CPU_LANES; i++) {
    starts[i] = wf_cpu_bound(bounds, first + i);
    lengths[i] = (int32_t)(wf_cpu_bound(bounds, first + i + 1) - starts[i]);
    longest = lengths[i] > longest ? lengths[i] : longest;
  }
  return longest;
}

// Gives segments to the microkernels where they lie. Those read past a segment's end, so the last
// few of the axis are left out. Returns how many are done.
static int do_in_place(wf_cpu_worker *worker, const wf_cpu_group *group, int64_t first,
                       int64_t most, int64_t longest) {
  const wf_cpu_pass *pass = worker->pass;
  const wf_cpu_bounds bounds = wf_cpu_bounds_of(worker->run);
  const int64_t readable =
      pass->segments->ragged.length - WF_CPU_EXTRA_BYTES / pass->operands.size[WF_OPERAND_X];
  int64_t starts[WF_CPU_MAX_SEGMENTS], widest = 0;
  int32_t lengths[WF_CPU_MAX_SEGMENTS + WF_CPU_LANES];
  const wf_cpu_bounds narrow = {bounds.data, bounds.first, 1, true},
                      wide = {bounds.data, bounds.first, 1, false};
  int count = 0;
  for (; bounds.stride == 1 && count + WF_CPU_LANES <= most; count += WF_CPU_LANES) {
    const int64_t end = wf_cpu_bound(bounds, first + count + WF_CPU_LANES);
    if (end > readable || end - wf_cpu_bound(bounds, first + count) > WF_CPU_LANES * longest) break;
    const int64_t length = bounds.narrow
                               ? list_block(narrow, first + count, starts + count, lengths + count)
                               : list_block(wide, first + count, starts + count, lengths + count);
    if (length > longest) break;
    widest = wf_cpu_max(widest, length);
  }
  for (int64_t start = wf_cpu_bound(bounds, first + count); count < most; count++) {
    const int64_t end = wf_cpu_bound(bounds, first + count + 1);
    if (end - start > longest || end > readable) break;
    starts[count] = start;
    lengths[count] = (int32_t)(end - start);
    widest = wf_cpu_max(widest, end - start);
    start = end;
  }
  memset(lengths + count, 0, WF_CPU_LANES * sizeof *lengths);
  wf_cpu_group batch = {.box = &pass->segments->batch, .lanes = count, .slices = count};
  for (int slice = 0; count && slice < group->slices; slice++) {
    locate(pass, group, slice, first, &batch);
    if (!wf_cpu_microkernel_reduce_ragged(worker, &batch, starts, lengths, (int)widest)) return 0;
  }
  return count;
}

int wf_cpu_do_short_segments(wf_cpu_worker *worker, const wf_cpu_group *group, int64_t first,
                             int64_t end, int64_t longest) {
  const wf_cpu_pass *pass = worker->pass;
  if (pass->segments->short_length < 0) return 0;
  if (WF_CPU_KEEPS_EXTRA_LOOPS && pass->segments->are_read_in_place) {
    int count =
        do_in_place(worker, group, first, wf_cpu_min(end - first, pass->segments->batch.count),
                    wf_cpu_min(longest, WF_CPU_IN_PLACE_SEGMENT));
    if (count) return count;
  }
  longest = wf_cpu_min(longest, pass->segments->short_length);
  segment_batch b;
  b.first = first;
  bool as_columns = collect_columns(worker->run, &b, end - first, longest);
  if (!as_columns) collect(worker->run, &b, wf_cpu_min(end - first, WF_CPU_LANES), longest);
  if (b.count == 0) return 0;

  wf_cpu_box starts = box_of_starts(worker, &b);
  wf_cpu_group batch = {.box = &pass->segments->batch, .lanes = b.count, .slices = b.count};
  wf_cpu_window window =
      as_columns ? (wf_cpu_window){batch.origin,        &pass->panels.columns, &starts,
                                   .height = b.longest, .width = b.count,      .heights = b.lengths}
                 : (wf_cpu_window){batch.origin,          &starts,
                                   &pass->panels.columns, .height = b.count,
                                   .width = b.longest,    .widths = b.lengths};
  for (int slice = 0; slice < group->slices; slice++) {
    locate(pass, group, slice, first, &batch);
    do_slice(worker, &batch, &window);
  }
  return b.count;
}
