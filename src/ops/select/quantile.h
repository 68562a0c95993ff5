// A quantile's arithmetic: which two ranks it lies between, and its value from theirs.
#ifndef WF_OPS_SELECT_QUANTILE_H
#define WF_OPS_SELECT_QUANTILE_H

#include "ops/select/params.h"
#include "ops/select/soft_float.h"

typedef struct {
  wf_u64 lower;  // counted from the least value
  wf_soft share; // of the next greater one, which is not looked at if this is 0
  bool valid;    // q is from 0 to 1
} wf_quantile_rank;

WF_FN bool wf_needs_upper(wf_quantile_rank rank) { return rank.share.significand != 0; }

// For a count of 1 or more.
WF_FN wf_quantile_rank wf_rank_of_quantile(wf_number q, wf_u64 count, wf_u32 method) {
  const wf_soft zero = wf_soft_of(false, 0, 0, 0), one_half = wf_soft_of(false, 1, 0, -1);
  if (q.kind == WF_T_F64 && q.real == (wf_u64)0x3fe << 52 && method == WF_METHOD_LINEAR) {
    wf_quantile_rank middle = {(count - 1) / 2, count % 2 != 0 ? zero : one_half, true};
    return middle; // a median's, with no product to round
  }
  wf_soft share = wf_soft_of_number(q);
  wf_quantile_rank rank = {0, zero,
                           !share.negative && !wf_soft_exceeds(share, wf_soft_of(false, 1, 0, 0))};
  if (!rank.valid) return rank;
  // NumPy's rank is this product as an f64.
  wf_soft product = wf_soft_multiply(share, wf_soft_of(false, count - 1, 0, 0));
  product = wf_soft_of(false, wf_shift_rounding(product.significand, 11, false), 0,
                       product.exponent + 11);
  if (product.exponent > -64) rank.lower = product.significand >> -product.exponent;
  share = wf_soft_subtract(product, wf_soft_of(false, rank.lower, 0, 0));
  if (share.significand == 0) return rank;
  bool is_nearer_above =
      rank.lower % 2 != 0 ? !wf_soft_exceeds(one_half, share) : wf_soft_exceeds(share, one_half);
  if (method == WF_METHOD_HIGHER || (method == WF_METHOD_NEAREST && is_nearer_above)) rank.lower++;
  if (method == WF_METHOD_LINEAR) rank.share = share;
  if (method == WF_METHOD_MIDPOINT) rank.share = one_half;
  return rank;
}

WF_FN wf_number wf_nan_number(void) { return wf_number_of(WF_T_F32, 0x7fc00000u, 0); }

// For an output of `dtype`. Neither value is NaN. Each step is monotonic, so a result never falls
// as q rises.
WF_FN wf_number wf_quantile_between(wf_number lower, wf_number upper, wf_quantile_rank rank,
                                    wf_u32 dtype) {
  if (!rank.valid) return wf_nan_number();
  bool is_plain = !wf_needs_upper(rank) || lower.real == upper.real;
  if (!wf_number_is_finite(lower) && (is_plain || wf_number_is_finite(upper))) return lower;
  if (!wf_number_is_finite(lower)) return wf_nan_number();
  if (!is_plain && !wf_number_is_finite(upper)) return upper;
  if (is_plain && lower.kind == dtype) return lower;
  wf_soft a = wf_soft_of_number(lower), b = wf_soft_of_number(upper);
  if (is_plain) return wf_soft_to_number(a, dtype);
  wf_soft sum = wf_soft_add(a, wf_soft_multiply(wf_soft_subtract(b, a), rank.share));
  return wf_soft_to_number(wf_soft_subtract(b, sum).negative ? b : sum, dtype);
}

#endif
