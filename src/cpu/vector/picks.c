// Shortcuts for the folds that one element decides: extremum, arg, any, all and the largest
// magnitude. The element is found in lanes of its own size, as the greatest of signed keys, and
// the fold's kernel is then shown that element alone.
#include "cpu/vector/vector.h"
#include "fold/variants.h"

enum { LEAST = 1, BY_MAGNITUDE = 2, NAN_WINS = 4, LATEST = 8 }; // shortcut.mode

typedef enum {
  INTEGERS,
  FLOATS,      // -0 is below +0
  TIED_FLOATS, // zeros tie, and so do NaNs
} ordering;

// Lowering a key by `shift` wraps the NaNs below -inf around to the top.
typedef struct {
  vec flip, if_negative, shift, nan;
} keying;

typedef struct {
  _Alignas(LINE) char values[WF_CPU_MAX_COLUMNS * 8];
  wf_u64 index[WF_CPU_MAX_COLUMNS];
} winners;

WF_FN wf_u64 top_bit(int size) { return (wf_u64)1 << (8 * size - 1); }

WF_FN keying keying_of(wf_dtype type, int mode, int size, ordering order) {
  wf_u64 top = top_bit(size), flip = mode & LEAST ? ~(wf_u64)0 : 0;
  int fraction_bits = type == WF_F16 ? 10 : type == WF_BF16 ? 7 : size == 4 ? 23 : 52;
  wf_u64 nans = ((wf_u64)1 << fraction_bits) - 1, shift = mode & NAN_WINS ? nans : 0;
  if (order == INTEGERS && (!WF_T_IS_SIGNED(type) || mode & BY_MAGNITUDE)) flip ^= top;
  if (order == TIED_FLOATS && !(mode & LEAST)) shift++;
  return (keying){splat(flip, size), splat(mode & BY_MAGNITUDE ? top : top - 1, size),
                  splat(shift, size), splat(top - 1 - 2 * nans, size)};
}

WF_FN vec key_of(vec x, keying k, int size, ordering order) {
  if (order == INTEGERS) return x ^ k.flip;
  vec sign = negative(x, size), ordered = x ^ (sign & k.if_negative);
  if (order == FLOATS) return subtract(ordered ^ k.flip, k.shift, size);
  return minimum(subtract(subtract(ordered, sign, size) ^ k.flip, k.shift, size), k.nan, size);
}

WF_FN vec value_of(vec key, keying k, int size, ordering order) {
  if (order == INTEGERS) return key ^ k.flip;
  vec ordered = add(key, k.shift, size) ^ k.flip, sign = negative(ordered, size);
  if (order == TIED_FLOATS) ordered = add(ordered, sign, size);
  return ordered ^ (sign & k.if_negative);
}

WF_FN void put_lane(char *lanes, int i, wf_i64 x, int size) {
  if (size == 1) ((wf_i8 *)lanes)[i] = (wf_i8)x;
  if (size == 2) ((wf_i16 *)lanes)[i] = (wf_i16)x;
  if (size == 4) ((wf_i32 *)lanes)[i] = (wf_i32)x;
  if (size == 8) ((wf_i64 *)lanes)[i] = x;
}

WF_FN void best_of_rows(const wf_cpu_panel *panel, char *keys, keying k, int size, ordering order) {
  const int last = panel->width * size - LINE;
  for (int r = 0; r < panel->height; r++) {
    const char *row = row_of(panel, r, size);
    vec best[LINE_VECTORS];
    prefetch(row + last, panel->ahead);
    WF_UNROLL
    for (ptrdiff_t v = 0; v < LINE_VECTORS; v++)
      best[v] = key_of(load(row + last + v * VECTOR_BYTES), k, size, order);
    for (int at = 0; at < last; at += LINE) {
      prefetch(row + at, panel->ahead);
      WF_UNROLL
      for (ptrdiff_t v = 0; v < LINE_VECTORS; v++)
        best[v] = maximum(best[v], key_of(load(row + at + v * VECTOR_BYTES), k, size, order), size);
    }
    WF_UNROLL
    for (int v = 1; v < LINE_VECTORS; v++) best[0] = maximum(best[0], best[v], size);
    put_lane(keys, r, greatest_lane(best[0], size), size);
  }
}

// One bit for each byte of a mask, or on NEON four.
#ifdef NEON
#define MASK_BITS 4
#else
#define MASK_BITS 1
#endif
WF_FN wf_u64 mask_bits(vec mask) {
#if VECTOR_BYTES == 64
  return _mm512_movepi8_mask(mask);
#elif defined(X86)
  return (wf_u32)X86(movemask_epi8)(mask);
#elif defined(NEON)
  return vget_lane_u64((uint64x1_t)vshrn_n_u16((uint16x8_t)mask, 4), 0);
#else
  wf_u64 bits = 0;
  for (int i = 0; i < VECTOR_BYTES; i++) bits |= (wf_u64)(((vu8)mask)[i] & 1) << i;
  return bits;
#endif
}

// Walks each row from the end that wins ties. A lane notes the latest step at which it improved,
// counting down, so the greatest note among the best lanes names the vector to look in.
WF_FN void where_in_rows(const wf_cpu_panel *panel, winners *w, bool latest, keying k, int size,
                         ordering order) {
  const int64_t stride = panel->column_index.stride;
  const bool backward = latest != (stride < 0);
  const int bytes = panel->width * size, last = bytes - VECTOR_BYTES;
  const int steps = (bytes + VECTOR_BYTES - 1) / VECTOR_BYTES, most = size == 1 ? 127 : 32767;
  const ptrdiff_t ahead = backward && panel->ahead && panel->ahead < bytes ? bytes : panel->ahead;
  for (int r = 0; r < panel->height; r++) {
    const char *row = row_of(panel, r, size), *start = backward ? row + last : row;
    const ptrdiff_t direction = backward ? -1 : 1;
    wf_i64 top = 0;
    int top_step = 0;
    for (int first = 0; first < steps; first += most) {
      int end = steps - first < most ? steps : first + most;
      vec best = splat(top_bit(size), size), note = splat((wf_u64)most, size), noted = note;
      for (int step = first; step < end; step++) {
        const char *at = start + direction * (step + 1 < steps ? step * VECTOR_BYTES : last);
        prefetch(at, ahead);
        vec key = key_of(load(at), k, size, order);
        noted = choose_if_greater(key, best, note, noted, size);
        best = maximum(best, key, size);
        note = subtract(note, splat(1, size), size);
      }
      wf_i64 key = greatest_lane(best, size);
      if (first && key <= top) continue;
      top = key;
      top_step = first + most -
                 (int)greatest_lane(noted & equal(best, splat((wf_u64)key, size), size), size);
    }
    const char *at = start + direction * (top_step + 1 < steps ? top_step * VECTOR_BYTES : last);
    wf_u64 bits =
        mask_bits(equal(key_of(load(at), k, size, order), splat((wf_u64)top, size), size));
    bits += bits == 0; // only if another thread is writing the input
    int byte = (backward ? 63 - __builtin_clzll(bits) : __builtin_ctzll(bits)) / MASK_BITS;
    put_lane(w->values, r, top, size);
    w->index[r] = (wf_u64)((int64_t)((size_t)(at - row + byte) / size) * stride);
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
  if (panel->ahead && panel->height > BAND) panel->ahead = rows[BAND] - rows[0];
  best_of_columns(panel, rows, w->values, notes, true, k, size, order);
  const int low_byte = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? size - 1 : 0;
  for (ptrdiff_t i = 0; i < panel->width; i++)
    w->index[i] = (wf_u64)row_index[(wf_u8)notes[i * size + low_byte]];
  for (int i = 0; (panel->column_index.table || panel->column_index.stride) && i < panel->width;
       i++)
    w->index[i] += (wf_u64)wf_cpu_offset(panel->column_index, i);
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
  bool floats = size > 1 && WF_T_IS_FLOAT(fold->shortcut.input);
  if (fold->kind == WF_FOLD_ARG)
    floats ? find_winners(fold, panel, w, size, TIED_FLOATS, true)
           : find_winners(fold, panel, w, size, INTEGERS, true);
  else
    floats ? find_winners(fold, panel, w, size, FLOATS, false)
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
  for (int i = 0; fold->kind == WF_FOLD_ARG && i < count * WF_CPU_LANES; i++)
    w.index[i] += panel->index;
  fold->kernel->start(blocks, count, shown != type ? widened : w.values, w.index, panel->params);
  return true;
}

void WF_ISA_NAME(find_picks)(wf_cpu_fold *fold, wf_dtype input) {
  int variant = fold->kernel->variant, mode;
  switch (fold->kind) {
  case WF_FOLD_EXTREMUM:
  case WF_FOLD_ARG:
    if (variant & WF_PICK_ABS && WF_T_IS_SIGNED(input)) return;
    mode = NAN_WINS | (variant & WF_PICK_MIN ? LEAST : 0) |
           (variant & WF_PICK_ABS ? BY_MAGNITUDE : 0) | (variant & WF_PICK_LAST ? LATEST : 0);
    if (fold->kind == WF_FOLD_ARG && input == WF_BOOL) input = WF_U8; // all true bytes tie
    break;
  case WF_FOLD_NONZERO:
    if (variant == WF_NONZERO_COUNT) return;
    mode = BY_MAGNITUDE | (variant == WF_NONZERO_ALL ? LEAST : 0);
    break;
  case WF_FOLD_BITWISE:
    if (input != WF_BOOL || variant == WF_BITS_XOR) return;
    mode = variant == WF_BITS_AND ? LEAST : 0;
    break;
  case WF_FOLD_NORM:
    if (variant != WF_NORM_LARGEST || WF_T_IS_SIGNED(input)) return;
    mode = NAN_WINS | BY_MAGNITUDE;
    break;
  default: return;
  }
  fold->shortcut = (wf_cpu_shortcut){.input = input, .fold = fold_pick, .mode = mode};
}
