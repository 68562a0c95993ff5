// Copies between strided memory and a tile: in runs where the tile's rows lie side by side in
// memory, by transposing where its columns do, and else an element at a time.
#define NO_WIDE_VECTORS // a wider transposition would need more columns than many tiles have
#include "cpu/vector/vector.h"

#define PARTS (VECTOR_BYTES / 16) // a vector is transposed in parts of 16 bytes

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

// Copies the same run of every row, as pieces of `piece` bytes, the last of which may overlap.
WF_FN void move_run(const wf_cpu_move *move, int first, int end, int column, int bytes, int piece,
                    bool inward) {
  ptrdiff_t offset = column_at(move, column, move->size),
            pitch = (ptrdiff_t)move->pitch * move->size;
  char *tile = tile_at(move, first, column, move->size);
  for (int row = first; row < end; row++, tile += pitch) {
    char *memory = row_at(move, row, move->size) + offset;

    copy(tile, memory, (size_t)piece, inward);
    for (int at = piece; piece == 32 && at < bytes - piece; at += piece)
      copy(tile + at, memory + at, (size_t)piece, inward);
    copy(tile + bytes - piece, memory + bytes - piece, (size_t)piece, inward);
  }
}

// Copies `count` whole runs of one row.
WF_FN void move_runs_of_row(const wf_cpu_move *move, int row, int column, int count, int piece,
                            bool inward) {
  const ptrdiff_t run = move->columns.run, size = move->size, bytes = run * size;
  const int64_t *offsets = move->columns.offsets.table + move->columns.first + column;
  char *memory = row_at(move, row, move->size), *tile = tile_at(move, row, column, move->size);
  for (; count > 0; count--, offsets += run, tile += bytes) {
    char *at = memory + *offsets * size;
    if (inward) prefetch(at, move->ahead);
    copy(tile, at, (size_t)piece, inward);
    for (int i = piece; piece == 32 && i < bytes - piece; i += piece)
      copy(tile + i, at + i, (size_t)piece, inward);
    copy(tile + bytes - piece, at + bytes - piece, (size_t)piece, inward);
  }
}

WF_FN void move_runs_by(const wf_cpu_move *move, int column, int count, int run, int piece,
                        bool inward) {
  if (count > move->rows.count) // the longer loop goes inside
    for (int row = 0; row < move->rows.count; row++)
      move_runs_of_row(move, row, column, count, piece, inward);
  else
    for (int i = 0; i < count; i++)
      move_run(move, 0, move->rows.count, column + i * run, run * move->size, piece, inward);
}

WF_FN void move_runs(const wf_cpu_move *move, bool inward) {
  for (int column = 0, run, count; column < move->columns.count; column += run * count) {
    run = run_from(move->columns, column);
    count = run == move->columns.run ? (move->columns.count - column) / run : 1;
    int bytes = run * move->size;
    if (bytes >= 32)
      move_runs_by(move, column, count, run, 32, inward);
    else if (bytes >= 16)
      move_runs_by(move, column, count, run, 16, inward);
    else if (bytes >= 8)
      move_runs_by(move, column, count, run, 8, inward);
    else if (bytes >= 4)
      move_runs_by(move, column, count, run, 4, inward);
    else if (bytes >= 2)
      move_runs_by(move, column, count, run, 2, inward);
    else
      move_runs_by(move, column, count, run, 1, inward);
  }
}

// Alternates the lanes of the lower or upper halves of each part of a and b.
WF_FN vec interleave(vec a, vec b, bool upper, int size) {
#if defined(X86)
  if (size == 1) return upper ? X86(unpackhi_epi8)(a, b) : X86(unpacklo_epi8)(a, b);
  if (size == 2) return upper ? X86(unpackhi_epi16)(a, b) : X86(unpacklo_epi16)(a, b);
  if (size == 4) return upper ? X86(unpackhi_epi32)(a, b) : X86(unpacklo_epi32)(a, b);
  return upper ? X86(unpackhi_epi64)(a, b) : X86(unpacklo_epi64)(a, b);
#elif defined(NEON)
  if (size == 1) return (vec)vzipq_u8((uint8x16_t)a, (uint8x16_t)b).val[upper];
  if (size == 2) return (vec)vzipq_u16((uint16x8_t)a, (uint16x8_t)b).val[upper];
  if (size == 4) return (vec)vzipq_u32((uint32x4_t)a, (uint32x4_t)b).val[upper];
  return (vec){a[upper], b[upper]};
#else
  vec mixed;
  for (int i = 0; i < 16 / size; i++)
    memcpy((char *)&mixed + i * size, (char *)(i % 2 ? &b : &a) + 8 * upper + i / 2 * size,
           (size_t)size);
  return mixed;
#endif
}

WF_FN void transpose(vec v[16], int size) {
  const int side = 16 / size;
  WF_UNROLL
  for (int round = 0; round < 4; round++) {
    if (1 << round >= side) break;
    vec next[16];
    WF_UNROLL
    for (int i = 0; i < side; i++) next[i] = interleave(v[i / 2], v[(i + side) / 2], i % 2, size);
    WF_UNROLL
    for (int i = 0; i < side; i++) v[i] = next[i];
  }
}

WF_FN vec load_parts(const char *first, const char *second) {
#if PARTS == 2
  return _mm256_inserti128_si256(_mm256_castsi128_si256(_mm_loadu_si128((const void *)first)),
                                 _mm_loadu_si128((const void *)second), 1);
#else
  return load(first);
#endif
}

WF_FN void store_part(char *to, vec v, int part) {
#if PARTS == 2
  _mm_storeu_si128((void *)to, part ? _mm256_extracti128_si256(v, 1) : _mm256_castsi256_si128(v));
#else
  store(to, v);
#endif
}

// A few rows of the tile, which lie side by side in memory, across `count` columns.
typedef struct {
  char *tile, *memory;
  const int64_t *table;
  ptrdiff_t pitch, step, count;
  int rows;
  const char *later; // what to prefetch, or NULL
} ribbon;

// Moves a vector's worth of columns. It reads or writes 16 bytes of each, in order, even if the
// rows are fewer.
WF_FN void move_square(const ribbon *r, ptrdiff_t column, bool listed, int size, bool inward) {
  const int side = 16 / size;
  const ptrdiff_t apart = (ptrdiff_t)side * (PARTS - 1);
  char *tile = r->tile + column * size, *at = r->memory + column * r->step;
  const int64_t *table = listed ? r->table + column : NULL;
  vec v[16];
  WF_UNROLL
  for (int i = 0; i < side; i++, at += inward ? r->step : 0) {
    __asm__("" : "+r"(at)); // or the compiler keeps every column's offset on the stack
    if (!inward)
      v[i] = load(tile + (i < r->rows ? i : 0) * r->pitch);
    else if (listed)
      v[i] = load_parts(r->memory + table[i] * size, r->memory + table[i + apart] * size);
    else
      v[i] = load_parts(at, at + apart * r->step);
  }
  transpose(v, size);
  const int stores = inward ? side : side * PARTS;
  WF_UNROLL
  for (int i = 0; i < stores; i++, at += r->step, tile += r->pitch) {
    if (inward && i > 0 && i >= r->rows) break;
    __asm__("" : "+r"(at), "+r"(tile));
    inward ? store(tile, v[i])
           : store_part(listed ? r->memory + table[i] * size : at, v[i % side], i / side);
  }
}

WF_FN void move_ribbon_as(ribbon r, bool listed, int size, bool inward) {
  const ptrdiff_t group = (ptrdiff_t)16 / size * PARTS, last = r.count - group;
  for (ptrdiff_t next = 0; next < r.count; next += group) {
    WF_UNROLL
    for (int at = 0; at < 16 * group; at += LINE)
      if (inward && r.later) __builtin_prefetch(r.later + at, 0, 2);
    if (inward && r.later) r.later += group * r.rows * size;
    move_square(&r, next < last ? next : last, listed, size, inward); // the last may overlap
  }
}

WF_FN void move_ribbon_sized(const ribbon *r, int size, bool inward) {
  r->table ? move_ribbon_as(*r, true, size, inward) : move_ribbon_as(*r, false, size, inward);
}

// Out of line, so that its loops have the registers to themselves.
__attribute__((noinline)) static void move_ribbon(const ribbon *r, int size, bool inward) {
  switch (size) {
  case 1: inward ? move_ribbon_sized(r, 1, true) : move_ribbon_sized(r, 1, false); break;
  case 2: inward ? move_ribbon_sized(r, 2, true) : move_ribbon_sized(r, 2, false); break;
  case 4: inward ? move_ribbon_sized(r, 4, true) : move_ribbon_sized(r, 4, false); break;
  default: inward ? move_ribbon_sized(r, 8, true) : move_ribbon_sized(r, 8, false);
  }
}

// How many leading columns may be touched for 16 bytes, though the run is shorter.
WF_FN int columns_with_room(const wf_cpu_move *move, const char *memory, int run, int size,
                            bool inward) {
  const wf_cpu_span columns = move->columns;
  if (!inward) { // only where the next columns, which are written later, are what follows
    bool packed =
        !columns.offsets.table && columns.offsets.stride == run && run == move->rows.count;
    return packed ? columns.count - (16 / size - 1) / run : 0;
  }
  int count = 0;
  if (!columns.offsets.table && columns.offsets.stride >= 0) {
    for (count = columns.count;
         count && memory + column_at(move, count - 1, size) + 16 > move->end;)
      count--;
    return count;
  }
  if (memory + move->column_reach * size + 16 <= move->end) return columns.count;
  while (count < columns.count && memory + column_at(move, count, size) + 16 <= move->end) count++;
  return count;
}

WF_FN void move_transposed(const wf_cpu_move *move, int size, bool inward) {
  const int side = 16 / size;
  const int64_t *table = move->columns.offsets.table;
  ribbon r = {.table = table ? table + move->columns.first : NULL,
              .pitch = (ptrdiff_t)move->pitch * size,
              .step = table ? 0 : move->columns.offsets.stride * size};
  // Each ribbon prefetches as much as it reads: of the next panel, or of its own piece of that.
  const ptrdiff_t height = row_at(move, move->rows.count - 1, size) - row_at(move, 0, size);
  const bool one_piece =
      height < column_at(move, move->columns.count - 1, size) - column_at(move, 0, size);
  for (int row = 0, run; row < move->rows.count; row += run) {
    run = run_from(move->rows, row);
    char *memory = row_at(move, row, size);
    r.count =
        run >= side ? move->columns.count : columns_with_room(move, memory, run, size, inward);
    if (r.count < (ptrdiff_t)side * PARTS) r.count = 0;
    for (int done = 0; r.count && done < run; done += side) {
      r.rows = run < side ? run : side;
      int skip = done + r.rows <= run ? done : run - r.rows; // the last may overlap
      r.tile = tile_at(move, row + skip, 0, size);
      r.memory = memory + (ptrdiff_t)skip * size + move->columns.first * r.step;
      const char *piece = row_at(move, one_piece ? 0 : row, size) + column_at(move, 0, size);
      ptrdiff_t ahead = move->ahead + r.count * (one_piece ? row + skip : skip) * size;
      r.later = move->ahead ? (const char *)((uintptr_t)piece + (uintptr_t)ahead) : NULL;
      move_ribbon(&r, size, inward);
    }
    move_elements(move, row, row + run, (int)r.count, size, inward);
  }
}

WF_FN void move_sized(const wf_cpu_move *move, int size, bool inward) {
  if (size < 16 && move->rows.run > 1 && move->rows.count > 1)
    move_transposed(move, size, inward);
  else
    move_elements(move, 0, move->rows.count, 0, size, inward);
}

WF_FN void move_any(const wf_cpu_move *given, bool inward) {
  const wf_cpu_move move = *given;
  if (move.columns.run > 1) {
    move_runs(&move, inward);
    return;
  }
  switch (move.size) {
  case 1: move_sized(&move, 1, inward); break;
  case 2: move_sized(&move, 2, inward); break;
  case 4: move_sized(&move, 4, inward); break;
  case 8: move_sized(&move, 8, inward); break;
  default: move_sized(&move, 16, inward);
  }
}

void WF_ISA_NAME(gather)(const wf_cpu_move *move) { move_any(move, true); }
void WF_ISA_NAME(scatter)(const wf_cpu_move *move) { move_any(move, false); }
