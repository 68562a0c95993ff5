// What the gradients of the plain reductions share. Each takes the forward call's input, and the
// gradient of each slice's result as an argument.
#include "fold/exact/math.h"

#define WF_TAKES_RESULT_GRADIENT
#define WF_SLICE_ARGUMENTS(X) X(1, WF_REAL_T, imaginary)

WF_FN WF_REAL WF_NAME(result_gradient)(wf_params p) { return WF_NAME(parameter)(p, 1); }

// In exact mode, 0 for what a device might flush.
WF_FN WF_REAL WF_NAME(tidy)(WF_REAL x, wf_params p) {
  return WF_PICK(p.given & WF_GRADIENT_IS_EXACT, WF_NAME(flushed)(x), x);
}

// One of `count` equal shares of that gradient. Not every device rounds a division correctly.
WF_FN WF_REAL WF_NAME(share_of_gradient)(WF_REAL count, wf_params p) {
  const WF_REAL gradient = WF_NAME(tidy)(WF_NAME(result_gradient)(p), p);
  return WF_PICK(p.given & WF_GRADIENT_IS_EXACT,
                 WF_NAME(flushed)(gradient * WF_NAME(quotient)(1, count)), gradient / count);
}

// Devices differ in the NaNs that they make.
WF_FN WF_REAL WF_NAME(one_nan)(WF_REAL x) { return WF_PICK(WF_MATH(is_nan)(x), WF_NAN, x); }

// 0 for 0 and NaN. It goes by the bits, so that no device takes a subnormal for 0.
WF_FN WF_REAL WF_NAME(sign)(WF_REAL x) {
  const WF_WORD bits = WF_MATH(bits)(x), size = bits << 1 >> 1;
  const WF_REAL one = WF_FROM_BITS((bits ^ size) | WF_MATH(bits)((WF_REAL)1));
  return WF_PICK(size - 1 < WF_MATH(bits)(WF_INFINITY), one, 0);
}
