// Microkernels for logsumexp, softmax and log_softmax. Included once for each accumulator.
//
// The fold rescales its sum whenever the maximum rises. These find a panel's maximum first, in a
// cheap pass, and then need one polynomial exponential an element, read from cache. The maximum is
// found with no regard for NaNs, which show in the sums instead.
#include "cpu/vector/exponential.h"
#include "cpu/vector/logits.h"
#include "cpu/vector/subnormals.h"

#define FOLD logsumexp
#define FOLD_FILE "ops/logsumexp.h"
#define FOLD_FIELDS 2
#include "cpu/vector/fold_block.h"

typedef struct {
  lane_values scale, peak, sum; // `sum` becomes the factor of a map
  union {
    lane_values least;      // the lowest x - peak whose exponential is not 0
    lane_values origin;     // of columns that are read once
    lane_values bias_scale; // while the logits are made
  };
  const logsumexp_block *states; // for their arguments
  wf_softmax_params params;
} slices;
WF_CPU_FITS_SCRATCH(slices);

WF_FN bool takes_logs(const wf_cpu_fold *fold) {
  return WF_KEEPS(log_softmax) && fold->kernel->variant & WF_SOFTMAX_LOG;
}

// What to measure from: -inf less itself would be NaN.
WF_FN vreal origin_of(vreal peak) { return (vreal)((vec)peak & (vec)(peak != -REAL_INFINITY)); }

WF_FN real factor_of(real peak, real sum, bool logs) {
  real factor = logs ? -REAL_MATH(log)(sum) : 1 / sum;
  bool finite = REAL_MATH(abs)(peak) < REAL_INFINITY, known = !REAL_MATH(is_nan)(sum);
  return REAL_MATH(host_pick)(finite & known, factor, (real)__builtin_nan(""));
}

WF_FN wf_softmax_params params_at(const slices *s, int lane) {
  return logsumexp_lane_params(&s->states[lane / WF_CPU_LANES], lane % WF_CPU_LANES, s->params);
}

WF_FN bool has_sinks(const slices *s) { return logsumexp_has_option(s->params, WF_SOFTMAX_SUNK); }

// With a sink a slice of nothing but -inf has results, so its elements are measured from 0.
WF_FN real origin_at(const slices *s, real peak) {
  return has_sinks(s) && peak == -REAL_INFINITY ? 0 : peak;
}

__attribute__((noinline)) static real factor_with_sink(const slices *s, int lane, real peak,
                                                       real sum, real rate, bool logs) {
  const wf_softmax_params p = params_at(s, lane);
  if (!logsumexp_has_sink(p)) return factor_of(peak, sum, logs);
  const logsumexp_with_sink joined = logsumexp_join_sink(
      peak, sum, rate, s->states[lane / WF_CPU_LANES].argument_3[lane % WF_CPU_LANES]);
  return logs ? joined.log_factor : joined.factor;
}

__attribute__((noinline)) static void find_factors(slices *s, int lanes, bool logs) {
  if (has_sinks(s)) {
    for (int i = 0; i < lanes; i++) {
      s->sum.at[i] = factor_with_sink(s, i, s->peak.at[i], s->sum.at[i], s->scale.at[i], logs);
      s->peak.at[i] = origin_at(s, s->peak.at[i]);
    }
    return;
  }
  size_t padded = (size_t)(lanes + WF_CPU_LANES - 1) / WF_CPU_LANES * WF_CPU_LANES;
  if (logs)
    for (size_t i = 0; i < padded; i++) s->sum.at[i] = factor_of(s->peak.at[i], s->sum.at[i], true);
  else
    for (size_t i = 0; i < padded; i++)
      s->sum.at[i] = factor_of(s->peak.at[i], s->sum.at[i], false);
}

WF_FN vreal result_of(vreal x, vreal peak, vreal scale, vreal factor, bool logs, wf_dtype type) {
  if (logs) return multiply_add(x - peak, scale, factor);
  return exponential((x - peak) * (scale * LOG2_E), type) * factor;
}

WF_FN char *output_row(const wf_cpu_rows *out, int row, wf_dtype type) {
  return out->data + wf_cpu_offset(out->rows, row) * WF_T_BYTES(type);
}

#include "cpu/vector/softmax_logits.h"
#include "cpu/vector/softmax_rows.h"
#include "cpu/vector/softmax_columns.h"

typedef enum { FOLD, MAP, FOLD_AND_MAP } softmax_mode;

typedef struct {
  slices *slices;
  const wf_cpu_rows *out;
  real *kept;
  bool logs;
} mode_arguments;

WF_FN void run_typed(softmax_mode mode, const wf_cpu_panel *given, mode_arguments a,
                     wf_dtype type) {
  const wf_cpu_panel panel = *given;
  if (mode == FOLD)
    panel.along_rows ? fold_rows(&panel, a.slices, type) : fold_columns(&panel, a.slices, type);
  if (mode == MAP)
    panel.along_rows ? map_rows(&panel, a.slices, a.out, a.logs, type)
                     : map_columns(&panel, a.slices, a.out, a.logs, type);
  if (mode == FOLD_AND_MAP)
    panel.along_rows ? softmax_rows(&panel, a.slices, a.out, a.kept, a.logs, type)
                     : softmax_columns(&panel, a.slices, a.out, a.kept, a.logs, type);
}

// Returns false, with nothing done, for scales that need the fold's care with overflowing gaps.
WF_FN bool run_mode(softmax_mode mode, const wf_cpu_fold *fold, const wf_cpu_panel *panel,
                    const logsumexp_block *states, mode_arguments a) {
  get_field(FIELD_OF(states, argument_0), a.slices->scale.at, lanes_of(panel));
  if (!all_within(a.slices->scale.at, lanes_of(panel), WF_TINY_SCALE, REAL_INFINITY)) return false;
  a.slices->states = states;
  a.slices->params = logsumexp_cpu_params(panel->params);
  if (fold->microkernel.has_mask_or_bias) make_logits(panel, a.slices, fold->kernel->variant);
  if (mode == MAP) {
    find_factors(a.slices, lanes_of(panel), a.logs);
    for (int i = 0; i < lanes_of(panel); i++) // a stored NaN may have any bits
      a.slices->peak.at[i] = REAL_MATH(is_nan)(a.slices->peak.at[i]) ? 0 : a.slices->peak.at[i];
  }
  // Only under a huge scale could a subnormal logit or gap matter.
  const bool flushes =
      WF_CPU_KEEPS_EXTRA_LOOPS && all_within(a.slices->scale.at, lanes_of(panel), 0, (real)0x1p40);
  const subnormal_mode outer = flushes ? flush_subnormals() : 0;
#if REAL_BYTES == 4
  if (WF_KEEPS_T(WF_F16) && fold->microkernel.input == WF_F16) run_typed(mode, panel, a, WF_F16);
  if (WF_KEEPS_T(WF_BF16) && fold->microkernel.input == WF_BF16) run_typed(mode, panel, a, WF_BF16);
#endif
  if (fold->microkernel.input == REAL_DTYPE) run_typed(mode, panel, a, REAL_DTYPE);
  if (flushes) restore_subnormals(outer);
  if (mode != FOLD && panel->valid.data) leave_out_results(panel, a.out, a.logs);
  return true;
}

// A NaN sum may come of a NaN or of +inf, and the state tells those apart by its peak. Returns
// false if one comes of neither.
__attribute__((noinline)) static bool find_nans(const wf_cpu_panel *panel, slices *s,
                                                wf_dtype type) {
  const vreal nan = all((real)__builtin_nan(""));
  const int last = panel->along_rows ? panel->width - REALS : panel->width - 1;
  for (int r = 0; r < panel->height; r++) {
    if (panel->along_rows && !REAL_MATH(is_nan)(s->sum.at[r])) continue;
    const char *row = row_of(panel, r, WF_T_BYTES(type));
    vec in_row = {0};
    for (int at = 0; at <= last; at += REALS) {
      const vreal x = load_reals(row, at, type);
      in_row |= ~(vec)(x <= REAL_INFINITY);
      if (!panel->along_rows)
        put(s->peak.at, at, pick((vec)(x <= REAL_INFINITY), get(s->peak.at, at), nan));
    }
    if (panel->along_rows &&
        byte_bits(in_row | ~(vec)(load_reals(row, last, type) <= REAL_INFINITY)))
      s->peak.at[r] = nan[0];
  }
  vec unexplained = {0};
  for (int at = 0; at < lanes_of(panel); at += REALS)
    unexplained |= ~(vec)(get(s->sum.at, at) >= 0) & (vec)(get(s->peak.at, at) < REAL_INFINITY) &
                   lanes_before(lanes_of(panel) - at);
  return !byte_bits(unexplained);
}

static bool fold_panel(const wf_cpu_fold *fold, const wf_cpu_panel *panel, void *blocks) {
  logsumexp_block *states = blocks;
  slices *s = panel->scratch;
  if (!run_mode(FOLD, fold, panel, blocks, (mode_arguments){.slices = s})) return false;
  if (!all_within(s->sum.at, lanes_of(panel), 0, REAL_INFINITY) &&
      !(WF_CPU_KEEPS_EXTRA_LOOPS && find_nans(panel, s, fold->microkernel.input)))
    return false;
  set_field(FIELD_OF(states, peak), s->peak.at, lanes_of(panel));
  set_field(FIELD_OF(states, sum), s->sum.at, lanes_of(panel));
  return true;
}

static bool map_panel(const wf_cpu_fold *fold, const wf_cpu_panel *panel, const void *blocks,
                      const wf_cpu_rows *out) {
  const logsumexp_block *states = blocks;
  slices *s = panel->scratch;
  get_field(FIELD_OF(states, peak), s->peak.at, lanes_of(panel));
  get_field(FIELD_OF(states, sum), s->sum.at, lanes_of(panel));
  return run_mode(MAP, fold, panel, blocks, (mode_arguments){s, out, NULL, takes_logs(fold)});
}

static bool fold_and_map_panel(const wf_cpu_fold *fold, const wf_cpu_panel *panel,
                               const void *blocks, const wf_cpu_rows *out, void *kept) {
  slices *s = panel->scratch;
  return run_mode(FOLD_AND_MAP, fold, panel, blocks,
                  (mode_arguments){s, out, kept, takes_logs(fold)});
}

void REAL_NAME(find_softmax)(wf_cpu_fold *fold, wf_dtype input, wf_dtype output) {
  bool has_mask_or_bias =
      fold->microkernel.has_mask_or_bias || fold->kernel->variant & WF_SOFTMAX_CAPPED;
  bool native =
      !has_mask_or_bias && REAL_BYTES == 4 && wf_cpu_is_half(input) && (!output || output == input);
  fold->microkernel = (wf_cpu_microkernel){.input = native ? input : REAL_DTYPE,
                                           .has_mask_or_bias = has_mask_or_bias,
                                           .fold = fold_panel,
                                           .map = map_panel,
                                           .fold_and_map = fold_and_map_panel};
}
