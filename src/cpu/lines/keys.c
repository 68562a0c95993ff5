// What reads keys: a counting sort, and the tables that make one needless.
#include <string.h>

#include "cpu/lines/lines.h"
#include "cpu/run/tasks.h"

#define INLINE static inline __attribute__((always_inline))

enum {
  RUN = 2048, // keys that are read at a time
  AHEAD = 32, // keys, by which a random access is prefetched
};

// A negative key becomes a huge one.
static const uint64_t *read_keys(const wf_cpu_line_work *w, int64_t first, int count) {
  return wf_cpu_read_line(w, WF_OPERAND_KEYS, w->plan->problem.base, first, count, WF_I64,
                          w->index);
}

// ---- Sorting ----

INLINE void put_position(char *data, wf_dtype type, int64_t at, int64_t value) {
  if (type == WF_I32)
    ((int32_t *)data)[at] = (int32_t)value;
  else
    ((int64_t *)data)[at] = value;
}

INLINE int64_t group_of(uint64_t key, uint64_t groups) {
  return (int64_t)(key < groups ? key : groups);
}

INLINE void prefetch_position(char *data, wf_dtype type, int64_t at) {
  __builtin_prefetch(data + at * WF_T_BYTES(type), 1);
}

// Each offset first counts its group's keys, then marks its end, and comes down to its start as the
// positions are put in from the last. Keys that are left out make one more group.
INLINE void sort_as(const wf_cpu_line_work *w, wf_dtype type) {
  const wf_problem *p = &w->plan->problem;
  char *offsets = w->worker->run->data[WF_OPERAND_OFFSETS],
       *order = w->worker->run->data[WF_OPERAND_ORDER];
  const int64_t stride = p->segments.stride[WF_OPERAND_OFFSETS], length = p->reduced[0].length;
  char *copy = p->job == WF_JOB_SORT ? w->worker->run->data[WF_OPERAND_OUTPUT] : NULL;
  offsets += p->base[WF_OPERAND_OFFSETS] * WF_T_BYTES(type);
  order += p->base[WF_OPERAND_ORDER] * WF_T_BYTES(type);
  const uint64_t groups = (uint64_t)p->segments.length;
  for (int64_t group = 0; group <= (int64_t)groups; group++)
    put_position(offsets, type, group * stride, 0);
  for (int64_t first = 0; first < length; first += RUN) {
    int count = (int)wf_cpu_min(RUN, length - first);
    if (wf_cpu_stops_lines(w, count)) return;
    const uint64_t *keys = read_keys(w, first, count);
    for (int i = 0; i < count; i++) {
      if (i + AHEAD < count)
        prefetch_position(offsets, type, group_of(keys[i + AHEAD], groups) * stride);
      int64_t group = group_of(keys[i], groups), at = group * stride;
      put_position(offsets, type, at, wf_cpu_position_at(offsets, type, at) + 1);
      if (copy) put_position(copy, type, (first + i) * stride, group);
    }
  }
  for (int64_t group = 0, total = 0; group <= (int64_t)groups; group++)
    put_position(offsets, type, group * stride,
                 total += wf_cpu_position_at(offsets, type, group * stride));
  for (int64_t end = length; end > 0; end -= RUN) {
    int count = (int)wf_cpu_min(RUN, end);
    if (wf_cpu_stops_lines(w, count)) return;
    const uint64_t *keys = read_keys(w, end - count, count);
    int64_t places[AHEAD]; // of the positions whose stores wait for their prefetch
    for (int i = count; i-- > -AHEAD;) {
      int64_t *place = &places[(i + AHEAD) % AHEAD];
      if (i + AHEAD < count) put_position(order, type, *place * stride, end - count + i + AHEAD);
      if (i < 0) continue;
      if (i >= AHEAD) prefetch_position(offsets, type, group_of(keys[i - AHEAD], groups) * stride);
      int64_t at = group_of(keys[i], groups) * stride;
      // Only keys that another thread changes meanwhile could take this below 0.
      *place = wf_cpu_max(wf_cpu_position_at(offsets, type, at) - 1, 0);
      put_position(offsets, type, at, *place);
      prefetch_position(order, type, *place * stride);
    }
  }
}

static void sort_keys(wf_cpu_worker *worker, int64_t task) {
  const wf_cpu_line_plan *plan = worker->run->job;
  const wf_cpu_line_work w = wf_cpu_start_line_work(worker, plan, 0);
  plan->problem.dtype[WF_OPERAND_ORDER] == WF_I32 ? sort_as(&w, WF_I32) : sort_as(&w, WF_I64);
}

void wf_cpu_sort_keys(const wf_cpu_run *run, const wf_cpu_line_plan *plan) {
  wf_cpu_do_tasks(run, sort_keys, 1, plan->problem.reduced[0].length);
}

// ---- Tables ----

typedef struct {
  const wf_cpu_line_plan *plan;
  int fold;
  int64_t origin[WF_OPERANDS]; // of the slice
} table_job;

static wf_cpu_state_table table_of(const wf_cpu_line_work *w, int64_t part) {
  return (wf_cpu_state_table){w->worker->run->workspace + (size_t)part * w->plan->tables.bytes,
                              (uint32_t)w->plan->problem.segments.length, !w->fold->associative};
}

// With a key beyond the table where a position is left out.
static const uint32_t *counting_keys(const wf_cpu_line_work *w, const int64_t *origin,
                                     int64_t first, int count, const uint8_t *valid) {
  const wf_cpu_pass *pass = w->plan->pass;
  wf_dtype type = pass->operands.dtype[WF_OPERAND_KEYS];
  uint32_t *keys = (uint32_t *)w->values;
  const uint32_t *given = keys;
  if (wf_dtype_size(type) == 8) {
    const uint64_t *wide = read_keys(w, first, count);
    for (int i = 0; i < count; i++) keys[i] = wide[i] >> 32 ? UINT32_MAX : (uint32_t)wide[i];
  } else {
    given = wf_cpu_read_line(w, WF_OPERAND_KEYS, origin, first, count, WF_I32, w->values);
  }
  if (!valid) return given;
  for (int i = 0; i < count; i++) keys[i] = valid[i] ? given[i] : UINT32_MAX;
  return keys;
}

static void fill_table(wf_cpu_worker *worker, int64_t part) {
  const table_job *job = worker->run->job;
  const wf_cpu_line_plan *plan = job->plan;
  const wf_cpu_line_work w = wf_cpu_start_line_work(worker, plan, job->fold);
  const wf_cpu_kernel *kernel = w.fold->kernel;
  const wf_axis *axis = plan->problem.reduced;
  const wf_cpu_state_table table = table_of(&w, part);
  kernel->clear_table(table, w.params);
  int64_t end = wf_cpu_min((part + 1) * plan->tables.part_length, axis->length);
  for (int64_t first = part * plan->tables.part_length; first < end; first += RUN) {
    if (wf_cpu_stops_lines(&w, RUN)) return;
    wf_cpu_row run = wf_cpu_read_row(&w, job->origin, first, (int)wf_cpu_min(RUN, end - first));
    run.keys = counting_keys(&w, job->origin, first, run.count, run.valid);
    kernel->step_by_keys(table, &run, w.params);
  }
}

enum { TASK_GROUPS = 8192 };

static void merge_tables(wf_cpu_worker *worker, int64_t task) {
  const table_job *job = worker->run->job;
  const wf_cpu_line_plan *plan = job->plan;
  const wf_axis *groups = &plan->problem.segments;
  const wf_cpu_line_work w = wf_cpu_start_line_work(worker, plan, job->fold);
  char *total = wf_cpu_set_at(&w, WF_CPU_TOTAL_SET), *own = wf_cpu_set_at(&w, WF_CPU_STEP_SET);
  wf_cpu_lines *lines = w.lines;
  lines->lane_stride = groups->stride;
  lines->is_even = lines->are_left_out = false;
  lines->count = plan->lanes;
  size_t bytes = wf_cpu_open_lines(&w);
  memcpy(total, own, bytes);
  int64_t end = wf_cpu_min((task + 1) * TASK_GROUPS, groups->length);
  for (int64_t first = task * TASK_GROUPS; first < end; first += plan->lanes) {
    lines->count = (int)wf_cpu_min(plan->lanes, end - first);
    for (int operand = 0; operand < WF_OPERANDS; operand++)
      lines->origin[operand] = job->origin[operand] + first * groups->stride[operand];
    for (int64_t part = 0; part < plan->tables.parts; part++) {
      w.fold->kernel->read_table(part ? own : total, table_of(&w, part), (uint32_t)first,
                                 lines->count, w.params);
      if (part) w.fold->kernel->merge(total, own, wf_cpu_blocks(lines->count), w.params);
    }
    wf_cpu_write_line_results(&w, total);
  }
}

void wf_cpu_reduce_in_tables(wf_cpu_run *run, const wf_cpu_line_plan *plan) {
  const wf_problem *p = &plan->problem;
  table_job job = {.plan = plan};
  run->job = &job;
  for (int64_t slice = 0; slice < plan->batches; slice++) {
    wf_cpu_locate_batch(plan, slice, job.origin);
    for (job.fold = 0; job.fold < p->fold_count && !wf_cpu_was_interrupted(run); job.fold++) {
      wf_cpu_do_tasks(run, fill_table, plan->tables.parts, 16 * p->reduced[0].length);
      wf_cpu_do_tasks(run, merge_tables, wf_cpu_ceil_div(p->segments.length, TASK_GROUPS),
                      16 * p->segments.length * plan->tables.parts);
    }
  }
  run->job = NULL;
}
