// Microkernels for the gradients of the softmaxes and of the extrema, along rows. Included once for
// each accumulator. A row is folded, and then mapped from the cache.
#include "cpu/plan/tuning.h"
#include "cpu/vector/exponential.h"

#define FOLD of_softmax
#define FOLD_FILE "ops/softmax_gradient.h"
#define FOLD_FIELDS 1
#include "cpu/vector/fold_block.h"
#define FOLD of_max
#define FOLD_FILE "ops/extremum_gradient.h"
#define FOLD_FIELDS 2
#include "cpu/vector/fold_block.h"

typedef enum { SOFTMAX, LOG_SOFTMAX, EXTREMUM } gradient_kind;

#define WAYS 4 // vectors that a sum takes at a time
#define SIGN_BIT ((vec)all(-(real)0))

typedef struct {
  const void *x, *y;
  int width;
  vec cleared, flipped; // sign bits, which turn any extremum into a maximum
} row;

// What a slice's elements need: a sum and the scale, or the greatest measure and its ties' share.
typedef struct {
  real total, factor;
} statistics;

WF_FN vreal measure(const row *r, ptrdiff_t at, wf_dtype type) {
  return (vreal)(((vec)load_reals(r->x, at, type) & ~r->cleared) ^ r->flipped);
}

// NOLINTNEXTLINE(misc-redundant-expression): only a NaN differs from itself
WF_FN vec nan_lanes(vreal v) { return (vec)(v != v); }

WF_FN vec ties_with(vreal measures, real greatest) {
  return (vec)(measures == greatest) | nan_lanes(measures);
}

// A NaN if there is one.
WF_FN real greatest_of(const row *r, wf_dtype type) {
  vreal greatest = measure(r, r->width - REALS, type);
  vec nan = nan_lanes(greatest);
  for (ptrdiff_t at = 0; at + REALS <= r->width; at += REALS) {
    const vreal v = measure(r, at, type);
    greatest = larger(greatest, v);
    nan |= nan_lanes(v);
  }
  return byte_bits(nan) ? (real)__builtin_nan("") : combine_lanes(&greatest, 1, BY_LARGER);
}

WF_FN vreal term_at(const row *r, ptrdiff_t at, real greatest, gradient_kind kind, wf_dtype type) {
  if (kind == EXTREMUM) return (vreal)(ties_with(measure(r, at, type), greatest) & (vec)all(1));
  const vreal y = load_reals(r->y, at, type);
  return kind == SOFTMAX ? y * load_reals(r->x, at, type) : y;
}

// Meanwhile the row that follows is fetched.
WF_FN real sum_row(const row *r, real greatest, gradient_kind kind, wf_dtype type) {
  enum { STEP = WAYS * REALS };
  const ptrdiff_t size = WF_T_BYTES(type);
  vreal sums[WAYS] = {0};
  ptrdiff_t at = 0;
  for (; at + STEP <= r->width; at += STEP) {
    WF_UNROLL
    for (ptrdiff_t line = 0; line < STEP * size; line += LINE) {
      const ptrdiff_t ahead = (at + r->width) * size + line + WF_CPU_NORM_AHEAD_BYTES;
      prefetch(r->x, ahead);
      if (kind != EXTREMUM) prefetch(r->y, ahead);
    }
    WF_UNROLL
    for (ptrdiff_t v = 0; v < WAYS; v++)
      sums[v] += term_at(r, at + v * REALS, greatest, kind, type);
  }
  for (; at + REALS <= r->width; at += REALS) sums[0] += term_at(r, at, greatest, kind, type);
  // The last vector overlaps the one before.
  const vec fresh = ~lanes_before(REALS - (r->width - (int)at));
  sums[1] += (vreal)((vec)term_at(r, r->width - REALS, greatest, kind, type) & fresh);
  return combine_lanes(sums, WAYS, BY_SUM);
}

WF_FN vreal mapped(const row *r, ptrdiff_t at, statistics s, gradient_kind kind, wf_dtype type) {
  const vreal x = load_reals(r->x, at, type);
  if (kind == EXTREMUM) {
    // A magnitude's derivative is the sign, and 0 at 0 and NaN.
    const vec is_flat = ~(vec)(magnitude(x) > 0) & (vec)((vreal)(r->cleared | (vec)all(1)) < 0);
    const vec share = (vec)all(s.factor) ^ ((vec)x & r->cleared);
    return (vreal)(share & ties_with(measure(r, at, type), s.total) & ~is_flat);
  }
  const vreal y = load_reals(r->y, at, type), t = x * LOG2_E;
  if (kind == SOFTMAX) return x * (y - s.total) * s.factor;
  const vec e = choose((vec)(t > BIAS), (vec)all(REAL_INFINITY), (vec)exponential(t, REAL_DTYPE));
  return (y - (vreal)e * s.total) * s.factor;
}

WF_FN void store_any(void *results, ptrdiff_t at, vreal v, wf_dtype type) {
  if (type == REAL_DTYPE)
    put(results, at, v);
  else
    store_halves((char *)results + at * WF_T_BYTES(type), (vf32)v, type, ANY_VALUES);
}

// The last vector is read first, since the results may lie over an input.
WF_FN void map_row(const row *r, statistics s, void *results, gradient_kind kind, wf_dtype type) {
  const vreal last = mapped(r, r->width - REALS, s, kind, type);
  for (ptrdiff_t at = 0; at + REALS < r->width; at += REALS)
    store_any(results, at, mapped(r, at, s, kind, type), type);
  store_any(results, r->width - REALS, last, type);
}

// What to do with a panel. The blocks hold the slices' arguments, and their states unless `folds`.
// They get those if `out` is NULL.
typedef struct {
  const wf_cpu_fold *fold;
  const wf_cpu_panel *panel;
  void *blocks;
  bool folds;
  const wf_cpu_rows *out;
} job;

WF_FN statistics softmax_statistics(const job *j, const row *r, int number, gradient_kind kind,
                                    wf_dtype type) {
  of_softmax_block *block = (of_softmax_block *)j->blocks + number / WF_CPU_LANES;
  const int lane = number % WF_CPU_LANES;
  const of_softmax_state s =
      j->folds ? (of_softmax_state){sum_row(r, 0, kind, type)} : of_softmax_get(block, lane);
  if (!j->out) of_softmax_put(block, lane, s);
  return (statistics){s.sum,
                      of_softmax_parameter(of_softmax_lane_params(block, lane, (wf_params){0}), 0)};
}

// A measure has the key that it would have in a maximum.
WF_FN statistics extremum_statistics(const job *j, const row *r, int number, wf_dtype type) {
  of_max_block *block = (of_max_block *)j->blocks + number / WF_CPU_LANES;
  const int lane = number % WF_CPU_LANES;
  const real greatest = j->folds ? greatest_of(r, type) : 0;
  const of_max_state s =
      j->folds ? (of_max_state){of_max_key_of(greatest), sum_row(r, greatest, EXTREMUM, type)}
               : of_max_get(block, lane);
  if (!j->out) of_max_put(block, lane, s);
  return (statistics){of_max_value_of(s.key),
                      of_max_prepare(s, of_max_lane_params(block, lane, (wf_params){0})).share};
}

WF_FN void do_rows(const job *j, gradient_kind kind, wf_dtype type) {
  const int variant = j->fold->kernel->variant;
  for (int number = 0; number < j->panel->height; number++) {
    const row r = {row_of(j->panel, number, WF_T_BYTES(type)),
                   row_if_any(j->panel->bias, number, type), j->panel->width,
                   variant & WF_PICK_ABS ? SIGN_BIT : (vec){0},
                   variant & WF_PICK_MIN ? SIGN_BIT : (vec){0}};
    const statistics s = kind == EXTREMUM ? extremum_statistics(j, &r, number, type)
                                          : softmax_statistics(j, &r, number, kind, type);
    if (j->out) map_row(&r, s, row_if_any(*j->out, number, type), kind, type);
  }
}

WF_FN void do_rows_of(const job *j, wf_dtype type) {
  const gradient_kind kind = (gradient_kind)j->fold->microkernel.mode;
  if (kind == SOFTMAX && WF_KEEPS(softmax_backward)) do_rows(j, SOFTMAX, type);
  if (kind == LOG_SOFTMAX && WF_KEEPS(log_softmax_backward)) do_rows(j, LOG_SOFTMAX, type);
  if (kind == EXTREMUM) do_rows(j, EXTREMUM, type);
}

static bool do_job(job j) {
  const wf_dtype type = j.fold->microkernel.input;
  if (((const wf_params *)j.panel->params)->given) return false; // an extremum's `initial`
#if REAL_BYTES == 4
  if (WF_KEEPS_T(WF_F16) && type == WF_F16) do_rows_of(&j, WF_F16);
  if (WF_KEEPS_T(WF_BF16) && type == WF_BF16) do_rows_of(&j, WF_BF16);
#endif
  if (type == REAL_DTYPE) do_rows_of(&j, REAL_DTYPE);
  return true;
}

static bool fold_panel(const wf_cpu_fold *fold, const wf_cpu_panel *panel, void *blocks) {
  return do_job((job){fold, panel, blocks, true, NULL});
}

static bool map_panel(const wf_cpu_fold *fold, const wf_cpu_panel *panel, const void *blocks,
                      const wf_cpu_rows *out) {
  return do_job((job){fold, panel, (void *)blocks, false, out});
}

static bool fold_and_map_panel(const wf_cpu_fold *fold, const wf_cpu_panel *panel,
                               const void *blocks, const wf_cpu_rows *out, void *kept) {
  return do_job((job){fold, panel, (void *)blocks, true, out});
}

void REAL_NAME(find_gradients)(wf_cpu_fold *fold, wf_dtype input) {
  const gradient_kind kind = fold->kind == WF_FOLD_EXTREMUM_GRADIENT  ? EXTREMUM
                             : fold->kernel->variant & WF_SOFTMAX_LOG ? LOG_SOFTMAX
                                                                      : SOFTMAX;
  fold->microkernel = (wf_cpu_microkernel){.input = input,
                                           .takes_all_inputs = true,
                                           .fold = fold_panel,
                                           .map = map_panel,
                                           .fold_and_map = fold_and_map_panel,
                                           .mode = kind};
}
