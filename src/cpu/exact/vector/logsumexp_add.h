// Folds values into states of exact logsumexp, a tile at a time: one pass finds the peaks, and a
// second adds up the terms under them.
#ifndef WF_CPU_EXACT_VECTOR_LOGSUMEXP_ADD_H
#define WF_CPU_EXACT_VECTOR_LOGSUMEXP_ADD_H

#include "cpu/exact/vector/logsumexp_states.h"

// A term is too long for a lane. It is added up twice: its low bits, which wrap, and those from
// CUT on. CHAIN terms leave room for both.
enum {
  CUT = REAL_BYTES == 4 ? 26 : 31,
  CHAIN = 64,
  TILE_STEPS = 1024 / REAL_BYTES,
  VECTORS = WF_CPU_LANES / REALS,
};
_Static_assert(TILE_STEPS >= WF_CPU_MAX_ROWS, "a tile holds a panel's columns");
WF_CPU_FITS_SCRATCH(row[TILE_STEPS + 1]);

WF_FN vreal smaller(vreal a, vreal b) {
#ifdef X86
  return X86_REAL(min)(a, b);
#else
  return -larger(-a, -b);
#endif
}

// `total` is NaN if a value is.
typedef struct {
  vreal peak[VECTORS], least[VECTORS], total[VECTORS];
} value_range;

WF_FN void start_range(value_range *s) {
  WF_UNROLL
  for (int i = 0; i < VECTORS; i++)
    s->peak[i] = all(-REAL_INFINITY), s->least[i] = all(REAL_INFINITY), s->total[i] = all(0);
}

// Also copies the step, as reals.
WF_FN void scan_step(value_range *s, real *to, const char *x, int type) {
  WF_UNROLL
  for (ptrdiff_t i = 0; i < VECTORS; i++) {
    vreal value = load_reals(x, i * REALS, (wf_dtype)type);
    put(to, i * REALS, value);
    s->peak[i] = larger(s->peak[i], value);
    s->least[i] = smaller(s->least[i], value);
    s->total[i] += value;
  }
}

typedef struct {
  const char *x;
  wf_cpu_offsets at;
  int steps, type;
  ptrdiff_t ahead; // to what will be read next
} source;

WF_FN void scan_as(value_range *found, row *tile, source from, int type) {
  value_range s = *found;
  for (int step = 0; step < from.steps; step++)
    scan_step(&s, tile[step], from.x + wf_cpu_offset(from.at, step) * WF_T_BYTES(type), type);
  *found = s;
}

WF_FN void scan_source(value_range *s, row *tile, source from) {
  if (TYPE == WF_T_F32 && from.type == WF_T_F16)
    scan_as(s, tile, from, WF_T_F16);
  else if (TYPE == WF_T_F32 && from.type == WF_T_BF16)
    scan_as(s, tile, from, WF_T_BF16);
  else
    scan_as(s, tile, from, TYPE);
}

// Comparing floats has left open which of two zeros is the peak.
WF_FN bool is_plain(real peak, real total, real slope) {
  bool near = plain_all_are_near(peak, slope),
       minus_zero = REAL_MATH(bits)(peak) == REAL_MATH(bits)(-(real)0);
  return near & !minus_zero & (total == total);
}

// The values to add up. Meanwhile, what lies ahead of their source is prefetched.
typedef struct {
  _Alignas(LINE) row slope;
  real_bits edge[WF_CPU_LANES]; // of the first bin
  const real *values;
  int count;
  source from;
} terms;

// A bin's sum is high * 2^CUT + rest.
typedef struct {
  wf_u64 high[BINS][WF_CPU_LANES], rest[BINS][WF_CPU_LANES];
} bin_sums;

typedef struct {
  real_bits low[BINS][WF_CPU_LANES], high[BINS][WF_CPU_LANES];
} chain;

// With one bin, every value must lie in it. `counted` may be NULL.
WF_FN void add_step(chain *c, const terms *t, const real *values, const real_bits *counted,
                    int bins) {
  WF_LANE_LOOP
  for (int lane = 0; lane < WF_CPU_LANES; lane++) {
    real x = values[lane], power = plain_near_power(x, t->slope[lane]);
    real_bits weight = plain_weight(plain_near_fraction(x, t->slope[lane], power));
    if (counted) weight &= counted[lane];
    real_bits shift = REAL_MATH(bits)(power) & 31;
    real_bits below = t->edge[lane] - (REAL_MATH(bits)(power) - shift);
    WF_UNROLL
    for (int bin = 0; bin < bins; bin++) {
      real_bits mask = 0 - (real_bits)(bins == 1 || below == 32u * (real_bits)bin);
      c->low[bin][lane] += weight << shift & mask;
      c->high[bin][lane] += weight << (31 - CUT) >> (shift ^ 31) & mask;
    }
  }
}

// A ragged end is read as a step that overlaps the last.
WF_FN void add_terms(bin_sums *restrict sums, const terms *restrict t, int bins) {
  const int whole = t->count / WF_CPU_LANES, steps = (t->count + WF_CPU_LANES - 1) / WF_CPU_LANES;
  const ptrdiff_t size = WF_T_BYTES(t->from.type);
  for (int first = 0; first < steps; first += CHAIN) {
    const int end = first + CHAIN < steps ? first + CHAIN : steps;
    chain c;
    WF_UNROLL
    for (int bin = 0; bin < bins; bin++)
      for (int lane = 0; lane < WF_CPU_LANES; lane++) c.low[bin][lane] = c.high[bin][lane] = 0;
    for (ptrdiff_t step = first; step < end && step < whole; step++) {
      for (int at = 0; at < WF_CPU_LANES * REAL_BYTES; at += LINE)
        wf_cpu_prefetch(t->from.x, wf_cpu_offset(t->from.at, step) * size + t->from.ahead + at);
      add_step(&c, t, t->values + step * WF_CPU_LANES, NULL, bins);
    }
    if (end > whole)
      add_step(&c, t, t->values + t->count - WF_CPU_LANES,
               (const real_bits *)ones_after((steps * WF_CPU_LANES - t->count) * REAL_BYTES), bins);
    WF_UNROLL
    for (int bin = 0; bin < bins; bin++) {
      WF_LANE_LOOP
      for (int lane = 0; lane < WF_CPU_LANES; lane++) {
        real_bits high = c.high[bin][lane], rest = c.low[bin][lane] - (high << CUT);
        sums->high[bin][lane] = (first ? sums->high[bin][lane] : 0) + high;
        sums->rest[bin][lane] = (first ? sums->rest[bin][lane] : 0) + rest;
      }
    }
  }
}

// Returns how many bins have sums; the others are empty.
static int add_bins(bin_sums *sums, const terms *t, bool spills) {
  spills ? add_terms(sums, t, BINS) : add_terms(sums, t, 1);
  return spills ? BINS : 1;
}

WF_FN wf_u32 word_of(wf_u64 high, wf_u64 rest, int i) {
  wf_u64 low = (wf_u32)(high << CUT) + rest, upper = (low >> 32) + (high >> (32 - CUT));
  return (wf_u32)(i == 0 ? low : i == 1 ? upper : i == 2 ? upper >> 32 : 0);
}

// By the fold's own code, which is right for any values. They lie `stride` apart.
__attribute__((noinline)) static plain_state fold_any(const real *values, ptrdiff_t stride,
                                                      int count, real rate) {
  plain_state s = plain_no_sums();
  short_run run = {.valid = (1u << WF_RUN_LENGTH) - 1};
  for (int first = 0; first < count; first += WF_RUN_LENGTH) {
    for (int i = 0; i < WF_RUN_LENGTH; i++)
      run.x[i] = first + i < count ? values[(first + i) * stride] : -REAL_INFINITY;
    s = plain_run(s, run, only(scaled_by(rate)));
  }
  return s;
}

// Sets the states of a block's lanes to the folds of a scanned tile.
static void fold_lanes(block *restrict b, const value_range *restrict s, const real *tile,
                       source from, int variant) {
  const real *peak = (const real *)s->peak, *least = (const real *)s->least,
             *total = (const real *)s->total;
  terms t;
  t.values = tile, t.count = from.steps * WF_CPU_LANES, t.from = from;
  real_bits spills = 0, all_plain = 1;
  WF_LANE_LOOP
  for (int lane = 0; lane < WF_CPU_LANES; lane++) {
    t.slope[lane] = slope_at(b, lane, variant);
    t.edge[lane] = edge_of(peak[lane], t.slope[lane]);
    spills |= edge_of(least[lane], t.slope[lane]) != t.edge[lane];
    all_plain &= is_plain(peak[lane], total[lane], t.slope[lane]);
    b->peak[lane] = peak[lane];
  }
  bin_sums sums;
  const int bins = add_bins(&sums, &t, spills);
  memset(b->word, 0, sizeof b->word);
  for (int bin = 0; bin < bins; bin++) {
    WF_LANE_LOOP
    for (int lane = 0; lane < WF_CPU_LANES; lane++) {
      WF_UNROLL
      for (int i = 0; i < 3; i++)
        b->word[bin * BINS + i][lane] = word_of(sums.high[bin][lane], sums.rest[bin][lane], i);
    }
  }
  for (int lane = 0; !all_plain && lane < WF_CPU_LANES; lane++) {
    if (is_plain(peak[lane], total[lane], t.slope[lane])) continue;
    bool empty = peak[lane] == -REAL_INFINITY && total[lane] == total[lane];
    set_state(
        b, lane,
        fold_any(tile + lane, WF_CPU_LANES, empty ? 0 : from.steps, rate_at(b, lane, variant)));
  }
}

// The fold of `count` values of one slice, which fill at least a step.
WF_FN plain_state fold_part(row *tile, source from, int count, real rate) {
  const real slope = plain_slope(scaled_by(rate));
  value_range s;
  start_range(&s);
  scan_source(&s, tile, from);
  source end = from;
  end.x += (ptrdiff_t)(count - WF_CPU_LANES) * WF_T_BYTES(from.type);
  end.steps = count % WF_CPU_LANES != 0;
  scan_source(&s, (row *)((real *)tile + count - WF_CPU_LANES), end);
  for (int i = 0; i < VECTORS; i++) s.least[i] = -s.least[i];
  const real peak = combine_lanes(s.peak, VECTORS, BY_LARGER),
             least = -combine_lanes(s.least, VECTORS, BY_LARGER),
             total = combine_lanes(s.total, VECTORS, BY_SUM);
  if (!is_plain(peak, total, slope))
    return fold_any(tile[0], 1, peak == -REAL_INFINITY && total == total ? 0 : count, rate);

  terms t;
  t.values = tile[0], t.count = count, t.from = from;
  for (int lane = 0; lane < WF_CPU_LANES; lane++)
    t.slope[lane] = slope, t.edge[lane] = edge_of(peak, slope);
  bin_sums sums;
  const int bins = add_bins(&sums, &t, edge_of(least, slope) != edge_of(peak, slope));
  plain_state state = {peak, {0}};
  for (int bin = 0; bin < bins; bin++) {
    wf_u64 high = 0, rest = 0;
    for (int lane = 0; lane < WF_CPU_LANES; lane++)
      high += sums.high[bin][lane], rest += sums.rest[bin][lane];
    for (int i = 0; i < 3; i++) state.word[bin * BINS + i] = word_of(high, rest, i);
  }
  return state;
}

static void fold_rows(const wf_cpu_panel *panel, block *blocks, row *tile, int type) {
  const int size = WF_T_BYTES(type), part = TILE_STEPS * WF_CPU_LANES;
  clear(blocks, (panel->height + WF_CPU_LANES - 1) / WF_CPU_LANES, panel->params);
  for (int r = 0; r < panel->height; r++) {
    block *b = blocks + r / WF_CPU_LANES;
    const int lane = r % WF_CPU_LANES;
    const char *x = row_of(panel, r, size);
    for (int left = panel->width, count; left > 0; left -= count, x += (ptrdiff_t)count * size) {
      count = left < part + WF_CPU_LANES ? left : part;
      source from = {x, {NULL, WF_CPU_LANES}, count / WF_CPU_LANES, type, (ptrdiff_t)count * size};
      if (count == left && r + 1 < panel->height) from.ahead = row_of(panel, r + 1, size) - x;
      plain_state own = fold_part(tile, from, count, b->scale[lane]);
      merge_lane(b, lane, &own, 0);
    }
  }
}

static void fold_columns(const wf_cpu_panel *panel, block *blocks, row *tile, int type) {
  for (int first = 0; first < panel->width; first += WF_CPU_LANES) {
    source from = {panel->x + (ptrdiff_t)first * WF_T_BYTES(type), panel->rows, panel->height, type,
                   ahead_of_columns(panel, first, WF_T_BYTES(type))};
    value_range s;
    start_range(&s);
    scan_source(&s, tile, from);
    fold_lanes(blocks + first / WF_CPU_LANES, &s, tile[0], from, 0);
  }
}

static bool fold_panel(const wf_cpu_fold *fold, const wf_cpu_panel *panel, void *blocks) {
  row *tile = panel->scratch;
  if (panel->along_rows && panel->width < WF_CPU_LANES) return false;
  (panel->along_rows ? fold_rows : fold_columns)(panel, blocks, tile, (int)fold->microkernel.input);
  return true;
}

static void accumulate(void *blocks, const wf_cpu_batch *batch) {
  const wf_cpu_exact_use *use = batch->params;
  const int variant = use->variant;
  row *tile = use->scratch;
  for (int i = 0; i < batch->blocks; i++) {
    block *b = (block *)blocks + i, later;
    memcpy(later.scale, b->scale, sizeof later.scale);
    for (int first = 0; first < batch->steps; first += TILE_STEPS) {
      const int steps = batch->steps - first < TILE_STEPS ? batch->steps - first : TILE_STEPS;
      value_range s;
      start_range(&s);
      for (int step = 0; step < steps; step++) {
        wf_u32 mask[WF_CPU_LANES];
        load_values(tile[step], b, batch, i, first + step, mask);
        scan_step(&s, tile[step], (const char *)tile[step], TYPE);
      }
      fold_lanes(first ? &later : b, &s, tile[0], (source){(const char *)tile, {0}, steps, TYPE, 0},
                 variant);
      if (first) merge_block(b, &later, variant);
    }
  }
}

#endif
