// The logits of logsumexp, the softmaxes and the losses in the default mode. Each is rate * value.
// With no bias or cap the value is x and the rate is `scale`, so that an offset which the inputs
// share cancels exactly. Otherwise the value is the whole logit, and the rate is 1.
#if WF_VARIANT & WF_SOFTMAX_CAPPED
#define WF_HAS_LONG_STEP
#include "fold/exact/math.h"
#include "fold/softcap.h"
#endif

WF_FN WF_REAL WF_NAME(rate)(wf_params p) {
  return (WF_VARIANT & WF_SOFTMAX_BIASED) ? 1 : WF_NAME(parameter)(p, 0);
}

WF_FN WF_REAL WF_NAME(value)(WF_REAL x, WF_REAL bias, wf_params p) {
#if WF_VARIANT & WF_SOFTMAX_CAPPED
  return WF_NAME(soft_cap)(x, WF_NAME(parameter)(p, 0), WF_NAME(parameter)(p, 1)).value + bias;
#elif WF_VARIANT & WF_SOFTMAX_BIASED
  return WF_MATH(fma)(x, WF_NAME(parameter)(p, 0), bias);
#else
  return x;
#endif
}

// Whether gaps are halved. Those of a type with a narrow range never overflow.
WF_FN bool WF_NAME(halves_gaps)(wf_params p) {
  return WF_X_T != WF_T_F16 && WF_T_BYTES(WF_X_T) > 1 && WF_NAME(rate)(p) < WF_TINY_SCALE;
}

// value - origin, in a unit that keeps it finite wherever that matters.
WF_FN WF_REAL WF_NAME(gap)(WF_REAL value, WF_REAL origin, wf_params p) {
  WF_REAL share = WF_NAME(halves_gaps)(p) ? (WF_REAL)0.5f : 1;
#if WF_ON_GPU
  return WF_MATH(fma)(value, share, -origin * share);
#else
  return value * share - origin * share; // a CPU may lack fma
#endif
}

// The rate for a gap in that unit.
WF_FN WF_REAL WF_NAME(gap_rate)(wf_params p) {
  return WF_NAME(rate)(p) * (WF_REAL)(WF_NAME(halves_gaps)(p) ? 2 : 1);
}

// exp(rate * (value - origin))
WF_FN WF_REAL WF_NAME(decay)(WF_REAL value, WF_REAL origin, wf_params p) {
  WF_REAL gap = WF_NAME(gap)(value, origin, p), rate = WF_NAME(gap_rate)(p);
#if WF_REAL_T == WF_T_F32
  return wf_exp2_f32(gap * (rate * 1.44269504f));
#elif WF_ON_GPU
  // The gap is never positive, so a polynomial with no branch does; a library's exp has several,
  // which keep a run's exponentials from overlapping. Results below 2^-1020 become 0.
  wf_f64 power = gap * (rate * 1.4426950408889634), rounder = 6755399441055744.0;
  wf_f64 whole = power + rounder, rest = power - (whole - rounder), sum = 7.070977866508138e-09;
  sum = wf_fma_f64(sum, rest, 1.0205905413765595e-07);
  sum = wf_fma_f64(sum, rest, 1.3215451633221434e-06);
  sum = wf_fma_f64(sum, rest, 1.5252672924850737e-05);
  sum = wf_fma_f64(sum, rest, 0.00015403530424776529);
  sum = wf_fma_f64(sum, rest, 0.0013333558200794592);
  sum = wf_fma_f64(sum, rest, 0.009618129107618665);
  sum = wf_fma_f64(sum, rest, 0.05550410866465167);
  sum = wf_fma_f64(sum, rest, 0.24022650695910075);
  sum = wf_fma_f64(sum, rest, 0.6931471805599462);
  sum = wf_fma_f64(sum, rest, 1) * WF_POWER_OF_TWO((wf_u32)wf_bits_f64(whole));
  return power < -1020 ? 0 : sum;
#else
  return wf_exp_f64(gap * rate);
#endif
}

// What to measure from: -inf less itself would be NaN.
WF_FN WF_REAL WF_NAME(origin)(WF_REAL peak) { return peak == -WF_INFINITY ? 0 : peak; }
