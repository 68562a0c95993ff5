// Sums of integers, and of their squares, in lanes of twice their size: the even elements in one
// vector and the odd ones in another, so that nothing is shuffled. Elements are added as unsigned,
// signed ones raised by half their range. Of a 64-bit element, its two halves are added apart.
#ifndef WF_CPU_VECTOR_INTEGERS_H
#define WF_CPU_VECTOR_INTEGERS_H

#include "cpu/vector/bands.h"
#include "cpu/vector/vector.h"

enum { MOST_ADDED = 128 }; // so that two lanes of bytes' sums can still be added in 16 bits

typedef enum {
  SUMS,
  COUNTS,  // of the elements that are not 0
  SQUARES, // beside the sums, of 8- and 16-bit elements
} terms;

typedef struct {
  _Alignas(LINE) wf_u64 low[WF_CPU_MAX_COLUMNS];
  wf_u64 high[WF_CPU_MAX_COLUMNS]; // the squares; or of 64-bit elements, the upper halves
  union {
    char columns[WF_CPU_MAX_COLUMNS * 12]; // running sums, in lanes of twice the elements' size
    wf_f64 means[WF_CPU_MAX_COLUMNS];      // once those are done with
  };
} totals;
WF_CPU_FITS_SCRATCH(totals);

typedef struct {
  vec even, odd;
} pair;

typedef struct {
  pair sums, even_squares, odd_squares;
} running_sums;

WF_FN int wide(int size) { return size == 8 ? 8 : 2 * size; }

// `bits` is what to flip, or when counting what to test.
WF_FN vec term(vec x, vec bits, int size, terms kind) {
  return kind == COUNTS ? add(equal(x & bits, (vec){0}, size), splat(1, size), size) : x ^ bits;
}

WF_FN pair split(vec x, int size) {
  return (pair){lower_halves(x, wide(size)), upper_halves(x, wide(size))};
}

WF_FN void add_pair(pair *sums, pair x, int size) {
  sums->even = add(sums->even, x.even, wide(size));
  sums->odd = add(sums->odd, x.odd, wide(size));
}

WF_FN vec square(vec x, int size) {
  return size == 2 ? (vec)((vu16)x * (vu16)x) : (vec)((vu32)x * (vu32)x);
}

WF_FN void take(running_sums *t, vec x, int size, terms kind) {
  pair halves = split(x, size);
  add_pair(&t->sums, halves, size);
  if (kind != SQUARES) return;
  add_pair(&t->even_squares, split(square(halves.even, 2 * size), 2 * size), 2 * size);
  add_pair(&t->odd_squares, split(square(halves.odd, 2 * size), 2 * size), 2 * size);
}

// Adds a pair of sums of elements of `size` into 64-bit lanes.
WF_FN vec carry(vec total, pair sums, int size) {
  vec both = add(sums.even, sums.odd, wide(size));
  if (size == 1) both = add(lower_halves(both, 4), upper_halves(both, 4), 4);
  if (size <= 2) both = add(lower_halves(both, 8), upper_halves(both, 8), 8);
  return add(total, both, 8);
}

WF_FN wf_u64 add_lanes(vec a) {
  WF_UNROLL
  for (int level = 5; level >= 3; level--)
    if (1 << level < VECTOR_BYTES) a = add(a, partner(a, 1 << level), 8);
  return (wf_u64)a[0];
}

WF_FN void total_rows(const wf_cpu_panel *given, totals *t, vec bits, int size, terms kind) {
  const wf_cpu_panel panel = *given;
  const running_sums none = {.sums = {{0}, {0}}};
  const int bytes = panel.width * size, rest = bytes % LINE, whole = bytes - rest;
  const int chain = MOST_ADDED * VECTOR_BYTES - LINE; // leaves room for the last line
  for (int r = 0; r < panel.height; r++) {
    const char *row = row_of(&panel, r, size);
    vec low = {0}, high = {0};
    running_sums some = none;
    for (int at = 0; at < whole; some = none) {
      for (int end = whole - at < chain ? whole : at + chain; at < end; at += LINE) {
        prefetch(row + at, panel.ahead);
        WF_UNROLL
        for (int v = 0; v < LINE; v += VECTOR_BYTES)
          take(&some, term(load(row + at + v), bits, size, kind), size, kind);
      }
      if (at == whole) {
        prefetch(row + whole, panel.ahead);
        WF_UNROLL
        for (int v = 0; v < LINE; v += VECTOR_BYTES)
          take(&some,
               term(load(row + bytes - LINE + v), bits, size, kind) &
                   load(ones_after(LINE - rest) + v),
               size, kind);
      }
      low = size == 8 ? add(low, some.sums.even, 8) : carry(low, some.sums, size);
      if (size == 8) high = add(high, some.sums.odd, 8);
      if (kind == SQUARES)
        high = carry(carry(high, some.even_squares, 2 * size), some.odd_squares, 2 * size);
    }
    t->low[r] = add_lanes(low);
    if (size == 8 || kind == SQUARES) t->high[r] = add_lanes(high);
  }
}

// How many elements count, in the lanes from `at` on.
WF_FN vf64 counts_at(const wf_cpu_panel *panel, int at) {
  vf64 counts = (vf64){0} + length_of(panel);
  for (int i = 0; panel->counts && i < VECTOR_BYTES / 8; i++) counts[i] = panel->counts[at + i];
  return counts;
}

WF_FN wf_u64 wide_lane(const char *lanes, ptrdiff_t i, int size) {
  return size == 1   ? ((const wf_u16 *)lanes)[i]
         : size == 2 ? ((const wf_u32 *)lanes)[i]
                     : ((const wf_u64 *)lanes)[i];
}

WF_FN pair load_pair(char *const *arrays, ptrdiff_t at) {
  return (pair){load(arrays[0] + at), load(arrays[1] + at)};
}

WF_FN void store_pair(char *const *arrays, ptrdiff_t at, pair p) {
  store(arrays[0] + at, p.even);
  store(arrays[1] + at, p.odd);
}

WF_FN void total_columns(const wf_cpu_panel *given, totals *t, vec bits, int size, terms kind) {
  const wf_cpu_panel panel = *given;
  // Squares take so many registers that they go a vector at a time.
  const ptrdiff_t vectors = kind == SQUARES ? 1 : LINE_VECTORS,
                  length = (ptrdiff_t)WF_CPU_MAX_COLUMNS * size;
  char *const held = t->columns;
  char *const sums[] = {size == 8 ? (char *)t->low : held,
                        size == 8 ? (char *)t->high : held + length};
  char *squares[4] = {NULL};
  for (int i = 0; kind == SQUARES && i < 4; i++) squares[i] = held + (2 + i) * length;
  for (int band = 0; band < bands_of(&panel); band++) {
    const char *rows[BAND];
    int count = find_band(&panel, band, size, rows);
    band_prefetch later = start_band_prefetch(&panel, band, size);
    for (ptrdiff_t at = 0; at < (ptrdiff_t)panel.width * size; at += vectors * VECTOR_BYTES) {
      prefetch_strip(&later, &panel, count * vectors * VECTOR_BYTES, size);
      running_sums some[LINE_VECTORS] = {{.sums = {{0}, {0}}}};
      WF_UNROLL
      for (ptrdiff_t v = 0; v < vectors; v++)
        if (band) some[v].sums = load_pair(sums, at + v * VECTOR_BYTES);
      if (band && kind == SQUARES) {
        some->even_squares = load_pair(squares, at);
        some->odd_squares = load_pair(squares + 2, at);
      }
      for (int r = 0; r < count; r++) {
        prefetch(rows[r] + at, later.ahead);
        WF_UNROLL
        for (ptrdiff_t v = 0; v < vectors; v++)
          take(&some[v], term(load(rows[r] + at + v * VECTOR_BYTES), bits, size, kind), size, kind);
      }
      WF_UNROLL
      for (ptrdiff_t v = 0; v < vectors; v++) store_pair(sums, at + v * VECTOR_BYTES, some[v].sums);
      if (kind == SQUARES) {
        store_pair(squares, at, some->even_squares);
        store_pair(squares + 2, at, some->odd_squares);
      }
    }
  }
  for (ptrdiff_t i = 0; size < 8 && i < (panel.width + 1) / 2; i++) {
    t->low[2 * i] = wide_lane(sums[0], i, size);
    t->low[2 * i + 1] = wide_lane(sums[1], i, size);
  }
  for (ptrdiff_t i = 0; kind == SQUARES && i < (panel.width + 3) / 4; i++) {
    t->high[4 * i] = wide_lane(squares[0], i, 2 * size);
    t->high[4 * i + 1] = wide_lane(squares[2], i, 2 * size);
    t->high[4 * i + 2] = wide_lane(squares[1], i, 2 * size);
    t->high[4 * i + 3] = wide_lane(squares[3], i, 2 * size);
  }
}

WF_FN void total_sized(const wf_cpu_panel *panel, totals *t, wf_u64 bits, int size, terms kind) {
  if (panel->along_rows)
    total_rows(panel, t, splat(bits, size), size, kind);
  else
    total_columns(panel, t, splat(bits, size), size, kind);
}

#endif
