// Microkernels for var, std, sum_squares and norm of 8- and 16-bit integers, over rows or columns
// with no mask. The folds convert every element to f64; these add in the integer lanes of
// integers.h. A panel's sums are below 2^53, so everything up to the last division is exact.
#include "cpu/kept.h"
#if WF_KEEPS_INTEGERS
#include "cpu/vector/integers.h"

#define FOLD_T WF_T_F64
#define FOLD integer_power_sum
#define FOLD_FILE "ops/power_sum.h"
#define FOLD_FIELDS 1
#include "cpu/vector/fold_block.h"

#define FOLD integer_norm
#define FOLD_FILE "ops/norm.h"
#define FOLD_FIELDS 3
#define FOLD_VARIANT WF_NORM_2
#include "cpu/vector/fold_block.h"

#define FOLD integer_moments
#define FOLD_FILE "ops/moments.h"
#define FOLD_FIELDS 4
#include "cpu/vector/fold_block.h"

enum { DOUBLES = VECTOR_BYTES / 8 };

WF_FN vf64 as_doubles(const wf_u64 *integers) {
  return (vf64)(load(integers) | splat(wf_bits_f64(0x1p52), 8)) - 0x1p52;
}

// Leaves the doubles of the elements' sum in `low`, and of their squares' in `high`.
static void total(const wf_cpu_fold *fold, const wf_cpu_panel *panel, totals *t) {
  wf_dtype type = fold->microkernel.input;
  wf_u64 raise = type == WF_I8 ? 0x80 : type == WF_I16 ? 0x8000 : 0;
  if (type == WF_BOOL)
    total_sized(panel, t, 0xff, 1, COUNTS);
  else if (WF_T_BYTES(type) == 1)
    total_sized(panel, t, raise, 1, SQUARES);
  else
    total_sized(panel, t, raise, 2, SQUARES);
  const double raised = (double)raise, count = length_of(panel);
  for (int at = 0; at < lanes_of(panel); at += DOUBLES) {
    vf64 raised_sum = as_doubles(t->low + at), sum = raised_sum - count * raised;
    vf64 squares = type == WF_BOOL ? sum : as_doubles(t->high + at) - raised * (raised_sum + sum);
    store(t->low + at, (vec)sum);
    store(t->high + at, (vec)squares);
  }
}

static bool fold_powers(const wf_cpu_fold *fold, const wf_cpu_panel *panel, void *blocks) {
  integer_power_sum_block *states = blocks;
  totals *t = panel->scratch;
  total(fold, panel, t);
  set_field(FIELD_OF(states, sum), fold->microkernel.mode == SQUARES ? t->high : t->low,
            lanes_of(panel));
  return true;
}

static bool fold_norm(const wf_cpu_fold *fold, const wf_cpu_panel *panel, void *blocks) {
  integer_norm_block *states = blocks;
  totals *t = panel->scratch;
  total(fold, panel, t);
  fill_field(FIELD_OF(states, tiny), 0, lanes_of(panel));
  set_field(FIELD_OF(states, middle), t->high, lanes_of(panel));
  fill_field(FIELD_OF(states, huge), 0, lanes_of(panel));
  return true;
}

// The pivot is the integer nearest the mean.
static bool fold_moments(const wf_cpu_fold *fold, const wf_cpu_panel *panel, void *blocks) {
  integer_moments_block *states = blocks;
  const double rounder = 0x1.8p52;
  const int lanes = lanes_of(panel);
  totals *t = panel->scratch;
  total(fold, panel, t);
  fill_field(FIELD_OF(states, count), 0, lanes);
  for (int at = 0; at < lanes; at += DOUBLES) {
    const vf64 count = counts_at(panel, at), share = (vf64)((vec)(1 / count) & (vec)(count > 0));
    store(states[at / WF_CPU_LANES].count + at % WF_CPU_LANES, (vec)count);
    vf64 sum = (vf64)load(t->low + at), pivot = (sum * share + rounder) - rounder;
    vf64 deviations = sum - pivot * count,
         squares = (vf64)load(t->high + at) - pivot * (sum + deviations);
    store(t->low + at, (vec)pivot);
    store(t->means + at, (vec)(deviations * share));
    store(t->high + at, (vec)(squares - deviations * (deviations * share)));
  }
  set_field(FIELD_OF(states, squares), t->high, lanes);
  set_field(FIELD_OF(states, pivot), t->low, lanes);
  set_field(FIELD_OF(states, mean), t->means, lanes);
  return true;
}

void WF_ISA_NAME(find_integer_squares)(wf_cpu_fold *fold, wf_dtype input) {
  int variant = fold->kernel->variant;
  if (!WF_T_IS_INTEGER(input) || WF_T_BYTES(input) > 2 || fold->kernel->accumulator != WF_F64)
    return;
  if (fold->kind == WF_FOLD_MOMENTS) {
    fold->microkernel = (wf_cpu_microkernel){.input = input, .fold = fold_moments};
  } else if (fold->kind == WF_FOLD_NORM && variant == WF_NORM_2) {
    fold->microkernel = (wf_cpu_microkernel){.input = input, .fold = fold_norm};
  } else if (fold->kind == WF_FOLD_POWER_SUM && (variant == WF_POWER_2 || !WF_T_IS_SIGNED(input))) {
    fold->microkernel = (wf_cpu_microkernel){
        .input = input, .fold = fold_powers, .mode = variant == WF_POWER_2 ? SQUARES : SUMS};
  }
}

#endif
