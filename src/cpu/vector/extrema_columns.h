// The greatest key of each column, and its position. Included by extrema.c.
//
// A panel has at most 128 rows, so a row's number fits a lane of the element's own size, even a
// byte. It becomes a 64-bit index once a panel.

// With `notes`, visits the rows in the order given and notes each lane's place in it.
// With `sum`, compares floats as floats and leaves those in `keys`. NaNs then show in the sum.
WF_FN void best_of_columns(const wf_cpu_panel *panel, const char *const *rows, char *keys,
                           char *notes, bool noting, vec *sum, key_transform k, int size,
                           ordering order) {
  const vec sign = k.flip & splat(top_bit(size), size);
  const vec lowest = splat(top_bit(size), size) | (sum ? infinities(size) : (vec){0});
  for (int first = 0; first < panel->height; first += BAND) {
    int end = panel->height - first < BAND ? panel->height : first + BAND;
    band_prefetch later = start_band_prefetch(panel, first / BAND, size);
    for (ptrdiff_t at = 0; at < (ptrdiff_t)panel->width * size; at += LINE) {
      prefetch_strip(&later, panel, (ptrdiff_t)(end - first) * LINE, size);
      vec best[LINE_VECTORS], noted[LINE_VECTORS], note = splat((wf_u64)first, size),
                                                   sums[LINE_VECTORS] = {{0}};
      WF_UNROLL
      for (ptrdiff_t v = 0; v < LINE_VECTORS; v++) {
        best[v] = first ? load(keys + at + v * VECTOR_BYTES) : lowest;
        noted[v] = first && noting ? load(notes + at + v * VECTOR_BYTES) : (vec){0};
      }
      for (int r = first; r < end; r++, note = add(note, splat(1, size), size)) {
        prefetch(rows[r] + at, later.ahead);
        WF_UNROLL
        for (ptrdiff_t v = 0; v < LINE_VECTORS; v++) {
          const vec x = load(rows[r] + at + v * VECTOR_BYTES), key = key_of(x, k, size, order);
          if (sum) {
            sums[v] = add_floats(sums[v], x, size);
            noted[v] = choose_if_greater_float(x ^ sign, best[v], note, noted[v], size);
            best[v] = larger_floats(best[v], x ^ sign, size);
            continue;
          }
          noted[v] = choose_if_greater(key, best[v], note, noted[v], size);
          best[v] = maximum(best[v], key, size);
        }
      }
      WF_UNROLL
      for (ptrdiff_t v = 0; v < LINE_VECTORS; v++) {
        store(keys + at + v * VECTOR_BYTES, best[v]);
        if (noting) store(notes + at + v * VECTOR_BYTES, noted[v]);
        if (sum) *sum = add_floats(*sum, sums[v], size);
      }
    }
  }
}

// Returns false if there may be a NaN.
WF_FN bool best_floats_of_columns(const wf_cpu_panel *panel, const char *const *rows, char *keys,
                                  char *notes, key_transform k, int size) {
  vec sum = {0};
  best_of_columns(panel, rows, keys, notes, true, &sum, k, size, TIED_FLOATS);
  for (int at = 0; at < panel->width * size; at += VECTOR_BYTES)
    store(keys + at,
          key_of(load(keys + at) ^ (k.flip & splat(top_bit(size), size)), k, size, TIED_FLOATS));
  return !has_nan(sum, size);
}

WF_FN void where_in_columns(wf_cpu_panel *panel, extrema *w, bool latest, key_transform k, int size,
                            ordering order) {
  const char *rows[WF_CPU_MAX_ROWS];
  wf_i64 row_index[WF_CPU_MAX_ROWS];
  char *notes = w->notes;
  bool backward = latest != (!panel->order && panel->row_index.stride < 0);
  for (int i = 0; i < panel->height; i++) {
    int place = backward ? panel->height - 1 - i : i,
        row = panel->order ? panel->order[place] : place;
    rows[i] = row_of(panel, row, size);
    row_index[i] = wf_cpu_offset(panel->row_index, row);
  }
  if (backward || panel->order) panel->rows_ahead = 0;
  if (panel->ahead && panel->height > BAND && !panel->order) panel->ahead = rows[BAND] - rows[0];
  if (!WF_CPU_KEEPS_EXTRA_LOOPS || order != TIED_FLOATS || size < 4 ||
      !best_floats_of_columns(panel, rows, w->values, notes, k, size))
    best_of_columns(panel, rows, w->values, notes, true, NULL, k, size, order);
  for (ptrdiff_t i = 0; i < panel->width; i++)
    w->index[i] = (wf_u64)row_index[(wf_u8)notes[i * size]];
}
