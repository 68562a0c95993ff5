// Microkernels for sum and mean of integers, count_nonzero, and the parity of bools, over rows or
// columns with no mask. The folds widen every element to 64 bits; these add in the narrow lanes of
// integers.h, and widen a panel's totals.
#include "cpu/kept.h"
#if WF_KEEPS_INTEGERS
#include "cpu/vector/integers.h"

#define FOLD_T WF_T_U64
#define FOLD integer_sum
#define FOLD_FILE "ops/sum.h"
#define FOLD_FIELDS 1
#include "cpu/vector/fold_block.h"

#define FOLD integer_bits
#define FOLD_FILE "ops/bitwise.h"
#define FOLD_FIELDS 1
#define FOLD_VARIANT WF_BITS_XOR
#include "cpu/vector/fold_block.h"

#define FOLD nonzero
#define FOLD_FILE "ops/nonzero.h"
#define FOLD_FIELDS 1
#define FOLD_VARIANT WF_NONZERO_COUNT
#include "cpu/vector/fold_block.h"

#undef FOLD_T
#define FOLD_T WF_T_F64
#define FOLD integer_mean
#define FOLD_FILE "ops/integer_mean.h"
#define FOLD_FIELDS 3
#include "cpu/vector/fold_block.h"

WF_FN void total_either(const wf_cpu_panel *panel, totals *t, wf_u64 bits, int size,
                        bool counting) {
  counting ? total_sized(panel, t, bits, size, COUNTS) : total_sized(panel, t, bits, size, SUMS);
}

// Leaves each sum, modulo 2^64, in `low`, and if `carries` the next 64 bits in `high`.
static void total(const wf_cpu_fold *fold, const wf_cpu_panel *panel, totals *t, bool carries) {
  wf_dtype type = fold->microkernel.input;
  int size = WF_T_BYTES(type), lanes = lanes_of(panel);
  bool counting = fold->kind == WF_FOLD_NONZERO || type == WF_BOOL;
  wf_u64 top = (wf_u64)1 << (8 * size - 1), raise = WF_T_IS_SIGNED(type) && !counting ? top : 0;
  wf_u64 bits = !counting ? raise : WF_T_IS_FLOAT(type) ? ~top : ~(wf_u64)0;
  switch (size) {
  case 1: total_either(panel, t, bits, 1, counting); break;
  case 2: total_either(panel, t, bits, 2, counting); break;
  case 4: total_either(panel, t, bits, 4, counting); break;
  default: total_either(panel, t, bits, 8, counting);
  }
  wf_u64 excess = (size == 8 ? raise >> 32 : raise) * (wf_u64)length_of(panel);
  for (int at = 0; at < lanes && (size == 8 || excess || carries); at += VECTOR_BYTES / 8) {
    vu64 low = (vu64)load(t->low + at),
         upper = size == 8 ? (vu64)load(t->high + at) - excess : low - excess;
    store(t->low + at, (vec)(size == 8 ? low + (upper << 32) : upper));
    // The sum over 2^32, rounded down, fits 64 bits with its sign.
    if (size == 8) upper += low >> 32;
    vu64 sign = (vu64)negative((vec)upper, 8);
    store(t->high + at, (vec)(size == 8 ? sign << 32 | upper >> 32 : sign));
  }
}

static bool fold_sum(const wf_cpu_fold *fold, const wf_cpu_panel *panel, void *blocks) {
  totals *t = panel->scratch;
  total(fold, panel, t, false);
  for (int i = 0; fold->kind == WF_FOLD_BITWISE && i < lanes_of(panel); i++) t->low[i] &= 1;
  // Blocks of a single field make one array.
  WF_ISA_NAME(convert)
  (blocks, fold->kernel->state_bytes == 8 ? WF_U64 : WF_U32, t->low, WF_U64,
   (size_t)lanes_of(panel));
  return true;
}

static bool fold_mean(const wf_cpu_fold *fold, const wf_cpu_panel *panel, void *blocks) {
  integer_mean_block *states = blocks;
  totals *t = panel->scratch;
  total(fold, panel, t, true);
  set_counts(FIELD_OF(states, count), panel);
  set_field(FIELD_OF(states, low), t->low, lanes_of(panel));
  set_field(FIELD_OF(states, high), t->high, lanes_of(panel));
  return true;
}

// Up to 32 bits an element, a panel's sums are exact in f64.
static bool finalize_mean(const wf_cpu_fold *fold, const wf_cpu_panel *panel, void *results,
                          wf_dtype type) {
  if (WF_T_BYTES(fold->microkernel.input) > 4 || type != WF_F64) return false;
  const double rounder = 0x1.8p52;
  const int lanes = lanes_of(panel);
  totals *t = panel->scratch;
  total(fold, panel, t, false);
  for (int at = 0; at < lanes; at += VECTOR_BYTES / 8) {
    vf64 sum = (vf64)add(load(t->low + at), splat(wf_bits_f64(rounder), 8), 8) - rounder;
    store(t->low + at, (vec)(sum / counts_at(panel, at)));
  }
  memcpy(results, t->low, (size_t)lanes * sizeof(double));
  return true;
}

void WF_ISA_NAME(find_integer_sums)(wf_cpu_fold *fold, wf_dtype input) {
  int kind = fold->kind, variant = fold->kernel->variant;
  if (kind == WF_FOLD_INTEGER_MEAN) {
    fold->microkernel =
        (wf_cpu_microkernel){.input = input, .fold = fold_mean, .finalize = finalize_mean};
  } else if ((kind == WF_FOLD_SUM && WF_T_IS_INTEGER(fold->kernel->accumulator)) ||
             (kind == WF_FOLD_NONZERO && variant == WF_NONZERO_COUNT) ||
             (kind == WF_FOLD_BITWISE && variant == WF_BITS_XOR && input == WF_BOOL)) {
    fold->microkernel = (wf_cpu_microkernel){.input = input, .fold = fold_sum};
  }
}

#endif
