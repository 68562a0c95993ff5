// Moves elements between lines and tiles. A tile has a row for each step, and a column for each
// lane.
#include <stdlib.h>
#include <string.h>

#include "cpu/lines/lines.h"

#define INLINE static inline __attribute__((always_inline))

enum { PREFETCHED_STEPS = 16 };

static const wf_axis *axis_of(const wf_cpu_line_work *w) { return w->plan->problem.reduced; }
static bool is_ordered(const wf_cpu_line_work *w) {
  return w->plan->problem.dtype[WF_OPERAND_ORDER];
}

INLINE int64_t ordered(const wf_cpu_line_work *w, int64_t place) {
  const wf_problem *p = &w->plan->problem;
  if (!is_ordered(w)) return place;
  return wf_cpu_position_at(w->worker->run->data[WF_OPERAND_ORDER], p->dtype[WF_OPERAND_ORDER],
                            p->base[WF_OPERAND_ORDER] +
                                place * p->reduced[0].stride[WF_OPERAND_ORDER]);
}

// Row r of the tile has a lane's place `place + r`, for r from `first` to before `end`.
typedef struct {
  int64_t place;
  int first, end;
} column;

INLINE column column_of(const wf_cpu_line_work *w, int lane) {
  const wf_cpu_tile *tile = w->tile;
  const wf_cpu_lines *lines = tile->lines;
  int64_t shift = lines->is_even ? lane * lines->spacing : 0;
  int64_t begin = lines->begin[lines->is_even ? 0 : lane] + shift,
          end = lines->end[lines->is_even ? 0 : lane] + shift;
  int count = (int)wf_cpu_max(wf_cpu_min(end - begin - tile->done, tile->steps), 0);
  if (w->plan->problem.reverse)
    return (column){end - tile->done - tile->steps, tile->steps - count, tile->steps};
  return (column){begin + tile->done, 0, count};
}

// Whether every row has the same offsets from lane to lane.
static bool is_regular(const wf_cpu_line_work *w) {
  return w->tile->lines->is_even && (!is_ordered(w) || w->tile->lines->spacing == 0);
}

// Where a regular tile lies.
typedef struct {
  int64_t first, lane_stride;
  wf_cpu_offsets rows;
} placement;

static placement place(const wf_cpu_line_work *w, wf_operand operand, int64_t *table) {
  const wf_cpu_lines *lines = w->tile->lines;
  int64_t stride = axis_of(w)->stride[operand], first = column_of(w, 0).place;
  placement at = {lines->origin[operand],
                  lines->lane_stride[operand] + lines->spacing * stride,
                  {NULL, stride}};
  if (!is_ordered(w)) {
    at.first += first * stride;
    return at;
  }
  for (int row = 0; row < w->tile->steps; row++) table[row] = ordered(w, first + row) * stride;
  at.rows.table = table;
  return at;
}

INLINE void move_columns_sized(const wf_cpu_line_work *w, wf_operand operand, char *tile,
                               ptrdiff_t size, bool inward) {
  const wf_cpu_lines *lines = w->tile->lines;
  const ptrdiff_t step = axis_of(w)->stride[operand] * size, pitch = w->tile->pitch * size;
  for (int lane = 0; lane < lines->count; lane++, tile += size) {
    column own = column_of(w, lane);
    char *line = w->worker->run->data[operand] +
                 (lines->origin[operand] + lane * lines->lane_stride[operand]) * size;
    for (int row = own.first; row < own.end; row++) {
      char *element = line + ordered(w, own.place + row) * step;
      memcpy(inward ? tile + row * pitch : element, inward ? element : tile + row * pitch,
             (size_t)size);
    }
  }
}

static void move_columns(const wf_cpu_line_work *w, wf_operand operand, char *tile, bool inward) {
  switch (w->plan->pass->operands.size[operand]) {
  case 1: move_columns_sized(w, operand, tile, 1, inward); break;
  case 2: move_columns_sized(w, operand, tile, 2, inward); break;
  case 4: move_columns_sized(w, operand, tile, 4, inward); break;
  case 8: move_columns_sized(w, operand, tile, 8, inward); break;
  default: move_columns_sized(w, operand, tile, 16, inward);
  }
}

static void convert(const wf_cpu_line_work *w, char *to, wf_dtype to_type, const char *from,
                    wf_dtype from_type, int count) {
  w->plan->pass->isa->routines->convert(to, to_type, from, from_type, (size_t)count);
}

// Copies between an operand and a tile of `type`. `at` is NULL unless the tile is regular.
static void move(const wf_cpu_line_work *w, wf_operand operand, const placement *at, wf_dtype type,
                 char *tile, bool inward) {
  const wf_cpu_operands *operands = &w->plan->pass->operands;
  const wf_cpu_routines *routines = w->plan->pass->isa->routines;
  const int size = operands->size[operand], steps = w->tile->steps, pitch = w->tile->pitch,
            count = w->tile->lines->count;
  const wf_dtype stored = operands->dtype[operand];
  char *data = w->worker->run->data[operand];
  for (int row = 0; at && at->lane_stride == 1 && row < steps; row++) {
    char *memory = data + (at->first + wf_cpu_offset(at->rows, row)) * size;
    char *held = tile + (ptrdiff_t)row * pitch * WF_T_BYTES(type);
    inward ? convert(w, held, type, memory, stored, count)
           : convert(w, memory, stored, held, type, count);
  }
  if (at && at->lane_stride == 1) return;
  char *raw = wf_have_same_bits(type, stored) ? tile : w->raw;
  if (!inward && raw != tile) convert(w, raw, stored, tile, type, steps * pitch);
  if (at) {
    bool are_rows_adjacent = !at->rows.table && at->rows.stride == 1;
    // Lines that lie far apart may all share one set of the cache, so few are taken at a time.
    int band = are_rows_adjacent && llabs(at->lane_stride) > WF_CPU_CHAIN
                   ? (int)wf_cpu_max(32 / size, 8)
                   : count;
    for (int first = 0; first < count; first += band)
      (inward ? routines->gather : routines->scatter)(&(wf_cpu_move){
          .memory = data + at->first * size,
          .tile = raw + (ptrdiff_t)first * size,
          .end = data + (operands->last[operand] + 1) * size,
          .column_reach = wf_cpu_max((count - 1) * at->lane_stride, 0),
          .ahead =
              (ptrdiff_t)size * (w->tile->lines->longest > steps ? steps : count * at->lane_stride),
          .size = size,
          .pitch = pitch,
          .rows = {at->rows, 0, steps, are_rows_adjacent ? steps : 1},
          .columns = {{NULL, at->lane_stride}, first, (int)wf_cpu_min(band, count - first), 1}});
  } else {
    move_columns(w, operand, raw, inward);
  }
  if (inward && raw != tile) convert(w, tile, type, raw, stored, steps * pitch);
}

// Rows that lie apart are too short for the processor to notice. Inline, or gcc drops the call as
// one that has no effect.
INLINE void prefetch_rows(const wf_cpu_line_work *w) {
  const wf_cpu_lines *lines = w->tile->lines;
  const int64_t size = w->plan->pass->operands.size[WF_OPERAND_X];
  int64_t first =
      column_of(w, 0).place + (w->plan->problem.reverse ? -PREFETCHED_STEPS : PREFETCHED_STEPS);
  int64_t end = wf_cpu_min(first + w->tile->steps, axis_of(w)->length);
  for (int64_t place = wf_cpu_max(first, 0); place < end; place++) {
    const char *row =
        w->worker->run->data[WF_OPERAND_X] +
        (lines->origin[WF_OPERAND_X] + ordered(w, place) * axis_of(w)->stride[WF_OPERAND_X]) * size;
    wf_cpu_prefetch_run(row, (int)(lines->count * size), 0);
  }
}

static wf_cpu_view fetch(const wf_cpu_line_work *w, wf_operand operand, wf_dtype type, char *room,
                         int64_t *table) {
  const wf_cpu_operands *operands = &w->plan->pass->operands;
  wf_cpu_view view = {room, {NULL, w->tile->pitch}, WF_CPU_LANES};
  if (!is_regular(w)) {
    move(w, operand, NULL, type, room, true);
    return view;
  }
  placement at = place(w, operand, table);
  if (operand == WF_OPERAND_X && at.lane_stride == 1 && w->tile->lines->spacing == 0)
    prefetch_rows(w);
  if (operand != WF_OPERAND_MASK && at.lane_stride == 1 &&
      w->tile->lines->count == w->tile->pitch && wf_have_same_bits(type, operands->dtype[operand]))
    return (wf_cpu_view){w->worker->run->data[operand] + at.first * operands->size[operand],
                         at.rows, WF_CPU_LANES};
  move(w, operand, &at, type, room, true);
  return view;
}

static wf_cpu_view find_valid(const wf_cpu_line_work *w) {
  const wf_cpu_pass *pass = w->plan->pass;
  wf_cpu_tile *tile = w->tile;
  const wf_cpu_lines *lines = tile->lines;
  const ptrdiff_t pitch = tile->pitch;
  const wf_dtype type = (wf_dtype)w->fold->kernel->input[0];
  uint8_t *flags = (uint8_t *)w->valid;
  if (!wf_cpu_is_masked(pass) && lines->is_even && lines->count == pitch && !lines->are_left_out)
    return (wf_cpu_view){0};
  bool has_mask = wf_cpu_has(pass, WF_OPERAND_MASK) && !lines->are_left_out;
  // Where lines are uneven, a mask is only read as far as each goes.
  memset(flags, lines->is_even && !lines->are_left_out, (size_t)(tile->steps * pitch));
  if (has_mask) fetch(w, WF_OPERAND_MASK, WF_BOOL, w->valid, tile->offsets[WF_CPU_INPUTS]);
  for (int lane = 0; !lines->is_even && !has_mask && lane < lines->count; lane++) {
    column own = column_of(w, lane);
    for (int row = own.first; row < own.end; row++) flags[row * pitch + lane] = 1;
  }
  for (int row = 0; row < tile->steps; row++, flags += pitch) {
    memset(flags + lines->count, 0, (size_t)(pitch - lines->count));
    const char *x = (const char *)tile->batch.x.data +
                    wf_cpu_offset(tile->batch.x.steps, row) * WF_T_BYTES(type);
    if (pass->operands.skip_nan) pass->isa->routines->drop_nans(flags, x, type, (size_t)pitch);
  }
  return (wf_cpu_view){w->valid, {NULL, pitch}, WF_CPU_LANES};
}

static wf_cpu_view find_indices(const wf_cpu_line_work *w) {
  wf_cpu_tile *tile = w->tile;
  const wf_cpu_lines *lines = tile->lines;
  const int64_t stride = axis_of(w)->stride[WF_OPERAND_INDEX],
                origin = lines->origin[WF_OPERAND_INDEX];
  int64_t *index = (int64_t *)w->index;
  tile->has_own_indices = is_ordered(w) && !is_regular(w);
  memset(index, 0,
         sizeof *index * (size_t)(tile->has_own_indices ? tile->steps * tile->pitch : tile->pitch));
  wf_cpu_view view = {index, {NULL, tile->has_own_indices ? 0 : stride}, WF_CPU_LANES};
  if (is_ordered(w) && is_regular(w))
    view.steps = place(w, WF_OPERAND_INDEX, tile->offsets[WF_CPU_INPUTS]).rows;
  for (int lane = 0; lane < lines->count; lane++) {
    column own = column_of(w, lane);
    // Each of several segments counts from its own start.
    index[lane] =
        origin +
        (is_ordered(w) ? 0 : own.place - (lines->is_even ? 0 : lines->begin[lane])) * stride;
    for (int row = own.first; tile->has_own_indices && row < own.end; row++)
      index[row * tile->pitch + lane] = origin + ordered(w, own.place + row) * stride;
  }
  return view;
}

void wf_cpu_fetch_tile(const wf_cpu_line_work *w, const wf_cpu_lines *lines, int64_t done,
                       int steps, bool for_map) {
  static const uint64_t zeros[2 * WF_CPU_LANES]; // a block of the widest type
  const wf_cpu_pass *pass = w->plan->pass;
  wf_cpu_tile *tile = w->tile;
  tile->lines = lines;
  tile->done = done;
  tile->steps = steps;
  tile->pitch = wf_cpu_padded(lines->count);
  tile->has_own_indices = false;
  tile->batch = (wf_cpu_batch){.blocks = wf_cpu_blocks(lines->count), .params = w->params};
  wf_cpu_view *views[] = {&tile->batch.x, &tile->batch.y, &tile->batch.z, &tile->batch.w};
  for (int i = 0; i < WF_CPU_INPUTS; i++) {
    views[i]->data = zeros;
    if (wf_cpu_has(pass, i) && (for_map || !(pass->operands.map_only & WF_OPERAND_BIT(i))))
      *views[i] = fetch(w, i, wf_cpu_input_type(w->fold->kernel, i), w->input[i], tile->offsets[i]);
  }
  tile->batch.valid = find_valid(w);
  if (w->fold->indexed) tile->batch.index = find_indices(w);
}

// A tile that is scanned backwards follows no order, and so has no tables.
INLINE void start_at(wf_cpu_view *view, int row, int64_t size, bool reverse) {
  if (view->steps.table)
    view->steps.table += row;
  else
    view->data = (const char *)view->data + row * view->steps.stride * size;
  if (reverse) view->steps.stride = -view->steps.stride;
}

wf_cpu_batch wf_cpu_steps_of_tile(const wf_cpu_line_work *w, int first, int count) {
  const wf_cpu_tile *tile = w->tile;
  const bool reverse = w->plan->problem.reverse;
  const int row = reverse ? tile->steps - 1 - first : first;
  wf_cpu_batch batch = tile->batch;
  batch.steps = count;
  wf_cpu_view *views[] = {&batch.x, &batch.y, &batch.z, &batch.w};
  for (int i = 0; i < WF_CPU_INPUTS; i++)
    if (wf_cpu_has(w->plan->pass, i))
      start_at(views[i], row, WF_T_BYTES(wf_cpu_input_type(w->fold->kernel, i)), reverse);
  if (batch.valid.data) start_at(&batch.valid, row, 1, reverse);
  if (!batch.index.data) return batch;
  if (tile->has_own_indices) {
    batch.index.data = (const int64_t *)batch.index.data + (ptrdiff_t)row * tile->pitch;
  } else if (batch.index.steps.table) {
    batch.index.steps.table += row;
  } else { // the steps' indices are added to the lanes', which must be those of the first
    int64_t *moved = (int64_t *)w->index + tile->pitch;
    for (int lane = 0; lane < tile->pitch; lane++)
      moved[lane] = ((const int64_t *)w->index)[lane] + row * batch.index.steps.stride;
    batch.index.data = moved;
    if (reverse) batch.index.steps.stride = -batch.index.steps.stride;
  }
  return batch;
}

void wf_cpu_store_tile(const wf_cpu_line_work *w, wf_operand output, wf_dtype type, char *values) {
  int64_t table[WF_CPU_MAX_ROWS];
  placement at = is_regular(w) ? place(w, output, table) : (placement){0};
  move(w, output, is_regular(w) ? &at : NULL, type, values, false);
}

INLINE void copy_sized(char *packed, char *memory, ptrdiff_t stride, int count, ptrdiff_t size,
                       bool inward) {
  for (ptrdiff_t i = 0; i < count; i++)
    memcpy(inward ? packed + i * size : memory + i * stride * size,
           inward ? memory + i * stride * size : packed + i * size, (size_t)size);
}

static void move_strided(const wf_cpu_line_work *w, wf_operand operand, int64_t first,
                         int64_t stride, int count, wf_dtype type, char *values, bool inward) {
  const wf_dtype stored = w->plan->problem.dtype[operand];
  const ptrdiff_t size = WF_T_BYTES(stored);
  char *memory = w->worker->run->data[operand] + first * size,
       *packed = stride == 1 ? memory : w->raw;
  if (!inward) convert(w, packed, stored, values, type, count);
  if (stride != 1 && size == 4) copy_sized(packed, memory, stride, count, 4, inward);
  if (stride != 1 && size == 8) copy_sized(packed, memory, stride, count, 8, inward);
  if (stride != 1 && size != 4 && size != 8)
    copy_sized(packed, memory, stride, count, size, inward);
  if (inward) convert(w, values, type, packed, stored, count);
}

void wf_cpu_move_lanes(const wf_cpu_line_work *w, wf_operand operand, wf_dtype type, char *values,
                       bool inward) {
  const wf_cpu_lines *lines = w->lines;
  move_strided(w, operand, lines->origin[operand], lines->lane_stride[operand], lines->count, type,
               values, inward);
}

static int64_t step_of(const wf_cpu_line_work *w, wf_operand operand) {
  return w->plan->problem.reverse ? -axis_of(w)->stride[operand] : axis_of(w)->stride[operand];
}

char *wf_cpu_line_in_place(const wf_cpu_line_work *w, wf_operand operand, const int64_t *origin,
                           int64_t position, wf_dtype type) {
  if (step_of(w, operand) != 1 || !wf_have_same_bits(type, w->plan->problem.dtype[operand]))
    return NULL;
  return w->worker->run->data[operand] +
         (origin[operand] + position * axis_of(w)->stride[operand]) * WF_T_BYTES(type);
}

const void *wf_cpu_read_line(const wf_cpu_line_work *w, wf_operand operand, const int64_t *origin,
                             int64_t position, int count, wf_dtype type, char *room) {
  const char *in_place = wf_cpu_line_in_place(w, operand, origin, position, type);
  if (in_place) return in_place;
  move_strided(w, operand, origin[operand] + position * axis_of(w)->stride[operand],
               step_of(w, operand), count, type, room, true);
  return room;
}

void wf_cpu_write_line(const wf_cpu_line_work *w, wf_operand output, int64_t position, int count,
                       wf_dtype type, char *values) {
  move_strided(w, output, w->lines->origin[output] + position * axis_of(w)->stride[output],
               step_of(w, output), count, type, values, false);
}

wf_cpu_row wf_cpu_read_row(const wf_cpu_line_work *w, const int64_t *origin, int64_t position,
                           int count) {
  const wf_cpu_pass *pass = w->plan->pass;
  const int *types = w->fold->kernel->input;
  wf_cpu_row row = {.count = count,
                    .index = (uint64_t)(origin[WF_OPERAND_INDEX] +
                                        position * axis_of(w)->stride[WF_OPERAND_INDEX]),
                    .index_step = (uint64_t)step_of(w, WF_OPERAND_INDEX),
                    .exclusive = w->plan->problem.exclusive};
  for (int i = 0; i < WF_OPERAND_W; i++)
    if (wf_cpu_has(pass, i))
      row.input[i] =
          wf_cpu_read_line(w, i, origin, position, count, (wf_dtype)types[i], w->input[i]);
  if (!wf_cpu_is_masked(pass)) return row;
  row.valid = memset(w->valid, 1, (size_t)count);
  if (wf_cpu_has(pass, WF_OPERAND_MASK))
    memmove(w->valid,
            wf_cpu_read_line(w, WF_OPERAND_MASK, origin, position, count, WF_BOOL, w->valid),
            (size_t)count);
  if (pass->operands.skip_nan)
    pass->isa->routines->drop_nans((uint8_t *)w->valid, row.input[0], (wf_dtype)types[0],
                                   (size_t)count);
  return row;
}
