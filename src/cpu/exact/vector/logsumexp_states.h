// Blocks of the states of fold/exact/logsumexp.h, and how they merge and finish.
//
// Loops over the lanes take every peak to be near, as fold/exact/powers.h calls it, and so become
// vector code. The lanes where that is wrong are then done by the whole fold.
#ifndef WF_CPU_EXACT_VECTOR_LOGSUMEXP_STATES_H
#define WF_CPU_EXACT_VECTOR_LOGSUMEXP_STATES_H

#include "cpu/exact/vector/lanes.h"
#include "cpu/vector/real.h"

#if REAL_BYTES == 4
#define TYPE WF_T_F32
typedef wf_u32 real_bits;
#else
#define TYPE WF_T_F64
typedef wf_u64 real_bits;
#endif

#define WF_RUN_LENGTH 16
#define WF_INDEX_T WF_T_U64
#define WF_X_T TYPE
#define WF_Y_T TYPE
#define WF_Z_T TYPE
#define WF_ITEM item
#define WF_RUN short_run
#include "fold/inputs.h"

// With a bias or a cap the fold is the plain one, with a scale of 1, of the computed values. So one
// instance accumulates and merges for all variants, and the other lends its map.
#define WF_NAME(name) plain_##name
#define WF_ACC_T TYPE
#define WF_VARIANT 0
#include "fold/exact/logsumexp.h"
#define WF_NAME(name) log_##name
#define WF_ACC_T TYPE
#define WF_VARIANT WF_SOFTMAX_LOG
#include "fold/exact/logsumexp.h"

enum { BINS = WF_EXACT_BINS(TYPE), WORDS = BINS * BINS };

typedef real row[WF_CPU_LANES];

typedef struct {
  row peak;
  wf_u32 word[WORDS][WF_CPU_LANES];
  row scale, sink, bias_scale;
} block;

WF_FN plain_state state_at(const block *b, int lane) {
  plain_state s;
  s.peak = b->peak[lane];
  WF_UNROLL
  for (int i = 0; i < WORDS; i++) s.word[i] = b->word[i][lane];
  return s;
}

WF_FN void set_state(block *b, int lane, plain_state s) {
  b->peak[lane] = s.peak;
  for (int i = 0; i < WORDS; i++) b->word[i][lane] = s.word[i];
}

WF_FN wf_params scaled_by(real scale) {
  return (wf_params){.real = REAL_MATH(bits)(scale), .result = TYPE};
}

// For the fold's hooks, with no sink and no bias.
WF_FN wf_softmax_params only(wf_params logits) { return (wf_softmax_params){.logits = logits}; }

// The scale that the plain fold is given, since a computed value has been scaled already.
WF_FN real rate_at(const block *b, int lane, int variant) {
  return REAL_MATH(host_pick)(variant & WF_SOFTMAX_BIASED, 1, b->scale[lane]);
}

// The same for results, which a scale that is not valid makes NaN.
WF_FN wf_params finishing_params(const block *b, int lane, const wf_cpu_exact_use *use) {
  wf_params p = scaled_by(b->scale[lane]);
  if (plain_scale_is_valid(p)) p = scaled_by(rate_at(b, lane, use->variant));
  p.result = use->p.result;
  return p;
}

WF_FN real slope_at(const block *b, int lane, int variant) {
  return plain_slope(scaled_by(rate_at(b, lane, variant)));
}

// The bits of the first power of a value's bin.
WF_FN real_bits edge_of(real value, real slope) {
  return REAL_MATH(bits)(plain_edge_under(plain_near_power(value, slope)));
}

static void clear(void *blocks, int count, const void *params) {
  for (block *b = blocks; count > 0; count--, b++) {
    for (int lane = 0; lane < WF_CPU_LANES; lane++) b->peak[lane] = -REAL_INFINITY;
    memset(b->word, 0, sizeof b->word);
  }
}

__attribute__((noinline)) static void merge_lane(block *b, int lane, const plain_state *other,
                                                 int variant) {
  if (other->peak == -REAL_INFINITY) return;
  set_state(
      b, lane,
      b->peak[lane] == -REAL_INFINITY
          ? *other
          : plain_merge(state_at(b, lane), *other, only(scaled_by(rate_at(b, lane, variant)))));
}

// Where both peaks lie in one bin, the bins just add up.
static void merge_block(block *restrict a, const block *restrict b, int variant) {
  wf_u32 aligned[WF_CPU_LANES], all_aligned = ~0u;
  WF_LANE_LOOP
  for (int lane = 0; lane < WF_CPU_LANES; lane++) {
    real slope = slope_at(a, lane, variant), own = a->peak[lane], other = b->peak[lane];
    bool near = plain_all_are_near(own, slope),
         level = edge_of(own, slope) == edge_of(other, slope), same = near & level;
    all_aligned &= aligned[lane] = 0 - (wf_u32)same;
    a->peak[lane] = REAL_MATH(host_pick)(same, REAL_MATH(max)(own, other), own);
  }
  for (ptrdiff_t bin = 0; bin < BINS; bin++)
    add_words(a->word + bin * BINS, b->word + bin * BINS, aligned, BINS);
  for (int lane = 0; !all_aligned && lane < WF_CPU_LANES; lane++) {
    if (aligned[lane]) continue;
    plain_state other = state_at(b, lane);
    merge_lane(a, lane, &other, variant);
  }
}

static void merge(void *blocks, const void *others, int count, const void *params) {
  for (int i = 0; i < count; i++)
    merge_block((block *)blocks + i, (const block *)others + i,
                ((const wf_cpu_exact_use *)params)->variant);
}

// For each lane the sum of its terms and its peak's own, where the lane is ordinary.
typedef struct {
  row all, peak;
  bool all_ordinary;
} totals;

WF_FN bool is_ordinary(const block *b, int lane, int variant) {
  bool near = plain_all_are_near(b->peak[lane], slope_at(b, lane, variant));
  bool valid = plain_scale_is_valid(scaled_by(b->scale[lane]));
  return near & valid;
}

static void find_totals(totals *restrict t, const block *restrict b, int variant) {
  real_bits ordinary = 1;
  WF_LANE_LOOP
  for (int lane = 0; lane < WF_CPU_LANES; lane++)
    t->all[lane] = plain_sum_of_terms(state_at(b, lane));
  WF_LANE_LOOP
  for (int lane = 0; lane < WF_CPU_LANES; lane++) {
    t->peak[lane] = plain_term_at(plain_near_place(b->peak[lane], slope_at(b, lane, variant)));
    ordinary &= is_ordinary(b, lane, variant);
  }
  t->all_ordinary = ordinary;
}

WF_FN plain_totals totals_at(const totals *t, int lane) {
  return (plain_totals){t->all[lane], t->peak[lane]};
}

WF_FN bool has_sink(const block *b, int lane, const wf_cpu_exact_use *use) {
  return plain_has_option(use->softmax, WF_SOFTMAX_SUNK) && b->sink[lane] != -REAL_INFINITY;
}

__attribute__((noinline)) static plain_with_sink with_sink(const block *b, int lane,
                                                           const wf_cpu_exact_use *use) {
  wf_softmax_params p = {finishing_params(b, lane, use), .sink = REAL_MATH(bits)(b->sink[lane])};
  return plain_sunk(state_at(b, lane), p);
}

static int finish(void *values, const void *blocks, int count, const void *params, int output,
                  bool complex) {
  const wf_cpu_exact_use *use = params;
  const int variant = use->variant;
  const bool narrows = TYPE == WF_T_F64 && use->p.result != WF_T_F64;
  for (int i = 0; i < count; i++) {
    const block *b = (const block *)blocks + i;
    const size_t first = (size_t)i * WF_CPU_LANES;
    totals t;
    row results;
    find_totals(&t, b, variant);
    WF_LANE_LOOP
    for (int lane = 0; lane < WF_CPU_LANES; lane++)
      results[lane] =
          plain_logsumexp(b->peak[lane], totals_at(&t, lane), scaled_by(rate_at(b, lane, variant)));
    if (!narrows) memcpy((real *)values + first, results, sizeof results);
    const bool has_sinks = plain_has_option(use->softmax, WF_SOFTMAX_SUNK);
    for (int lane = 0; (narrows || has_sinks || !t.all_ordinary) && lane < WF_CPU_LANES; lane++) {
      wf_params p = finishing_params(b, lane, use);
      const bool is_sunk = has_sink(b, lane, use);
      if (is_sunk) results[lane] = with_sink(b, lane, use).logsumexp;
      wf_number result = is_sunk || is_ordinary(b, lane, variant)
                             ? plain_result(results[lane], p)
                             : plain_finish(state_at(b, lane), only(p), 0);
      wf_cpu_put_carrier(values, first + (size_t)lane, result.real, p.result);
    }
  }
  return wf_cpu_carrier_type(use->p.result, false);
}

WF_FN void compute_values(real *restrict values, const real *bias, const block *b, wf_params p,
                          wf_u32 kind) {
  WF_LANE_LOOP
  for (int lane = 0; lane < WF_CPU_LANES; lane++) {
    p.real = REAL_MATH(bits)(b->scale[lane]);
    const real addend = plain_scaled_bias(
        bias[lane], (wf_softmax_params){.bias_scale = REAL_MATH(bits)(b->bias_scale[lane])});
    values[lane] = plain_flushed(plain_value_of(values[lane], addend, p, kind));
  }
}

// The values of a block at one step, with its bias and cap, and -inf where it is left out.
WF_FN void load_values(real *restrict values, const block *b, const wf_cpu_batch *batch, int index,
                       int step, wf_u32 *mask) {
  const wf_cpu_exact_use *use = batch->params;
  const real *x = (const real *)wf_cpu_view_at(&batch->x, index, step, sizeof(real));
  wf_cpu_prefetch((const char *)x, batch->ahead);
  copy_block((char *)values, (const char *)x, sizeof(real));
  const real *bias = (const real *)wf_cpu_view_at(&batch->y, index, step, sizeof(real));
  if (use->variant & WF_SOFTMAX_CAPPED)
    compute_values(values, bias, b, use->p, WF_SOFTMAX_BIASED | WF_SOFTMAX_CAPPED);
  else if (use->variant & WF_SOFTMAX_BIASED)
    compute_values(values, bias, b, use->p, WF_SOFTMAX_BIASED);
  if (!batch->valid.data) return;
  load_mask(mask, flags_of(batch, index, step));
  WF_LANE_LOOP
  for (int lane = 0; lane < WF_CPU_LANES; lane++)
    values[lane] = REAL_MATH(host_pick)(mask[lane] != 0, values[lane], -REAL_INFINITY);
}

#endif
