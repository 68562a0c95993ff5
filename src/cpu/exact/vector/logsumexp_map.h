// Exact softmax and log_softmax, from blocks of whole slices' states.
#ifndef WF_CPU_EXACT_VECTOR_LOGSUMEXP_MAP_H
#define WF_CPU_EXACT_VECTOR_LOGSUMEXP_MAP_H

#include "cpu/exact/vector/logsumexp_states.h"

enum { STRIP = 512 }; // columns that are mapped at a time

// The statistics of a block, field by field.
typedef struct {
  row peak, factor, floor, vanished, rate;
} statistics;

WF_FN void set_statistics(statistics *s, int lane, plain_statistics own) {
  s->peak[lane] = own.peak, s->factor[lane] = own.factor;
  s->floor[lane] = own.floor, s->vanished[lane] = own.vanished;
}

WF_FN plain_statistics statistics_at(const statistics *s, int lane) {
  return (plain_statistics){s->peak[lane], s->factor[lane], s->floor[lane], s->vanished[lane]};
}

WF_FN plain_statistics statistics_of(real peak, plain_totals t, bool logarithm) {
  if (!logarithm) return plain_statistics_of(peak, t);
  log_statistics s = log_statistics_of(peak, (log_totals){t.all, t.peak});
  return (plain_statistics){s.peak, s.factor, s.floor, s.vanished};
}

WF_FN void prepare_as(statistics *restrict s, const block *restrict b, int variant,
                      bool logarithm) {
  totals t;
  find_totals(&t, b, variant);
  WF_LANE_LOOP
  for (int lane = 0; lane < WF_CPU_LANES; lane++) {
    set_statistics(s, lane, statistics_of(b->peak[lane], totals_at(&t, lane), logarithm));
    s->rate[lane] = rate_at(b, lane, variant);
  }
  for (int lane = 0; !t.all_ordinary && lane < WF_CPU_LANES; lane++) {
    if (is_ordinary(b, lane, variant)) continue;
    plain_state own = state_at(b, lane);
    set_statistics(
        s, lane,
        plain_has_total(own, scaled_by(b->scale[lane]))
            ? statistics_of(own.peak, plain_totals_of(own, scaled_by(s->rate[lane])), logarithm)
            : plain_nan_statistics(own.peak));
  }
}

static void prepare(statistics *s, const block *b, const wf_cpu_exact_use *use) {
  const bool logarithm = WF_KEEPS(log_softmax) && use->variant & WF_SOFTMAX_LOG;
  logarithm ? prepare_as(s, b, use->variant, true) : prepare_as(s, b, use->variant, false);
  if (!plain_has_option(use->softmax, WF_SOFTMAX_SUNK)) return;
  for (int lane = 0; lane < WF_CPU_LANES; lane++)
    if (has_sink(b, lane, use))
      set_statistics(s, lane, plain_statistics_with_sink(with_sink(b, lane, use), logarithm));
}

// The result as a real, which the store rounds.
WF_FN real map_value(const statistics *s, int lane, real value, bool logarithm) {
  const item one = {.x = value};
  const wf_softmax_params p = only(scaled_by(s->rate[lane]));
  const plain_statistics own = statistics_at(s, lane);
  wf_number n = logarithm ? log_map((log_statistics){own.peak, own.factor, own.floor, own.vanished},
                                    one, p, 0)
                          : plain_map(own, one, p, 0);
  return TYPE == WF_T_F32 ? (real)wf_f32_from_bits((wf_u32)n.real) : (real)wf_f64_from_bits(n.real);
}

// Maps a step by the statistics of its lanes, or if `shared` by that of the first.
WF_FN void map_step(char *to, const char *x, const statistics *restrict s, bool shared, int type,
                    bool logarithm) {
  _Alignas(LINE) row values;
  WF_UNROLL
  for (ptrdiff_t at = 0; at < WF_CPU_LANES; at += REALS)
    put(values, at, load_reals(x, at, (wf_dtype)type));
  WF_LANE_LOOP
  for (int lane = 0; lane < WF_CPU_LANES; lane++)
    values[lane] = map_value(s, shared ? 0 : lane, values[lane], logarithm);
  WF_UNROLL
  for (ptrdiff_t at = 0; at < WF_CPU_LANES; at += REALS)
    store_reals(to, at, get(values, at), false, (wf_dtype)type);
}

// Fewer bytes than a step has.
WF_FN void map_end(char *to, const char *x, size_t bytes, const statistics *s, bool shared,
                   int type, bool logarithm) {
  _Alignas(LINE) char end[sizeof(row)] = {0};
  memcpy(end, x, bytes);
  map_step(end, end, s, shared, type, logarithm);
  memcpy(to, end, bytes);
}

WF_FN void map_rows(const wf_cpu_panel *panel, const block *blocks, const wf_cpu_rows *out,
                    int type, bool logarithm) {
  const ptrdiff_t size = WF_T_BYTES(type), step = WF_CPU_LANES * size, bytes = panel->width * size;
  statistics of_block, s;
  for (int r = 0; r < panel->height; r++) {
    const int lane = r % WF_CPU_LANES;
    if (lane == 0) prepare(&of_block, blocks + r / WF_CPU_LANES, panel->params);
    set_statistics(&s, 0, statistics_at(&of_block, lane));
    s.rate[0] = of_block.rate[lane];
    const char *x = row_of(panel, r, (int)size);
    char *to = out->data + wf_cpu_offset(out->rows, r) * size;
    ptrdiff_t at = 0;
    for (; at + step <= bytes; at += step) map_step(to + at, x + at, &s, true, type, logarithm);
    if (at < bytes) map_end(to + at, x + at, (size_t)(bytes - at), &s, true, type, logarithm);
  }
}

// Takes a strip of the columns row by row, so that memory is read and written in long runs.
WF_FN void map_columns(const wf_cpu_panel *panel, const block *blocks, const wf_cpu_rows *out,
                       int type, bool logarithm) {
  const ptrdiff_t size = WF_T_BYTES(type), step = WF_CPU_LANES * size;
  WF_CPU_FITS_SCRATCH(statistics[STRIP / WF_CPU_LANES]);
  statistics *s = panel->scratch;
  for (int first = 0; first < panel->width; first += STRIP) {
    ptrdiff_t bytes = (panel->width - first < STRIP ? panel->width - first : STRIP) * size;
    for (int i = 0; i * step < bytes; i++)
      prepare(&s[i], blocks + first / WF_CPU_LANES + i, panel->params);
    for (int r = 0; r < panel->height; r++) {
      const char *x = row_of(panel, r, (int)size) + first * size;
      char *to = out->data + (wf_cpu_offset(out->rows, r) + first) * size;
      ptrdiff_t at = 0;
      for (; at + step <= bytes; at += step) {
        wf_cpu_prefetch(x + at, 4 * panel->rows.stride * size);
        wf_cpu_prefetch(to + at, 4 * out->rows.stride * size);
        map_step(to + at, x + at, &s[at / step], false, type, logarithm);
      }
      if (at < bytes)
        map_end(to + at, x + at, (size_t)(bytes - at), &s[at / step], false, type, logarithm);
    }
  }
}

WF_FN void map_as(const wf_cpu_panel *panel, const block *blocks, const wf_cpu_rows *out,
                  int type) {
  const bool logarithm =
      WF_KEEPS(log_softmax) && ((const wf_cpu_exact_use *)panel->params)->variant & WF_SOFTMAX_LOG;
  if (panel->along_rows)
    logarithm ? map_rows(panel, blocks, out, type, true)
              : map_rows(panel, blocks, out, type, false);
  else
    logarithm ? map_columns(panel, blocks, out, type, true)
              : map_columns(panel, blocks, out, type, false);
}

static bool map_panel(const wf_cpu_fold *fold, const wf_cpu_panel *panel, const void *blocks,
                      const wf_cpu_rows *out) {
  if (TYPE == WF_T_F32 && WF_KEEPS_T(WF_F16) && fold->microkernel.input == WF_F16)
    map_as(panel, blocks, out, WF_T_F16);
  else if (TYPE == WF_T_F32 && WF_KEEPS_T(WF_BF16) && fold->microkernel.input == WF_BF16)
    map_as(panel, blocks, out, WF_T_BF16);
  else
    map_as(panel, blocks, out, TYPE);
  return true;
}

static void map(const wf_cpu_view *results, const void *blocks, const wf_cpu_batch *batch) {
  const int variant = ((const wf_cpu_exact_use *)batch->params)->variant;
  const bool logarithm = WF_KEEPS(log_softmax) && variant & WF_SOFTMAX_LOG;
  const real left_out = logarithm ? -REAL_INFINITY : 0;
  for (int i = 0; i < batch->blocks; i++) {
    const block *b = (const block *)blocks + i;
    statistics s;
    prepare(&s, b, batch->params);
    for (int step = 0; step < batch->steps; step++) {
      _Alignas(LINE) row values;
      real *to = (real *)wf_cpu_view_at(results, i, step, sizeof(real));
      wf_u32 mask[WF_CPU_LANES];
      load_values(values, b, batch, i, step, mask);
      logarithm ? map_step((char *)to, (const char *)values, &s, false, TYPE, true)
                : map_step((char *)to, (const char *)values, &s, false, TYPE, false);
      if (!batch->valid.data) continue;
      WF_LANE_LOOP
      for (int lane = 0; lane < WF_CPU_LANES; lane++)
        to[lane] = REAL_MATH(host_pick)(mask[lane] != 0, to[lane], left_out);
    }
  }
}

#endif
