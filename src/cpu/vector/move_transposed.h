// Moves tiles whose columns lie in memory as runs of adjacent elements, as where short rows become
// columns. Squares of 16 bytes a side are transposed in registers, so both memory and the tile are
// touched in whole vectors. Included by move.c.

#define PARTS (VECTOR_BYTES / 16) // a vector is transposed in parts of 16 bytes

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
} row_strip;

// Moves a vector's worth of columns. It reads or writes 16 bytes of each, in order, even if the
// rows are fewer. They are at most `most_rows`, a constant that spares the shuffles of the others.
WF_FN void move_square(const row_strip *r, ptrdiff_t column, bool listed, int most_rows, int size,
                       bool inward) {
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
  const int stores = inward ? most_rows : side * PARTS;
  WF_UNROLL
  for (int i = 0; i < stores; i++, at += r->step, tile += r->pitch) {
    if (inward && i > 0 && i >= r->rows) break;
    __asm__("" : "+r"(at), "+r"(tile));
    inward ? store(tile, v[i])
           : store_part(listed ? r->memory + table[i] * size : at, v[i % side], i / side);
  }
}

WF_FN void move_strip_as(row_strip r, bool listed, int most_rows, int size, bool inward) {
  const ptrdiff_t group = (ptrdiff_t)16 / size * PARTS, last = r.count - group;
  for (ptrdiff_t next = 0; next < r.count; next += group) {
    WF_UNROLL
    for (int at = 0; at < most_rows * size * group; at += LINE)
      if (inward && r.later) __builtin_prefetch(r.later + at, 0, 2);
    if (inward && r.later) r.later += group * r.rows * size;
    move_square(&r, next < last ? next : last, listed, most_rows, size,
                inward); // the last may overlap
  }
}

WF_FN void move_strip_sized(const row_strip *r, int size, bool inward) {
  const int side = 16 / size;
  if (r->table)
    move_strip_as(*r, true, side, size, inward);
  else if (inward && side >= 8 && r->rows <= side / 4)
    move_strip_as(*r, false, side / 4, size, inward);
  else if (inward && side >= 4 && r->rows <= side / 2)
    move_strip_as(*r, false, side / 2, size, inward);
  else
    move_strip_as(*r, false, side, size, inward);
}

// Out of line, so that its loops have the registers to themselves.
__attribute__((noinline)) static void move_strip(const row_strip *r, int size, bool inward) {
  switch (size) {
  case 1: inward ? move_strip_sized(r, 1, true) : move_strip_sized(r, 1, false); break;
  case 2: inward ? move_strip_sized(r, 2, true) : move_strip_sized(r, 2, false); break;
  case 4: inward ? move_strip_sized(r, 4, true) : move_strip_sized(r, 4, false); break;
  default: inward ? move_strip_sized(r, 8, true) : move_strip_sized(r, 8, false);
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
  row_strip r = {.table = table ? table + move->columns.first : NULL,
                 .pitch = (ptrdiff_t)move->pitch * size,
                 .step = table ? 0 : move->columns.offsets.stride * size};
  // Each strip prefetches as much as it reads: of the next panel, or of its own piece of that.
  const ptrdiff_t height = row_at(move, move->rows.count - 1, size) - row_at(move, 0, size);
  const ptrdiff_t width = column_at(move, move->columns.count - 1, size) - column_at(move, 0, size);
  const bool one_piece = height < width;
  const bool scattered = width > (ptrdiff_t)2 * move->columns.count * move->rows.count * size;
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
      r.later =
          move->ahead && !scattered ? (const char *)((uintptr_t)piece + (uintptr_t)ahead) : NULL;
      for (int i = 0; scattered && done * size % LINE == 0 && i < r.count; i++)
        prefetch(memory + (ptrdiff_t)done * size + column_at(move, i, size), move->ahead);
      move_strip(&r, size, inward);
    }
    move_elements(move, row, row + run, (int)r.count, size, inward);
  }
}
