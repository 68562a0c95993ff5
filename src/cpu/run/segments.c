// Runs a pass with offsets, which the API has checked. The ragged axis is cut into equal chunks,
// whatever the segments. A chunk does the segments that start in it, unless they are longer than a
// chunk: then every chunk folds its own piece, and the pieces meet in the workspace.
#include "cpu/run/cascade.h"
#include "cpu/run/fallback.h"
#include "cpu/run/groups.h"
#include "cpu/run/interrupt.h"
#include "cpu/run/offsets.h"
#include "cpu/run/run.h"
#include "cpu/run/sets.h"
#include "cpu/run/short_segments.h"
#include "cpu/run/tasks.h"

static int64_t offset_at(const wf_cpu_run *run, int64_t segment) {
  return wf_cpu_bound(wf_cpu_bounds_of(run), segment);
}

// The first segment that starts at `position` or later, or the number of segments.
static int64_t first_from(const wf_cpu_run *run, int64_t position) {
  int64_t low = 0, high = run->pass->segments->axis.length;
  while (low < high) {
    int64_t middle = low + (high - low) / 2;
    if (offset_at(run, middle) < position)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

typedef struct {
  wf_cpu_worker *worker;
  int64_t index, length, begin, end;  // of the chunk
  int64_t first_segment, end_segment; // those that start in it
  int64_t group_index;
  wf_cpu_group group;
} chunk;

static chunk find_chunk(wf_cpu_worker *worker, int64_t task) {
  const wf_cpu_pass *pass = worker->pass;
  chunk c = {.worker = worker, .index = task % pass->tasks.splits};
  c.length = wf_cpu_max(wf_cpu_ceil_div(pass->segments->ragged.length, pass->tasks.splits), 1);
  c.begin = wf_cpu_min(c.index * c.length, pass->segments->ragged.length);
  c.end = wf_cpu_min(c.begin + c.length, pass->segments->ragged.length);
  c.first_segment = first_from(worker->run, c.begin);
  c.end_segment = c.index + 1 == pass->tasks.splits ? pass->segments->axis.length
                                                    : first_from(worker->run, c.end);
  c.group_index = task / pass->tasks.splits * pass->tasks.groups_per_task;
  wf_cpu_find_group(worker->run, c.group_index, &c.group);
  return c;
}

// The chunk's group, narrowed to positions `begin` to `end` of a segment.
static wf_cpu_group piece_of(const chunk *c, int64_t segment, int64_t begin, int64_t end) {
  const wf_cpu_pass *pass = c->worker->pass;
  wf_cpu_group piece = c->group;
  for (int i = 0; i < pass->operands.count; i++) {
    int operand = pass->operands.present[i];
    int64_t skipped =
        operand == WF_OPERAND_INDEX ? begin - offset_at(c->worker->run, segment) : begin;
    piece.origin[operand] += segment * pass->segments->axis.stride[operand] +
                             skipped * pass->segments->ragged.stride[operand];
  }
  piece.cut_length = end - begin;
  piece.steps = piece.cut_length <= pass->panels.steps.extent
                    ? piece.cut_length > 0
                    : wf_cpu_ceil_div(piece.cut_length, pass->panels.steps.extent);
  return piece;
}

static bool is_long(const chunk *c, int64_t segment) {
  const wf_cpu_run *run = c->worker->run;
  return offset_at(run, segment + 1) - offset_at(run, segment) > c->length;
}

// Finds the chunk's piece of the long segment that starts before it, or else within it.
static bool find_long_piece(const chunk *c, bool starts_here, int64_t *segment,
                            wf_cpu_group *piece) {
  *segment = (starts_here ? c->end_segment : c->first_segment) - 1;
  if (*segment < (starts_here ? c->first_segment : 0) || !is_long(c, *segment)) return false;
  int64_t begin = wf_cpu_max(offset_at(c->worker->run, *segment), c->begin);
  int64_t end = wf_cpu_min(offset_at(c->worker->run, *segment + 1), c->end);
  if (begin < end) *piece = piece_of(c, *segment, begin, end);
  return begin < end && !wf_cpu_fallback_skips(c->worker->run, piece);
}

static char *partial_of(const chunk *c, int64_t chunk_index, bool starts_here) {
  const wf_cpu_pass *pass = c->worker->pass;
  int64_t place = (c->group_index * pass->tasks.splits + chunk_index) * 2 + starts_here;
  return c->worker->run->workspace + (size_t)place * pass->tasks.partial_bytes;
}

static void leave_out(const chunk *c, int64_t begin, int64_t end) {
  begin = wf_cpu_max(begin, c->begin), end = wf_cpu_min(end, c->end);
  if (begin >= end) return;
  wf_cpu_group piece = piece_of(c, 0, begin, end);
  piece.left_out = true;
  wf_cpu_map_steps(c->worker, &piece, wf_cpu_fold_steps(c->worker, &piece, 0, 0), 0, piece.steps);
}

static void do_whole_segments(const chunk *c) {
  const wf_cpu_run *run = c->worker->run;
  for (int64_t segment = c->first_segment; segment < c->end_segment;) {
    if (wf_cpu_should_stop(c->worker)) return;
    int count = wf_cpu_do_short_segments(c->worker, &c->group, segment, c->end_segment, c->length);
    if (count == 0 && !is_long(c, segment)) {
      wf_cpu_group piece =
          piece_of(c, segment, offset_at(run, segment), offset_at(run, segment + 1));
      wf_cpu_do_group(c->worker, &piece);
    }
    segment += wf_cpu_max(count, 1);
  }
}

static void fold_chunk(wf_cpu_worker *worker, int64_t task) {
  const wf_cpu_pass *pass = worker->pass;
  chunk c = find_chunk(worker, task);
  int64_t end = wf_cpu_min(c.group_index + pass->tasks.groups_per_task, pass->panels.groups.count);
  for (; c.group_index < end; c.group_index++) {
    wf_cpu_find_group(worker->run, c.group_index, &c.group);
    do_whole_segments(&c);
    if (wf_cpu_maps(pass)) {
      leave_out(&c, 0, offset_at(worker->run, 0));
      leave_out(&c, offset_at(worker->run, pass->segments->axis.length),
                pass->segments->ragged.length);
    }
    for (int starts_here = 0; starts_here < 2; starts_here++) {
      int64_t segment;
      wf_cpu_group piece;
      if (wf_cpu_has(pass, WF_OPERAND_STATES) ||
          !find_long_piece(&c, starts_here, &segment, &piece))
        continue;
      const char *set = wf_cpu_fold_steps(worker, &piece, 0, piece.steps);
      if (set) wf_cpu_save_partial(worker, partial_of(&c, c.index, starts_here), set);
    }
  }
}

static void merge_pieces(wf_cpu_worker *worker, int64_t task) {
  chunk c = find_chunk(worker, task);
  int64_t segment;
  wf_cpu_group piece;
  if (!find_long_piece(&c, true, &segment, &piece)) return;
  for (int64_t i = c.index; i * c.length < offset_at(worker->run, segment + 1); i++) {
    wf_cpu_load_partial(worker, partial_of(&c, i, i == c.index));
    wf_cpu_cascade_add(worker, piece.slices);
  }
  char *set = wf_cpu_cascade_total(worker, piece.slices);
  piece =
      piece_of(&c, segment, offset_at(worker->run, segment), offset_at(worker->run, segment + 1));
  if (wf_cpu_maps(worker->pass))
    wf_cpu_save_partial(worker, partial_of(&c, c.index, true), set);
  else
    wf_cpu_write_results(worker, &piece, set);
}

static void map_pieces(wf_cpu_worker *worker, int64_t task) {
  chunk c = find_chunk(worker, task);
  for (int starts_here = 0; starts_here < 2; starts_here++) {
    int64_t segment;
    wf_cpu_group piece;
    if (!find_long_piece(&c, starts_here, &segment, &piece)) continue;
    int64_t owner = offset_at(worker->run, segment) / c.length;
    char *set = wf_cpu_has(worker->pass, WF_OPERAND_STATES)
                    ? wf_cpu_read_states(worker, &piece)
                    : wf_cpu_load_partial(worker, partial_of(&c, owner, true));
    wf_cpu_map_steps(worker, &piece, set, 0, piece.steps);
  }
}

void wf_cpu_run_segments(const wf_cpu_run *run) {
  const wf_cpu_pass *pass = run->pass;
  int64_t tasks =
      wf_cpu_ceil_div(pass->panels.groups.count, pass->tasks.groups_per_task) * pass->tasks.splits;
  wf_cpu_do_tasks(run, fold_chunk, tasks, pass->tasks.bytes);
  if (pass->tasks.splits == 1) return;
  if (!wf_cpu_has(pass, WF_OPERAND_STATES))
    wf_cpu_do_tasks(run, merge_pieces, tasks, (int64_t)pass->tasks.workspace_bytes);
  if (wf_cpu_maps(pass)) wf_cpu_do_tasks(run, map_pieces, tasks, pass->tasks.bytes);
}
