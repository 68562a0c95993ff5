// What the gradients of the plain reductions share. Each takes the forward call's input, and the
// gradient of each slice's result as an argument.
#define WF_SLICE_ARGUMENTS(X) X(1, WF_REAL_T, imaginary)

WF_FN WF_REAL WF_NAME(result_gradient)(wf_params p) { return WF_NAME(parameter)(p, 1); }

// 0 for 0 and NaN. It goes by the bits, so that no device takes a subnormal for 0.
WF_FN WF_REAL WF_NAME(sign)(WF_REAL x) {
  const WF_WORD bits = WF_MATH(bits)(x), size = bits << 1 >> 1;
  const WF_REAL one = WF_FROM_BITS((bits ^ size) | WF_MATH(bits)((WF_REAL)1));
  return WF_PICK(size - 1 < WF_MATH(bits)(WF_INFINITY), one, 0);
}
