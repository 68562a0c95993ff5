// Shortcuts for the folds that one element decides: extremum, arg, any, all and the largest
// magnitude. The element is found in lanes of its own size, as the greatest of signed keys, and
// the fold's kernel is then shown that element alone.
#include "cpu/vector/keys.h"
#include "fold/variants.h"

typedef struct {
  _Alignas(LINE) char values[WF_CPU_MAX_COLUMNS * 8];
  wf_u64 index[WF_CPU_MAX_COLUMNS];
} winners;

WF_FN void put_lane(char *lanes, int i, wf_i64 x, int size) {
  if (size == 1) ((wf_i8 *)lanes)[i] = (wf_i8)x;
  if (size == 2) ((wf_i16 *)lanes)[i] = (wf_i16)x;
  if (size == 4) ((wf_i32 *)lanes)[i] = (wf_i32)x;
  if (size == 8) ((wf_i64 *)lanes)[i] = x;
}

WF_FN vec best_of_line(const char *line, keying k, int size, ordering order) {
  vec best = key_of(load(line), k, size, order);
  WF_UNROLL
  for (int at = VECTOR_BYTES; at < LINE; at += VECTOR_BYTES)
    best = maximum(best, key_of(load(line + at), k, size, order), size);
  return best;
}

WF_FN void best_of_rows(const wf_cpu_panel *panel, char *keys, keying k, int size, ordering order) {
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

// The byte offset of the first or last element of a line that has this key.
WF_FN int find_in_line(const char *line, vec key, bool backward, keying k, int size,
                       ordering order) {
  wf_u64 bits = 0;
  WF_UNROLL
  for (int at = 0; at < LINE; at += VECTOR_BYTES)
    bits |= byte_bits(equal(key_of(load(line + at), k, size, order), key, size)) << at;
  bits += bits == 0; // only if another thread is writing the input
  return backward ? 63 - __builtin_clzll(bits) : __builtin_ctzll(bits);
}

// Walks each row a line at a time, from the end that wins ties. A lane notes the latest line at
// which it improved, counting down, so the greatest note among the best lanes names the line to
// look in. That is left to a second loop, which keeps a row's latency out of the next one's way.
WF_FN void where_in_rows(const wf_cpu_panel *panel, winners *w, bool latest, keying k, int size,
                         ordering order) {
  const int64_t stride = panel->column_index.stride;
  const bool backward = latest != (stride < 0);
  const int bytes = panel->width * size, last = bytes - LINE, most = size == 1 ? 126 : 32766;
  const ptrdiff_t step = backward ? -LINE : LINE, start = backward ? last : 0,
                  whole = (bytes - 1) / LINE;
  const ptrdiff_t ahead = backward && panel->ahead && panel->ahead < bytes ? bytes : panel->ahead;
  wf_i64 tops[WF_CPU_MAX_ROWS], lines[WF_CPU_MAX_ROWS];
  for (int r = 0; r < panel->height; r++) {
    const char *row = row_of(panel, r, size), *line = row + start;
    for (ptrdiff_t first = 0; first <= whole; first += most) {
      vec best = splat(top_bit(size), size), note = splat((wf_u64)most, size), noted = note;
      for (ptrdiff_t left = whole - first < most ? whole - first : most; left > 0;
           left--, line += step) {
        prefetch(line, ahead);
        vec key = best_of_line(line, k, size, order);
        noted = choose_if_greater(key, best, note, noted, size);
        best = maximum(best, key, size);
        note = subtract(note, splat(1, size), size);
      }
      if (whole - first < most) { // the line at the far end, which may overlap
        vec key = best_of_line(row + last - start, k, size, order);
        noted = choose_if_greater(key, best, note, noted, size);
        best = maximum(best, key, size);
      }
      wf_i64 top = greatest_lane(best, size);
      if (first && top <= tops[r]) continue;
      tops[r] = top;
      lines[r] =
          first + most - greatest_lane(noted & equal(best, splat((wf_u64)top, size), size), size);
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

// With `notes`, visits the rows in the order given and notes each lane's place in it.
WF_FN void best_of_columns(const wf_cpu_panel *panel, const char *const *rows, char *keys,
                           char *notes, bool noting, keying k, int size, ordering order) {
  for (int first = 0; first < panel->height; first += BAND) {
    int end = panel->height - first < BAND ? panel->height : first + BAND;
    for (ptrdiff_t at = 0; at < (ptrdiff_t)panel->width * size; at += LINE) {
      vec best[LINE_VECTORS], noted[LINE_VECTORS], note = splat((wf_u64)first, size);
      WF_UNROLL
      for (ptrdiff_t v = 0; v < LINE_VECTORS; v++) {
        best[v] = first ? load(keys + at + v * VECTOR_BYTES) : splat(top_bit(size), size);
        noted[v] = first && noting ? load(notes + at + v * VECTOR_BYTES) : (vec){0};
      }
      for (int r = first; r < end; r++, note = add(note, splat(1, size), size)) {
        prefetch(rows[r] + at, panel->ahead);
        WF_UNROLL
        for (ptrdiff_t v = 0; v < LINE_VECTORS; v++) {
          vec key = key_of(load(rows[r] + at + v * VECTOR_BYTES), k, size, order);
          noted[v] = choose_if_greater(key, best[v], note, noted[v], size);
          best[v] = maximum(best[v], key, size);
        }
      }
      WF_UNROLL
      for (ptrdiff_t v = 0; v < LINE_VECTORS; v++) {
        store(keys + at + v * VECTOR_BYTES, best[v]);
        if (noting) store(notes + at + v * VECTOR_BYTES, noted[v]);
      }
    }
  }
}

WF_FN void where_in_columns(wf_cpu_panel *panel, winners *w, bool latest, keying k, int size,
                            ordering order) {
  const char *rows[WF_CPU_MAX_ROWS];
  wf_i64 row_index[WF_CPU_MAX_ROWS];
  _Alignas(LINE) char notes[WF_CPU_MAX_COLUMNS * 8];
  bool backward = latest != (!panel->order && panel->row_index.stride < 0);
  for (int i = 0; i < panel->height; i++) {
    int place = backward ? panel->height - 1 - i : i,
        row = panel->order ? panel->order[place] : place;
    rows[i] = row_of(panel, row, size);
    row_index[i] = wf_cpu_offset(panel->row_index, row);
  }
  if (panel->ahead && panel->height > BAND && !panel->order) panel->ahead = rows[BAND] - rows[0];
  best_of_columns(panel, rows, w->values, notes, true, k, size, order);

  for (ptrdiff_t i = 0; i < panel->width; i++)
    w->index[i] = (wf_u64)row_index[(wf_u8)notes[i * size]];
}

WF_FN void find_winners(const wf_cpu_fold *fold, const wf_cpu_panel *given, winners *w, int size,
                        ordering order, bool indexed) {
  wf_cpu_panel panel = *given;
  int mode = fold->shortcut.mode;
  keying k = keying_of(fold->shortcut.input, mode, size, order);
  if (indexed && panel.along_rows) {
    where_in_rows(&panel, w, mode & LATEST, k, size, order);
  } else if (indexed) {
    where_in_columns(&panel, w, mode & LATEST, k, size, order);
  } else if (panel.along_rows) {
    best_of_rows(&panel, w->values, k, size, order);
  } else {
    const char *rows[WF_CPU_MAX_ROWS];
    for (int band = 0, listed = 0; band < bands_of(&panel); band++)
      listed += find_band(&panel, band, size, rows + listed);
    best_of_columns(&panel, rows, w->values, NULL, false, k, size, order);
  }
  for (int at = 0; at < lanes_of(&panel) * size; at += VECTOR_BYTES)
    store(w->values + at, value_of(load(w->values + at), k, size, order));
}

WF_FN void find_sized(const wf_cpu_fold *fold, const wf_cpu_panel *panel, winners *w, int size) {
  wf_dtype type = fold->shortcut.input;
  bool indexed = fold->kind == WF_FOLD_ARG;
  if (size > 1 && WF_T_IS_FLOAT(type))
    indexed ? find_winners(fold, panel, w, size, TIED_FLOATS, true)
            : find_winners(fold, panel, w, size, FLOATS, false);
  else if (size == 1 && type == WF_BOOL && indexed)
    find_winners(fold, panel, w, size, BOOLEANS, true);
  else if (WF_T_IS_SIGNED(type) && fold->shortcut.mode & BY_MAGNITUDE &&
           fold->kind != WF_FOLD_NONZERO)
    find_winners(fold, panel, w, size, MAGNITUDES, false);
  else
    indexed ? find_winners(fold, panel, w, size, INTEGERS, true)
            : find_winners(fold, panel, w, size, INTEGERS, false);
}

static bool fold_pick(const wf_cpu_fold *fold, const wf_cpu_panel *panel, void *blocks) {
  winners w;
  wf_dtype type = fold->shortcut.input, shown = (wf_dtype)fold->kernel->input[0];
  switch (WF_T_BYTES(type)) {
  case 1: find_sized(fold, panel, &w, 1); break;
  case 2: find_sized(fold, panel, &w, 2); break;
  case 4: find_sized(fold, panel, &w, 4); break;
  default: find_sized(fold, panel, &w, 8);
  }
  int count = (lanes_of(panel) + WF_CPU_LANES - 1) / WF_CPU_LANES;
  _Alignas(LINE) char widened[WF_CPU_MAX_COLUMNS * 8];
  if (shown != type)
    WF_ISA_NAME(convert)(widened, shown, w.values, type, (size_t)count * WF_CPU_LANES);
  for (int i = 0; fold->kind == WF_FOLD_ARG && i < count * WF_CPU_LANES; i += VECTOR_BYTES / 8) {
    vu64 index = (vu64)load(w.index + i) + panel->index;
    store(w.index + i,
          (vec)(panel->along_rows ? index : index + (vu64)load(panel->lane_index + i)));
  }
  fold->kernel->start(blocks, count, shown != type ? widened : w.values, w.index, panel->params);
  return true;
}

void WF_ISA_NAME(find_picks)(wf_cpu_fold *fold, wf_dtype input) {
  int variant = fold->kernel->variant, mode;
  switch (fold->kind) {
  case WF_FOLD_EXTREMUM:
  case WF_FOLD_ARG:

    mode = NAN_WINS | (variant & WF_PICK_MIN ? LEAST : 0) |
           (variant & WF_PICK_ABS ? BY_MAGNITUDE : 0) | (variant & WF_PICK_LAST ? LATEST : 0);

    break;
  case WF_FOLD_NONZERO:
    if (variant == WF_NONZERO_COUNT) return;
    mode = BY_MAGNITUDE | (variant == WF_NONZERO_ALL ? LEAST : 0);
    break;
  case WF_FOLD_BITWISE:
    if (input != WF_BOOL || variant == WF_BITS_XOR) return;
    mode = variant == WF_BITS_AND ? LEAST : 0;
    break;
  case WF_FOLD_PRODUCT:
    if (input != WF_BOOL) return;
    mode = LEAST;
    break;
  case WF_FOLD_NORM:
    if (variant != WF_NORM_LARGEST) return;
    mode = NAN_WINS | BY_MAGNITUDE;
    break;
  default: return;
  }
  fold->shortcut = (wf_cpu_shortcut){.input = input, .fold = fold_pick, .mode = mode};
}
