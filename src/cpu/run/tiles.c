#include "cpu/run/tiles.h"

#include <string.h>

#include "cpu/kept.h"

static wf_cpu_span span_of(const wf_cpu_box *box, wf_operand operand, int first, int count) {
  return (wf_cpu_span){box->offsets[operand], first, count, box->run[operand]};
}

// None of the first `count` positions has a greater offset.
static int64_t reach_of(const wf_cpu_box *box, wf_operand operand, int count) {
  int64_t units = box->unit == 1 ? count - 1 : (count - 1) / box->unit;
  return box->reach[operand] + units * wf_cpu_max(box->last_stride[operand], 0);
}

static wf_cpu_move move_of(const wf_cpu_worker *worker, wf_operand operand,
                           const wf_cpu_window *window, char *tile) {
  int size = worker->pass->operands.size[operand];
  char *data = worker->run->data[operand];
  return (wf_cpu_move){
      .memory = data + window->origin[operand] * size,
      .tile = tile,
      .end = data + (worker->pass->operands.last[operand] + 1) * size,
      .column_reach = reach_of(window->columns, operand, window->first_column + window->width),
      .size = size,
      .pitch = wf_cpu_padded(window->width),
      .rows = span_of(window->rows, operand, window->first_row, window->height),
      .columns = span_of(window->columns, operand, window->first_column, window->width)};
}

wf_cpu_rows wf_cpu_in_place(const wf_cpu_worker *worker, wf_operand operand,
                            const wf_cpu_window *window) {
  wf_cpu_offsets rows = window->rows->offsets[operand];
  int64_t offset = window->origin[operand] + window->first_column;
  if (rows.table)
    rows.table += window->first_row;
  else
    offset += window->first_row * rows.stride;
  return (wf_cpu_rows){worker->run->data[operand] + offset * worker->pass->operands.size[operand],
                       rows};
}

bool wf_cpu_can_overread(const wf_cpu_worker *worker, wf_operand operand,
                         const wf_cpu_window *window) {
  int64_t end = window->origin[operand] + window->first_column + window->width +
                reach_of(window->rows, operand, window->first_row + window->height);
  return (worker->pass->operands.last[operand] + 1 - end) * worker->pass->operands.size[operand] >=
         WF_CPU_EXTRA_BYTES;
}

static void convert_rows(const wf_cpu_worker *worker, wf_cpu_rows to, wf_dtype to_type,
                         wf_cpu_rows from, wf_dtype from_type, int height, int width) {
  if (!to.rows.table && !from.rows.table && to.rows.stride == width && from.rows.stride == width)
    width *= height, height = 1;
  const int size = WF_T_BYTES(from_type);
  // The processor does not follow short runs that lie apart.
  const bool prefetches = WF_CPU_KEEPS_EXTRA_LOOPS && height > 1 && !from.rows.table &&
                          from.rows.stride > (int64_t)2 * width;
  for (int row = 0; row < height; row++) {
    const char *source = from.data + wf_cpu_offset(from.rows, row) * size;
    if (prefetches)
      wf_cpu_prefetch_run(source, width * size, WF_CPU_ROWS_AHEAD * from.rows.stride * size);
    worker->pass->isa->routines->convert(to.data +
                                             wf_cpu_offset(to.rows, row) * WF_T_BYTES(to_type),
                                         to_type, source, from_type, (size_t)width);
  }
}

static wf_cpu_rows fetch_even(wf_cpu_worker *worker, wf_operand operand,
                              const wf_cpu_window *window, wf_dtype type, char *tile,
                              bool in_tile) {
  wf_dtype stored = worker->pass->operands.dtype[operand];
  int pitch = wf_cpu_padded(window->width), height = window->height;
  wf_cpu_offsets rows = window->rows->offsets[operand];
  wf_cpu_rows staged = {tile, {NULL, pitch}};
  if (!in_tile && !rows.table && rows.stride == 0) height = 1, staged.rows.stride = 0;

  if (wf_cpu_is_dense(window->columns, operand)) {
    wf_cpu_rows source = wf_cpu_in_place(worker, operand, window);
    bool whole_vectors = window->width == pitch && pitch * WF_T_BYTES(stored) % 64 == 0;
    if (!in_tile && wf_have_same_bits(type, stored) &&
        (whole_vectors || wf_cpu_can_overread(worker, operand, window)))
      return source;
    convert_rows(worker, staged, type, source, stored, height, window->width);
    return staged;
  }
  wf_cpu_move move =
      move_of(worker, operand, window, wf_have_same_bits(type, stored) ? tile : worker->raw);
  move.rows.count = height;
  move.ahead = worker->pass->prefetch.next_panel[operand] * move.size;

  worker->pass->isa->routines->gather(&move);
  if (move.tile != tile)
    worker->pass->isa->routines->convert(tile, type, move.tile, stored, (size_t)height * pitch);
  return staged;
}

// The move of a tile to an output, once it has the output's type.
static wf_cpu_move stage(wf_cpu_worker *worker, wf_operand operand, const wf_cpu_window *window,
                         wf_dtype type, char *tile) {
  wf_dtype stored = worker->pass->operands.dtype[operand];
  wf_cpu_move move =
      move_of(worker, operand, window, wf_have_same_bits(type, stored) ? tile : worker->raw);
  if (move.tile != tile)
    worker->pass->isa->routines->convert(move.tile, stored, tile, type,
                                         (size_t)window->height * move.pitch);
  return move;
}

static void store_even(wf_cpu_worker *worker, wf_operand operand, const wf_cpu_window *window,
                       wf_dtype type, char *tile) {
  if (wf_cpu_is_dense(window->columns, operand)) {
    convert_rows(worker, wf_cpu_in_place(worker, operand, window),
                 worker->pass->operands.dtype[operand],
                 (wf_cpu_rows){tile, {NULL, wf_cpu_padded(window->width)}}, type, window->height,
                 window->width);
    return;
  }
  wf_cpu_move move = stage(worker, operand, window, type, tile);
  worker->pass->isa->routines->scatter(&move);
}

static wf_cpu_window ragged_row(const wf_cpu_window *window, int row) {
  wf_cpu_window one = *window;
  one.first_row += row;
  one.height = 1;
  one.width = window->widths[one.first_row];
  one.widths = NULL;
  return one;
}

// Rows of differing widths, a row at a time.
static wf_cpu_rows fetch_ragged(wf_cpu_worker *worker, wf_operand operand,
                                const wf_cpu_window *window, wf_dtype type, char *tile) {
  const wf_cpu_pass *pass = worker->pass;
  const int pitch = wf_cpu_padded(window->width), size = WF_T_BYTES(type);
  const int64_t *starts = window->rows->offsets[operand].table + window->first_row;
  bool plain = wf_have_same_bits(type, pass->operands.dtype[operand]) &&
               wf_cpu_is_dense(window->columns, operand);
  for (int row = 0; row < window->height; row++) {
    char *to = tile + (size_t)row * pitch * size;
    int64_t start = window->origin[operand] + starts[row];
    if (plain &&
        start + pitch <= pass->operands.last[operand]) { // whole blocks are quicker to copy
      const char *from = worker->run->data[operand] + start * size;
      for (int at = 0; at < pitch * size; at += WF_CPU_LANES)
        memcpy(to + at, from + at, WF_CPU_LANES);
      continue;
    }
    wf_cpu_window one = ragged_row(window, row);
    if (one.width) fetch_even(worker, operand, &one, type, to, true);
  }
  return (wf_cpu_rows){tile, {NULL, pitch}};
}

static inline void scatter_columns(const wf_cpu_move *move, const uint8_t *heights,
                                   ptrdiff_t size) {
  const wf_cpu_move m = *move;
  const int64_t *starts = m.columns.offsets.table + m.columns.first, step = m.rows.offsets.stride;
  for (int column = 0; column < m.columns.count; column++) {
    char *to = m.memory + (starts[column] + m.rows.first * step) * size;
    const ptrdiff_t height =
        wf_cpu_min(heights[m.columns.first + column] - m.rows.first, m.rows.count);
    for (ptrdiff_t row = 0; row < height; row++)
      memcpy(to + row * step * size, m.tile + (row * m.pitch + column) * size, (size_t)size);
  }
}

// Columns of differing heights. No map has complex results.
static void store_columns(wf_cpu_worker *worker, wf_operand operand, const wf_cpu_window *window,
                          wf_dtype type, char *tile) {
  wf_cpu_move move = stage(worker, operand, window, type, tile);
  if (move.size == 1) scatter_columns(&move, window->heights, 1);
  if (move.size == 2) scatter_columns(&move, window->heights, 2);
  if (move.size == 4) scatter_columns(&move, window->heights, 4);
  if (move.size == 8) scatter_columns(&move, window->heights, 8);
}

wf_cpu_rows wf_cpu_fetch(wf_cpu_worker *worker, wf_operand operand, const wf_cpu_window *window,
                         wf_dtype type, char *tile, bool in_tile) {
  return window->widths ? fetch_ragged(worker, operand, window, type, tile)
                        : fetch_even(worker, operand, window, type, tile, in_tile);
}

void wf_cpu_store(wf_cpu_worker *worker, wf_operand operand, const wf_cpu_window *window,
                  wf_dtype type, char *tile) {
  if (window->heights)
    store_columns(worker, operand, window, type, tile);
  else if (!window->widths)
    store_even(worker, operand, window, type, tile);
  for (int row = 0; window->widths && row < window->height; row++) {
    wf_cpu_window one = ragged_row(window, row);
    if (one.width)
      store_even(worker, operand, &one, type,
                 tile + (size_t)row * wf_cpu_padded(window->width) * WF_T_BYTES(type));
  }
}
