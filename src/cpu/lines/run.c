// Deals lines out to threads.
#include <string.h>

#include "cpu/lines/lines.h"
#include "cpu/run/tasks.h"

enum { LONG_SEGMENT = 256 }; // from which one has the lanes to itself

int wf_cpu_locate_batch(const wf_cpu_line_plan *plan, int64_t batch, int64_t *origin) {
  const wf_problem *p = &plan->problem;
  int64_t width = plan->by_slices ? plan->lanes : 1,
          across = wf_cpu_ceil_div(p->kept[0].length, width);
  int64_t first = batch % across * width, position = first;
  batch /= across;
  memcpy(origin, p->base, sizeof p->base);
  for (int axis = 0; axis < p->kept_rank; axis++) {
    if (axis > 0) position = batch % p->kept[axis].length, batch /= p->kept[axis].length;
    for (int operand = 0; operand < WF_OPERANDS; operand++)
      origin[operand] += position * p->kept[axis].stride[operand];
  }
  return (int)wf_cpu_min(width, p->kept[0].length - first);
}

// One range of positions, in each slice of the batch.
static void take_range(const wf_cpu_line_work *w, int slices, int64_t begin, int64_t end) {
  wf_cpu_lines *lines = w->lines;
  lines->count = slices;
  lines->lane_stride = w->plan->problem.kept[0].stride;
  lines->is_even = true;
  lines->are_left_out = false;
  lines->spacing = 0;
  lines->begin[0] = begin;
  lines->end[0] = end;
  lines->longest = end - begin;
}

// ---- Scans of whole slices. A part's start is the merge of the totals before it, whoever makes
// them ----

typedef struct {
  const wf_cpu_line_plan *plan;
  int fold;
} scan_job;

static void take_part(const wf_cpu_line_work *w, int64_t batch, int64_t part) {
  const wf_cpu_line_plan *plan = w->plan;
  int64_t length = plan->problem.reduced[0].length, begin = part * plan->part_length;
  int64_t end = wf_cpu_min(begin + plan->part_length, length);
  bool reverse = plan->problem.reverse;
  take_range(w, wf_cpu_locate_batch(plan, batch, w->lines->origin), reverse ? length - end : begin,
             reverse ? length - begin : end);
}

static char *stored_total(const wf_cpu_line_work *w, int64_t batch, int64_t part) {
  return w->worker->run->workspace + (size_t)(batch * w->plan->parts + part) * w->plan->set_bytes;
}

static void merge_into(const wf_cpu_line_work *w, char *start, const char *total, size_t bytes) {
  w->fold->kernel->merge(start, total, (int)(bytes / w->fold->kernel->block_bytes), w->params);
}

static char *first_start(const wf_cpu_line_work *w, size_t bytes) {
  char *start = wf_cpu_set_at(w, WF_CPU_START_SET);
  if (w->plan->problem.dtype[WF_OPERAND_STATES])
    wf_cpu_read_line_states(w, start);
  else
    memcpy(start, wf_cpu_set_at(w, WF_CPU_BLANK_SET), bytes);
  return start;
}

static void scan_batches(wf_cpu_worker *worker, int64_t task) {
  const scan_job *job = worker->run->job;
  const wf_cpu_line_plan *plan = job->plan;
  const wf_cpu_line_work w = wf_cpu_start_line_work(worker, plan, job->fold);
  char *start = wf_cpu_set_at(&w, WF_CPU_START_SET);
  const bool stores = plan->problem.writes_states;
  int64_t end = wf_cpu_min((task + 1) * plan->task_batches, plan->batches);
  for (int64_t batch = task * plan->task_batches; batch < end; batch++) {
    for (int64_t part = 0; part < plan->parts; part++) {
      take_part(&w, batch, part);
      size_t bytes = wf_cpu_open_lines(&w);
      bool needs_total = stores || part + 1 < plan->parts;
      if (part == 0) first_start(&w, bytes);
      if (!wf_cpu_fold_lines(&w, stores ? NULL : start, needs_total)) return;
      if (needs_total) merge_into(&w, start, wf_cpu_set_at(&w, WF_CPU_TOTAL_SET), bytes);
    }
    if (stores) wf_cpu_write_line_results(&w, start);
  }
}

static void fold_part(wf_cpu_worker *worker, int64_t task) {
  const scan_job *job = worker->run->job;
  const wf_cpu_line_work w = wf_cpu_start_line_work(worker, job->plan, job->fold);
  int64_t batch = task / (job->plan->parts - 1), part = task % (job->plan->parts - 1);
  take_part(&w, batch, part);
  size_t bytes = wf_cpu_open_lines(&w);
  if (wf_cpu_fold_lines(&w, NULL, true))
    memcpy(stored_total(&w, batch, part), wf_cpu_set_at(&w, WF_CPU_TOTAL_SET), bytes);
}

static void scan_part(wf_cpu_worker *worker, int64_t task) {
  const scan_job *job = worker->run->job;
  const wf_cpu_line_work w = wf_cpu_start_line_work(worker, job->plan, job->fold);
  int64_t batch = task / job->plan->parts, part = task % job->plan->parts;
  take_part(&w, batch, part);
  size_t bytes = wf_cpu_open_lines(&w);
  char *start = first_start(&w, bytes);
  for (int64_t earlier = 0; earlier < part; earlier++)
    merge_into(&w, start, stored_total(&w, batch, earlier), bytes);
  wf_cpu_fold_lines(&w, start, false);
}

static void scan_slices(wf_cpu_run *run, const wf_cpu_line_plan *plan, int64_t bytes) {
  // Sharing a slice among threads costs a second read.
  int64_t rounds = wf_cpu_ceil_div(plan->batches, run->threads);
  bool shares = plan->parts > 1 && !plan->problem.writes_states &&
                3 * plan->batches < 2 * rounds * run->threads;
  for (int fold = 0; fold < plan->problem.fold_count; fold++) {
    run->job = &(scan_job){plan, fold};
    if (shares) wf_cpu_do_tasks(run, fold_part, plan->batches * (plan->parts - 1), bytes);
    if (shares) wf_cpu_do_tasks(run, scan_part, plan->batches * plan->parts, bytes);
    if (!shares)
      wf_cpu_do_tasks(run, scan_batches, wf_cpu_ceil_div(plan->batches, plan->task_batches), bytes);
  }
  run->job = NULL;
}

// ---- Segments and groups ----

static int64_t start_of(const wf_cpu_line_work *w, int64_t segment) {
  const wf_problem *p = &w->plan->problem;
  return wf_cpu_position_at(w->worker->run->data[WF_OPERAND_OFFSETS], p->dtype[WF_OPERAND_OFFSETS],
                            p->base[WF_OPERAND_OFFSETS] +
                                segment * p->segments.stride[WF_OPERAND_OFFSETS]);
}

// A part has the segments whose start plus number lies in it, so empty ones count as work too.
static int64_t first_segment_of(const wf_cpu_line_work *w, int64_t part) {
  int64_t low = 0, high = w->plan->problem.segments.length;
  while (low < high) {
    int64_t middle = low + (high - low) / 2;
    if (start_of(w, middle) + middle < part * w->plan->part_length)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static bool do_lines(const wf_cpu_line_work *w) {
  const wf_problem *p = &w->plan->problem;
  char *blank = wf_cpu_set_at(w, WF_CPU_BLANK_SET), *total = wf_cpu_set_at(w, WF_CPU_TOTAL_SET);
  wf_cpu_open_lines(w);
  if (p->job == WF_JOB_SCAN) return wf_cpu_fold_lines(w, blank, false);
  if (w->lines->are_left_out) return wf_cpu_map_lines(w, blank);
  if (p->dtype[WF_OPERAND_STATES])
    wf_cpu_read_line_states(w, total);
  else if (!wf_cpu_fold_lines(w, NULL, true))
    return false;
  if (p->job == WF_JOB_MAP) return wf_cpu_map_lines(w, total);
  wf_cpu_write_line_results(w, total);
  return !wf_cpu_stops_lines(w, w->lines->count);
}

// Takes the segment `first`, and if it is short and the lanes are free, those that follow it.
static int take_segments(const wf_cpu_line_work *w, const int64_t *origin, int slices,
                         int64_t first, int64_t end) {
  const wf_problem *p = &w->plan->problem;
  wf_cpu_lines *lines = w->lines;
  for (int operand = 0; operand < WF_OPERANDS; operand++)
    lines->origin[operand] = origin[operand] + first * p->segments.stride[operand];
  take_range(w, slices, start_of(w, first), start_of(w, first + 1));
  if (w->plan->by_slices || lines->longest >= LONG_SEGMENT) {
    if (!wf_is_grouped(p))
      lines->origin[WF_OPERAND_INDEX] -= lines->begin[0] * p->reduced[0].stride[WF_OPERAND_INDEX];
    return 1;
  }
  lines->is_even = false;
  lines->lane_stride = p->segments.stride;
  for (int lane = 1; lane < w->plan->lanes && first + lane < end; lines->count = ++lane) {
    lines->begin[lane] = lines->end[lane - 1];
    lines->end[lane] = start_of(w, first + lane + 1);
    if (lines->end[lane] - lines->begin[lane] >= LONG_SEGMENT) break;
    lines->longest = wf_cpu_max(lines->longest, lines->end[lane] - lines->begin[lane]);
  }
  return lines->count;
}

static bool leave_out(const wf_cpu_line_work *w, const int64_t *origin, int slices, int64_t begin,
                      int64_t end) {
  if (begin >= end || w->plan->problem.job == WF_JOB_REDUCE) return true;
  memcpy(w->lines->origin, origin, sizeof w->lines->origin);
  take_range(w, slices, begin, end);
  w->lines->are_left_out = true;
  return do_lines(w);
}

static bool do_part(const wf_cpu_line_work *w, int64_t batch, int64_t part) {
  const wf_problem *p = &w->plan->problem;
  int64_t origin[WF_OPERANDS], end = first_segment_of(w, part + 1);
  int slices = wf_cpu_locate_batch(w->plan, batch, origin);
  for (int64_t segment = first_segment_of(w, part); segment < end;) {
    segment += take_segments(w, origin, slices, segment, end);
    if (!do_lines(w)) return false;
  }
  int64_t begin = part * w->plan->part_length,
          stop = wf_cpu_min(begin + w->plan->part_length, p->reduced[0].length);
  return leave_out(w, origin, slices, begin, wf_cpu_min(stop, start_of(w, 0))) &&
         leave_out(w, origin, slices, wf_cpu_max(begin, start_of(w, p->segments.length)), stop);
}

static void do_segments(wf_cpu_worker *worker, int64_t task) {
  const wf_cpu_line_plan *plan = worker->run->job;
  int64_t first = task / plan->parts * plan->task_batches;
  for (int fold = 0; fold < plan->problem.fold_count; fold++) {
    const wf_cpu_line_work w = wf_cpu_start_line_work(worker, plan, fold);
    for (int64_t batch = first; batch < wf_cpu_min(first + plan->task_batches, plan->batches);
         batch++)
      if (!do_part(&w, batch, task % plan->parts)) return;
  }
}

void wf_cpu_run_lines(wf_cpu_run *run, const wf_cpu_line_plan *plan) {
  const wf_problem *p = &plan->problem;
  // These cost a few times as much as reading.
  int64_t bytes =
      16 * wf_axes_volume(p->kept, p->kept_rank) * (p->reduced[0].length + p->segments.length);
  run->pass = plan->pass;
  run->job = plan;
  if (plan->tables.parts) {
    wf_cpu_reduce_in_tables(run, plan);
    return;
  }
  if (plan->order_at) {
    run->data[WF_OPERAND_OFFSETS] = run->workspace;
    run->data[WF_OPERAND_ORDER] = run->workspace + plan->order_at;
  }
  if (wf_cpu_sorts(plan)) wf_cpu_sort_keys(run, plan);
  if (p->job == WF_JOB_SORT || wf_cpu_was_interrupted(run)) return;
  if (p->dtype[WF_OPERAND_OFFSETS])
    wf_cpu_do_tasks(run, do_segments,
                    wf_cpu_ceil_div(plan->batches, plan->task_batches) * plan->parts, bytes);
  else
    scan_slices(run, plan, bytes);
}
