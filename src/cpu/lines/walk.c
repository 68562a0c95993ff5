// Folds, scans and maps some lines, a tile at a time. A kernel's `merge` always gets the earlier
// state first.
#include <string.h>

#include "cpu/lines/lines.h"
#include "cpu/run/lanes.h"

static const wf_cpu_kernel *kernel_of(const wf_cpu_line_work *w) { return w->fold->kernel; }

static int blocks_of(const wf_cpu_line_work *w) {
  return wf_cpu_blocks(wf_cpu_goes_by_pieces(w) ? w->plan->lanes : w->lines->count);
}

static void copy(const wf_cpu_line_work *w, char *to, const char *from) {
  // NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): sets lie in scratch
  memcpy(to, from, (size_t)blocks_of(w) * kernel_of(w)->block_bytes);
}

static void merge(const wf_cpu_line_work *w, char *earlier, const char *later) {
  kernel_of(w)->merge(earlier, later, blocks_of(w), w->params);
}

static char *blank_copy(const wf_cpu_line_work *w, int set) {
  copy(w, wf_cpu_set_at(w, set), wf_cpu_set_at(w, WF_CPU_BLANK_SET));
  return wf_cpu_set_at(w, set);
}

static void set_argument(const wf_cpu_line_work *w, const wf_cpu_argument *argument, char *set) {
  const wf_operand operand = (wf_operand)(WF_OPERAND_SLICE + argument->number);
  const ptrdiff_t size = WF_T_BYTES(argument->type);
  bool is_given = wf_cpu_has(w->plan->pass, operand) && !w->lines->are_left_out;
  if (is_given) wf_cpu_move_lanes(w, operand, (wf_dtype)argument->type, w->values, true);
  for (ptrdiff_t lane = 0; lane < (ptrdiff_t)blocks_of(w) * WF_CPU_LANES; lane++)
    memcpy(set + lane / WF_CPU_LANES * kernel_of(w)->block_bytes + argument->in_block +
               lane % WF_CPU_LANES * size,
           is_given ? w->values + wf_cpu_min(lane, w->lines->count - 1) * size
                    : (const char *)w->params + argument->in_params,
           (size_t)size);
}

size_t wf_cpu_open_lines(const wf_cpu_line_work *w) {
  char *blank = wf_cpu_set_at(w, WF_CPU_BLANK_SET);
  kernel_of(w)->clear(blank, blocks_of(w), w->params);
  for (int a = 0; a < kernel_of(w)->argument_count; a++)
    set_argument(w, &kernel_of(w)->arguments[a], blank);
  blank_copy(w, WF_CPU_STEP_SET);
  return (size_t)blocks_of(w) * kernel_of(w)->block_bytes;
}

// ---- Carries ----

// The fold of all so far, as a tree, so that no chain of roundings is long.
typedef struct {
  int first_set;
  int filled[WF_CPU_CARRY_LEVELS];
} carry;

static void add_to_carry(const wf_cpu_line_work *w, carry *c, const char *set) {
  for (int level = 0;; level++) {
    char *sum = wf_cpu_set_at(w, c->first_set + level);
    (c->filled[level] ? merge : copy)(w, sum, set);
    if (level + 1 == w->plan->levels) c->filled[level] = 0; // the last level takes any number
    if (++c->filled[level] < WF_CPU_CHAIN) return;
    c->filled[level] = 0;
    set = sum;
  }
}

// `start` may be NULL, for nothing.
static void merge_carry(const wf_cpu_line_work *w, char *to, const char *start, const carry *c) {
  if (start && start != to) copy(w, to, start);
  for (int level = w->plan->levels; level-- > 0;) {
    if (!c->filled[level]) continue;
    (start ? merge : copy)(w, to, wf_cpu_set_at(w, c->first_set + level));
    start = to;
  }
  if (!start) copy(w, to, wf_cpu_set_at(w, WF_CPU_BLANK_SET));
}

// ---- Tiles ----

static void accumulate(const wf_cpu_line_work *w, char *set, int first, int count) {
  wf_cpu_batch batch = wf_cpu_steps_of_tile(w, first, count);
  kernel_of(w)->accumulate(set, &batch);
}

static void add_steps(const wf_cpu_line_work *w, carry *c, int first, int end) {
  char *set = wf_cpu_set_at(w, WF_CPU_STEP_SET);
  for (int count = w->tile->has_own_indices ? 1 : end - first; first < end; first += count) {
    accumulate(w, set, first, count);
    add_to_carry(w, c, set);
  }
}

// Returns the results' type.
static wf_dtype finish(const wf_cpu_line_work *w, char *set, int count, int output, char *values) {
  // A user's finish might divide by the count of a lane that stands for no line.
  if (w->fold->kind == WF_FOLD_USER)
    wf_cpu_copy_lanes(kernel_of(w), (wf_cpu_lane_copy){set, set, wf_cpu_padded(count) - count,
                                                       count, 0, 0, NULL});
  wf_dtype stored =
      w->plan->problem.dtype[WF_OPERAND_OUTPUT + w->fold->first_output + output % WF_ELEMENT_STEP];
  return (wf_dtype)kernel_of(w)->finish(values, set, wf_cpu_blocks(count), w->params, output,
                                        wf_is_complex(stored));
}

// Each few steps start afresh from `start` and the carry, to which they are then added.
static void scan_tile(const wf_cpu_line_work *w, const char *start, carry *c, bool goes_on) {
  const wf_cpu_tile *tile = w->tile;
  const wf_problem *problem = &w->plan->problem;
  char *running = wf_cpu_set_at(w, WF_CPU_RUNNING_SET), *one = wf_cpu_set_at(w, WF_CPU_STEP_SET);
  wf_dtype types[WF_MAX_OUTPUTS] = {0};
  for (int first = 0; first < tile->steps; first += WF_CPU_CHAIN) {
    int end = (int)wf_cpu_min(first + WF_CPU_CHAIN, tile->steps);
    merge_carry(w, running, start, c);
    if (goes_on || end < tile->steps) add_steps(w, c, first, end);
    for (int step = first; step < end; step++) {
      accumulate(w, one, step, 1);
      if (!problem->exclusive) merge(w, running, one);
      ptrdiff_t row = problem->reverse ? tile->steps - 1 - step : step;
      for (int k = 0; k < w->fold->outputs; k++) {
        char *values = w->values + (size_t)k * w->plan->tile_bytes;
        // Only a first call shows how long the rows are.
        if (!types[k]) types[k] = finish(w, running, tile->lines->count, k, values);
        finish(w, running, tile->lines->count, k,
               values + row * tile->pitch * WF_T_BYTES(types[k]));
      }
      if (problem->exclusive) merge(w, running, one);
    }
  }
  for (int k = 0; k < w->fold->outputs; k++)
    wf_cpu_store_tile(w, (wf_operand)(WF_OPERAND_OUTPUT + w->fold->first_output + k), types[k],
                      w->values + (size_t)k * w->plan->tile_bytes);
}

static void map_tile(const wf_cpu_line_work *w, const char *set) {
  const wf_cpu_folds *folds = &w->plan->pass->folds;
  const wf_cpu_tile *tile = w->tile;
  for (int first = 0, count = tile->has_own_indices ? 1 : tile->steps; first < tile->steps;
       first += count) {
    wf_cpu_view values[WF_MAX_OUTPUTS];
    for (int k = 0; k < folds->map_outputs; k++)
      values[k] = (wf_cpu_view){w->values + (size_t)k * w->plan->tile_bytes +
                                    (ptrdiff_t)first * tile->pitch * WF_T_BYTES(folds->map_type[k]),
                                {NULL, tile->pitch},
                                WF_CPU_LANES};
    wf_cpu_batch batch = wf_cpu_steps_of_tile(w, first, count);
    kernel_of(w)->map(values, set, &batch);
  }
  for (int k = 0; k < folds->map_outputs; k++)
    wf_cpu_store_tile(w, (wf_operand)(WF_OPERAND_OUTPUT + k), folds->map_type[k],
                      w->values + (size_t)k * w->plan->tile_bytes);
}

// Fetches the tile that follows `*done` steps, and counts its own.
static void fetch_next(const wf_cpu_line_work *w, int64_t *done, bool for_map) {
  const wf_cpu_lines *lines = w->lines;
  const int64_t left = lines->longest - *done;
  if (!wf_cpu_goes_by_pieces(w)) {
    wf_cpu_fetch_tile(w, lines, *done, (int)wf_cpu_min(left, w->plan->steps), for_map);
    *done += w->tile->steps;
    return;
  }
  static const int64_t no_strides[WF_OPERANDS];
  const bool reverse = w->plan->problem.reverse;
  wf_cpu_lines *pieces = w->pieces;
  memcpy(pieces->origin, lines->origin, sizeof pieces->origin);
  pieces->lane_stride = no_strides;
  pieces->is_even = true;
  pieces->are_left_out = lines->are_left_out;
  pieces->longest = wf_cpu_min(wf_cpu_ceil_div(left, w->plan->lanes), w->plan->steps);
  pieces->count = (int)wf_cpu_min(left / pieces->longest, w->plan->lanes);
  pieces->spacing = reverse ? -pieces->longest : pieces->longest;
  pieces->begin[0] = reverse ? lines->end[0] - *done - pieces->longest : lines->begin[0] + *done;
  pieces->end[0] = pieces->begin[0] + pieces->longest;
  wf_cpu_fetch_tile(w, pieces, 0, (int)pieces->longest, for_map);
  *done += pieces->count * pieces->longest;
}

// ---- The pieces of one line. Every lane of that line's own sets holds the same state ----

// Returns the set in which each piece has the fold of those up to it. It is one of two.
static char *scan_across_lanes(const wf_cpu_line_work *w) {
  int count = w->pieces->count, current = WF_CPU_PIECE_SET, other = WF_CPU_SHIFTED_SET;
  carry own = {.first_set = WF_CPU_NAMED_SETS + w->plan->levels};
  add_steps(w, &own, 0, w->tile->steps);
  merge_carry(w, wf_cpu_set_at(w, current), NULL, &own);
  for (int distance = 1; distance < count; distance *= 2) {
    char *shifted = blank_copy(w, other);
    wf_cpu_copy_lanes(kernel_of(w), (wf_cpu_lane_copy){shifted, wf_cpu_set_at(w, current),
                                                       count - distance, distance, 0, 1, NULL});
    merge(w, shifted, wf_cpu_set_at(w, current));
    other = current;
    current = WF_CPU_PIECE_SET + WF_CPU_SHIFTED_SET - other;
  }
  return wf_cpu_set_at(w, current);
}

static void do_pieces(const wf_cpu_line_work *w, const char *start, carry *line) {
  const int count = w->pieces->count;
  char *scanned = scan_across_lanes(w), *total = wf_cpu_set_at(w, WF_CPU_TOTAL_SET);
  for (int lane = 0; lane < w->plan->lanes; lane += WF_CPU_LANES)
    wf_cpu_copy_lanes(kernel_of(w),
                      (wf_cpu_lane_copy){total, scanned, WF_CPU_LANES, lane, count - 1, 0, NULL});
  if (start) {
    char *before = blank_copy(w, WF_CPU_RUNNING_SET);
    wf_cpu_copy_lanes(kernel_of(w), (wf_cpu_lane_copy){before, scanned, count - 1, 1, 0, 1, NULL});
    merge_carry(w, scanned, start, line);
    merge(w, scanned, before);
    scan_tile(w, scanned, &(carry){.first_set = WF_CPU_NAMED_SETS + w->plan->levels}, false);
  }
  add_to_carry(w, line, total);
}

// ---- Lines ----

enum { ROW_ELEMENTS = 2048 };

// Only the first lane of its sets means anything. A row of nothing tells the results' type.
static void scan_row(const wf_cpu_line_work *w, const char *start, carry *c, int64_t *done) {
  const wf_cpu_lines *lines = w->lines;
  int count = (int)wf_cpu_min(lines->longest - *done, ROW_ELEMENTS);
  int64_t position = w->plan->problem.reverse ? lines->end[0] - 1 - *done : lines->begin[0] + *done;
  char *set = blank_copy(w, WF_CPU_RUNNING_SET);
  wf_cpu_row row = wf_cpu_read_row(w, lines->origin, position, count);
  const wf_operand output = (wf_operand)(WF_OPERAND_OUTPUT + w->fold->first_output);
  wf_dtype type = (wf_dtype)kernel_of(w)->scan_row(NULL, set, &(wf_cpu_row){0}, w->params);
  char *direct = start ? wf_cpu_line_in_place(w, output, lines->origin, position, type) : NULL;
  merge_carry(w, set, start, c);
  kernel_of(w)->scan_row(direct || !start ? direct : w->values, set, &row, w->params);
  if (start && !direct) wf_cpu_write_line(w, output, position, count, type, w->values);
  add_to_carry(w, c, set);
  *done += count;
}

bool wf_cpu_fold_lines(const wf_cpu_line_work *w, const char *start, bool needs_total) {
  carry c = {.first_set = WF_CPU_NAMED_SETS};
  for (int64_t done = 0; done < w->lines->longest;) {
    if (wf_cpu_stops_lines(w, (int64_t)w->plan->lanes * w->plan->steps)) return false;
    if (w->plan->by_rows && w->lines->is_even && !w->lines->are_left_out) {
      scan_row(w, start, &c, &done);
      continue;
    }
    fetch_next(w, &done, false);
    if (wf_cpu_goes_by_pieces(w))
      do_pieces(w, start, &c);
    else if (!start && w->plan->problem.job != WF_JOB_SCAN)
      add_steps(w, &c, 0, w->tile->steps);
    else if (start)
      scan_tile(w, start, &c, needs_total || done < w->lines->longest);
    else // as scan_tile adds them, for the same bits
      for (int first = 0; first < w->tile->steps; first += WF_CPU_CHAIN)
        add_steps(w, &c, first, (int)wf_cpu_min(first + WF_CPU_CHAIN, w->tile->steps));
  }
  if (needs_total) merge_carry(w, wf_cpu_set_at(w, WF_CPU_TOTAL_SET), NULL, &c);
  return true;
}

bool wf_cpu_map_lines(const wf_cpu_line_work *w, const char *set) {
  for (int64_t done = 0; done < w->lines->longest;) {
    if (wf_cpu_stops_lines(w, (int64_t)w->plan->lanes * w->plan->steps)) return false;
    fetch_next(w, &done, true);
    map_tile(w, set);
  }
  return true;
}

static char *stored_states(const wf_cpu_line_work *w, wf_operand operand) {
  return w->worker->run->data[operand] + w->lines->origin[operand] * w->plan->problem.stored_bytes;
}

void wf_cpu_read_line_states(const wf_cpu_line_work *w, char *set) {
  bool is_one = wf_cpu_goes_by_pieces(w);
  copy(w, set, wf_cpu_set_at(w, WF_CPU_BLANK_SET));
  wf_cpu_unpack(kernel_of(w), set, stored_states(w, WF_OPERAND_STATES),
                w->plan->problem.stored_bytes,
                (wf_cpu_offsets){NULL, is_one ? 0 : w->lines->lane_stride[WF_OPERAND_STATES]},
                is_one ? w->plan->lanes : w->lines->count);
}

void wf_cpu_write_line_results(const wf_cpu_line_work *w, char *set) {
  const wf_problem *problem = &w->plan->problem;
  if (problem->writes_states) {
    wf_cpu_pack(kernel_of(w), stored_states(w, WF_OPERAND_OUTPUT), problem->stored_bytes,
                (wf_cpu_offsets){NULL, w->lines->lane_stride[WF_OPERAND_OUTPUT]}, set,
                w->lines->count);
    return;
  }
  wf_cpu_line_work moved = *w;
  wf_cpu_lines lines = *w->lines;
  moved.lines = &lines;
  for (int k = 0; k < w->fold->outputs; k++) {
    const int output = w->fold->first_output + k;
    for (int element = 0; element == 0 || element < problem->arrays[output].length; element++) {
      wf_cpu_move_lanes(&moved, (wf_operand)(WF_OPERAND_OUTPUT + output),
                        finish(w, set, lines.count, k + element * WF_ELEMENT_STEP, w->values),
                        w->values, false);
      lines.origin[WF_OPERAND_OUTPUT + output] += problem->arrays[output].stride;
    }
  }
}
