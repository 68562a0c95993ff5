// The softmax family along rows of at least 64 bytes. Included by real_softmax.h.
//
// The exponentials are the slow pass, so the next row is prefetched meanwhile. Where a panel holds
// whole rows they are kept, and the last pass only multiplies. No row has a scalar tail: its last
// vector overlaps the one before, and is read first, since the results may go where the elements
// are.

#include "cpu/vector/row_peak.h"

typedef struct {
  vreal origin, rate, least;
  bool may_fail; // a NaN sum will be left to the kernel, so the quicker power will do
} exp_constants;

WF_FN void add_power(vreal *sum, const char *row, ptrdiff_t at, exp_constants d, real *kept,
                     wf_dtype type) {
  vreal gap = load_reals(row, at, type) - d.origin;
  power p = d.may_fail ? power_of_product(gap, d.rate, d.least, 1, type)
                       : power_of_two(gap * d.rate, type);
  if (kept) put(kept, at, p.fraction * p.whole);
  *sum = kept ? *sum + p.fraction * p.whole : multiply_add(p.fraction, p.whole, *sum);
}

// This is the slow pass, so it is the one that prefetches: the next row, and `results`.
WF_FN real sum_of_row(const wf_cpu_panel *panel, const char *row, vreal origin, real scale,
                      real *kept, const char *results, wf_dtype type) {
  enum { WAYS = 4, CHAIN = 32 * WAYS * REALS };
  const exp_constants d = {origin, all(scale * LOG2_E), all(-BIAS / (scale * LOG2_E)), !results};
  const int last = panel->width - REALS, size = WF_T_BYTES(type);
  vreal total = all(0);
  add_power(&total, row, last, d, kept, type);
  total = (vreal)((vec)total & load(ones_after((-panel->width & (REALS - 1)) * REAL_BYTES)));
  ptrdiff_t at = 0;
  for (const ptrdiff_t grouped = last - (WAYS - 1) * REALS; at < grouped;) {
    vreal sums[2] = {all(0), all(0)};
    for (ptrdiff_t end = grouped - at < CHAIN ? grouped : at + CHAIN; at < end;
         at += WAYS * REALS) {
      WF_UNROLL
      for (ptrdiff_t v = 0; v < WAYS; v++) {
        if (v * REALS * size % LINE == 0) prefetch(row + (at + v * REALS) * size, panel->ahead);
        if (v * REALS * size % LINE == 0 && results)
          __builtin_prefetch(results + (at + v * REALS) * size, 1);
        add_power(&sums[v % 2], row, at + v * REALS, d, kept, type);
      }
    }
    total += sums[0] + sums[1];
  }
  prefetch(row + at * size, panel->ahead);
  prefetch(row + (ptrdiff_t)last * size, panel->ahead);
  for (; at < last; at += REALS) add_power(&total, row, at, d, kept, type);
  return combine_lanes(&total, 1, BY_SUM);
}

WF_FN vreal probability_of(vreal x, exp_constants d, real factor, wf_dtype type) {
  power p = power_of_product(x - d.origin, d.rate, d.least, factor, type);
  return p.fraction * p.whole;
}

WF_FN void map_line(const char *line, char *results, exp_constants d, real factor, wf_dtype type) {
  if (type != WF_BF16) {
    WF_UNROLL
    for (ptrdiff_t v = 0; v < strip_vectors(type); v++)
      store_reals(results, v * REALS,
                  probability_of(load_reals(line, v * REALS, type), d, factor, type), true, type);
    return;
  }
  // Even and odd elements go apart, so that none is shuffled.
  WF_UNROLL
  for (int at = 0; at < LINE; at += VECTOR_BYTES) {
    const vu32 pairs = (vu32)load(line + at);
    vu32 even = (vu32)probability_of((vreal)(pairs << 16), d, factor, type) + 0x8000;
    vu32 odd = (vu32)probability_of((vreal)(pairs & 0xffff0000u), d, factor, type) + 0x8000;
    store(results + at, (vec)(even >> 16 | (odd & 0xffff0000u)));
  }
}

// The softmax of a row in fewer steps than map_row takes, unless the scale is too small for that.
WF_FN bool map_row_quickly(const wf_cpu_panel *panel, const char *row, char *results, real peak,
                           real scale, real factor, wf_dtype type) {
  const real rate = scale * LOG2_E, least = -BIAS / rate;
  if (least == -REAL_INFINITY) return false;
  const exp_constants d = {all(peak), all(rate), all(least), true};
  const ptrdiff_t last = panel->width - REALS, size = WF_T_BYTES(type);
  vreal end = probability_of(load_reals(row, last, type), d, factor, type);
  ptrdiff_t at = 0;
  for (; at + strip_lanes(type) <= last; at += strip_lanes(type)) {
    prefetch(row + at * size, panel->ahead);
    map_line(row + at * size, results + at * size, d, factor, type);
  }
  for (; at < last; at += REALS)
    store_reals(results, at, probability_of(load_reals(row, at, type), d, factor, type), true,
                type);
  store_reals(results, last, end, true, type);
  return true;
}

WF_FN void map_row(const wf_cpu_panel *panel, const char *row, char *results, real peak, real scale,
                   real factor, bool logs, bool prefetching, wf_dtype type) {
  const int last = panel->width - REALS;
  vreal end =
      result_of(load_reals(row, last, type), all(peak), all(scale), all(factor), logs, type);

  _Pragma("GCC unroll 2") for (ptrdiff_t at = 0; at < last; at += REALS) {
    if (prefetching) prefetch(row + at * WF_T_BYTES(type), panel->ahead);
    store_reals(
        results, at,
        result_of(load_reals(row, at, type), all(peak), all(scale), all(factor), logs, type), !logs,
        type);
  }
  store_reals(results, last, end, !logs, type);
}

WF_FN void fold_rows(const wf_cpu_panel *panel, slices *s, wf_dtype type) {
  const int size = WF_T_BYTES(type);
  real next = peak_of_row(row_of(panel, 0, size), panel->width, type);
  for (int r = 0; r < panel->height; r++) {
    real peak = s->peak.at[r] = next;
    if (r + 1 < panel->height) next = peak_of_row(row_of(panel, r + 1, size), panel->width, type);
    s->sum.at[r] = sum_of_row(panel, row_of(panel, r, size), origin_of(all(peak)), s->scale.at[r],
                              NULL, NULL, type);
  }
  for (int r = panel->height; r % WF_CPU_LANES; r++) s->peak.at[r] = s->sum.at[r] = 0;
}

WF_FN void map_rows(const wf_cpu_panel *panel, const slices *s, const wf_cpu_rows *out, bool logs,
                    wf_dtype type) {
  for (int r = 0; r < panel->height; r++) {
    const char *row = row_of(panel, r, WF_T_BYTES(type));
    char *results = output_row(out, r, type);
    if (logs)
      map_row(panel, row, results, s->peak.at[r], s->scale.at[r], s->sum.at[r], true, true, type);
    else if (!map_row_quickly(panel, row, results, s->peak.at[r], s->scale.at[r], s->sum.at[r],
                              type))
      map_row(panel, row, results, s->peak.at[r], s->scale.at[r], s->sum.at[r], false, true, type);
  }
}

// The next row's peak is sought while this row's factor is on its way through the divider.
WF_FN void softmax_rows(const wf_cpu_panel *panel, const slices *s, const wf_cpu_rows *out,
                        real *kept, bool logs, wf_dtype type) {
  const int size = WF_T_BYTES(type), last = panel->width - REALS;
  if (!kept) __builtin_unreachable();
  real next = peak_of_row(row_of(panel, 0, size), panel->width, type);
  for (int r = 0; r < panel->height; r++) {
    const char *row = row_of(panel, r, size);
    char *results = output_row(out, r, type);
    if (!results) __builtin_unreachable();
    const real peak = origin_at(s, next), scale = s->scale.at[r];
    const real sum = logs ? sum_of_row(panel, row, all(peak), scale, NULL, results, type)
                          : sum_of_row(panel, row, all(peak), scale, kept, results, type);
    const real factor = has_sinks(s) ? factor_with_sink(s, r, next, sum, scale, logs)
                        : logs       ? factor_of(peak, sum, true)
                                     : 1 / sum;
    if (r + 1 < panel->height) next = peak_of_row(row_of(panel, r + 1, size), panel->width, type);
    if (logs) {
      map_row(panel, row, results, peak, scale, factor, true, false, type);
      continue;
    }
    _Pragma("GCC unroll 2") for (ptrdiff_t at = 0; at < last; at += REALS)
        store_reals(results, at, get(kept, at) * factor, true, type);
    store_reals(results, last, get(kept, last) * factor, true, type);
  }
}
