// The kernel of fold/exact_logsumexp.h in the precision TYPE. A block holds whole states.
//
// With a bias the fold is the plain one, with a scale of 1, of the biased values. So one instance
// absorbs and merges for all variants, and the others lend a function or two.
#include "cpu/exact/kernels.h"
#include "cpu/isa_name.h"

#define WF_RUN_LENGTH 16
#define WF_INDEX_T WF_T_U64
#define WF_X_T TYPE
#define WF_Y_T TYPE
#define WF_Z_T TYPE
#define WF_ITEM item
#define WF_RUN short_run
#include "fold/inputs.h"

#define WF_NAME(name) plain_##name
#define WF_ACC_T TYPE
#define WF_VARIANT 0
#include "fold/exact_logsumexp.h"
#define WF_NAME(name) log_##name
#define WF_ACC_T TYPE
#define WF_VARIANT WF_SOFTMAX_LOG
#include "fold/exact_logsumexp.h"
#define WF_NAME(name) biased_##name
#define WF_ACC_T TYPE
#define WF_VARIANT WF_SOFTMAX_BIASED
#include "fold/exact_logsumexp.h"

typedef WF_VALUE_TYPE(TYPE) real;
#define REAL_MATH(name) WF_PASTE(wf_##name##_, WF_VALUE_NAME(TYPE))
#define MINUS_INFINITY (-(real)__builtin_inf())

typedef struct {
  plain_state state[WF_CPU_LANES];
  real scale[WF_CPU_LANES];
} block;

// Sets the states of a block's lanes to the folds of `steps` rows of values.
static void fold_lanes(block *b, const real (*values)[WF_CPU_LANES], int steps,
                       const wf_cpu_exact_use *use);

WF_FN wf_params scaled_by(real scale) {
  return (wf_params){.real = REAL_MATH(bits)(scale), .result = TYPE};
}

// What the plain fold is given for a lane. It sees a scale that is not valid as it is.
WF_FN wf_params params_of(const block *b, int lane, const wf_cpu_exact_use *use) {
  wf_params p = scaled_by(b->scale[lane]);
  if ((use->variant & WF_SOFTMAX_BIASED) && plain_scale_is_valid(p)) p = scaled_by(1);
  p.result = use->p.result;
  return p;
}

static void clear(void *blocks, int count, const void *params) {
  for (block *b = blocks; count > 0; count--, b++)
    for (int lane = 0; lane < WF_CPU_LANES; lane++) b->state[lane] = plain_identity(scaled_by(1));
}

// Those that add up, for which a biased value has been scaled already, whatever the scale.
WF_FN wf_params adding_params(const block *b, int lane, const wf_cpu_exact_use *use) {
  return scaled_by(use->variant & WF_SOFTMAX_BIASED ? 1 : b->scale[lane]);
}

__attribute__((noinline)) static void merge_state(plain_state *a, const plain_state *b,
                                                  wf_params p) {
  if (a->peak == MINUS_INFINITY)
    *a = *b;
  else if (b->peak != MINUS_INFINITY)
    *a = plain_merge(*a, *b, p);
}

static void merge(void *blocks, const void *others, int count, const void *params) {
  const block *other = others;
  for (block *b = blocks; count > 0; count--, b++, other++)
    for (int lane = 0; lane < WF_CPU_LANES; lane++)
      merge_state(&b->state[lane], &other->state[lane], adding_params(b, lane, params));
}

// By the fold's own code, which is right for any values. They lie `stride` apart.
__attribute__((noinline)) static void add_values(plain_state *s, const real *values,
                                                 ptrdiff_t stride, int count, wf_params p) {
  short_run run = {.valid = (1u << WF_RUN_LENGTH) - 1};
  for (int first = 0; first < count; first += WF_RUN_LENGTH) {
    for (int i = 0; i < WF_RUN_LENGTH; i++)
      run.x[i] = first + i < count ? values[(first + i) * stride] : MINUS_INFINITY;
    *s = plain_run(*s, run, p);
  }
}

// What a batch feeds a block at one step, with its bias, and -inf where it is left out.
WF_FN void load_values(real *restrict values, const block *b, const wf_cpu_batch *batch, int index,
                       int step, wf_u32 *mask) {
  const wf_cpu_exact_use *use = batch->params;
  const real *x = (const real *)wf_cpu_fed(&batch->x, index, step, sizeof(real));
  wf_cpu_prefetch((const char *)x, batch->ahead);
  memcpy(values, x, sizeof(real[WF_CPU_LANES]));
  if (use->variant & WF_SOFTMAX_BIASED) {
    const real *bias = (const real *)wf_cpu_fed(&batch->y, index, step, sizeof(real));
    WF_LANE_LOOP
    for (int lane = 0; lane < WF_CPU_LANES; lane++)
      values[lane] = biased_as_peak(biased_value(x[lane], bias[lane], scaled_by(b->scale[lane])));
  }
  if (!batch->valid.data) return;
  wf_cpu_load_mask(mask, wf_cpu_fed(&batch->valid, index, step, 1));
  WF_LANE_LOOP
  for (int lane = 0; lane < WF_CPU_LANES; lane++)
    values[lane] = REAL_MATH(host_pick)(mask[lane] != 0, values[lane], MINUS_INFINITY);
}

enum { MOST_STEPS = 256 };

static void absorb(void *blocks, const wf_cpu_batch *batch) {
  _Alignas(64) real values[MOST_STEPS][WF_CPU_LANES];
  wf_u32 mask[WF_CPU_LANES];
  for (int i = 0; i < batch->blocks; i++) {
    block *b = (block *)blocks + i, later;
    memcpy(later.scale, b->scale, sizeof later.scale);
    for (int first = 0; first < batch->steps; first += MOST_STEPS) {
      int steps = batch->steps - first < MOST_STEPS ? batch->steps - first : MOST_STEPS;
      for (int step = 0; step < steps; step++)
        load_values(values[step], b, batch, i, first + step, mask);
      fold_lanes(first ? &later : b, (const real(*)[WF_CPU_LANES])values, steps, batch->params);
      if (first) merge(b, &later, 1, batch->params);
    }
  }
}

static int finish(void *values, const void *blocks, int count, const void *params, int output,
                  bool complex) {
  const wf_cpu_exact_use *use = params;
  for (int i = 0; i < count * WF_CPU_LANES; i++) {
    const block *b = (const block *)blocks + i / WF_CPU_LANES;
    int lane = i % WF_CPU_LANES;
    wf_number result = plain_finish(b->state[lane], params_of(b, lane, use), 0);
    wf_cpu_put_carrier(values, (size_t)i, result.real, use->p.result);
  }
  return wf_cpu_carrier_type(use->p.result, false);
}

__attribute__((noinline)) static plain_scaler scaler_of(const block *b, int lane,
                                                        const wf_cpu_exact_use *use) {
  if (!(use->variant & WF_SOFTMAX_LOG))
    return plain_prepare(b->state[lane], params_of(b, lane, use));
  log_state state;
  memcpy(&state, &b->state[lane], sizeof state);
  log_scaler s = log_prepare(state, params_of(b, lane, use));
  return (plain_scaler){s.peak, s.factor, s.floor, s.vanished};
}

// The result in TYPE, which the store rounds.
WF_FN real map_value(plain_scaler s, real value, real scale, bool logarithm) {
  item one = {value, 0, 0, 0};
  wf_number n = logarithm ? log_map((log_scaler){s.peak, s.factor, s.floor, s.vanished}, one,
                                    scaled_by(scale))
                          : plain_map(s, one, scaled_by(scale));
  return TYPE == WF_T_F32 ? (real)wf_f32_from_bits((wf_u32)n.real) : (real)wf_f64_from_bits(n.real);
}

// The scalers of a block, field by field.
typedef struct {
  real peak[WF_CPU_LANES], factor[WF_CPU_LANES], floor[WF_CPU_LANES], vanished[WF_CPU_LANES];
  real scale[WF_CPU_LANES];
} scalers;

static void prepare_lanes(scalers *all, const block *b, const wf_cpu_exact_use *use) {
  plain_scaler s = {0};
  for (int lane = 0; lane < WF_CPU_LANES; lane++) {
    // Along rows, every lane of a block stands for the same slice.
    if (lane == 0 || b->scale[lane] != b->scale[lane - 1] ||
        REAL_MATH(bits)(b->state[lane].peak) != REAL_MATH(bits)(b->state[lane - 1].peak) ||
        memcmp(b->state[lane].word, b->state[lane - 1].word, sizeof b->state[lane].word) != 0)
      s = scaler_of(b, lane, use);
    all->peak[lane] = s.peak, all->factor[lane] = s.factor;
    all->floor[lane] = s.floor, all->vanished[lane] = s.vanished;
    all->scale[lane] = use->variant & WF_SOFTMAX_BIASED ? 1 : b->scale[lane];
  }
}

WF_FN void map_lanes(real *restrict to, const real *restrict values, const scalers *restrict s,
                     bool logarithm) {
  WF_LANE_LOOP
  for (int lane = 0; lane < WF_CPU_LANES; lane++)
    to[lane] =
        map_value((plain_scaler){s->peak[lane], s->factor[lane], s->floor[lane], s->vanished[lane]},
                  values[lane], s->scale[lane], logarithm);
}

static void map(const wf_cpu_feed *results, const void *blocks, const wf_cpu_batch *batch) {
  const wf_cpu_exact_use *use = batch->params;
  const bool logarithm = use->variant & WF_SOFTMAX_LOG;
  const real left_out = logarithm ? MINUS_INFINITY : 0;
  for (int i = 0; i < batch->blocks; i++) {
    const block *b = (const block *)blocks + i;
    scalers s;
    prepare_lanes(&s, b, use);
    for (int step = 0; step < batch->steps; step++) {
      real values[WF_CPU_LANES], *to = (real *)wf_cpu_fed(results, i, step, sizeof(real));
      wf_u32 mask[WF_CPU_LANES];
      load_values(values, b, batch, i, step, mask);
      logarithm ? map_lanes(to, values, &s, true) : map_lanes(to, values, &s, false);
      if (!batch->valid.data) continue;
      WF_LANE_LOOP
      for (int lane = 0; lane < WF_CPU_LANES; lane++)
        to[lane] = REAL_MATH(host_pick)(mask[lane] != 0, to[lane], left_out);
    }
  }
}

static void describe(wf_cpu_kernel *kernel, wf_cpu_field *field) {
  wf_cpu_exact_describe(kernel, field, TYPE, sizeof(plain_state), 1);
  kernel->block_bytes = sizeof(block);
  kernel->scale_offset = offsetof(block, scale);
  kernel->clear = clear;
  kernel->absorb = absorb;
  kernel->merge = merge;
  kernel->finish = finish;
  kernel->map = map;
}
