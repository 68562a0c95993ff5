// Copies between strided memory and a tile: in runs where the tile's rows lie side by side in
// memory, by transposing where its columns do, and else an element at a time.
//
// AVX-512 uses AVX2's: a wider transposition would need more columns than many tiles have.
#ifndef __AVX512BW__
#include "cpu/vector/vector.h"

WF_FN char *row_at(const wf_cpu_move *move, int row, int size) {
  return move->memory + wf_cpu_offset(move->rows.offsets, move->rows.first + row) * size;
}

WF_FN ptrdiff_t column_at(const wf_cpu_move *move, int column, int size) {
  return wf_cpu_offset(move->columns.offsets, move->columns.first + column) * size;
}

WF_FN char *tile_at(const wf_cpu_move *move, int row, int column, int size) {
  return move->tile + ((ptrdiff_t)row * move->pitch + column) * size;
}

// How many positions from the span's `at` on lie side by side.
WF_FN int run_from(wf_cpu_span span, int at) {
  int run = at ? span.run : span.run - span.first % span.run;
  return run < span.count - at ? run : span.count - at;
}

WF_FN void copy(char *tile, char *memory, size_t bytes, bool inward) {
  memcpy(inward ? tile : memory, inward ? memory : tile, bytes);
}

WF_FN void move_elements(const wf_cpu_move *move, int row, int row_end, int first, int size,
                         bool inward) {
  const int64_t *table = move->columns.offsets.table;
  const ptrdiff_t step = move->columns.offsets.stride * size, count = move->columns.count - first;
  for (; count > 0 && row < row_end; row++) {
    char *memory = row_at(move, row, size), *tile = tile_at(move, row, first, size);
    if (table) {
      const int64_t *offsets = table + move->columns.first + first;
      _Pragma("GCC unroll 4") for (ptrdiff_t i = 0; i < count; i++)
          copy(tile + i * size, memory + offsets[i] * size, (size_t)size, inward);
      continue;
    }
    memory += column_at(move, first, size);
    if (inward && step == 0) {
      char value[16];
      memcpy(value, memory, (size_t)size);
      for (ptrdiff_t i = 0; i < count; i++) memcpy(tile + i * size, value, (size_t)size);
    } else if (inward && step == 2 * (ptrdiff_t)size) { // a step that the compiler can vectorise
      for (ptrdiff_t i = 0; i < count; i++)
        memcpy(tile + i * size, memory + 2 * i * size, (size_t)size);
    } else {
      _Pragma("GCC unroll 4") for (ptrdiff_t i = 0; i < count; i++)
          copy(tile + i * size, memory + i * step, (size_t)size, inward);
    }
  }
}

#include "cpu/vector/move_runs.h"
#include "cpu/vector/move_transposed.h"

// A build without types of this size still moves masks and indices, an element at a time.
WF_FN bool is_transposed(int size) {
  if (size == 1) return WF_KEEPS_INTEGERS || WF_KEEPS_T(WF_T_E4M3FN) || WF_KEEPS_T(WF_T_E5M2);
  return size < (WF_KEEPS_F64 ? 16 : 8);
}

WF_FN void move_sized(const wf_cpu_move *move, int size, bool inward) {
  if (is_transposed(size) && move->rows.run > 1 && move->rows.count > 1)
    move_transposed(move, size, inward);
  else
    move_elements(move, 0, move->rows.count, 0, size, inward);
}

// Where each row's run follows the last row's, a run of up to 8 bytes transposes as one element.
static void widen_elements(wf_cpu_move *move) {
  const wf_cpu_span columns = move->columns;
  const int run = columns.run, bytes = run * move->size, runs = columns.count / run;
  if (bytes > 8 || (bytes & (bytes - 1)) || columns.first % run || columns.count % run ||
      runs < 2 || move->rows.offsets.table || move->rows.offsets.stride != run)
    return;
  const int64_t *starts = columns.offsets.table + columns.first, step = starts[run] - starts[0];
  for (ptrdiff_t i = 2; i < runs; i++)
    if (starts[i * run] != starts[0] + i * step) return;
  if (step <= 0 || step % run) return;
  move->memory += starts[0] * move->size;
  move->columns = (wf_cpu_span){{NULL, step / run}, 0, runs, 1};
  move->rows.offsets.stride = 1;
  move->rows.run = move->rows.first + move->rows.count;
  move->pitch /= run;
  move->size = bytes;
}

WF_FN void move_any(const wf_cpu_move *given, bool inward) {
  wf_cpu_move move = *given;
  if (move.columns.run > 1) widen_elements(&move);
  if (move.columns.run > 1) {
    move_runs(&move, inward);
    return;
  }
  switch (move.size) {
  case 1: move_sized(&move, 1, inward); break;
  case 2: move_sized(&move, 2, inward); break;
  case 4: move_sized(&move, 4, inward); break;
  case 8: move_sized(&move, 8, inward); break;
  default:
    if (WF_KEEPS_T(WF_T_C128)) move_sized(&move, 16, inward);
  }
}

void WF_ISA_NAME(gather)(const wf_cpu_move *move) { move_any(move, true); }
void WF_ISA_NAME(scatter)(const wf_cpu_move *move) { move_any(move, false); }

#endif
