// Shares out a pass's groups as tasks. Where they are too few for the threads that the input is
// worth, each group's steps are split too, and the splits' states meet in the workspace.
#include "cpu/plan/stages.h"
#include "cpu/plan/tuning.h"

void wf_cpu_plan_tasks(wf_cpu_pass *pass, const wf_problem *problem) {
  wf_cpu_tasks *tasks = &pass->tasks;
  const int *size = pass->operands.size;
  int64_t slices = wf_axes_volume(problem->kept, problem->kept_rank);
  int64_t elements = slices * wf_axes_volume(problem->reduced, problem->reduced_rank);
  if (pass->segments) slices *= problem->segments.length;
  int64_t input_bytes = elements * size[WF_OPERAND_X];
  tasks->bytes = input_bytes + slices * size[WF_OPERAND_STATES];
  for (int i = 0; i < problem->output_count; i++)
    tasks->bytes += (wf_cpu_maps(pass) ? elements : slices) * size[WF_OPERAND_OUTPUT + i];

  int64_t groups = pass->panels.groups.count,
          wanted = wf_cpu_max(tasks->bytes / WF_CPU_TASK_BYTES, 1);
  tasks->partial_bytes = (size_t)wf_cpu_blocks(pass->panels.slices.count) * pass->folds.block_bytes;
  // A chunk of the ragged axis may hold the end of one long segment and the start of another.
  int64_t split_bytes = groups * (int64_t)tasks->partial_bytes * (pass->segments ? 2 : 1);
  int64_t most_workspace = wf_cpu_min(input_bytes / WF_CPU_WORKSPACE_SHARE, WF_CPU_MOST_WORKSPACE);
  int64_t splits = wf_cpu_min(wanted, WF_CPU_MOST_SPLITS) / groups;
  splits =
      wf_cpu_min(splits, pass->segments ? pass->segments->ragged.length : pass->panels.steps.count);
  tasks->splits = wf_cpu_max(wf_cpu_min(splits, most_workspace / split_bytes), 1);
  tasks->groups_per_task = tasks->splits > 1 ? 1 : wf_cpu_max(groups / wanted, 1);
  tasks->workspace_bytes = tasks->splits > 1 ? (size_t)(tasks->splits * split_bytes) : 0;
  tasks->sum_parts = problem->sums.parts;
  tasks->sum_kinds = problem->sums.kinds;
  tasks->sum_length = problem->reduced[0].length;
}

// Only the norms' microkernels add up, so they must take every panel.
int64_t wf_cpu_sum_parts(const wf_cpu_pass *pass, const wf_problem *problem) {
  const wf_cpu_microkernel *microkernel = &pass->folds.at[0].microkernel;
  const wf_cpu_panels *panels = &pass->panels;
  if (!microkernel->input || panels->layout != WF_CPU_ROWS || pass->tasks.splits > 1) return 0;
  const int64_t last_width = (pass->tasks.sum_length - 1) % panels->columns.count + 1;
  if (last_width * WF_T_BYTES(microkernel->input) < WF_CPU_LINE_BYTES ||
      (int64_t)panels->rows.count * wf_cpu_padded(panels->columns.count) >
          pass->tiles.microkernel_elements)
    return 0;
  const int64_t slices = wf_axes_volume(problem->kept, problem->kept_rank);
  const int64_t for_threads =
      wf_cpu_min(pass->tasks.bytes / WF_CPU_TASK_BYTES, WF_CPU_MOST_SUM_TASKS);
  const int64_t wanted = wf_cpu_max(for_threads, wf_cpu_ceil_div(slices, WF_MAX_SUMS_CHAIN));
  return wf_cpu_min(wf_cpu_min(wanted, panels->groups.count), wf_affordable_sums(problem));
}
