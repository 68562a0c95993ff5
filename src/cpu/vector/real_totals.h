// Sums and products of a panel's rows or columns, in the accumulator. f16, bf16, i32 and i64 are
// widened in registers, with no tile between.
//
// A row is read a cache line at a time into several vectors, so that no addition waits for the one
// before. Columns are read in bands of eight rows, so each total is loaded and stored once a band.
#ifndef WF_CPU_VECTOR_REAL_TOTALS_H
#define WF_CPU_VECTOR_REAL_TOTALS_H

#include "cpu/vector/real.h"

typedef enum {
  VALUES,
  MAGNITUDES,
  SQUARES,
  FACTORS,
  DEVIATIONS,        // from a pivot, and their squares too
  SCALED_DEVIATIONS, // the same, of elements and pivots times a power of two
} term;

typedef struct {
  lane_values first, second, pivot, scale;
  bool is_scaled; // whether `scale` is set
} totals;
WF_CPU_FITS_SCRATCH(totals);

// What a lane's elements are measured from, and in.
typedef struct {
  vreal pivot, scale;
} measure;

typedef struct {
  vreal first[MOST_STRIP_VECTORS], second[MOST_STRIP_VECTORS];
} strip;

WF_FN bool has_pivot(term kind) { return kind == DEVIATIONS || kind == SCALED_DEVIATIONS; }
WF_FN combination combination_of(term kind) { return kind == FACTORS ? BY_PRODUCT : BY_SUM; }

WF_FN strip empty_strip(term kind) {
  strip s;
  WF_UNROLL
  for (int v = 0; v < MOST_STRIP_VECTORS; v++)
    s.first[v] = s.second[v] = all((real)(kind == FACTORS));
  return s;
}

WF_FN void take(strip *s, int v, vreal x, measure m, term kind) {
  if (has_pivot(kind)) {
    x = kind == SCALED_DEVIATIONS ? x * m.scale - m.pivot * m.scale : x - m.pivot;
    s->second[v] = multiply_add(x, x, s->second[v]);
  }
  if (kind == MAGNITUDES) x = magnitude(x);
  s->first[v] = kind == SQUARES ? multiply_add(x, x, s->first[v])
                                : combine(s->first[v], x, combination_of(kind));
}

// For a fold without a pivot, that is the element that changes nothing.
WF_FN measure measure_of_row(const totals *t, int row, term kind) {
  return (measure){all(has_pivot(kind) ? t->pivot.at[row] : (real)(kind == FACTORS)),
                   all(kind == SCALED_DEVIATIONS ? t->scale.at[row] : 1)};
}

WF_FN void join(strip *s, const strip *other, wf_dtype type, term kind) {
  WF_UNROLL
  for (int v = 0; v < strip_vectors(type); v++) {
    s->first[v] = combine(s->first[v], other->first[v], combination_of(kind));
    if (has_pivot(kind)) s->second[v] += other->second[v];
  }
}

WF_FN void take_strip(strip *s, const char *row, int at, measure m, ptrdiff_t ahead, wf_dtype type,
                      term kind) {
  prefetch(row + (ptrdiff_t)at * WF_T_BYTES(type), ahead);
  WF_UNROLL
  for (int v = 0; v < strip_vectors(type); v++)
    take(s, v, load_reals(row, at + v * REALS, type), m, kind);
}

WF_FN void total_rows(const wf_cpu_panel *given, totals *t, wf_dtype type, term kind) {
  const wf_cpu_panel panel = *given;
  const int lanes = strip_lanes(type), rest = panel.width % lanes, whole = panel.width - rest;
  // Where a strip is few vectors, two of them side by side hide the latency of an addition.
  const int ways = strip_vectors(type) * (has_pivot(kind) ? 2 : 1) < 4 ? 2 : 1;
  const int chain = 20 * ways * lanes;
  for (int r = 0; r < panel.height; r++) {
    const char *row = row_of(&panel, r, WF_T_BYTES(type));
    const measure m = measure_of_row(t, r, kind);
    strip total = empty_strip(kind);
    for (int at = 0; at < whole;) {
      int end = whole - at < chain ? whole : at + chain;
      strip even = empty_strip(kind), odd = even;
      for (; ways == 2 && at + lanes < end; at += 2 * lanes) {
        take_strip(&even, row, at, m, panel.ahead, type, kind);
        take_strip(&odd, row, at + lanes, m, panel.ahead, type, kind);
      }
      for (; at < end; at += lanes) take_strip(&even, row, at, m, panel.ahead, type, kind);
      if (ways == 2) join(&even, &odd, type, kind);
      join(&total, &even, type, kind);
    }
    WF_UNROLL
    for (int v = 0; v < strip_vectors(type); v++) { // the last strip, where it does not overlap
      if (!rest) continue;
      vec x = (vec)load_reals(row, panel.width - lanes + v * REALS, type);
      vec fresh = load(ones_after((lanes - rest) * REAL_BYTES) + (ptrdiff_t)v * VECTOR_BYTES);
      take(&total, v, (vreal)choose(fresh, x, (vec)m.pivot), m, kind);
    }
    prefetch(row + (ptrdiff_t)whole * WF_T_BYTES(type), panel.ahead);
    t->first.at[r] = combine_lanes(total.first, strip_vectors(type), combination_of(kind));
    if (has_pivot(kind)) t->second.at[r] = combine_lanes(total.second, strip_vectors(type), BY_SUM);
  }
}

// Short segments. A row's last two vectors are read whatever its length, so that few branches
// depend on that.
WF_FN void total_ragged_rows(const wf_cpu_panel *given, totals *t, wf_dtype type, term kind) {
  const wf_cpu_panel panel = *given;
  for (int r = 0; r < panel.height; r++) {
    const char *row = row_of(&panel, r, WF_T_BYTES(type));
    const measure m = measure_of_row(t, r, kind);
    strip s = empty_strip(kind);
    int at = 0;
    for (; at + 2 * REALS < panel.counts[r]; at += 2 * REALS) {
      take(&s, 0, load_reals(row, at, type), m, kind);
      take(&s, 1, load_reals(row, at + REALS, type), m, kind);
    }
    WF_UNROLL
    for (ptrdiff_t v = 0; v < 2; v++) {
      const vec x = (vec)load_reals(row, at + v * REALS, type);
      const vec beyond = load(ones_after((panel.counts[r] - at) * REAL_BYTES) + v * VECTOR_BYTES);
      take(&s, (int)v, (vreal)((x & ~beyond) | ((vec)m.pivot & beyond)), m, kind);
    }
    t->first.at[r] = combine_lanes(s.first, 2, combination_of(kind));
    if (has_pivot(kind)) t->second.at[r] = combine_lanes(s.second, 2, BY_SUM);
  }
}

// Segments of at most one vector each.
WF_FN void total_shortest_rows(const wf_cpu_panel *given, totals *t, wf_dtype type, term kind) {
  const wf_cpu_panel panel = *given;
  for (int r = 0; r < panel.height; r++) {
    const measure m = measure_of_row(t, r, kind);
    const vec x = (vec)load_reals(panel.x, panel.rows.table[r], type);
    const vec beyond = load(ones_after(panel.counts[r] * REAL_BYTES));
    strip s = empty_strip(kind);
    take(&s, 0, (vreal)((x & ~beyond) | ((vec)m.pivot & beyond)), m, kind);
    t->first.at[r] = combine_lanes(s.first, 1, combination_of(kind));
    if (has_pivot(kind)) t->second.at[r] = combine_lanes(s.second, 1, BY_SUM);
  }
}

WF_FN void total_columns(const wf_cpu_panel *given, totals *t, wf_dtype type, term kind) {
  const wf_cpu_panel panel = *given;
  for (int band = 0; band < bands_of(&panel); band++) {
    const char *rows[BAND];
    int count = find_band(&panel, band, WF_T_BYTES(type), rows);
    band_prefetch later = start_band_prefetch(&panel, band, WF_T_BYTES(type));
    for (ptrdiff_t at = 0; at < panel.width; at += strip_lanes(type)) {
      prefetch_strip(&later, &panel, (ptrdiff_t)count * LINE, WF_T_BYTES(type));
      strip s = empty_strip(kind);
      for (int r = 0; r < count; r++) {
        prefetch(rows[r] + at * WF_T_BYTES(type), later.ahead);
        WF_UNROLL
        for (ptrdiff_t v = 0; v < strip_vectors(type); v++)
          take(&s, (int)v, load_reals(rows[r], at + v * REALS, type),
               (measure){get(t->pivot.at, at + v * REALS), get(t->scale.at, at + v * REALS)}, kind);
      }
      WF_UNROLL
      for (ptrdiff_t v = 0; v < strip_vectors(type); v++) {
        ptrdiff_t lane = at + v * REALS;
        if (band) s.first[v] = combine(s.first[v], get(t->first.at, lane), combination_of(kind));
        if (band && has_pivot(kind)) s.second[v] += get(t->second.at, lane);
        put(t->first.at, lane, s.first[v]);
        if (has_pivot(kind)) put(t->second.at, lane, s.second[v]);
      }
    }
  }
}

WF_FN void total_typed(const wf_cpu_panel *panel, totals *t, wf_dtype type, term kind) {
  if (WF_CPU_KEEPS_EXTRA_LOOPS && panel->is_ragged && panel->width <= REALS)
    total_shortest_rows(panel, t, type, kind);
  else if (WF_CPU_KEEPS_EXTRA_LOOPS && panel->is_ragged)
    total_ragged_rows(panel, t, type, kind);
  else if (panel->along_rows)
    total_rows(panel, t, type, kind);
  else
    total_columns(panel, t, type, kind);
}

WF_FN void total_kind(const wf_cpu_panel *panel, totals *t, wf_dtype type, term kind) {
#if REAL_BYTES == 4
  if (WF_KEEPS_T(WF_F16) && type == WF_F16 && kind != SCALED_DEVIATIONS)
    total_typed(panel, t, WF_F16, kind);
  if (WF_KEEPS_T(WF_BF16) && type == WF_BF16) total_typed(panel, t, WF_BF16, kind);
#else
  if (type == WF_I32 && (kind == SQUARES || kind == DEVIATIONS))
    total_typed(panel, t, WF_I32, kind);
  if (type == WF_I64 && (kind == SQUARES || kind == DEVIATIONS))
    total_typed(panel, t, WF_I64, kind);
#endif
  if (type == REAL_DTYPE) total_typed(panel, t, REAL_DTYPE, kind);
}

__attribute__((noinline)) static void total(const wf_cpu_fold *fold, const wf_cpu_panel *panel,
                                            totals *t, term kind) {
  int lanes = lanes_of(panel), last = (lanes - 1) / WF_CPU_LANES * WF_CPU_LANES;
  // Whatever the scratch held might be subnormal, and slow.
  for (int at = last; at < last + WF_CPU_LANES; at += REALS) {
    put(t->first.at, at, all(0));
    put(t->second.at, at, all(0));
  }
  const wf_dtype type = fold->microkernel.input;
  // NOLINTNEXTLINE(misc-redundant-expression): equal only in a build that keeps both
  const bool keeps_powers = WF_KEEPS(norm) | WF_KEEPS(sum_squares);
  if (kind == VALUES) total_kind(panel, t, type, VALUES);
  if (kind == MAGNITUDES && keeps_powers) total_kind(panel, t, type, MAGNITUDES);
  if (kind == SQUARES && keeps_powers) total_kind(panel, t, type, SQUARES);
  if (kind == FACTORS && WF_KEEPS(prod)) total_kind(panel, t, type, FACTORS);
  if (kind == DEVIATIONS && WF_KEEPS_MOMENTS) total_kind(panel, t, type, DEVIATIONS);
  if (kind == SCALED_DEVIATIONS && (WF_CPU_KEEPS_SQUARES | WF_KEEPS(mean)))
    total_kind(panel, t, type, SCALED_DEVIATIONS);
}

#endif
