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

// What a lane has found along a row: its best key, and the latest line at which that improved.
typedef struct {
  vec best, noted;
} finds;

// Some lines of a row, in the order of visiting, and perhaps one more that overlaps them.
typedef struct {
  const char *first, *overlapping;
  ptrdiff_t count, step, ahead;
} stretch;

WF_FN vec larger_floats(vec a, vec b, int size) {
#if defined(X86)
  return size == 4 ? (vec)X86(max_ps)((vf32)a, (vf32)b) : (vec)X86(max_pd)((vf64)a, (vf64)b);
#else
  return choose(size == 4 ? (vec)((vf32)a > (vf32)b) : (vec)((vf64)a > (vf64)b), a, b);
#endif
}

WF_FN vec add_floats(vec a, vec b, int size) {
  return size == 4 ? (vec)((vf32)a + (vf32)b) : (vec)((vf64)a + (vf64)b);
}

// With `sum`, compares floats as floats, which is cheaper but loses NaNs. Those show in the sum.
WF_FN void visit(finds *f, vec *sum, const char *line, vec note, keying k, int size,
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
  vec improved = size == 4 ? (vec)((vf32)best > (vf32)f->best) : (vec)((vf64)best > (vf64)f->best);
  f->noted = choose(improved, note, f->noted);
  f->best = larger_floats(f->best, best, size);
}

WF_FN void visit_all(finds *f, vec *sum, stretch s, keying k, int size, ordering order) {
  vec note = f->noted;
  for (; s.count > 0; s.count--, s.first += s.step) {
    prefetch(s.first, s.ahead);
    visit(f, sum, s.first, note, k, size, order);
    note = subtract(note, splat(1, size), size);
  }
  if (s.overlapping) visit(f, sum, s.overlapping, note, k, size, order);
}

// Notes count down from `most`.
WF_FN finds search(stretch s, int most, keying k, int size, ordering order) {
  finds f = {.noted = splat((wf_u64)most, size)};
  if (order == TIED_FLOATS && size >= 4) {
    vec sum = {0};
    f.best = size == 4 ? (vec)((vf32){0} - __builtin_inff()) : (vec)((vf64){0} - __builtin_inf());
    visit_all(&f, &sum, s, k, size, order);
    f.best = key_of(f.best ^ (k.flip & splat(top_bit(size), size)), k, size, order);
    if (!byte_bits(size == 4 ? (vec)((vf32)sum != (vf32)sum) : (vec)((vf64)sum != (vf64)sum)))
      return f;
  }
  f = (finds){splat(top_bit(size), size), splat((wf_u64)most, size)};
  visit_all(&f, NULL, s, k, size, order);
  return f;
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
    const char *row = row_of(panel, r, size);
    for (ptrdiff_t first = 0; first <= whole; first += most) {
      bool ends = whole - first < most;
      stretch s = {row + start + first * step, ends ? row + last - start : NULL,
                   ends ? whole - first : most, step, ahead};
      finds f = search(s, most, k, size, order);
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

static void pick(const wf_cpu_fold *fold, const wf_cpu_panel *panel, winners *w) {
  switch (WF_T_BYTES(fold->shortcut.input)) {
  case 1: find_sized(fold, panel, w, 1); break;
  case 2: find_sized(fold, panel, w, 2); break;
  case 4: find_sized(fold, panel, w, 4); break;
  default: find_sized(fold, panel, w, 8);
  }
  const int lanes = fold->kind == WF_FOLD_ARG ? lanes_of(panel) : 0;
  for (int i = 0; i < lanes; i += VECTOR_BYTES / 8) {
    vu64 index = (vu64)load(w->index + i) + panel->index;
    store(w->index + i,
          (vec)(panel->along_rows ? index : index + (vu64)load(panel->lane_index + i)));
  }
}

static bool fold_pick(const wf_cpu_fold *fold, const wf_cpu_panel *panel, void *blocks) {
  winners w;
  pick(fold, panel, &w);
  wf_dtype type = fold->shortcut.input, shown = (wf_dtype)fold->kernel->input[0];
  int count = (lanes_of(panel) + WF_CPU_LANES - 1) / WF_CPU_LANES;
  _Alignas(LINE) char widened[WF_CPU_MAX_COLUMNS * 8];
  if (shown != type)
    WF_ISA_NAME(convert)(widened, shown, w.values, type, (size_t)count * WF_CPU_LANES);
  fold->kernel->start(blocks, count, shown != type ? widened : w.values, w.index, panel->params);
  return true;
}

static wf_dtype unsigned_like(wf_dtype type) {
  int size = WF_T_BYTES(type);
  return size == 1 ? WF_U8 : size == 2 ? WF_U16 : size == 4 ? WF_U32 : WF_U64;
}

// The `initial` of an integer min or max is by default the far end of the input's type.
static bool initial_may_win(const wf_cpu_fold *fold, const wf_params *params) {
  wf_dtype type = fold->shortcut.input;
  if (!params->given || WF_T_IS_FLOAT(type)) return params->given;
  const int size = WF_T_BYTES(type), mode = fold->shortcut.mode;
  const bool is_signed = WF_T_IS_SIGNED(type) && !(mode & BY_MAGNITUDE);
  wf_u64 greatest = type == WF_BOOL ? 1 : top_bit(size) - 1 + (is_signed ? 0 : top_bit(size));
  wf_u64 far_end = mode & LEAST ? greatest : is_signed ? ~greatest : 0;
  return params->real != (size == 8 ? far_end : (wf_u32)far_end);
}

WF_FN void unify_nans(char *values, int lanes, wf_dtype type, int size) {
  const wf_u64 top = top_bit(size), unit = (wf_u64)1 << fraction_bits_of(type),
               infinity = top - unit;
  for (int at = 0; at < lanes * size; at += VECTOR_BYTES) {
    vec x = load(values + at);
    store(values + at, choose_if_greater(x & splat(top - 1, size), splat(infinity, size),
                                         splat(infinity + unit / 2, size), x, size));
  }
}

static bool conclude_extremum(const wf_cpu_fold *fold, const wf_cpu_panel *panel, void *results,
                              wf_dtype type) {
  const wf_dtype input = fold->shortcut.input;
  const int size = WF_T_BYTES(input), lanes = lanes_of(panel);
  const bool loses_sign = WF_T_IS_SIGNED(input) && fold->shortcut.mode & BY_MAGNITUDE;
  if (type != (loses_sign ? unsigned_like(input) : input) || initial_may_win(fold, panel->params))
    return false;
  winners w;
  pick(fold, panel, &w);
  if (WF_T_IS_FLOAT(type))
    size == 2   ? unify_nans(w.values, lanes, type, 2)
    : size == 4 ? unify_nans(w.values, lanes, type, 4)
                : unify_nans(w.values, lanes, type, 8);
  WF_ISA_NAME(convert)(results, type, w.values, type == WF_BOOL ? WF_U8 : type, (size_t)lanes);
  return true;
}

static bool conclude_arg(const wf_cpu_fold *fold, const wf_cpu_panel *panel, void *results,
                         wf_dtype type) {
  winners w;
  pick(fold, panel, &w);
  WF_ISA_NAME(convert)(results, type, w.index, WF_I64, (size_t)lanes_of(panel));
  return true;
}

static bool conclude_nonzero(const wf_cpu_fold *fold, const wf_cpu_panel *panel, void *results,
                             wf_dtype type) {
  if (type != WF_BOOL) return false;
  winners w;
  pick(fold, panel, &w);
  WF_ISA_NAME(convert)
  (results, type, w.values, unsigned_like(fold->shortcut.input), (size_t)lanes_of(panel));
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
  if (fold->kind == WF_FOLD_EXTREMUM) fold->shortcut.conclude = conclude_extremum;
  if (fold->kind == WF_FOLD_ARG) fold->shortcut.conclude = conclude_arg;
  if (fold->kind == WF_FOLD_NONZERO) fold->shortcut.conclude = conclude_nonzero;
}
