#include "cpu/run/groups.h"

#include <string.h>

#include "cpu/run/cascade.h"
#include "cpu/run/fallback.h"
#include "cpu/run/interrupt.h"
#include "cpu/run/kernels.h"
#include "cpu/run/lanes.h"
#include "cpu/run/microkernels.h"
#include "cpu/run/sets.h"

// Moves `origin` to iteration `index` of the loops, and returns the extent of the cut axis there.
static int64_t seek(const wf_cpu_pass *pass, const wf_cpu_loop_nest *nest, int64_t cut_length,
                    int64_t index, int64_t *origin) {
  int64_t extent = 1;
  for (int a = 0; a < nest->rank; a++) {
    const wf_axis *axis = &nest->axes[a];
    int64_t at = index;
    if (a + 1 < nest->rank) at = index % axis->length, index /= axis->length;
    for (int i = 0; i < pass->operands.count; i++)
      origin[pass->operands.present[i]] += at * axis->stride[pass->operands.present[i]];
    if (a == nest->cut) extent = wf_cpu_min(nest->extent, cut_length - at * nest->extent);
  }
  return extent;
}

void wf_cpu_find_group(const wf_cpu_run *run, int64_t index, wf_cpu_group *group) {
  const wf_cpu_pass *pass = run->pass;
  memcpy(group->origin, pass->operands.first, sizeof group->origin);
  int64_t extent =
      seek(pass, &pass->panels.groups, pass->panels.groups.cut_length, index, group->origin);
  group->slices = pass->panels.groups.cut < 0 ? pass->panels.slices.count
                                              : (int)extent * pass->panels.slices.unit;
  group->lanes = group->slices * (pass->panels.interleaved ? pass->panels.interleaved->ways : 1);
  group->cut_length = pass->panels.steps.cut_length;
  group->steps = pass->panels.steps.count;
  group->left_out = false;
  group->box = &pass->panels.slices;
}

// A step is a panel, or in WF_CPU_INTERLEAVED perhaps a second one too: a row that is not whole.
typedef struct {
  int64_t origin[WF_OPERANDS];
  wf_cpu_window whole, rest;
} step_panels;

static void find_step(const wf_cpu_pass *pass, const wf_cpu_group *group, int64_t index,
                      step_panels *step) {
  memcpy(step->origin, group->origin, sizeof step->origin);
  int extent = (int)seek(pass, &pass->panels.steps, group->cut_length, index, step->origin);
  wf_cpu_window window = {step->origin, &pass->panels.rows, &pass->panels.columns,
                          .width = group->lanes};
  step->rest = window;
  if (pass->panels.layout == WF_CPU_ROWS) {
    window.height = group->lanes;
    window.width = extent;
  } else if (pass->panels.interleaved && pass->panels.interleaved->reduced_per_row) {
    const int per_row = pass->panels.interleaved->reduced_per_row;
    window.height = step->rest.first_row = extent / per_row;
    step->rest.width = extent % per_row * pass->panels.columns.unit;
    step->rest.height = step->rest.width > 0;
  } else {
    window.height = extent * pass->panels.rows.unit;
  }
  step->whole = window;
}

static wf_cpu_window columns_from(wf_cpu_window window, int first) {
  window.first_column = first;
  window.width -= first;
  return window;
}

static void fold_panel(wf_cpu_worker *worker, const wf_cpu_fold *fold, const wf_cpu_window *window,
                       char *blocks) {
  int done = fold->microkernel.input ? wf_cpu_microkernel_fold(worker, fold, window, blocks) : 0;
  if (done == window->width) return;
  wf_cpu_window rest = columns_from(*window, done);
  wf_cpu_accumulate(worker, fold, &rest,
                    blocks + (size_t)done / WF_CPU_LANES * fold->kernel->block_bytes);
}

static void clear_from(const wf_cpu_worker *worker, const wf_cpu_fold *fold, char *blocks, int lane,
                       int end) {
  int first = wf_cpu_blocks(lane), count = wf_cpu_blocks(end) - first;
  if (count > 0)
    fold->kernel->clear(blocks + (size_t)first * fold->kernel->block_bytes, count,
                        wf_cpu_params(worker, fold));
}

// Merges the columns of WF_CPU_INTERLEAVED that belong to one slice.
static void merge_interleaved(wf_cpu_worker *worker, const wf_cpu_group *group,
                              const wf_cpu_fold *fold, char *blocks) {
  const wf_cpu_pass *pass = worker->pass;
  const wf_cpu_kernel *kernel = fold->kernel;
  int count = pass->panels.columns.count;
  size_t bytes = (size_t)wf_cpu_blocks(count) * kernel->block_bytes;
  clear_from(worker, fold, blocks, group->lanes, count);
  memcpy(worker->spare, blocks, bytes);
  wf_cpu_copy_lanes(kernel, (wf_cpu_lane_copy){blocks, worker->spare, count, 0, 0, 0,
                                               pass->panels.interleaved->by_way});
  wf_cpu_merge_ways(kernel, blocks, worker->spare, pass->panels.slices.count,
                    pass->panels.interleaved->ways, wf_cpu_params(worker, fold));
}

char *wf_cpu_fold_steps(wf_cpu_worker *worker, const wf_cpu_group *group, int64_t first,
                        int64_t end) {
  const wf_cpu_pass *pass = worker->pass;
  const wf_cpu_fold *const last = pass->folds.at + pass->folds.count;
  if (first == end) {
    wf_cpu_set_arguments(worker, group, worker->latest, true);
    for (const wf_cpu_fold *fold = pass->folds.at; fold < last; fold++)
      clear_from(worker, fold, wf_cpu_blocks_of(pass, fold, worker->latest), 0, group->slices);
    return worker->latest;
  }
  for (int64_t index = first; index < end; index++) {
    if (wf_cpu_should_stop(worker)) return NULL;
    step_panels step;
    find_step(pass, group, index, &step);
    if (step.whole.height) {
      wf_cpu_set_arguments(worker, group, worker->latest, false);
      for (const wf_cpu_fold *fold = pass->folds.at; fold < last; fold++)
        fold_panel(worker, fold, &step.whole, wf_cpu_blocks_of(pass, fold, worker->latest));
      wf_cpu_cascade_add(worker, group->lanes);
    }
    if (step.rest.height) {
      wf_cpu_set_arguments(worker, group, worker->latest, false);
      for (const wf_cpu_fold *fold = pass->folds.at; fold < last; fold++) {
        char *blocks = wf_cpu_blocks_of(pass, fold, worker->latest);
        wf_cpu_accumulate(worker, fold, &step.rest, blocks);
        clear_from(worker, fold, blocks, step.rest.width, group->lanes);
      }
      wf_cpu_cascade_add(worker, group->lanes);
    }
  }
  char *set = wf_cpu_cascade_total(worker, group->lanes);
  for (const wf_cpu_fold *fold = pass->folds.at; pass->panels.interleaved && fold < last; fold++)
    merge_interleaved(worker, group, fold, wf_cpu_blocks_of(pass, fold, set));
  return set;
}

void wf_cpu_map_steps(wf_cpu_worker *worker, const wf_cpu_group *group, char *set, int64_t first,
                      int64_t end) {
  const wf_cpu_pass *pass = worker->pass;
  const wf_cpu_fold *fold = &pass->folds.at[0];
  if (pass->panels.interleaved) {
    memcpy(worker->spare, set, (size_t)pass->cascade.set_blocks * pass->folds.block_bytes);
    clear_from(worker, fold, set, 0, group->lanes);
    wf_cpu_copy_lanes(fold->kernel, (wf_cpu_lane_copy){set, worker->spare, group->lanes, 0, 0, 0,
                                                       pass->panels.interleaved->slice_of});
  }
  for (int64_t index = first; index < end && !wf_cpu_should_stop(worker); index++) {
    step_panels step;
    find_step(pass, group, index, &step);
    if (step.whole.height) {
      bool quick = fold->microkernel.map && !group->left_out;
      int done = quick ? wf_cpu_microkernel_map(worker, &step.whole, set, false) : 0;
      wf_cpu_window rest = columns_from(step.whole, done);
      if (rest.width)
        wf_cpu_map(worker, &rest, set + (size_t)done / WF_CPU_LANES * pass->folds.block_bytes,
                   group->left_out);
    }
    if (step.rest.height) wf_cpu_map(worker, &step.rest, set, group->left_out);
  }
}

static void fold_and_map_panel(wf_cpu_worker *worker, const wf_cpu_group *group) {
  step_panels step;
  find_step(worker->pass, group, 0, &step);
  if (wf_cpu_writes_statistics(worker->pass)) // the lanes past the last slice are finished too
    clear_from(worker, worker->pass->folds.at, worker->latest,
               (group->slices - 1) / WF_CPU_LANES * WF_CPU_LANES, group->slices);
  wf_cpu_set_arguments(worker, group, worker->latest, true);
  int done = wf_cpu_microkernel_map(worker, &step.whole, worker->latest, true);
  wf_cpu_window rest = columns_from(step.whole, done);
  if (!rest.width) return;
  char *blocks = worker->latest + (size_t)done / WF_CPU_LANES * worker->pass->folds.block_bytes;
  wf_cpu_accumulate(worker, &worker->pass->folds.at[0], &rest, blocks);
  wf_cpu_map(worker, &rest, blocks, false);
}

static bool finalize_panel(wf_cpu_worker *worker, const wf_cpu_group *group) {
  step_panels step;
  find_step(worker->pass, group, 0, &step);
  return wf_cpu_microkernel_finalize(worker, group, &step.whole);
}

void wf_cpu_do_group(wf_cpu_worker *worker, const wf_cpu_group *group) {
  const wf_cpu_pass *pass = worker->pass;
  if (wf_cpu_should_stop(worker) || wf_cpu_fallback_skips(worker->run, group)) return;
  if (pass->job == WF_CPU_MAP_FUSED && group->steps == 1) {
    fold_and_map_panel(worker, group);
    wf_cpu_write_statistics(worker, group, worker->latest);
    return;
  }
  if (pass->job == WF_CPU_REDUCE_DIRECT && group->steps == 1 && finalize_panel(worker, group))
    return;
  char *set = wf_cpu_has(pass, WF_OPERAND_STATES)
                  ? wf_cpu_read_states(worker, group)
                  : wf_cpu_fold_steps(worker, group, 0, group->steps);
  if (!set) return;
  wf_cpu_write_statistics(worker, group, set);
  if (wf_cpu_maps(pass))
    wf_cpu_map_steps(worker, group, set, 0, group->steps);
  else
    wf_cpu_write_results(worker, group, set);
}
