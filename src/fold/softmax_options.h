// The two options that logsumexp and the softmaxes have and the losses lack. `bias_scale`
// multiplies the bias. `sink` is one more logit, which joins a slice's sum once that is complete.
// All of this is made of fold/exact/math.h alone, so both modes share it.
typedef wf_softmax_params WF_NAME(params);
#define WF_SLICE_ARGUMENTS(X) \
  X(0, WF_REAL_T, logits.real) X(3, WF_REAL_T, sink) X(4, WF_REAL_T, bias_scale)

// A GPU compiles a kernel for the options of a call. The CPU's loops find them among the
// parameters.
WF_FN bool WF_NAME(has_option)(wf_softmax_params p, wf_u32 bit) {
  return ((WF_ON_GPU ? (wf_u32)WF_VARIANT : p.logits.given) & bit) != 0;
}

// A factor that is not finite spoils its slice.
WF_FN WF_REAL WF_NAME(bias_scale)(wf_softmax_params p) {
  WF_REAL factor = WF_FROM_BITS(p.bias_scale);
  return WF_PICK(WF_MATH(abs)(factor) < WF_INFINITY, factor, WF_NAN);
}

#define WF_IS_RARE(p) WF_NAME(has_option)(p, WF_SOFTMAX_SUNK)
WF_FN bool WF_NAME(has_sink)(wf_softmax_params p) {
  return WF_NAME(has_option)(p, WF_SOFTMAX_SUNK) && WF_FROM_BITS(p.sink) != -WF_INFINITY;
}

// A softmax is exp(rate * (value - origin)) * factor.
typedef struct {
  WF_REAL logsumexp, origin, factor, log_factor;
} WF_NAME(with_sink);

// For a sum of exp(rate * (value - peak)), which is 0 if the peak is -inf.
#if WF_ON_GPU
WF_FN
#else
WF_COLD_FN
#endif
WF_NAME(with_sink) WF_NAME(join_sink)(WF_REAL peak, WF_REAL sum, WF_REAL rate, WF_REAL sink) {
  WF_NAME(with_sink) joined = {WF_NAN, 0, WF_NAN, WF_NAN};
  if (WF_MATH(is_nan)(peak) || WF_MATH(is_nan)(sink)) return joined;
  if (peak == WF_INFINITY || sink == WF_INFINITY) {
    joined.logsumexp = WF_INFINITY;
    return joined;
  }
  if (WF_MATH(is_nan)(sum)) return joined;

  // Whichever of the two is lower is measured from the other, so that nothing overflows.
  sink = WF_NAME(flushed)(sink);
  const WF_REAL lead = WF_NAME(flushed)(WF_NAME(scale_add)(peak, -rate, sink));
  const WF_REAL gap = -WF_MATH(abs)(lead), log2_e = WF_CONSTANT(1.4426950408889634);
  WF_REAL share = 0;
  if (gap > (WF_REAL_T == WF_T_F32 ? -86 : -707)) {
    const WF_REAL rounded = WF_MATH(fma)(gap, log2_e, WF_ROUNDER);
    const WF_REAL fraction = WF_MATH(fma)(gap, log2_e, WF_ROUNDER - rounded);
    share = WF_NAME(times_power)(WF_NAME(exp2_near_zero)(fraction, 1, 0), rounded);
  }
  const bool leads = lead > 0;
  const WF_REAL total = leads ? WF_MATH(fma)(sum, share, 1) : sum + share;
  const WF_REAL log_total = WF_NAME(logarithm)(total);
  joined.logsumexp =
      WF_NAME(flushed)(leads ? sink + log_total : WF_NAME(scale_add)(peak, rate, log_total));
  joined.origin = peak == -WF_INFINITY ? 0 : peak;
  joined.factor = WF_NAME(flushed)(WF_NAME(quotient)(1, total) * (leads ? share : 1));
  joined.log_factor = 0 - (leads ? lead + log_total : log_total);
  return joined;
}
