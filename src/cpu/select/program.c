// Plans a selection, and deals its slices or their parts out to threads.
#include <string.h>

#include "cpu/plan/tuning.h"
#include "cpu/run/interrupt.h"
#include "cpu/run/tasks.h"
#include "cpu/select/selection.h"
#include "ops/select/sampling.h"

enum {
  SHARED_LENGTH = 1 << 17, // from which threads may share a slice
  BATCH_BYTES = 512 << 10,
};

static size_t padded(int64_t bytes) { return (size_t)wf_cpu_ceil_div(bytes, 64) * 64; }

static wf_fold_kind kind_of(const wf_cpu_selection *plan) { return plan->problem.folds[0].kind; }

static void plan_parts(wf_cpu_selection *plan, int threads) {
  bool shares = plan->length >= SHARED_LENGTH && plan->slices < 4 * (int64_t)threads &&
                plan->slices % threads != 0;
  int64_t parts = shares ? 4 * (int64_t)threads : 1;
  // Each part of a top_k leaves k entries in the workspace.
  int64_t k = kind_of(plan) == WF_FOLD_TOP_K ? plan->problem.picks.length : WF_CPU_STREAMED_PICKS;
  parts = wf_cpu_min(parts, plan->length / (16 * wf_cpu_min(k, WF_CPU_STREAMED_PICKS)) + 1);
  plan->part_length =
      wf_cpu_max(wf_cpu_ceil_div(plan->length, parts * WF_CPU_SELECT_TILE), 1) * WF_CPU_SELECT_TILE;
  plan->parts = wf_cpu_max(wf_cpu_ceil_div(plan->length, plan->part_length), 1);
}

// Slices that lie side by side are read together, so that each cache line is fetched once.
static void plan_batches(wf_cpu_selection *plan) {
  const wf_problem *problem = &plan->problem;
  int64_t size = plan->size[WF_OPERAND_X], slice_bytes = wf_cpu_max(plan->length, 1) * size;
  int64_t batch =
      wf_cpu_min(wf_cpu_min(BATCH_BYTES / slice_bytes, 256 / size), problem->kept[0].length);
  if (problem->kept_rank > 0 && problem->kept[0].stride[WF_OPERAND_X] == 1 &&
      problem->reduced_rank == 1 && problem->reduced[0].stride[WF_OPERAND_X] > 1 && batch > 1 &&
      plan->parts == 1) {
    plan->batch = (int)batch;
    plan->batch_bytes = (size_t)batch * padded(slice_bytes + 64) + WF_CPU_EXTRA_BYTES;
  }
  plan->task_slices = wf_cpu_max(WF_CPU_TASK_BYTES / (slice_bytes + 64), 1);
  if (plan->batch) plan->task_slices = wf_cpu_ceil_div(plan->task_slices, batch) * batch;
}

static int64_t workspace_of_slice(const wf_cpu_selection *plan) {
  int64_t picks = plan->problem.picks.length, entry = (int64_t)plan->selector->entry_bytes;
  int64_t chunks = wf_cpu_ceil_div(plan->length, WF_SAMPLE_CHUNK);
  int64_t candidates =
      plan->parts > 1
          ? plan->parts *
                wf_cpu_min(kind_of(plan) == WF_FOLD_SAMPLE ? WF_CPU_STREAMED_PICKS : picks,
                           WF_CPU_STREAMED_PICKS) *
                entry
          : 0;
  switch (kind_of(plan)) {
  case WF_FOLD_TOP_K: return picks > WF_CPU_STREAMED_PICKS ? picks * entry : candidates;
  // The keys around many quantiles are gathered in one sweep.
  case WF_FOLD_QUANTILE:
    return picks > 2 && plan->length > WF_CPU_HELD_KEYS
               ? plan->length * plan->size[WF_OPERAND_X] / 11
               : 0;
  // The candidates of top_k give way to the summaries.
  default:
    return wf_cpu_max(candidates, chunks > WF_CPU_HELD_CHUNKS ? chunks * WF_CPU_SUMMARY_BYTES : 0);
  }
}

void wf_cpu_plan_selection(const wf_problem *problem, const wf_cpu_device *device,
                           wf_cpu_selection *plan) {
  plan->problem = *problem;
  if (problem->reduced_rank == 0)
    plan->problem.reduced[plan->problem.reduced_rank++] = (wf_axis){.length = 1};
  plan->isa = device->isa;
  for (int operand = 0; operand < WF_OPERANDS; operand++)
    plan->size[operand] = (int)wf_dtype_size(problem->dtype[operand]);
  plan->value_type = wf_value_dtype(problem->dtype[WF_OPERAND_X]);
  plan->slices = wf_axes_volume(problem->kept, problem->kept_rank);
  plan->length = wf_axes_volume(problem->reduced, problem->reduced_rank);
  plan->selector = device->isa->routines
                       ->selectors[plan->size[WF_OPERAND_X] == 8 ? 2 : plan->length >= UINT32_MAX];
  plan_parts(plan, device->threads);
  plan_batches(plan);
  plan->slice_bytes = padded(workspace_of_slice(plan));
  // A thread that directs others may hold no scratch of the pool's.
  plan->workspace_bytes = plan->parts > 1 ? plan->selector->scratch_bytes + 64 + plan->slice_bytes
                                          : (size_t)plan->slices * plan->slice_bytes;
}

void wf_cpu_explain_selection(const wf_cpu_selection *plan, wf_text *text) {
  wf_text_print(text, "cpu (%s): %s over %s, ", plan->isa->name, wf_fold_name(kind_of(plan)),
                wf_dtype_name(plan->value_type));
  if (plan->parts > 1)
    wf_text_print(text, "each slice in %lld parts\n", (long long)plan->parts);
  else
    wf_text_print(text, "%lld slices a task%s\n", (long long)plan->task_slices,
                  plan->batch ? ", gathered into a tile" : "");
}

// ---- Running ----

static void locate(wf_cpu_slice *slice, int64_t number) {
  const wf_problem *problem = &slice->plan->problem;
  memcpy(slice->offset, problem->base, sizeof slice->offset);
  for (const wf_axis *axis = problem->kept; axis < problem->kept + problem->kept_rank;
       number /= axis++->length)
    for (int operand = 0; operand < WF_OPERANDS; operand++)
      slice->offset[operand] += number % axis->length * axis->stride[operand];
}

static void select_from(const wf_cpu_slice *slice) {
  const wf_cpu_selector *selector = slice->plan->selector;
  wf_fold_kind kind = kind_of(slice->plan);
  (kind == WF_FOLD_TOP_K      ? selector->top_k
   : kind == WF_FOLD_QUANTILE ? selector->quantiles
                              : selector->sample)(slice);
}

// Returns the bytes from one slice to the next.
static size_t stage_batch(wf_cpu_slice *slice, int count) {
  const wf_cpu_selection *plan = slice->plan;
  int size = plan->size[WF_OPERAND_X], length = (int)plan->length;
  int64_t stride = plan->problem.reduced[0].stride[WF_OPERAND_X], reach = (length - 1) * stride;
  size_t pitch = padded(plan->length * size + 64);
  char *memory = wf_cpu_element_at(slice, WF_OPERAND_X, 0),
       *tile = slice->scratch + plan->selector->scratch_bytes;
  plan->isa->routines->gather(&(wf_cpu_move){.memory = memory,
                                             .tile = tile,
                                             .end = memory + (reach + count) * size,
                                             .column_reach = reach,
                                             .ahead = (ptrdiff_t)count * size,
                                             .size = size,
                                             .pitch = (int)pitch / size,
                                             .rows = {{NULL, 1}, 0, count, count},
                                             .columns = {{NULL, stride}, 0, length, 1}});
  slice->staged = tile;
  return pitch;
}

static void do_slices(wf_cpu_worker *worker, int64_t task) {
  const wf_cpu_selection *plan = worker->run->job;
  const wf_axis *inner = plan->problem.kept;
  wf_cpu_slice slice = {plan, worker->run, worker, .scratch = worker->kernel_scratch};
  int64_t number = task * plan->task_slices,
          end = wf_cpu_min(number + plan->task_slices, plan->slices);
  while (number < end) {
    int64_t count = plan->problem.kept_rank
                        ? wf_cpu_min(end - number, inner->length - number % inner->length)
                        : 1;
    if (plan->batch) count = wf_cpu_min(count, plan->batch);
    locate(&slice, number);
    size_t pitch = plan->batch ? stage_batch(&slice, (int)count) : 0;
    for (; count > 0; count--, number++) {
      if (plan->slice_bytes)
        slice.workspace = worker->run->workspace + (size_t)number * plan->slice_bytes;
      if (wf_cpu_stops_before(&slice, 1)) return;
      select_from(&slice);
      for (int operand = 0; operand < WF_OPERANDS; operand++)
        slice.offset[operand] += inner->stride[operand];
      if (pitch) slice.staged += pitch;
    }
  }
}

typedef struct {
  const wf_cpu_slice *slice;
  wf_cpu_visitor *visit;
  void *context;
} sweep;

static void do_part(wf_cpu_worker *worker, int64_t part) {
  const sweep *s = worker->run->job;
  wf_cpu_slice own = *s->slice;
  own.worker = worker;
  own.scratch = worker->kernel_scratch;
  int64_t first = part * own.plan->part_length;
  s->visit(&own, s->context, first, wf_cpu_min(first + own.plan->part_length, own.plan->length));
}

bool wf_cpu_sweep(const wf_cpu_slice *slice, wf_cpu_visitor *visit, void *context) {
  const wf_cpu_selection *plan = slice->plan;
  if (slice->worker) {
    visit(slice, context, 0, plan->length);
  } else {
    wf_cpu_run run = *slice->run;
    run.job = &(sweep){slice, visit, context};
    // The program's own code, which an executor or an interrupt is, runs in the program's mode.
    wf_cpu_leave_fp_mode(*run.outer_fp_mode);
    wf_cpu_do_tasks(&run, do_part, plan->parts, plan->length * plan->size[WF_OPERAND_X]);
    wf_cpu_enter_fp_mode();
  }
  return !wf_cpu_was_interrupted(slice->run);
}

bool wf_cpu_stops_before(const wf_cpu_slice *slice, int64_t elements) {
  if (slice->worker && slice->worker->polls) wf_cpu_poll_from_task(slice->worker, elements);
  return wf_cpu_was_interrupted(slice->run);
}

// Kept out of line, so that no arithmetic can move across the change of mode.
__attribute__((noinline)) static void direct_slices(const wf_cpu_run *run,
                                                    const wf_cpu_selection *plan) {
  char *scratch = run->workspace + (0 - (uintptr_t)run->workspace) % 64;
  wf_cpu_slice slice = {plan, run, .scratch = scratch,
                        .workspace = scratch + plan->selector->scratch_bytes};
  for (int64_t number = 0; number < plan->slices && !wf_cpu_was_interrupted(run); number++) {
    locate(&slice, number);
    select_from(&slice);
  }
}

void wf_cpu_run_selection(wf_cpu_run *run, const wf_cpu_selection *plan) {
  if (plan->parts == 1) {
    run->job = plan;
    // Selecting costs about as much as reading a few times over.
    wf_cpu_do_tasks(run, do_slices, wf_cpu_ceil_div(plan->slices, plan->task_slices),
                    4 * plan->slices * (plan->length + 16) * plan->size[WF_OPERAND_X]);
    return;
  }
  wf_cpu_fp_mode saved = wf_cpu_enter_fp_mode();
  run->outer_fp_mode = &saved;
  direct_slices(run, plan);
  run->outer_fp_mode = NULL;
  wf_cpu_leave_fp_mode(saved);
}
