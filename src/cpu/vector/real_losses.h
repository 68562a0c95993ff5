// Microkernels for the losses and their gradients. Included once for each accumulator.
//
// A row with a mask, a bias or a cap, or whose gradient is wanted, is in a tile, where it first
// becomes logits: capped, biased, and -inf where it is left out or padded. Any other is read where
// it lies. What is done once a row, such as the statistics for a gradient, is the fold's own code.
// A slice with a NaN or +inf is left to the kernel.
#include "cpu/plan/tuning.h"
#include "cpu/vector/exponential.h"
#include "cpu/vector/logits.h"
#include "cpu/vector/row_peak.h"

#define FOLD cross_entropy
#define FOLD_FILE "ops/cross_entropy.h"
#define FOLD_FIELDS 4
#include "cpu/vector/fold_block.h"
#define FOLD smoothed
#define FOLD_FILE "ops/cross_entropy.h"
#define FOLD_VARIANT WF_LOSS_SMOOTHED
#define FOLD_FIELDS 6
#include "cpu/vector/fold_block.h"
#define FOLD entropy
#define FOLD_FILE "ops/entropy.h"
#define FOLD_FIELDS 3
#include "cpu/vector/fold_block.h"
#define FOLD kl_div
#define FOLD_FILE "ops/kl_div.h"
#define FOLD_FIELDS 6
#include "cpu/vector/fold_block.h"

typedef enum { CROSS_ENTROPY, SMOOTHED, ENTROPY, KL_DIV } loss;

#define UNIT ((real)0x1p-48) // of the folds' sums that might overflow

typedef struct {
  const wf_cpu_panel *panel;
  int number;            // within the panel
  int width;             // padded to whole blocks
  real *x, *q;           // values
  real rate;             // what they are multiplied by
  wf_loss_params params; // with the row's own arguments
} row;

WF_FN real real_of(wf_u64 bits) {
  return REAL_BYTES == 4 ? (real)wf_f32_from_bits((wf_u32)bits) : (real)wf_f64_from_bits(bits);
}

// The block that holds row r's lane.
#define BLOCK_OF(fold, blocks, r) ((fold##_block *)(blocks) + (r) / WF_CPU_LANES)

WF_FN wf_loss_params params_of(loss kind, const wf_cpu_panel *panel, const void *blocks, int r) {
  const int lane = r % WF_CPU_LANES;
  const wf_loss_params p = entropy_cpu_params(panel->params);
  return kind == CROSS_ENTROPY
             ? cross_entropy_lane_params(BLOCK_OF(cross_entropy, blocks, r), lane, p)
         : kind == SMOOTHED ? smoothed_lane_params(BLOCK_OF(smoothed, blocks, r), lane, p)
         : kind == ENTROPY  ? entropy_lane_params(BLOCK_OF(entropy, blocks, r), lane, p)
                            : kl_div_lane_params(BLOCK_OF(kl_div, blocks, r), lane, p);
}

// Scales below WF_TINY_SCALE need the fold's care with overflowing gaps. So does skipping q's NaNs.
WF_FN bool is_ordinary(loss kind, const wf_cpu_panel *panel, const void *blocks) {
  bool ordinary = panel->along_rows;
  for (int r = 0; r < panel->height && ordinary; r++) {
    wf_loss_params p = params_of(kind, panel, blocks, r);
    ordinary = real_of(p.logits.real) >= WF_TINY_SCALE &&
               !(kind == KL_DIV && p.logits.given & WF_LOSS_SKIPS_NAN);
  }
  return ordinary;
}

// If `slopes` is not NULL, it gets the soft cap's derivative at each element.
static void make_logits(const row *r, real *values, real *slopes) {
  const wf_cpu_panel *panel = r->panel;
  const wf_params p = r->params.logits;
  const real *bias = panel->bias.data ? side_row(panel->bias, r->number, REAL_BYTES) : NULL;
  if (p.given & WF_SOFTMAX_CAPPED)
    REAL_NAME(cap_row)(values, slopes, bias, r->width, real_of(p.real), real_of(p.imaginary));
  else
    for (int at = 0; bias && at < r->width; at += REALS)
      put(values, at, multiply_add(get(values, at), all(real_of(p.real)), get(bias, at)));
  if (panel->valid.data)
    replace_left_out(values, side_row(panel->valid, r->number, 1), panel->width, -REAL_INFINITY);
  for (int at = panel->width; at < r->width; at++) values[at] = -REAL_INFINITY;
}

WF_FN row open_row(loss kind, const wf_cpu_panel *panel, const void *blocks, int number,
                   real *slopes) {
  row r = {panel, number, (panel->width + WF_CPU_LANES - 1) / WF_CPU_LANES * WF_CPU_LANES,
           (real *)row_of(panel, number, REAL_BYTES),
           .params = params_of(kind, panel, blocks, number)};
  r.rate = r.params.logits.given & WF_SOFTMAX_BIASED ? 1 : real_of(r.params.logits.real);
  bool of_q = r.params.logits.given & WF_LOSS_OF_Q;
  make_logits(&r, r.x, of_q ? NULL : slopes);
  if (kind != KL_DIV) return r;
  r.q = (real *)side_row(panel->third, number, REAL_BYTES);
  make_logits(&r, r.q, of_q ? slopes : NULL);
  return r;
}

// The label's column, or -1 if it is not in the row, or left out.
static int find_label(const row *r) {
  const wf_cpu_panel *panel = r->panel;
  const wf_i64 step = panel->column_index.stride,
               distance = (wf_i64)(r->params.label - panel->index);
  if ((wf_i64)r->params.label < 0 || distance % step != 0) return -1;
  if (distance / step < 0 || distance / step >= panel->width) return -1;
  const wf_u8 *valid = panel->valid.data ? side_row(panel->valid, r->number, 1) : NULL;
  return !valid || valid[distance / step] ? (int)(distance / step) : -1;
}

// An exponent and its exponential.
typedef struct {
  vreal t, e;
} term;

WF_FN term term_of(const real *values, ptrdiff_t at, real peak, real rate) {
  vreal t = (get(values, at) - (peak == -REAL_INFINITY ? 0 : peak)) * rate;
  return (term){t, exponential(t * LOG2_E, REAL_DTYPE)};
}

// x where `weight` is not 0, and 0 elsewhere, even for an infinite x.
WF_FN vreal where_weighted(vreal weight, vreal x) { return (vreal)((vec)x & (vec)(weight != 0)); }

#include "cpu/vector/loss_sums.h"

// Counts the positions other than the label's, and adds up their exponents. Overwrites the row.
static void add_smoothing(const row *r, int label, smoothed_state *s) {
  const wf_cpu_panel *panel = r->panel;
  const real origin = s->peak == -REAL_INFINITY ? 0 : s->peak;
  int count = panel->width - (label >= 0);
  if (panel->valid.data) {
    const wf_u8 *valid = side_row(panel->valid, r->number, 1);
    replace_left_out(r->x, valid, panel->width, origin);
    for (int at = 0; at < panel->width; at++) count -= !valid[at];
  }
  for (int at = panel->width; at < r->width; at++) r->x[at] = origin;
  if (label >= 0) r->x[label] = origin;
  vreal total = all(0);
  for (ptrdiff_t at = 0; at < r->width;) {
    vreal sum = all(0);
    for (int i = 0; i < 32 && at < r->width; i++, at += REALS)
      sum += (get(r->x, at) - origin) * r->rate * UNIT;
    total += sum;
  }
  s->count = (real)count;
  s->exponents = combine_lanes(&total, 1, BY_SUM);
}

// `type` is that of the row's values.
WF_FN bool fold_row(loss kind, const row *r, void *blocks, wf_dtype type) {
  const int lane = r->number % WF_CPU_LANES, label = kind <= SMOOTHED ? find_label(r) : -1;
  const int last = r->panel->width - REALS, from = label < last ? label : last;
  const real own = label >= 0 ? load_reals(r->x, from, type)[label - from] : -REAL_INFINITY,
             seen = (real)(label >= 0);
  const row_sums s = sum_row(kind, r, label, type);
  if (kind == CROSS_ENTROPY)
    cross_entropy_put(BLOCK_OF(cross_entropy, blocks, r->number), lane,
                      (cross_entropy_state){s.peak, s.sum, own, seen});
  if (kind == SMOOTHED) {
    smoothed_state state = {s.peak, s.sum, own, seen, 0, 0};
    add_smoothing(r, label, &state);
    smoothed_put(BLOCK_OF(smoothed, blocks, r->number), lane, state);
  }
  if (kind == ENTROPY)
    entropy_put(BLOCK_OF(entropy, blocks, r->number), lane,
                (entropy_state){s.peak, s.sum, s.moment});
  if (kind == KL_DIV)
    kl_div_put(BLOCK_OF(kl_div, blocks, r->number), lane,
               (kl_div_state){s.peak, s.sum, s.q_peak, s.q_sum, s.moment, s.ruled_out});
  return !REAL_MATH(is_nan)(s.sum + s.q_sum);
}

WF_FN bool fold_rows(loss kind, const wf_cpu_panel *panel, void *blocks) {
  bool done = is_ordinary(kind, panel, blocks);
  for (int number = 0; number < panel->height && done; number++) {
    row r = open_row(kind, panel, blocks, number, NULL);
    done = fold_row(kind, &r, blocks, REAL_DTYPE);
  }
  return done;
}

WF_FN bool fold_in_place(loss kind, const wf_cpu_panel *panel, void *blocks, wf_dtype type) {
  if (!panel->along_rows) return kind != KL_DIV && fold_columns(kind, panel, blocks, type);
  bool done = is_ordinary(kind, panel, blocks);
  for (int number = 0; number < panel->height && done; number++) {
    row r = {panel, number, .x = (real *)row_of(panel, number, WF_T_BYTES(type)),
             .params = params_of(kind, panel, blocks, number)};
    r.q = row_if_any(panel->third, number, type);
    r.rate = real_of(r.params.logits.real);
    done = fold_row(kind, &r, blocks, type);
  }
  return done;
}

// Replaces the values with the loss's derivatives by them.
static void differentiate_cross_entropy(const row *r, cross_entropy_statistics s) {
  for (ptrdiff_t at = 0; at < r->width; at += REALS)
    put(r->x, at, multiply_add(term_of(r->x, at, s.peak, r->rate).e, all(s.inverse), all(-s.each)));
  int label = find_label(r);
  if (label >= 0) r->x[label] = s.own;
}

static void differentiate_entropy(const row *r, entropy_statistics s) {
  for (ptrdiff_t at = 0; at < r->width; at += REALS) {
    term p = term_of(r->x, at, s.peak, r->rate);
    put(r->x, at, p.e * where_weighted(p.e, s.mean - p.t) * s.inverse);
  }
}

static void differentiate_kl_div(const row *r, kl_div_statistics s) {
  for (ptrdiff_t at = 0; at < r->width; at += REALS) {
    term p = term_of(r->x, at, s.peak, r->rate), q = term_of(r->q, at, s.q_peak, r->rate);
    put(r->x, at,
        kl_div_is_of_q(r->params) ? q.e * s.extra - p.e * s.inverse
                                  : p.e * where_weighted(p.e, p.t - q.t - s.extra) * s.inverse);
  }
}

// The statistics are those of the plain variants, whose scale is the rate.
WF_FN void differentiate(loss kind, const row *r, const void *blocks) {
  const int lane = r->number % WF_CPU_LANES;
  wf_loss_params p = r->params;
  p.logits.real = REAL_MATH(bits)(r->rate);
  if (kind == CROSS_ENTROPY)
    differentiate_cross_entropy(
        r, cross_entropy_prepare(
               cross_entropy_get(BLOCK_OF(cross_entropy, blocks, r->number), lane), p));
  if (kind == SMOOTHED) {
    smoothed_statistics s =
        smoothed_prepare(smoothed_get(BLOCK_OF(smoothed, blocks, r->number), lane), p);
    differentiate_cross_entropy(r, (cross_entropy_statistics){s.peak, s.inverse, s.each, s.own});
  }
  if (kind == ENTROPY)
    differentiate_entropy(
        r, entropy_prepare(entropy_get(BLOCK_OF(entropy, blocks, r->number), lane), p));
  if (kind == KL_DIV)
    differentiate_kl_div(r,
                         kl_div_prepare(kl_div_get(BLOCK_OF(kl_div, blocks, r->number), lane), p));
}

WF_FN bool map_rows(loss kind, const wf_cpu_panel *panel, const void *blocks,
                    const wf_cpu_rows *out) {
  if (!is_ordinary(kind, panel, blocks)) return false;
  _Static_assert((int)WF_CPU_TILE_BYTES <= WF_CPU_KERNEL_SCRATCH_BYTES, "a row's slopes must fit");
  real *slopes = panel->scratch;
  for (int number = 0; number < panel->height; number++) {
    row r = open_row(kind, panel, blocks, number, slopes);
    real *results = (real *)side_row(*out, number, REAL_BYTES);
    if (kind <= SMOOTHED && cross_entropy_is_ignored(r.params)) {
      memset(results, 0, (size_t)panel->width * REAL_BYTES);
      continue;
    }
    differentiate(kind, &r, blocks);
    for (int at = 0; r.params.logits.given & WF_SOFTMAX_CAPPED && at < r.width; at += REALS)
      put(r.x, at, get(r.x, at) * get(slopes, at));
    const real factor = real_of(r.params.gradient) * real_of(r.params.logits.real);
    for (int at = 0; at < panel->width; at += REALS) {
      int from = at + REALS <= panel->width ? at : panel->width - REALS; // no write past the row
      put(results, from, get(r.x, from) * factor);
    }
    if (panel->valid.data)
      replace_left_out(results, side_row(panel->valid, number, 1), panel->width, 0);
  }
  return true;
}

static bool fold_panel(const wf_cpu_fold *fold, const wf_cpu_panel *panel, void *blocks) {
  switch ((loss)fold->microkernel.mode) {
  case CROSS_ENTROPY: return fold_rows(CROSS_ENTROPY, panel, blocks);
  case SMOOTHED: return fold_rows(SMOOTHED, panel, blocks);
  case ENTROPY: return fold_rows(ENTROPY, panel, blocks);
  default: return fold_rows(KL_DIV, panel, blocks);
  }
}

static bool map_panel(const wf_cpu_fold *fold, const wf_cpu_panel *panel, const void *blocks,
                      const wf_cpu_rows *out) {
  return map_rows((loss)fold->microkernel.mode, panel, blocks, out);
}

WF_FN bool fold_plain_of(loss kind, const wf_cpu_panel *panel, void *blocks, wf_dtype type) {
  return kind == CROSS_ENTROPY ? fold_in_place(CROSS_ENTROPY, panel, blocks, type)
         : kind == ENTROPY     ? fold_in_place(ENTROPY, panel, blocks, type)
                               : fold_in_place(KL_DIV, panel, blocks, type);
}

static bool fold_plain_panel(const wf_cpu_fold *fold, const wf_cpu_panel *panel, void *blocks) {
  const loss kind = (loss)fold->microkernel.mode;
#if REAL_BYTES == 4
  if (WF_KEEPS_T(WF_F16) && fold->microkernel.input == WF_F16)
    return fold_plain_of(kind, panel, blocks, WF_F16);
  if (WF_KEEPS_T(WF_BF16) && fold->microkernel.input == WF_BF16)
    return fold_plain_of(kind, panel, blocks, WF_BF16);
#endif
  return fold_plain_of(kind, panel, blocks, REAL_DTYPE);
}

void REAL_NAME(find_losses)(wf_cpu_fold *fold, wf_dtype input, wf_dtype output) {
  loss kind = fold->kind == WF_FOLD_ENTROPY              ? ENTROPY
              : fold->kind == WF_FOLD_KL_DIV             ? KL_DIV
              : fold->kernel->variant & WF_LOSS_SMOOTHED ? SMOOTHED
                                                         : CROSS_ENTROPY;
  if (!output && kind != SMOOTHED && !fold->microkernel.has_mask_or_bias &&
      !(fold->kernel->variant & WF_SOFTMAX_BIASED)) {
    if (REAL_BYTES == 8 || !wf_cpu_is_half(input)) input = REAL_DTYPE;
    fold->microkernel = (wf_cpu_microkernel){.input = input,
                                             .takes_all_inputs = kind == KL_DIV,
                                             .side = input,
                                             .fold = fold_plain_panel,
                                             .mode = kind};
    return;
  }
  fold->microkernel = (wf_cpu_microkernel){.input = REAL_DTYPE,
                                           .has_mask_or_bias = true,
                                           .fold = fold_panel,
                                           .map = map_panel,
                                           .mode = kind};
}
