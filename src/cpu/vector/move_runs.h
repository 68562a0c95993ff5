// Moves tiles whose rows lie in memory as runs of adjacent elements. Included by move.c.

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

// Gathers runs of at most 16 bytes with one copy each. What it writes too many, the next run
// writes over, so the last few runs are left to the caller. Returns the columns done.
static int gather_short_runs(const wf_cpu_move *move) {
  const int run = move->columns.run, size = move->size, height = move->rows.count;
  if (run * size > 16 || move->columns.first % run || height > WF_CPU_MAX_ROWS) return 0;
  ptrdiff_t rows[WF_CPU_MAX_ROWS], lowest = PTRDIFF_MAX, highest = PTRDIFF_MIN;
  for (int row = 0; row < height; row++) {
    rows[row] = row_at(move, row, size) - move->memory;
    lowest = rows[row] < lowest ? rows[row] : lowest;
    highest = rows[row] > highest ? rows[row] : highest;
  }
  const ptrdiff_t pitch = (ptrdiff_t)move->pitch * size;
  const bool close = highest - lowest < (ptrdiff_t)height * LINE;
  int column = 0;
  for (; column + run <= move->columns.count && (ptrdiff_t)column * size + 16 <= pitch;
       column += run) {
    const char *memory = move->memory + column_at(move, column, size);
    if (memory + highest + 16 > move->end) break;
    for (ptrdiff_t at = lowest; close && at <= highest; at += LINE)
      prefetch(memory + at, move->ahead);
    char *tile = tile_at(move, 0, column, size);
    _Pragma("GCC unroll 4") for (int row = 0; row < height; row++, tile += pitch)
        memcpy(tile, memory + rows[row], 16);
  }
  return column;
}

WF_FN void move_runs(const wf_cpu_move *move, bool inward) {
  for (int column = inward ? gather_short_runs(move) : 0, run, count; column < move->columns.count;
       column += run * count) {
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
