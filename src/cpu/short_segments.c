// Short segments, a block at a time: each is a row of one panel, whose rows differ in width.
#include "cpu/worker.h"

static void do_slice(wf_cpu_worker *worker, const wf_cpu_group *batch,
                     const wf_cpu_window *window) {
  const wf_cpu_program *program = worker->program;
  char *set = worker->fresh;
  if (wf_cpu_has(program, WF_OPERAND_STATES)) {
    set = wf_cpu_read_states(worker, batch);
  } else {
    wf_cpu_set_scales(worker, batch, set, true);
    for (const wf_cpu_fold *fold = program->folds; fold < program->folds + program->fold_count;
         fold++)
      wf_cpu_absorb(worker, fold, window, wf_cpu_blocks_of(program, fold, set));
  }
  if (program->job == WF_JOB_NORMALISE)
    wf_cpu_map(worker, window, set, false);
  else
    wf_cpu_write_results(worker, batch, set);
}

void wf_cpu_do_short_segments(wf_cpu_worker *worker, const wf_cpu_group *group, int64_t first,
                              int count, const int64_t *offsets) {
  const wf_cpu_program *program = worker->program;
  int widths[WF_CPU_LANES], widest = 1;
  for (int i = 0; i < count; i++) {
    widths[i] = (int)(offsets[i + 1] - offsets[i]);
    widest = (int)wf_cpu_max(widest, widths[i]);
  }
  int64_t starts[WF_OPERANDS][WF_CPU_LANES];
  wf_cpu_box rows = program->segment_box;
  for (int i = 0; i < program->operand_count; i++) {
    int operand = program->operands[i];
    for (int row = 0; row < count; row++)
      starts[operand][row] = offsets[row] * program->ragged.stride[operand];
    rows.offsets[operand].table = starts[operand];
  }
  wf_cpu_group batch = {.box = &program->segment_box, .lanes = count, .slices = count};
  wf_cpu_window window = {batch.origin, &rows, &program->columns, 0, count, 0, widest, widths};
  for (int slice = 0; slice < group->slices; slice++) {
    for (int i = 0; i < program->operand_count; i++) {
      int operand = program->operands[i];
      batch.origin[operand] = group->origin[operand] + first * program->segments.stride[operand] +
                              wf_cpu_offset(program->slices.offsets[operand], slice);
    }
    do_slice(worker, &batch, &window);
  }
}
