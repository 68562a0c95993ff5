// The gradients of a norm's weight and bias, as reductions over the axes along which those were
// broadcast. Y is the result's gradient. Z and W hold the factors of each position's own slice of
// the norm, which an earlier step has found: see api/parameter_gradients.c.
#ifdef WF_DESCRIBING

#define IN_BOTH_MODES(variant) \
  (WF_BIT(variant) | WF_KEEPS_EXACT * WF_BIT((variant) | WF_PARAMETER_EXACT))
#define WF_VARIANTS(t)                                           \
  (WF_T_IS_FLOAT(t) *                                            \
   (WF_FOR(rms_norm_backward, IN_BOTH_MODES(WF_OF_RMS_WEIGHT)) | \
    WF_FOR(layer_norm_backward, IN_BOTH_MODES(WF_OF_LAYER_WEIGHT) | IN_BOTH_MODES(WF_OF_BIAS))))
#define WF_TRAITS(variant) ((variant)&WF_PARAMETER_EXACT ? WF_SAME_BITS | WF_ASSOCIATIVE : 0)
#define WF_PAIRED_INPUTS

#else

#include "fold/begin.h"

#define WF_HAS_LONG_STEP
#if WF_VARIANT & WF_PARAMETER_EXACT
#include "fold/exact/term.h"
#include "fold/exact/math.h"
#include "fold/exact/result.h"
#include "fold/exact/term_sum.h"
#else
#include "fold/real_sum.h"
#endif

// A normalised value is (x * scale - pivot - rest) * inverse. Z is (scale, inverse), and W is
// (pivot, rest).
WF_FN WF_REAL WF_NAME(term)(WF_ITEM item) {
#if WF_VARIANT == WF_OF_BIAS
  return (WF_REAL)item.y;
#elif WF_VARIANT == WF_OF_RMS_WEIGHT
  return (WF_REAL)item.x * item.z.re * item.z.im * (WF_REAL)item.y;
#elif WF_VARIANT == WF_OF_LAYER_WEIGHT
  return ((WF_REAL)item.x * item.z.re - item.w.re - item.w.im) * item.z.im * (WF_REAL)item.y;
#else
  const WF_REAL gradient = WF_NAME(flushed)(WF_EXACT_REAL(WF_Y_T, item.y));
#if WF_VARIANT == (WF_OF_BIAS | WF_PARAMETER_EXACT)
  return gradient;
#else
  WF_REAL gap = WF_NAME(flushed)(WF_NAME(scaled_less)(WF_EXACT_REAL(WF_X_T, item.x), item.z.re, 0));
#if WF_VARIANT & WF_OF_LAYER_WEIGHT
  gap = WF_NAME(flushed)(WF_NAME(flushed)(gap - item.w.re) - item.w.im);
#endif
  return WF_NAME(flushed)(WF_NAME(flushed)(gap * item.z.im) * gradient);
#endif
#endif
}

#include "fold/sum_of_terms.h"
#include "fold/end.h"

#endif
