// A quick fold may be unsure of a slice. The slice is then done again by the fold's fallback.
#include "cpu/worker.h"

static void redo(const wf_cpu_worker *worker, const wf_cpu_group *group,
                 const wf_cpu_program *fallback, int lane) {
  const wf_cpu_program *program = worker->program;
  wf_cpu_run run = *worker->run;
  run.program = fallback;
  wf_cpu_group slice;
  wf_cpu_find_group(&run, 0, &slice);
  for (int operand = 0; operand < WF_OPERANDS; operand++)
    slice.origin[operand] =
        group->origin[operand] + wf_cpu_offset(program->slices.offsets[operand], lane);
  if (wf_cpu_has(program, WF_OPERAND_OFFSETS)) {
    slice.cut_length = group->cut_length;
    slice.steps = wf_cpu_ceil_div(slice.cut_length, fallback->steps.stretch);
  }
  run.slice = &slice;
  if (fallback->splits > 1) run.workspace += program->partials_bytes;
  wf_cpu_run_whole(&run);
}

void wf_cpu_settle_doubts(wf_cpu_worker *worker, const wf_cpu_group *group, const wf_cpu_fold *fold,
                          const char *blocks) {
  uint8_t doubts[WF_CPU_MAX_COLUMNS];
  fold->kernel->doubt(doubts, blocks, wf_cpu_blocks(group->slices), wf_cpu_params(worker, fold));
  for (int lane = 0; lane < group->slices; lane++)
    if (doubts[lane]) redo(worker, group, fold->fallback, lane);
}
