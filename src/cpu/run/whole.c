// Runs a pass whose slices are all alike. With few groups, each group's steps are split among
// tasks, whose states meet in the workspace.
#include <string.h>

#include "cpu/run/cascade.h"
#include "cpu/run/fallback.h"
#include "cpu/run/groups.h"
#include "cpu/run/run.h"
#include "cpu/run/sets.h"
#include "cpu/run/tasks.h"

static void do_groups(wf_cpu_worker *worker, int64_t task) {
  const wf_cpu_pass *pass = worker->pass;
  int64_t first = task * pass->tasks.groups_per_task;
  int64_t end = wf_cpu_min(first + pass->tasks.groups_per_task, pass->panels.groups.count);
  for (int64_t index = first; index < end; index++) {
    wf_cpu_group group;
    wf_cpu_find_group(worker->run, index, &group);
    wf_cpu_do_group(worker, &group);
  }
}

// A task adds to its own part of wf_problem.sums.
static void do_groups_and_sums(wf_cpu_worker *worker, int64_t task) {
  const wf_cpu_pass *pass = worker->pass;
  const int64_t part = pass->tasks.sum_kinds * pass->tasks.sum_length,
                groups = pass->panels.groups.count;
  const size_t bytes = (size_t)(part * pass->operands.size[WF_OPERAND_SUMS]);
  const int64_t each = groups / pass->tasks.sum_parts, longer = groups % pass->tasks.sum_parts;
  memset(worker->run->data[WF_OPERAND_SUMS] + (size_t)task * bytes, 0, bytes);
  for (int64_t i = 0; i < each + (task < longer); i++) {
    wf_cpu_group group;
    wf_cpu_find_group(worker->run, task * each + wf_cpu_min(task, longer) + i, &group);
    group.origin[WF_OPERAND_SUMS] += task * part;
    wf_cpu_do_group(worker, &group);
  }
}

// The states of split s of group g are at s * groups + g, which is also the task's number.
static char *partial_at(const wf_cpu_worker *worker, int64_t place) {
  return worker->run->workspace + (size_t)place * worker->pass->tasks.partial_bytes;
}

static void find_split(const wf_cpu_worker *worker, int64_t task, wf_cpu_group *group,
                       int64_t *first, int64_t *end) {
  const wf_cpu_pass *pass = worker->pass;
  int64_t split = task / pass->panels.groups.count;
  wf_cpu_find_group(worker->run, task % pass->panels.groups.count, group);
  *first = group->steps * split / pass->tasks.splits;
  *end = group->steps * (split + 1) / pass->tasks.splits;
}

static void fold_split(wf_cpu_worker *worker, int64_t task) {
  wf_cpu_group group;
  int64_t first, end;
  find_split(worker, task, &group, &first, &end);
  if (wf_cpu_fallback_skips(worker->run, &group)) return;
  const char *set = wf_cpu_fold_steps(worker, &group, first, end);
  if (set) wf_cpu_save_partial(worker, partial_at(worker, task), set);
}

static void merge_splits(wf_cpu_worker *worker, int64_t index) {
  const wf_cpu_pass *pass = worker->pass;
  wf_cpu_group group;
  wf_cpu_find_group(worker->run, index, &group);
  if (wf_cpu_fallback_skips(worker->run, &group)) return;
  for (int64_t split = 0; split < pass->tasks.splits; split++) {
    wf_cpu_load_partial(worker, partial_at(worker, split * pass->panels.groups.count + index));
    wf_cpu_cascade_add(worker, group.slices);
  }
  char *set = wf_cpu_cascade_total(worker, group.slices);
  wf_cpu_write_statistics(worker, &group, set);
  if (wf_cpu_maps(pass))
    wf_cpu_save_partial(worker, partial_at(worker, index), set);
  else
    wf_cpu_write_results(worker, &group, set);
}

static void map_split(wf_cpu_worker *worker, int64_t task) {
  const wf_cpu_pass *pass = worker->pass;
  wf_cpu_group group;
  int64_t first, end;
  find_split(worker, task, &group, &first, &end);
  char *set =
      wf_cpu_has(pass, WF_OPERAND_STATES)
          ? wf_cpu_read_states(worker, &group)
          : wf_cpu_load_partial(worker, partial_at(worker, task % pass->panels.groups.count));
  wf_cpu_map_steps(worker, &group, set, first, end);
}

void wf_cpu_run_whole(const wf_cpu_run *run) {
  const wf_cpu_pass *pass = run->pass;
  int64_t groups = pass->panels.groups.count, tasks = groups * pass->tasks.splits;
  if (WF_KEEPS_PARAMETER_GRADIENTS && pass->tasks.sum_parts) {
    wf_cpu_do_tasks(run, do_groups_and_sums, pass->tasks.sum_parts, pass->tasks.bytes);
    return;
  }
  if (pass->tasks.splits == 1) {
    wf_cpu_do_tasks(run, do_groups, wf_cpu_ceil_div(groups, pass->tasks.groups_per_task),
                    pass->tasks.bytes);
    return;
  }
  if (!wf_cpu_has(pass, WF_OPERAND_STATES)) {
    wf_cpu_do_tasks(run, fold_split, tasks, pass->tasks.bytes);
    wf_cpu_do_tasks(run, merge_splits, groups, (int64_t)pass->tasks.workspace_bytes);
  }
  if (wf_cpu_maps(pass)) wf_cpu_do_tasks(run, map_split, tasks, pass->tasks.bytes);
}
