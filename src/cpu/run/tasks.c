#include "cpu/run/tasks.h"

#include "base/process.h"
#include "cpu/exact/exact.h"
#include "cpu/plan/tuning.h"
#include "cpu/pool.h"
#include "cpu/run/interrupt.h"

enum { MOST_RANGES = 64 }; // more threads than this share ranges

typedef struct {
  _Alignas(64) _Atomic int64_t next;
  int64_t end;
} task_range;

typedef struct {
  const wf_cpu_run *run;
  wf_cpu_task *task;
  bool starts_on_caller; // whether thread 0 is the calling thread
  int64_t pause_at;      // if not 0, threads start no more tasks after this time
  int range_count;
  task_range ranges[MOST_RANGES];
} task_list;

static void point_into_scratch(wf_cpu_worker *worker, char *scratch) {
  const wf_cpu_scratch_layout *layout = &worker->pass->scratch;
  char *set = scratch + layout->sets;
  worker->latest = set;
  worker->spare = set += layout->set_bytes;
  for (int i = 0; i < worker->pass->cascade.levels; i++) {
    worker->level[i] = set += layout->set_bytes;
    worker->merged[i] = 0;
  }
  for (int i = 0; i < WF_CPU_INPUTS; i++) worker->input[i] = scratch + layout->input[i];
  for (int i = 0; i < 2; i++) worker->row_blocks[i] = scratch + layout->row_blocks[i];
  worker->raw = scratch + layout->raw;
  worker->values = scratch + layout->values;
  worker->valid = scratch + layout->valid;
  worker->kept = scratch + layout->kept;
  worker->index = (uint64_t *)(scratch + layout->index);
  worker->segment_starts = (int64_t *)(scratch + layout->segment_starts);
}

static bool has_tasks_left(const task_range *range) {
  return atomic_load_explicit(&range->next, memory_order_relaxed) < range->end;
}

// Kept out of line, so that no arithmetic can move across the change of mode.
__attribute__((noinline)) static void run_tasks(task_list *list, int32_t thread, char *scratch,
                                                wf_cpu_fp_mode outer_fp_mode) {
  wf_cpu_worker worker;
  wf_cpu_exact_params extended;
  worker.pass = list->run->pass;
  worker.run = list->run;
  worker.kernel_scratch = scratch;
  worker.params = list->run->params;
  worker.outer_fp_mode = outer_fp_mode;
  worker.polls = list->run->interrupt && thread == 0 && list->starts_on_caller;
  worker.unpolled_elements = 0;
  if (worker.pass) {
    worker.params = wf_cpu_extend_params(worker.pass->folds.at, worker.pass->folds.count,
                                         worker.params, scratch, &extended);
    point_into_scratch(&worker, scratch);
  }
  for (int i = 0; i < list->range_count; i++) {
    task_range *range = &list->ranges[(thread + i) % list->range_count];
    while (has_tasks_left(range)) {
      if (wf_cpu_was_interrupted(list->run)) return;
      int64_t index = atomic_fetch_add_explicit(&range->next, 1, memory_order_relaxed);
      if (index < range->end) list->task(&worker, index);
      if (list->pause_at && wf_nanoseconds() >= list->pause_at) return;
    }
  }
}

// Thread 0 always runs, and does whatever the others leave.
static void run_thread(void *given, int32_t thread) {
  task_list *list = given;
  wf_cpu_arena *arena = list->run->arena;
  wf_cpu_slot *slot = thread == 0 ? wf_cpu_take_slot(arena) : wf_cpu_try_slot(arena);
  if (!slot) return;
  wf_cpu_fp_mode saved = wf_cpu_enter_fp_mode();
  run_tasks(list, thread, slot->memory, saved);
  wf_cpu_leave_fp_mode(saved);
  wf_cpu_release_slot(slot);
}

static void poll_while_waiting(void *list) { wf_cpu_poll(((task_list *)list)->run->interrupt); }

// An executor may keep the calling thread waiting, where it cannot ask whether to stop. So if the
// call can be interrupted, the threads return now and then, and are started again.
static void run_on_executor(task_list *list, int threads) {
  const wf_cpu_run *run = list->run;
  for (bool unfinished = true; unfinished && !wf_cpu_was_interrupted(run);) {
    if (run->interrupt) list->pause_at = wf_nanoseconds() + WF_CPU_POLL_NANOS;
    run->executor->run(run->executor->context, run_thread, list, threads);
    if (!run->interrupt) return;
    wf_cpu_poll(run->interrupt);
    unfinished = false;
    for (int i = 0; i < list->range_count; i++) unfinished |= has_tasks_left(&list->ranges[i]);
  }
}

static int threads_for(int64_t bytes, int64_t tasks, int threads) {
  return (int)wf_cpu_max(wf_cpu_min(wf_cpu_min(threads, tasks), bytes / WF_CPU_THREAD_BYTES), 1);
}

void wf_cpu_do_tasks(const wf_cpu_run *run, wf_cpu_task *task, int64_t count, int64_t bytes) {
  int threads = threads_for(bytes, count, run->threads);
  task_list list;
  list.run = run;
  list.task = task;
  list.starts_on_caller = threads == 1 || !run->executor;
  list.pause_at = 0;
  list.range_count = (int)wf_cpu_min(threads, MOST_RANGES);
  for (int64_t i = 0, start = 0; i < list.range_count; start = list.ranges[i++].end) {
    atomic_init(&list.ranges[i].next, start);
    list.ranges[i].end = count * (i + 1) / list.range_count;
  }
  if (threads == 1)
    run_thread(&list, 0);
  else if (run->executor)
    run_on_executor(&list, threads);
  else
    wf_cpu_pool_run(run_thread, &list, threads - 1, run->interrupt ? poll_while_waiting : NULL);
}
