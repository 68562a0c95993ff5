// Shortcuts for sum and integer_mean of integers, and for count_nonzero.
//
// Elements are added as unsigned, in lanes twice their size: the even ones in one vector and the
// odd ones in another, so that nothing is shuffled. Signed ones are first raised by half their
// range. Of a 64-bit element, its two halves are added apart.
#include "cpu/vector/vector.h"
#include "fold/variants.h"

enum { MOST_ADDED = 128 }; // so that two lanes of bytes' sums can still be added in 16 bits

typedef struct {
  _Alignas(LINE) wf_u64 low[WF_CPU_MAX_COLUMNS];
  wf_u64 high[WF_CPU_MAX_COLUMNS]; // 64-bit elements: the sum is low + high * 2^32
} totals;

typedef struct {
  vec even, odd;
} pair;

WF_FN int wide(int size) { return size == 8 ? 8 : 2 * size; }

// `bits` is what to flip, or when counting what to test.
WF_FN vec term(vec x, vec bits, int size, bool counting) {
  return counting ? add(equal(x & bits, (vec){0}, size), splat(1, size), size) : x ^ bits;
}

WF_FN void take(pair *sums, vec x, int size) {
  sums->even = add(sums->even, lower_halves(x, wide(size)), wide(size));
  sums->odd = add(sums->odd, upper_halves(x, wide(size)), wide(size));
}

WF_FN wf_u64 add_lanes(vec a) {
  WF_UNROLL
  for (int level = 5; level >= 3; level--)
    if (1 << level < VECTOR_BYTES) a = add(a, partner(a, 1 << level), 8);
  return (wf_u64)a[0];
}

WF_FN void carry(pair *total, pair sums, int size) {
  if (size == 8) {
    total->odd = add(total->odd, sums.odd, 8);
  } else {
    sums.even = add(sums.even, sums.odd, wide(size));
    if (size == 1) sums.even = add(lower_halves(sums.even, 4), upper_halves(sums.even, 4), 4);
    if (size <= 2) sums.even = add(lower_halves(sums.even, 8), upper_halves(sums.even, 8), 8);
  }
  total->even = add(total->even, sums.even, 8);
}

WF_FN void total_rows(const wf_cpu_panel *given, totals *t, vec bits, int size, bool counting) {
  const wf_cpu_panel panel = *given;
  const int bytes = panel.width * size, rest = bytes % LINE, whole = bytes - rest;
  const int chain = MOST_ADDED * VECTOR_BYTES - LINE; // leaves room for the last line
  for (int r = 0; r < panel.height; r++) {
    const char *row = row_of(&panel, r, size);
    pair total = {{0}, {0}}, sums = total;
    prefetch(row + whole, panel.ahead);
    WF_UNROLL
    for (int v = 0; v < LINE; v += VECTOR_BYTES)
      take(&sums,
           term(load(row + bytes - LINE + v), bits, size, counting) &
               load(ones_after(LINE - rest) + v),
           size);
    for (int at = 0; at < whole; sums = (pair){{0}, {0}}) {
      for (int end = whole - at < chain ? whole : at + chain; at < end; at += LINE) {
        prefetch(row + at, panel.ahead);
        WF_UNROLL
        for (int v = 0; v < LINE; v += VECTOR_BYTES)
          take(&sums, term(load(row + at + v), bits, size, counting), size);
      }
      carry(&total, sums, size);
    }
    t->low[r] = add_lanes(total.even);
    if (size == 8) t->high[r] = add_lanes(total.odd);
  }
}

WF_FN wf_u64 wide_lane(const char *lanes, int i, int size) {
  return size == 1   ? ((const wf_u16 *)lanes)[i]
         : size == 2 ? ((const wf_u32 *)lanes)[i]
                     : ((const wf_u64 *)lanes)[i];
}

WF_FN void total_columns(const wf_cpu_panel *given, totals *t, vec bits, int size, bool counting) {
  const wf_cpu_panel panel = *given;
  _Alignas(LINE) char narrow[2][WF_CPU_MAX_COLUMNS * 4];
  char *even = size == 8 ? (char *)t->low : narrow[0],
       *odd = size == 8 ? (char *)t->high : narrow[1];
  for (int band = 0; band < bands_of(&panel); band++) {
    const char *rows[BAND];
    int count = find_band(&panel, band, size, rows);
    for (ptrdiff_t at = 0; at < (ptrdiff_t)panel.width * size; at += LINE) {
      pair sums[LINE_VECTORS] = {{{0}, {0}}};
      WF_UNROLL
      for (ptrdiff_t v = 0; v < LINE_VECTORS; v++)
        if (band)
          sums[v] = (pair){load(even + at + v * VECTOR_BYTES), load(odd + at + v * VECTOR_BYTES)};
      for (int r = 0; r < count; r++) {
        prefetch(rows[r] + at, panel.ahead);
        WF_UNROLL
        for (ptrdiff_t v = 0; v < LINE_VECTORS; v++)
          take(&sums[v], term(load(rows[r] + at + v * VECTOR_BYTES), bits, size, counting), size);
      }
      WF_UNROLL
      for (ptrdiff_t v = 0; v < LINE_VECTORS; v++) {
        store(even + at + v * VECTOR_BYTES, sums[v].even);
        store(odd + at + v * VECTOR_BYTES, sums[v].odd);
      }
    }
  }
  for (ptrdiff_t i = 0; size < 8 && i < (panel.width + 1) / 2; i++) {
    t->low[2 * i] = wide_lane(even, (int)i, size);
    t->low[2 * i + 1] = wide_lane(odd, (int)i, size);
  }
}

WF_FN void total_sized(const wf_cpu_panel *panel, totals *t, wf_u64 bits, int size, bool counting) {
  if (panel->along_rows)
    counting ? total_rows(panel, t, splat(bits, size), size, true)
             : total_rows(panel, t, splat(bits, size), size, false);
  else
    counting ? total_columns(panel, t, splat(bits, size), size, true)
             : total_columns(panel, t, splat(bits, size), size, false);
}

// Leaves each sum, modulo 2^64, in `low`, and if `carries` the next 64 bits in `high`.
static void total(const wf_cpu_fold *fold, const wf_cpu_panel *panel, totals *t, bool carries) {
  wf_dtype type = fold->shortcut.input;
  int size = WF_T_BYTES(type), lanes = lanes_of(panel);
  bool counting = fold->kind == WF_FOLD_NONZERO || type == WF_BOOL;
  wf_u64 top = (wf_u64)1 << (8 * size - 1), raise = WF_T_IS_SIGNED(type) && !counting ? top : 0;
  wf_u64 bits = !counting ? raise : WF_T_IS_FLOAT(type) ? ~top : ~(wf_u64)0;
  switch (size) {
  case 1: total_sized(panel, t, bits, 1, counting); break;
  case 2: total_sized(panel, t, bits, 2, counting); break;
  case 4: total_sized(panel, t, bits, 4, counting); break;
  default: total_sized(panel, t, bits, 8, counting);
  }
  wf_u64 excess = (size == 8 ? raise >> 32 : raise) * (wf_u64)length_of(panel);
  for (int at = 0; at < lanes && (size == 8 || excess || carries); at += VECTOR_BYTES / 8) {
    vu64 low = (vu64)load(t->low + at),
         upper = size == 8 ? (vu64)load(t->high + at) - excess : low - excess;
    store(t->low + at, (vec)(size == 8 ? low + (upper << 32) : upper));
    // The sum over 2^32, rounded down, fits 64 bits with its sign.
    if (size == 8) upper += low >> 32;
    vu64 sign = (vu64)negative((vec)upper, 8);
    store(t->high + at, (vec)(size == 8 ? sign << 32 | upper >> 32 : sign));
  }
}

static bool fold_sum(const wf_cpu_fold *fold, const wf_cpu_panel *panel, void *blocks) {
  totals t;
  total(fold, panel, &t, false);
  // Blocks of a single field make one array.
  WF_ISA_NAME(convert)
  (blocks, fold->kernel->state_bytes == 8 ? WF_U64 : WF_U32, t.low, WF_U64,
   (size_t)lanes_of(panel));
  return true;
}

static bool fold_mean(const wf_cpu_fold *fold, const wf_cpu_panel *panel, void *blocks) {
  totals t;
  total(fold, panel, &t, true);
  fill_field(fold, blocks, 0, (wf_u64)length_of(panel), 8, lanes_of(panel));
  set_field(fold, blocks, 1, t.low, 8, lanes_of(panel));
  set_field(fold, blocks, 2, t.high, 8, lanes_of(panel));
  return true;
}

void WF_ISA_NAME(find_integer_sums)(wf_cpu_fold *fold, wf_dtype input) {
  if (fold->kind == WF_FOLD_INTEGER_MEAN) {
    fold->shortcut.fold = fold_mean;
    WF_ISA_NAME(find_fields)(fold, "count", "low", "high", NULL);
  } else if (fold->kind == WF_FOLD_SUM
                 ? WF_T_IS_INTEGER(fold->kernel->accumulator)
                 : fold->kind == WF_FOLD_NONZERO && fold->kernel->variant == WF_NONZERO_COUNT) {
    fold->shortcut.fold = fold_sum;
  } else {
    return;
  }
  fold->shortcut.input = input;
}
