// The greatest key of each row, and its position. Included by extrema.c.
//
// No index is carried along for each element. A lane only notes the cache line in which its best
// key lies, and that one line is searched at the end.

WF_FN void put_lane(char *lanes, int i, wf_i64 x, int size) {
  if (size == 1) ((wf_i8 *)lanes)[i] = (wf_i8)x;
  if (size == 2) ((wf_i16 *)lanes)[i] = (wf_i16)x;
  if (size == 4) ((wf_i32 *)lanes)[i] = (wf_i32)x;
  if (size == 8) ((wf_i64 *)lanes)[i] = x;
}

WF_FN vec best_of_line(const char *line, key_transform k, int size, ordering order) {
  vec best = key_of(load(line), k, size, order);
  WF_UNROLL
  for (int at = VECTOR_BYTES; at < LINE; at += VECTOR_BYTES)
    best = maximum(best, key_of(load(line + at), k, size, order), size);
  return best;
}

WF_FN void best_of_rows(const wf_cpu_panel *panel, char *keys, key_transform k, int size,
                        ordering order) {
  const int last = panel->width * size - LINE;
  for (int r = 0; r < panel->height; r++) {
    const char *row = row_of(panel, r, size);
    vec best = splat(top_bit(size), size);
    for (int at = 0; at < last; at += LINE) {
      prefetch(row + at, panel->ahead);
      best = maximum(best, best_of_line(row + at, k, size, order), size);
    }
    prefetch(row + last, panel->ahead);
    best = maximum(best, best_of_line(row + last, k, size, order), size);
    put_lane(keys, r, greatest_lane(best, size), size);
  }
}

WF_FN void best_of_ragged_rows(const wf_cpu_panel *panel, char *keys, key_transform k, int size,
                               ordering order) {
  const vec lowest = splat(top_bit(size), size);
  const int longest = panel->width * size;
  for (int r = 0; r < panel->height; r++) {
    const char *row = row_of(panel, r, size);
    vec best = lowest;
    int rest = panel->counts[r] * size;
    for (; rest > LINE; rest -= LINE, row += LINE)
      best = maximum(best, best_of_line(row, k, size, order), size);
    WF_UNROLL
    for (int at = 0; at < LINE; at += VECTOR_BYTES)
      if (at == 0 || at < longest)
        best = maximum(
            best,
            choose(load(ones_after(rest) + at), lowest, key_of(load(row + at), k, size, order)),
            size);
    put_lane(keys, r, greatest_lane(best, size), size);
  }
}

// The byte offset of the first or last element of a line that has this key.
WF_FN int find_in_line(const char *line, vec key, bool backward, key_transform k, int size,
                       ordering order) {
  wf_u64 bits = 0;
  WF_UNROLL
  for (int at = 0; at < LINE; at += VECTOR_BYTES)
    bits |= byte_bits(equal(key_of(load(line + at), k, size, order), key, size)) << at;
  bits += bits == 0; // only if another thread is writing the input
  return backward ? 63 - __builtin_clzll(bits) : __builtin_ctzll(bits);
}

// What a lane has found along a row: its best key, and the latest line at which that improved.
typedef struct {
  vec best, noted;
} lane_best;

// Some lines of a row, in the order of visiting, and perhaps one more that overlaps them.
typedef struct {
  const char *first, *overlapping;
  ptrdiff_t count, step, ahead;
} line_range;

// With `sum`, compares floats as floats. NaNs then show in the sum.
WF_FN void visit(lane_best *f, vec *sum, const char *line, vec note, key_transform k, int size,
                 ordering order) {
  if (!sum) {
    vec key = best_of_line(line, k, size, order);
    f->noted = choose_if_greater(key, f->best, note, f->noted, size);
    f->best = maximum(f->best, key, size);
    return;
  }
  const vec sign = k.flip & splat(top_bit(size), size);
  vec best = load(line) ^ sign, total = best;
  WF_UNROLL
  for (int at = VECTOR_BYTES; at < LINE; at += VECTOR_BYTES) {
    best = larger_floats(best, load(line + at) ^ sign, size);
    total = add_floats(total, load(line + at) ^ sign, size);
  }
  *sum = add_floats(*sum, total, size);
  f->noted = choose_if_greater_float(best, f->best, note, f->noted, size);
  f->best = larger_floats(f->best, best, size);
}

WF_FN void visit_all(lane_best *f, vec *sum, line_range s, key_transform k, int size,
                     ordering order) {
  vec note = f->noted;
  for (; s.count > 0; s.count--, s.first += s.step) {
    prefetch(s.first, s.ahead);
    visit(f, sum, s.first, note, k, size, order);
    note = subtract(note, splat(1, size), size);
  }
  if (s.overlapping) visit(f, sum, s.overlapping, note, k, size, order);
}

// Notes count down from `most`.
WF_FN lane_best search(line_range s, int most, key_transform k, int size, ordering order) {
  lane_best f = {.noted = splat((wf_u64)most, size)};
  if (order == TIED_FLOATS && size >= 4) {
    vec sum = {0};
    f.best = infinities(size) | splat(top_bit(size), size);
    visit_all(&f, &sum, s, k, size, order);
    f.best = key_of(f.best ^ (k.flip & splat(top_bit(size), size)), k, size, order);
    if (!has_nan(sum, size)) return f;
  }
  f = (lane_best){splat(top_bit(size), size), splat((wf_u64)most, size)};
  visit_all(&f, NULL, s, k, size, order);
  return f;
}

// Walks each row a line at a time, from the end that wins ties. A lane notes the latest line at
// which it improved, counting down, so the greatest note among the best lanes names the line to
// look in. That is left to a second loop, which keeps a row's latency out of the next one's way.
WF_FN void where_in_rows(const wf_cpu_panel *panel, extrema *w, bool latest, key_transform k,
                         int size, ordering order) {
  const int64_t stride = panel->column_index.stride;
  const bool backward = latest != (stride < 0);
  const int bytes = panel->width * size, last = bytes - LINE, most = size == 1 ? 126 : 32766;
  const ptrdiff_t step = backward ? -LINE : LINE, start = backward ? last : 0,
                  whole = (bytes - 1) / LINE;
  const ptrdiff_t ahead = backward && panel->ahead && panel->ahead < bytes ? bytes : panel->ahead;
  wf_i64 tops[WF_CPU_MAX_ROWS], lines[WF_CPU_MAX_ROWS];
  for (int r = 0; r < panel->height; r++) {
    const char *row = row_of(panel, r, size);
    for (ptrdiff_t first = 0; first <= whole; first += most) {
      bool ends = whole - first < most;
      line_range s = {row + start + first * step, ends ? row + last - start : NULL,
                      ends ? whole - first : most, step, ahead};
      lane_best f = search(s, most, k, size, order);
      wf_i64 top = greatest_lane(f.best, size);
      if (first && top <= tops[r]) continue;
      tops[r] = top;
      lines[r] = first + most -
                 greatest_lane(f.noted & equal(f.best, splat((wf_u64)top, size), size), size);
    }
    prefetch(row + last - start, ahead);
  }
  for (int r = 0; r < panel->height; r++) {
    ptrdiff_t at = lines[r] < whole ? start + lines[r] * step : last - start;
    at += find_in_line(row_of(panel, r, size) + at, splat((wf_u64)tops[r], size), backward, k, size,
                       order);
    put_lane(w->values, r, tops[r], size);
    w->index[r] = (wf_u64)((int64_t)((size_t)at / size) * stride);
  }
}
