// The functions of fold/loss.h in exact mode. A logit below the normal range counts as 0.
#include "fold/exact/exponentials.h"

#define WF_HAS_LARGE_STATE
#define WF_REAL_OF WF_EXACT_REAL

#define WF_LOGITS_ARE(p, bit) (!(WF_VARIANT & WF_LOSS_PLAIN) && ((p).logits.given & (bit)) != 0)

// The parameters for exponentials.h, which is given finished values and their rate.
WF_FN wf_params WF_NAME(at_rate)(wf_loss_params p) {
  if (WF_LOGITS_ARE(p, WF_SOFTMAX_BIASED)) p.logits.real = WF_MATH(bits)((WF_REAL)1);
  return p.logits;
}

WF_FN WF_REAL WF_NAME(tidy)(WF_REAL x) { return WF_NAME(flushed)(x); }

// Out of line, since one kernel serves calls with a cap and without.
WF_COLD_FN WF_NAME(capped) WF_NAME(cap_of)(WF_REAL x, wf_params p) {
  return WF_NAME(soft_cap)(x, WF_NAME(normal)((WF_WORD)p.real), WF_NAME(parameter)(p, 1));
}

WF_FN WF_REAL WF_NAME(logit)(WF_REAL x, WF_VALUE_TYPE(WF_Y_T) y, wf_loss_params p) {
  WF_REAL bias = WF_NAME(tidy)(WF_EXACT_REAL(WF_Y_T, y));
  x = WF_NAME(tidy)(x);
  if (WF_VARIANT & WF_LOSS_PLAIN) return x;
  if (WF_LOGITS_ARE(p, WF_SOFTMAX_CAPPED))
    return WF_NAME(tidy)(WF_NAME(cap_of)(x, p.logits).value + bias);
  return WF_NAME(tidy)(WF_NAME(value_of)(x, bias, p.logits, p.logits.given & WF_SOFTMAX_BIASED));
}

WF_FN WF_REAL WF_NAME(cap_slope)(WF_REAL x, wf_loss_params p) {
  return WF_LOGITS_ARE(p, WF_SOFTMAX_CAPPED) ? WF_NAME(cap_of)(x, p.logits).slope : 1;
}

WF_FN WF_REAL WF_NAME(exponent)(WF_REAL value, WF_REAL origin, wf_loss_params p) {
  return WF_NAME(tidy)(WF_NAME(scale_gap)(value, origin, WF_NAME(rate)(WF_NAME(at_rate)(p)), 0));
}

WF_FN WF_REAL WF_NAME(share)(WF_REAL value, WF_REAL origin, wf_loss_params p) {
  WF_REAL slope = WF_NAME(slope)(WF_NAME(at_rate)(p));
  WF_REAL rounded = WF_NAME(scale_gap)(value, origin, slope, WF_ROUNDER);
  WF_REAL fraction = WF_NAME(scale_gap)(value, origin, slope, WF_ROUNDER - rounded);
  WF_REAL share = WF_NAME(times_power)(WF_NAME(exp2_near_zero)(fraction, 1, 0), rounded);
  return WF_PICK(rounded > WF_ROUNDER - (WF_REAL_T == WF_T_F32 ? 125 : 1021), share, 0);
}

WF_FN WF_REAL WF_NAME(log_of)(WF_REAL x) { return WF_NAME(logarithm)(x); }
WF_FN WF_REAL WF_NAME(inverse_of)(WF_REAL x) { return WF_NAME(quotient)(1, x); }
WF_FN bool WF_NAME(has_valid_scale)(wf_loss_params p) { return WF_NAME(scale_is_valid)(p.logits); }

WF_FN wf_number WF_NAME(outcome)(WF_REAL x, wf_loss_params p) {
  return WF_NAME(map_result)(WF_NAME(tidy)(x), p.logits);
}

WF_FN WF_NAME(mass) WF_NAME(mass_of)(WF_NAME(sums) s, wf_loss_params p) {
  WF_NAME(mass) mass = {s.peak, 0};
  if (WF_MATH(abs)(s.peak) < WF_INFINITY) {
    WF_NAME(totals) totals = WF_NAME(totals_of)(s, WF_NAME(at_rate)(p));
    mass.sum = WF_NAME(quotient)(totals.all, totals.peak);
  }
  return mass;
}

#include "fold/exact/moments.h"
