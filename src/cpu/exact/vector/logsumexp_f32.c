// Exact logsumexp and softmax in f32. Given the peak, a term of up to 52 bits is added up in two
// 32-bit lanes: its low word, which wraps, and its bits from the 26th on.
#define TYPE WF_T_F32
#include "cpu/exact/vector/logsumexp_kernel.h"

enum {
  BINS = WF_EXACT_BINS(WF_T_F32),
  CHAIN = 64,  // terms that 26 bits leave a lane room for
  STRIP = 512, // columns that are mapped at a time
};

typedef struct {
  real peak[WF_CPU_LANES], least[WF_CPU_LANES], slope[WF_CPU_LANES];
  wf_u32 edge[WF_CPU_LANES], has_nan[WF_CPU_LANES];
  int bins;                       // that have sums; the others are empty
  wf_u64 sum[BINS][WF_CPU_LANES]; // of at most MOST_STEPS terms
} lanes;

WF_FN void survey(lanes *restrict l, const real (*restrict values)[WF_CPU_LANES], int steps) {
  real peak[WF_CPU_LANES], least[WF_CPU_LANES];
  wf_u32 has_nan[WF_CPU_LANES] = {0};
  for (int lane = 0; lane < WF_CPU_LANES; lane++) peak[lane] = least[lane] = values[0][lane];
  for (int step = 0; step < steps; step++) {
    WF_LANE_LOOP
    for (int lane = 0; lane < WF_CPU_LANES; lane++) {
      real x = values[step][lane];
      peak[lane] = x > peak[lane] ? x : peak[lane];
      least[lane] = x < least[lane] ? x : least[lane];
      has_nan[lane] |= 0 - (wf_u32)(x != x);
    }
  }
  memcpy(l->peak, peak, sizeof peak);
  memcpy(l->least, least, sizeof least);
  memcpy(l->has_nan, has_nan, sizeof has_nan);
}

// With one bin, every value must lie in it.
WF_FN void add_terms(lanes *restrict l, const real (*restrict values)[WF_CPU_LANES], int steps,
                     int bins) {
  l->bins = bins;
  for (int first = 0; first < steps; first += CHAIN) {
    wf_u32 low[BINS][WF_CPU_LANES], high[BINS][WF_CPU_LANES];
    WF_UNROLL
    for (int bin = 0; bin < bins; bin++)
      for (int lane = 0; lane < WF_CPU_LANES; lane++) low[bin][lane] = high[bin][lane] = 0;
    for (int step = first; step < steps && step < first + CHAIN; step++) {
      WF_LANE_LOOP
      for (int lane = 0; lane < WF_CPU_LANES; lane++) {
        real x = values[step][lane], power = plain_near_power(x, l->slope[lane]);
        wf_u32 weight = plain_weight(plain_near_fraction(x, l->slope[lane], power));
        wf_u32 shift = wf_bits_f32(power) & 31,
               below = l->edge[lane] - (wf_bits_f32(power) - shift);
        WF_UNROLL
        for (int bin = 0; bin < bins; bin++) {
          wf_u32 mask = bins == 1 ? ~0u : 0 - (wf_u32)(below == 32u * (wf_u32)bin);
          low[bin][lane] += weight << shift & mask;
          high[bin][lane] += weight << 5 >> (shift ^ 31) & mask;
        }
      }
    }
    for (int bin = 0; bin < bins; bin++)
      for (int lane = 0; lane < WF_CPU_LANES; lane++)
        l->sum[bin][lane] = (first ? l->sum[bin][lane] : 0) + ((wf_u64)high[bin][lane] << 26) +
                            (wf_u32)(low[bin][lane] - (high[bin][lane] << 26));
  }
}

// The sums are those of the bins under each lane's peak, if it is near.
static void add_under_peaks(lanes *restrict l, const real (*restrict values)[WF_CPU_LANES],
                            int steps) {
  wf_u32 spills = 0;
  WF_LANE_LOOP
  for (int lane = 0; lane < WF_CPU_LANES; lane++) {
    real edge = plain_edge_under(plain_near_power(l->peak[lane], l->slope[lane]));
    l->edge[lane] = wf_bits_f32(edge);
    spills |= plain_near_power(l->least[lane], l->slope[lane]) < edge;
  }
  spills ? add_terms(l, values, steps, BINS) : add_terms(l, values, steps, 1);
}

// Comparing floats has left open which of two zeros is the peak.
WF_FN bool is_ordinary(real peak, wf_u32 has_nan, real slope) {
  return !has_nan && plain_all_are_near(peak, slope) && wf_bits_f32(peak) != 0x80000000u;
}

WF_FN plain_state state_of(real peak, wf_u64 first, wf_u64 second, wf_u64 third) {
  return (plain_state){peak,
                       {(wf_u32)first, (wf_u32)(first >> 32), 0, (wf_u32)second,
                        (wf_u32)(second >> 32), 0, (wf_u32)third, (wf_u32)(third >> 32), 0}};
}

static void fold_lanes(block *b, const real (*values)[WF_CPU_LANES], int steps,
                       const wf_cpu_exact_use *use) {
  lanes l;
  for (int lane = 0; lane < WF_CPU_LANES; lane++)
    l.slope[lane] = plain_slope(adding_params(b, lane, use));
  survey(&l, values, steps);
  add_under_peaks(&l, values, steps);
  for (int lane = 0; lane < WF_CPU_LANES; lane++) {
    b->state[lane] = l.bins == 1
                         ? state_of(l.peak[lane], l.sum[0][lane], 0, 0)
                         : state_of(l.peak[lane], l.sum[0][lane], l.sum[1][lane], l.sum[2][lane]);
    if (is_ordinary(l.peak[lane], l.has_nan[lane], l.slope[lane])) continue;
    b->state[lane] = state_of(MINUS_INFINITY, 0, 0, 0);
    if (l.has_nan[lane] || l.peak[lane] != MINUS_INFINITY)
      add_values(&b->state[lane], &values[0][lane], WF_CPU_LANES, steps,
                 adding_params(b, lane, use));
  }
}

// Adds `count` values of one slice, which are followed by room up to a whole step.
static void fold_stretch(plain_state *state, real (*values)[WF_CPU_LANES], int count, wf_params p) {
  // The padding repeats a value, so as not to widen the range. Its terms are taken off again.
  int steps = (count + WF_CPU_LANES - 1) / WF_CPU_LANES, padding = steps * WF_CPU_LANES - count;
  // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): a stretch is never empty
  real *flat = (real *)values, slope = plain_slope(p), peak = flat[0];
  for (int i = 0; i < padding; i++) flat[count + i] = flat[0];
  lanes l;
  survey(&l, (const real(*)[WF_CPU_LANES])values, steps);
  wf_u32 has_nan = 0;
  for (int lane = 0; lane < WF_CPU_LANES; lane++) {
    peak = l.peak[lane] > peak ? l.peak[lane] : peak;
    has_nan |= l.has_nan[lane];
  }
  if (!is_ordinary(peak, has_nan, slope)) {
    if (has_nan || peak != MINUS_INFINITY) add_values(state, flat, 1, count, p);
    return;
  }
  for (int lane = 0; lane < WF_CPU_LANES; lane++) l.peak[lane] = peak, l.slope[lane] = slope;
  add_under_peaks(&l, (const real(*)[WF_CPU_LANES])values, steps);
  real power = plain_near_power(flat[0], slope);
  wf_u64 sum[BINS] = {0}, weight = plain_weight(plain_near_fraction(flat[0], slope, power));
  for (int bin = 0; bin < l.bins; bin++) {
    for (int lane = 0; lane < WF_CPU_LANES; lane++) sum[bin] += l.sum[bin][lane];
    if (l.edge[0] - wf_bits_f32(plain_edge_under(power)) == 32u * (wf_u32)bin)
      sum[bin] -= (wf_u64)padding * weight << (wf_bits_f32(power) & 31);
  }
  plain_state own = state_of(peak, sum[0], sum[1], sum[2]);
  merge_state(state, &own, p);
}

WF_FN void copy_as(real *to, const char *x, ptrdiff_t pitch, int steps, ptrdiff_t ahead, int type) {
  for (int step = 0; step < steps; step++, x += pitch, to += WF_CPU_LANES) {
    wf_cpu_prefetch(x, ahead);
    wf_cpu_load_lanes((wf_u32 *)to, x, type);
  }
}

// Widens `steps` blocks' worth of the panel's elements, which lie `pitch` bytes apart.
static void copy_steps(real *to, const char *x, ptrdiff_t pitch, int steps,
                       const wf_cpu_panel *panel) {
  switch (((const wf_cpu_exact_use *)panel->params)->tile) {
  case WF_T_F16: copy_as(to, x, pitch, steps, panel->ahead, WF_T_F16); break;
  case WF_T_BF16: copy_as(to, x, pitch, steps, panel->ahead, WF_T_BF16); break;
  default: copy_as(to, x, pitch, steps, panel->ahead, WF_T_F32);
  }
}

static void fold_columns(const wf_cpu_panel *panel, void *blocks, real (*values)[WF_CPU_LANES]) {
  const size_t size = WF_T_BYTES(((const wf_cpu_exact_use *)panel->params)->tile);
  wf_cpu_panel beside = *panel;
  beside.ahead = 128; // the next blocks' columns of the same row
  for (int first = 0; first < panel->width; first += WF_CPU_LANES) {
    const char *x = panel->x + (size_t)first * size;
    if (!panel->rows.table)
      copy_steps(values[0], x, panel->rows.stride * (ptrdiff_t)size, panel->height, &beside);
    for (int row = 0; panel->rows.table && row < panel->height; row++)
      copy_steps(values[row], x + panel->rows.table[row] * (ptrdiff_t)size, 0, 1, &beside);
    fold_lanes((block *)blocks + first / WF_CPU_LANES, (const real(*)[WF_CPU_LANES])values,
               panel->height, panel->params);
  }
}

static bool fold_panel(const wf_cpu_fold *fold, const wf_cpu_panel *panel, void *blocks) {
  const ptrdiff_t size = WF_T_BYTES(fold->shortcut.input);
  const int stretch = MOST_STEPS * WF_CPU_LANES;
  _Alignas(64) real values[1 + MOST_STEPS][WF_CPU_LANES];
  if (!panel->along_rows) {
    fold_columns(panel, blocks, values);
    return true;
  }
  clear(blocks, (panel->height + WF_CPU_LANES - 1) / WF_CPU_LANES, panel->params);
  for (int row = 0; row < panel->height; row++) {
    block *b = (block *)blocks + row / WF_CPU_LANES;
    int lane = row % WF_CPU_LANES;
    for (int first = 0; first < panel->width; first += stretch) {
      int count = panel->width - first < stretch ? panel->width - first : stretch;
      const char *x = wf_cpu_panel_row(panel, row, (size_t)size) + first * size;
      real *to = (real *)values + WF_CPU_LANES;
      copy_steps(to, x, WF_CPU_LANES * size, count / WF_CPU_LANES, panel);
      if (count % WF_CPU_LANES)
        copy_steps(to + count - WF_CPU_LANES, x + (count - WF_CPU_LANES) * size, 0, 1, panel);
      fold_stretch(&b->state[lane], values + 1, count, scaled_by(b->scale[lane]));
    }
  }
  return true;
}

WF_FN void store_lanes(char *restrict to, const real *restrict x, int type) {
#ifdef __AVX2__
  if (type == WF_T_F16) {
    for (ptrdiff_t i = 0; i < WF_CPU_LANES / 8; i++)
      _mm_storeu_si128((__m128i *)to + i, _mm256_cvtps_ph(_mm256_loadu_ps(x + 8 * i), 0));
    return;
  }
#endif
  WF_LANE_LOOP
  for (int lane = 0; lane < WF_CPU_LANES; lane++) {
    if (type == WF_T_F32)
      ((real *)to)[lane] = x[lane];
    else
      ((wf_u16 *)to)[lane] =
          type == WF_T_F16 ? wf_f16_from_f32(x[lane]) : wf_bf16_from_f32(x[lane]);
  }
}

WF_FN void map_step(char *to, const char *x, plain_scaler s, real scale, int type, bool logarithm) {
  wf_u32 bits[WF_CPU_LANES];
  real results[WF_CPU_LANES];
  wf_cpu_load_lanes(bits, x, type);
  WF_LANE_LOOP
  for (int lane = 0; lane < WF_CPU_LANES; lane++)
    results[lane] = map_value(s, wf_f32_from_bits(bits[lane]), scale, logarithm);
  store_lanes(to, results, type);
}

// The last step overlaps the one before, so it is mapped first: the row may be mapped in place.
WF_FN void map_row(char *to, const char *x, int width, plain_scaler s, real scale, int type,
                   bool logarithm) {
  const ptrdiff_t size = WF_T_BYTES(type), step = WF_CPU_LANES * size, last = width * size - step;
  char end[sizeof(real[WF_CPU_LANES])];
  map_step(end, x + last, s, scale, type, logarithm);
  for (ptrdiff_t at = 0; at < last; at += step)
    map_step(to + at, x + at, s, scale, type, logarithm);
  memcpy(to + last, end, (size_t)step);
}

WF_FN void map_rows(const wf_cpu_panel *panel, const void *blocks, const wf_cpu_sink *sink,
                    int type) {
  const wf_cpu_exact_use *use = panel->params;
  for (int row = 0; row < panel->height; row++) {
    const block *b = (const block *)blocks + row / WF_CPU_LANES;
    const char *x = wf_cpu_panel_row(panel, row, WF_T_BYTES(type));
    char *to = sink->data + wf_cpu_offset(sink->rows, row) * WF_T_BYTES(type);
    plain_scaler s = scaler_of(b, row % WF_CPU_LANES, use);
    real scale = b->scale[row % WF_CPU_LANES];
    if (use->variant & WF_SOFTMAX_LOG)
      map_row(to, x, panel->width, s, scale, type, true);
    else
      map_row(to, x, panel->width, s, scale, type, false);
  }
}

// Takes a strip of the columns row by row, so that memory is read and written in long stretches.
WF_FN void map_columns(const wf_cpu_panel *panel, const void *blocks, const wf_cpu_sink *sink,
                       int type) {
  const wf_cpu_exact_use *use = panel->params;
  const ptrdiff_t size = WF_T_BYTES(type), step = WF_CPU_LANES * size;
  const bool logarithm = use->variant & WF_SOFTMAX_LOG;
  scalers s[STRIP / WF_CPU_LANES];
  for (int first = 0; first < panel->width; first += STRIP) {
    ptrdiff_t bytes = (panel->width - first < STRIP ? panel->width - first : STRIP) * size;
    for (int i = 0; i * step < bytes; i++)
      prepare_lanes(&s[i], (const block *)blocks + first / WF_CPU_LANES + i, use);
    for (int row = 0; row < panel->height; row++) {
      const char *x = wf_cpu_panel_row(panel, row, (size_t)size) + first * size;
      char *to = sink->data + (wf_cpu_offset(sink->rows, row) + first) * size;
      for (ptrdiff_t at = 0; at < bytes; at += step) {
        wf_u32 bits[WF_CPU_LANES];
        real results[WF_CPU_LANES];
        char end[sizeof results];
        wf_cpu_prefetch(x + at, 4 * panel->rows.stride * size);
        wf_cpu_prefetch(to + at, 4 * sink->rows.stride * size);
        wf_cpu_load_lanes(bits, x + at, type);
        logarithm ? map_lanes(results, (const real *)bits, &s[at / step], true)
                  : map_lanes(results, (const real *)bits, &s[at / step], false);
        store_lanes(at + step <= bytes ? to + at : end, results, type);
        if (at + step > bytes) memcpy(to + at, end, (size_t)(bytes - at));
      }
    }
  }
}

WF_FN void map_as(const wf_cpu_panel *panel, const void *blocks, const wf_cpu_sink *sink,
                  int type) {
  panel->along_rows ? map_rows(panel, blocks, sink, type) : map_columns(panel, blocks, sink, type);
}

static void map_panel(const wf_cpu_fold *fold, const wf_cpu_panel *panel, const void *blocks,
                      const wf_cpu_sink *sink) {
  switch (fold->shortcut.input) {
  case WF_F16: map_as(panel, blocks, sink, WF_T_F16); break;
  case WF_BF16: map_as(panel, blocks, sink, WF_T_BF16); break;
  default: map_as(panel, blocks, sink, WF_T_F32);
  }
}

void WF_ISA_NAME(exact_logsumexp_f32)(wf_cpu_exact_use use, wf_cpu_kernel *kernel,
                                      wf_cpu_field *field, wf_cpu_shortcut *shortcut) {
  describe(kernel, field);
  shortcut->input = (wf_dtype)use.input;
  shortcut->fold = fold_panel;
  shortcut->map = map_panel;
}
