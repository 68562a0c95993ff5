// Microkernels for sum, prod, mean, norm, sum_squares, var and std in a float accumulator, over
// rows or columns. Included once for each accumulator.
//
// A fold guards each step against overflow or cancellation. These add plainly, with the loops of
// real_totals.h, and check the panel's totals afterwards. If some left the range, the panel is
// added up again from the cache, with those lanes scaled by a power of two.
#include "cpu/vector/real_totals.h"
#include "cpu/vector/real_blocks.h"
#include "cpu/vector/subnormals.h"

// As in fold/magnitude.h, so that a norm's scaled squares are its state's.
#define GROW ((real)(REAL_BYTES == 4 ? 0x1p90 : 0x1p600))
#define MEAN_SHRINK ((real)0x1p-64)

static bool write_results(const wf_cpu_panel *panel, const real *values, void *results,
                          wf_dtype type) {
  WF_ISA_NAME(convert)(results, type, values, REAL_DTYPE, (size_t)lanes_of(panel));
  return true;
}

// For a state that is one total.
static bool fold_total(const wf_cpu_fold *fold, const wf_cpu_panel *panel, void *blocks) {
  sum_block *states = blocks;
  totals *t = panel->scratch;
  total(fold, panel, t, (term)fold->microkernel.mode);
  set_field(FIELD_OF(states, sum), t->first.at, lanes_of(panel));
  return true;
}

static bool finalize_total(const wf_cpu_fold *fold, const wf_cpu_panel *panel, void *results,
                           wf_dtype type) {
  if (((const wf_params *)panel->params)->given) return false;
  totals *t = panel->scratch;
  total(fold, panel, t, (term)fold->microkernel.mode);
  return write_results(panel, t->first.at, results, type);
}

// Whether the elements' sums or squares may leave the accumulator's range.
static bool has_full_range(const wf_cpu_fold *fold) {
  return fold->microkernel.input == REAL_DTYPE || fold->microkernel.input == WF_BF16;
}

static vreal scales_at(const totals *t, int at) {
  return t->is_scaled ? get(t->scale.at, at) : all(1);
}

// Lanes past the last, up to a whole strip.
static void pad_lanes(real *values, int lanes, real value) {
  for (int lane = lanes; lane % (2 * WF_CPU_LANES); lane++) values[lane] = value;
}

static void total_scaled(const wf_cpu_fold *fold, const wf_cpu_panel *panel, totals *t,
                         bool has_pivots) {
  const int lanes = lanes_of(panel);
  if (!has_pivots) memset(t->pivot.at, 0, (size_t)lanes * sizeof(real));
  pad_lanes(t->pivot.at, lanes, 0);
  pad_lanes(t->scale.at, lanes, 1);
  total(fold, panel, t, SCALED_DEVIATIONS);
}

static void total_for_mean(const wf_cpu_fold *fold, const wf_cpu_panel *panel, totals *t) {
  const int lanes = lanes_of(panel);
  total(fold, panel, t, VALUES);
  t->is_scaled = has_full_range(fold) && !all_within(t->first.at, lanes, -REAL_MAX, REAL_MAX);
  if (!t->is_scaled) return;
  for (int at = 0; at < lanes; at += REALS)
    put(t->scale.at, at,
        pick((vec)(magnitude(get(t->first.at, at)) <= REAL_MAX), all(1), all(MEAN_SHRINK)));
  total_scaled(fold, panel, t, false);
}

static bool fold_mean(const wf_cpu_fold *fold, const wf_cpu_panel *panel, void *blocks) {
  mean_block *states = blocks;
  totals *t = panel->scratch;
  int lanes = lanes_of(panel);
  total_for_mean(fold, panel, t);
  for (int at = 0; at < lanes; at += REALS) {
    const vreal sum = get(t->first.at, at), unit = t->is_scaled ? 1 / get(t->scale.at, at) : all(1);
    put(t->second.at, at, sum * (MEAN_SHRINK * unit));
    put(t->first.at, at, sum * unit);
  }
  set_counts(FIELD_OF(states, count), panel);
  set_field(FIELD_OF(states, sum), t->first.at, lanes);
  set_field(FIELD_OF(states, shrunk), t->second.at, lanes);
  return true;
}

static bool finalize_mean(const wf_cpu_fold *fold, const wf_cpu_panel *panel, void *results,
                          wf_dtype type) {
  const int lanes = lanes_of(panel);
  totals *t = panel->scratch;
  total_for_mean(fold, panel, t);
  for (int at = 0; at < lanes; at += REALS) {
    const vreal mean = get(t->first.at, at) / counts_at(panel, at);
    put(t->first.at, at, mean);
    if (!t->is_scaled) continue;
    // The mean of finite values is finite, even where rounding has carried it over the top.
    const vreal whole = mean / get(t->scale.at, at),
                top = pick((vec)(mean < 0), all(-REAL_MAX), all(REAL_MAX));
    put(t->first.at, at,
        pick((vec)(magnitude(whole) > REAL_MAX) & (vec)(magnitude(mean) <= REAL_MAX), top, whole));
  }
  return write_results(panel, t->first.at, results, type);
}

// Squares that would be subnormal are too small to matter unless their lane is scaled.
static void total_flushed(const wf_cpu_fold *fold, const wf_cpu_panel *panel, totals *t,
                          term kind) {
  const subnormal_mode outer = flush_subnormals();
  total(fold, panel, t, kind);
  restore_subnormals(outer);
}

// Sets the scales of some lanes, and returns ones where that is not 1. A NaN needs none.
static vec choose_scales(totals *t, int at, vec too_small, vec too_large) {
  put(t->scale.at, at, pick(too_small, all(GROW), pick(too_large, all(1 / GROW), all(1))));
  return too_small | too_large;
}

// Returns the sums of the squares.
static real *total_squares(const wf_cpu_fold *fold, const wf_cpu_panel *panel, totals *t) {
  const real edge = (real)(REAL_BYTES == 4 ? 0x1p80 : 0x1p800);
  const int lanes = lanes_of(panel);
  total_flushed(fold, panel, t, SQUARES);
  vec scaled = {0};
  for (int at = 0; has_full_range(fold) && at < lanes; at += REALS) {
    const vreal squares = get(t->first.at, at);
    scaled |= choose_scales(t, at, (vec)(squares < 1 / edge), (vec)(squares > edge)) &
              lanes_before(lanes - at);
  }
  t->is_scaled = byte_bits(scaled) != 0;
  if (t->is_scaled) total_scaled(fold, panel, t, false);
  return t->is_scaled ? t->second.at : t->first.at;
}

static bool fold_norm(const wf_cpu_fold *fold, const wf_cpu_panel *panel, void *blocks) {
  norm_block *states = blocks;
  totals *t = panel->scratch;
  const real *squares = total_squares(fold, panel, t);
  for (int at = 0; at < lanes_of(panel) || at % WF_CPU_LANES; at += REALS) {
    norm_block *block = &states[at / WF_CPU_LANES];
    const vreal sum = get(squares, at), scale = scales_at(t, at);
    put(block->tiny, at % WF_CPU_LANES, (vreal)((vec)sum & (vec)(scale > 1)));
    put(block->middle, at % WF_CPU_LANES, (vreal)((vec)sum & (vec)(scale == 1)));
    put(block->huge, at % WF_CPU_LANES, (vreal)((vec)sum & (vec)(scale < 1)));
  }
  return true;
}

static bool finalize_norm(const wf_cpu_fold *fold, const wf_cpu_panel *panel, void *results,
                          wf_dtype type) {
  totals *t = panel->scratch;
  real *squares = total_squares(fold, panel, t);
  for (int at = 0; at < lanes_of(panel); at += REALS) {
    const vreal root = square_root(get(squares, at));
    put(squares, at, t->is_scaled ? root / get(t->scale.at, at) : root);
  }
  return write_results(panel, squares, results, type);
}

static void find_pivots(const wf_cpu_panel *panel, wf_dtype type, real *pivots) {
  int size = WF_T_BYTES(type), lanes = lanes_of(panel);
  _Alignas(8) char firsts[WF_CPU_MAX_ROWS * REAL_BYTES];
  firsts[0] = 0; // a panel has a lane, which the compiler cannot know
  for (int r = 0; panel->along_rows && r < lanes; r++) // an element and some after it
    memcpy(firsts + (ptrdiff_t)r * size, row_of(panel, r, size), REAL_BYTES);
  pad_lanes(pivots, lanes, 0);
  WF_ISA_NAME(convert)
  (pivots, REAL_DTYPE, panel->along_rows ? firsts : row_of(panel, 0, size), type, (size_t)lanes);
  for (int r = 0; panel->is_ragged && r < lanes; r++) pivots[r] = panel->counts[r] ? pivots[r] : 0;
}

// Sums the deviations from each lane's first element, and their squares.
static void total_deviations(const wf_cpu_fold *fold, const wf_cpu_panel *panel, totals *t) {
  const real most = (real)(REAL_BYTES == 4 ? WF_PASTE(0x1p, WF_MOMENTS_RANGE_F32)
                                           : WF_PASTE(0x1p, WF_MOMENTS_RANGE_F64));
  const real least = (real)(REAL_BYTES == 4 ? 0x1p-100 : 0x1p-960);
  // Only a value this near 0 has neighbours so close that the square of the distance rounds to 0.
  const real tiny = (real)(REAL_BYTES == 4 ? 0x1p-32 : 0x1p-400);
  const int lanes = lanes_of(panel);
  find_pivots(panel, fold->microkernel.input, t->pivot.at);
  total_flushed(fold, panel, t, DEVIATIONS);
  vec scaled = {0};
  for (int at = 0; has_full_range(fold) && at < lanes; at += REALS) {
    const vreal squares = get(t->second.at, at);
    const vec may_vary = (vec)(squares != 0) | (vec)(magnitude(get(t->pivot.at, at)) < tiny);
    const vec too_small = (vec)(squares < least * counts_at(panel, at)) & may_vary;
    scaled |= choose_scales(t, at, too_small, (vec)(squares > most)) & lanes_before(lanes - at);
  }
  t->is_scaled = byte_bits(scaled) != 0;
  if (t->is_scaled) total_scaled(fold, panel, t, true);
}

// Leaves the mean less the pivot in `first`, and the squares about the mean in `second`. Returns
// false if a pivot is so far from its mean that this difference has cancelled.
static bool centre(const wf_cpu_panel *panel, totals *t) {
  const int lanes = lanes_of(panel), tolerated = 24;
  vreal share = all(1 / (real)length_of(panel));
  vec cancelled = {0};
  for (int at = 0; at < lanes; at += REALS) {
    if (panel->counts) share = 1 / larger(counts_at(panel, at), all(1));
    const vreal sum = get(t->first.at, at), mean = sum * share, squares = get(t->second.at, at);
    const vreal centred = multiply_add(-sum, mean, squares);
    cancelled |= (vec)(centred * (real)tolerated < squares) & lanes_before(lanes - at);
    put(t->first.at, at, mean);
    put(t->second.at, at, centred);
  }
  return !byte_bits(cancelled);
}

// After a cancellation the mean is the next pivot, unless stand-ins repeat the first.
static bool total_moments(const wf_cpu_fold *fold, const wf_cpu_panel *panel, totals *t) {
  total_deviations(fold, panel, t);
  if (centre(panel, t)) return true;
  if (fold->microkernel.takes_stand_ins) return false;
  for (int at = 0; at < lanes_of(panel); at += REALS) {
    const vreal scale = scales_at(t, at);
    put(t->pivot.at, at, (get(t->pivot.at, at) * scale + get(t->first.at, at)) / scale);
  }
  total(fold, panel, t, t->is_scaled ? SCALED_DEVIATIONS : DEVIATIONS);
  return centre(panel, t);
}

static void unscale_moments(moments_block *block, const real *scales, bool leaves_call) {
  const real root = (real)(REAL_BYTES == 4 ? 0x1p45 : 0x1p300); // of GROW
  moments_block unscaled;
  WF_CPU_EACH_LANE
  for (int lane = 0; lane < WF_CPU_LANES; lane++)
    moments_put(&unscaled, lane,
                moments_leave_unit(moments_get(block, lane), scales[lane] > 1 ? 1 / root : root,
                                   leaves_call));
  for (int lane = 0; lane < WF_CPU_LANES; lane++)
    if (scales[lane] != 1 && block->squares[lane] != 0)
      moments_put(block, lane, moments_get(&unscaled, lane));
}

static bool fold_moments(const wf_cpu_fold *fold, const wf_cpu_panel *panel, void *blocks) {
  moments_block *states = blocks;
  totals *t = panel->scratch;
  int lanes = lanes_of(panel);
  if (!total_moments(fold, panel, t)) return false;
  for (int at = 0; at < lanes || at % WF_CPU_LANES; at += REALS)
    put(states[at / WF_CPU_LANES].count, at % WF_CPU_LANES, counts_at(panel, at));
  set_field(FIELD_OF(states, squares), t->second.at, lanes);
  set_field(FIELD_OF(states, pivot), t->pivot.at, lanes);
  set_field(FIELD_OF(states, mean), t->first.at, lanes);
  const bool leaves_call = ((const wf_params *)panel->params)->given != 0;
  for (int at = 0; t->is_scaled && at < lanes; at += WF_CPU_LANES)
    unscale_moments(&states[at / WF_CPU_LANES], t->scale.at + at, leaves_call);
  return true;
}

static bool finalize_moments(const wf_cpu_fold *fold, const wf_cpu_panel *panel, void *results,
                             wf_dtype type) {
  const bool takes_root = fold->kernel->variant & WF_MOMENTS_STD;
  real correction;
  memcpy(&correction, &((const wf_params *)panel->params)->real, sizeof correction);
  totals *t = panel->scratch;
  if (!total_moments(fold, panel, t)) return false;
  for (int at = 0; at < lanes_of(panel); at += REALS) {
    const vreal count = counts_at(panel, at), freedom = count - correction;
    vreal result = get(t->second.at, at) / freedom;
    if (takes_root) result = square_root(result);
    if (t->is_scaled) result /= get(t->scale.at, at);
    if (t->is_scaled && !takes_root) result /= get(t->scale.at, at);
    put(t->second.at, at,
        pick((vec)(freedom > 0) & (vec)(count > 0), result, all((real)__builtin_nan(""))));
  }
  return write_results(panel, t->second.at, results, type);
}

void REAL_NAME(find_sums)(wf_cpu_fold *fold, wf_dtype input) {
  wf_cpu_microkernel *microkernel = &fold->microkernel;
  int variant = fold->kernel->variant;
  bool native = REAL_BYTES == 4 ? wf_cpu_is_half(input) : input == WF_I32 || input == WF_I64;
  switch (fold->kind) {
  case WF_FOLD_SUM:
  case WF_FOLD_PRODUCT:
    microkernel->fold = fold_total;
    microkernel->finalize = finalize_total;
    microkernel->mode = fold->kind == WF_FOLD_SUM ? VALUES : FACTORS;
    native &= REAL_BYTES == 4;
    break;
  case WF_FOLD_POWER_SUM:
    microkernel->fold = fold_total;
    microkernel->finalize = finalize_total;
    microkernel->mode = variant == WF_POWER_1 ? MAGNITUDES : SQUARES;
    native &= REAL_BYTES == 4 || variant == WF_POWER_2;
    break;
  case WF_FOLD_MEAN:
    if (!WF_KEEPS(mean)) return;
    microkernel->fold = fold_mean;
    microkernel->finalize = finalize_mean;
    break;
  case WF_FOLD_NORM:
    if (!WF_KEEPS(norm) || variant != WF_NORM_2) return;
    microkernel->fold = fold_norm;
    microkernel->finalize = finalize_norm;
    break;
  case WF_FOLD_MOMENTS:
    if (!WF_KEEPS_MOMENTS) return;
    microkernel->fold = fold_moments;
    microkernel->finalize = finalize_moments;
    microkernel->needs_first = true;
    break;
  default: return;
  }
  microkernel->takes_ragged = true;
  microkernel->input = native ? input : REAL_DTYPE;
}
