#include "cpu/run/sets.h"

#include <string.h>

#include "cpu/run/cascade.h"
#include "cpu/run/fallback.h"
#include "cpu/run/lanes.h"
#include "cpu/run/tiles.h"

// An argument that the call gives no operand for is the same in every lane.
static void repeat_parameter(uint64_t same[WF_CPU_LANES], const char *parameter, bool wide) {
  uint32_t half;
  uint64_t word;
  memcpy(&half, parameter, sizeof half);
  if (wide)
    memcpy(&word, parameter, sizeof word);
  else
    word = (uint64_t)half << 32 | half;
  for (int i = 0; i < WF_CPU_LANES; i++) same[i] = word;
}

static void set_argument(wf_cpu_worker *worker, const wf_cpu_group *group, const wf_cpu_fold *fold,
                         const wf_cpu_argument *argument, char *blocks, bool by_column) {
  const wf_cpu_pass *pass = worker->pass;
  const wf_operand operand = WF_OPERAND_SLICE + argument->number;
  const int count = by_column ? group->lanes : group->slices;
  const bool wide = WF_T_BYTES(argument->type) == 8;
  uint64_t same[WF_CPU_LANES];
  const char *from = (const char *)same;
  size_t step = 0;
  if (wf_cpu_has(pass, operand) && !group->left_out) {
    wf_cpu_window window =
        wf_cpu_lane_window(group, by_column ? &pass->panels.columns : group->box, count);
    from =
        wf_cpu_fetch(worker, operand, &window, (wf_dtype)argument->type, worker->values, true).data;
    step = (size_t)WF_CPU_LANES * (wide ? 8 : 4);
  } else {
    repeat_parameter(same, (const char *)wf_cpu_params(worker, fold) + argument->in_params, wide);
  }
  char *to = blocks + argument->in_block;
  for (int b = 0; b < wf_cpu_blocks(count); b++, to += fold->kernel->block_bytes, from += step)
    wide ? memcpy(to, from, 8 * WF_CPU_LANES) : memcpy(to, from, 4 * WF_CPU_LANES);
}

void wf_cpu_set_arguments(wf_cpu_worker *worker, const wf_cpu_group *group, char *set,
                          bool by_slice) {
  const wf_cpu_pass *pass = worker->pass;
  const bool by_column = !by_slice && pass->panels.layout == WF_CPU_INTERLEAVED;
  for (const wf_cpu_fold *fold = pass->folds.at; fold < pass->folds.at + pass->folds.count; fold++)
    for (int a = 0; a < fold->kernel->argument_count; a++)
      set_argument(worker, group, fold, &fold->kernel->arguments[a],
                   wf_cpu_blocks_of(pass, fold, set), by_column);
}

void wf_cpu_save_partial(const wf_cpu_worker *worker, char *partial, const char *set) {
  const wf_cpu_pass *pass = worker->pass;
  size_t blocks = (size_t)wf_cpu_blocks(pass->panels.slices.count);
  for (const wf_cpu_fold *fold = pass->folds.at; fold < pass->folds.at + pass->folds.count; fold++)
    memcpy(partial + fold->offset * blocks, wf_cpu_blocks_of(pass, fold, set),
           blocks * fold->kernel->block_bytes);
}

char *wf_cpu_load_partial(wf_cpu_worker *worker, const char *partial) {
  const wf_cpu_pass *pass = worker->pass;
  size_t blocks = (size_t)wf_cpu_blocks(pass->panels.slices.count);
  for (const wf_cpu_fold *fold = pass->folds.at; fold < pass->folds.at + pass->folds.count; fold++)
    memcpy(wf_cpu_blocks_of(pass, fold, worker->latest), partial + fold->offset * blocks,
           blocks * fold->kernel->block_bytes);
  return worker->latest;
}

static char *stored_states(const wf_cpu_worker *worker, const wf_cpu_group *group,
                           wf_operand operand) {
  return worker->run->data[operand] + group->origin[operand] * worker->pass->operands.size[operand];
}

static void unpack(wf_cpu_worker *worker, const wf_cpu_group *group, wf_operand operand,
                   char *set) {
  const wf_cpu_fold *fold = &worker->pass->folds.at[0];
  size_t last = (size_t)wf_cpu_blocks(group->slices) - 1;
  fold->kernel->clear(set + last * fold->kernel->block_bytes, 1, wf_cpu_params(worker, fold));
  wf_cpu_unpack(fold->kernel, set, stored_states(worker, group, operand),
                worker->pass->operands.size[operand], group->box->offsets[operand], group->slices);
}

char *wf_cpu_read_states(wf_cpu_worker *worker, const wf_cpu_group *group) {
  unpack(worker, group, WF_OPERAND_STATES, worker->latest);
  wf_cpu_set_arguments(worker, group, worker->latest, true);
  if (wf_cpu_has(worker->pass, WF_OPERAND_OTHER_STATES)) {
    unpack(worker, group, WF_OPERAND_OTHER_STATES, worker->spare);
    wf_cpu_merge_sets(worker, worker->latest, worker->spare, group->slices);
  }
  return worker->latest;
}

void wf_cpu_write_statistics(wf_cpu_worker *worker, const wf_cpu_group *group, const char *set) {
  const wf_cpu_fold *fold = &worker->pass->folds.at[0];
  for (wf_operand operand = WF_OPERAND_STATISTICS; operand < WF_OPERAND_STATES; operand++) {
    if (!wf_cpu_has(worker->pass, operand)) continue;
    wf_cpu_window window = wf_cpu_lane_window(group, group->box, group->slices);
    int type = fold->kernel->finish(worker->values, set, wf_cpu_blocks(group->slices),
                                    wf_cpu_params(worker, fold),
                                    (int)operand - WF_OPERAND_STATISTICS, false);
    wf_cpu_store(worker, operand, &window, (wf_dtype)type, worker->values);
  }
}

static void write_result(wf_cpu_worker *worker, const wf_cpu_group *group, const wf_cpu_fold *fold,
                         const char *blocks, int number) {
  const wf_cpu_pass *pass = worker->pass;
  const wf_operand output = WF_OPERAND_OUTPUT + fold->first_output + number;
  const wf_result_array *array = &pass->folds.arrays[fold->first_output + number];
  wf_cpu_window window = wf_cpu_lane_window(group, group->box, group->slices);
  int64_t origin[WF_OPERANDS];
  window.origin = origin;
  for (int element = 0; element == 0 || element < array->length; element++) {
    origin[output] = group->origin[output] + element * array->stride;
    int type = fold->kernel->finish(worker->values, blocks, wf_cpu_blocks(group->slices),
                                    wf_cpu_params(worker, fold), number + element * WF_ELEMENT_STEP,
                                    WF_T_IS_COMPLEX(pass->operands.dtype[output]));
    if (fold->kind == WF_FOLD_EXACT_QUICK)
      wf_cpu_note_fallback(worker->run, worker->values, (wf_dtype)type, group->slices);
    wf_cpu_store(worker, output, &window, (wf_dtype)type, worker->values);
  }
}

void wf_cpu_write_results(wf_cpu_worker *worker, const wf_cpu_group *group, char *set) {
  const wf_cpu_pass *pass = worker->pass;
  int count = group->slices;
  if (pass->job == WF_CPU_WRITE_STATES) {
    wf_cpu_pack(pass->folds.at[0].kernel, stored_states(worker, group, WF_OPERAND_OUTPUT),
                pass->operands.size[WF_OPERAND_OUTPUT], group->box->offsets[WF_OPERAND_OUTPUT], set,
                count);
    return;
  }
  for (const wf_cpu_fold *fold = pass->folds.at; fold < pass->folds.at + pass->folds.count;
       fold++) {
    char *blocks = wf_cpu_blocks_of(pass, fold, set);
    // A user's finish might divide by the count of a lane that stands for no slice.
    if (fold->kind == WF_FOLD_USER)
      wf_cpu_copy_lanes(
          fold->kernel,
          (wf_cpu_lane_copy){blocks, blocks, wf_cpu_padded(count) - count, count, 0, 0, NULL});
    for (int i = 0; i < fold->outputs; i++) write_result(worker, group, fold, blocks, i);
  }
}
