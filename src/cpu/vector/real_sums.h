// Microkernels for sum, prod, mean, norm, sum_squares, var and std in a float accumulator, over
// rows or columns with no mask. Included once for each accumulator.
//
// A fold guards each step against overflow or cancellation. These add plainly, with the loops of
// real_totals.h, and check the panel's totals afterwards. The rare panel that needed the guard is
// left to the fold's own kernel.
#include "cpu/vector/real_totals.h"
#include "cpu/vector/real_blocks.h"

static bool write_results(const wf_cpu_panel *panel, const real *values, void *results,
                          wf_dtype type) {
  WF_ISA_NAME(convert)(results, type, values, REAL_DTYPE, (size_t)lanes_of(panel));
  return true;
}

static void take_roots(real *values, int lanes) {
  for (int at = 0; at < lanes; at += REALS) put(values, at, square_root(get(values, at)));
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

// Only an overflow needs a mean's second sum done apart, and f16 cannot overflow.
static bool total_finite(const wf_cpu_fold *fold, const wf_cpu_panel *panel, totals *t) {
  total(fold, panel, t, VALUES);
  return fold->microkernel.input == WF_F16 ||
         all_within(t->first.at, lanes_of(panel), -REAL_MAX, REAL_MAX);
}

static bool fold_mean(const wf_cpu_fold *fold, const wf_cpu_panel *panel, void *blocks) {
  mean_block *states = blocks;
  totals *t = panel->scratch;
  int lanes = lanes_of(panel);
  if (!total_finite(fold, panel, t)) return false;
  for (int at = 0; at < lanes; at += REALS)
    put(t->second.at, at, get(t->first.at, at) * (real)0x1p-64);
  fill_field(FIELD_OF(states, count), (wf_u64)length_of(panel), lanes);
  set_field(FIELD_OF(states, sum), t->first.at, lanes);
  set_field(FIELD_OF(states, shrunk), t->second.at, lanes);
  return true;
}

static bool finalize_mean(const wf_cpu_fold *fold, const wf_cpu_panel *panel, void *results,
                          wf_dtype type) {
  const int lanes = lanes_of(panel);
  const real count = (real)length_of(panel);
  totals *t = panel->scratch;
  if (!total_finite(fold, panel, t)) return false;
  for (int at = 0; at < lanes; at += REALS) put(t->first.at, at, get(t->first.at, at) / count);
  return write_results(panel, t->first.at, results, type);
}

// Returns whether no sum needs rescaling. `mode` says that no element's square can leave the range.
static bool total_squares(const wf_cpu_fold *fold, const wf_cpu_panel *panel, totals *t) {
  const real edge = (real)(REAL_BYTES == 4 ? 0x1p80 : 0x1p800);
  total(fold, panel, t, SQUARES);
  return fold->microkernel.mode || all_within(t->first.at, lanes_of(panel), 1 / edge, edge);
}

static bool fold_norm(const wf_cpu_fold *fold, const wf_cpu_panel *panel, void *blocks) {
  norm_block *states = blocks;
  totals *t = panel->scratch;
  int lanes = lanes_of(panel);
  if (!total_squares(fold, panel, t)) return false;
  fill_field(FIELD_OF(states, tiny), 0, lanes);
  set_field(FIELD_OF(states, middle), t->first.at, lanes);
  fill_field(FIELD_OF(states, huge), 0, lanes);
  return true;
}

static bool finalize_norm(const wf_cpu_fold *fold, const wf_cpu_panel *panel, void *results,
                          wf_dtype type) {
  totals *t = panel->scratch;
  if (!total_squares(fold, panel, t)) return false;
  take_roots(t->first.at, lanes_of(panel));
  return write_results(panel, t->first.at, results, type);
}

static void find_pivots(const wf_cpu_panel *panel, wf_dtype type, real *pivots) {
  int size = WF_T_BYTES(type), lanes = lanes_of(panel);
  _Alignas(8) char firsts[WF_CPU_MAX_ROWS * REAL_BYTES];
  for (int r = 0; panel->along_rows && r < lanes; r++) // an element and some after it
    memcpy(firsts + (ptrdiff_t)r * size, row_of(panel, r, size), REAL_BYTES);
  for (int lane = lanes; lane % (2 * WF_CPU_LANES); lane++) pivots[lane] = 0;
  WF_ISA_NAME(convert)
  (pivots, REAL_DTYPE, panel->along_rows ? firsts : row_of(panel, 0, size), type, (size_t)lanes);
}

// Only a value near 0 has neighbours so close that the square of the distance rounds to 0.
static term deviations_from(const real *pivots, int lanes, wf_dtype type) {
  const real tiny = (real)(REAL_BYTES == 4 ? 0x1p-32 : 0x1p-400);
  if (type != REAL_DTYPE && type != WF_BF16) return DEVIATIONS;
  vec near_zero = {0};
  for (int at = 0; at < lanes; at += REALS)
    near_zero |= (vec)(magnitude(get(pivots, at)) < tiny) & lanes_before(lanes - at);
  return byte_bits(near_zero) ? WATCHED_DEVIATIONS : DEVIATIONS;
}

// Sums the deviations from the first element, and their squares. Where that element is so far from
// the mean that the difference of those sums would cancel, the mean so found is the next pivot.
// Leaves the mean less the pivot in `first`, and the squares about the mean in `second`.
static bool total_moments(const wf_cpu_fold *fold, const wf_cpu_panel *panel, totals *t) {
  const real share = 1 / (real)length_of(panel), tolerated = 24;
  const real most = (real)(REAL_BYTES == 4 ? WF_PASTE(0x1p, WF_MOMENTS_RANGE_F32)
                                           : WF_PASTE(0x1p, WF_MOMENTS_RANGE_F64));
  const real least = (real)length_of(panel) / most;
  const int lanes = lanes_of(panel);
  find_pivots(panel, fold->microkernel.input, t->pivot.at);
  for (int attempt = 0; attempt < 2; attempt++) {
    for (int at = 0; attempt && at < lanes; at += REALS)
      put(t->pivot.at, at, get(t->pivot.at, at) + get(t->first.at, at));
    total(fold, panel, t, deviations_from(t->pivot.at, lanes, fold->microkernel.input));
    vec cancelled = {0}, out_of_range = {0};
    for (int at = 0; at < lanes; at += REALS) {
      vreal sum = get(t->first.at, at), mean = sum * share, squares = get(t->second.at, at);
      vreal centred = multiply_add(-sum, mean, squares);
      cancelled |= (vec)(centred * tolerated < squares) & lanes_before(lanes - at);
      vec in_range = (vec)(squares <= most) & ((vec)(squares >= least) | (vec)(squares == 0));
      out_of_range |= ~in_range & lanes_before(lanes - at);
      put(t->first.at, at, mean);
      put(t->second.at, at, centred);
    }
    if (byte_bits(out_of_range)) return false;
    if (!byte_bits(cancelled)) return true;
  }
  return false;
}

static bool fold_moments(const wf_cpu_fold *fold, const wf_cpu_panel *panel, void *blocks) {
  moments_block *states = blocks;
  totals *t = panel->scratch;
  int lanes = lanes_of(panel);
  if (!total_moments(fold, panel, t)) return false;
  fill_field(FIELD_OF(states, count), REAL_MATH(bits)((real)length_of(panel)), lanes);
  set_field(FIELD_OF(states, squares), t->second.at, lanes);
  set_field(FIELD_OF(states, pivot), t->pivot.at, lanes);
  set_field(FIELD_OF(states, mean), t->first.at, lanes);
  return true;
}

static bool finalize_moments(const wf_cpu_fold *fold, const wf_cpu_panel *panel, void *results,
                             wf_dtype type) {
  const int lanes = lanes_of(panel);
  real correction;
  memcpy(&correction, &((const wf_params *)panel->params)->real, sizeof correction);
  const real freedom = (real)length_of(panel) - correction;
  totals *t = panel->scratch;
  if (!(freedom > 0) || !total_moments(fold, panel, t)) return false;
  for (int at = 0; at < lanes; at += REALS) put(t->second.at, at, get(t->second.at, at) / freedom);
  if (fold->kernel->variant & WF_MOMENTS_STD) take_roots(t->second.at, lanes);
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
    microkernel->mode = input == WF_F16 || (REAL_BYTES == 8 && input != WF_F64);
    break;
  case WF_FOLD_MOMENTS:
    if (!WF_KEEPS_MOMENTS) return;
    microkernel->fold = fold_moments;
    microkernel->finalize = finalize_moments;
    break;
  default: return;
  }
  microkernel->input = native ? input : REAL_DTYPE;
}
