// What the losses share. Each sums up a slice in its own way in each mode, and then finds its
// result and its gradient by one set of formulas. Those use the functions below, which in exact
// mode have the same bits on every device.
#define WF_HAS_LONG_STEP
#define WF_HAS_OWN_PARAMS
typedef wf_loss_params WF_NAME(params);

// The sum of exp(rate * (value - peak)) over some positions. It is 0 if the peak is -inf.
typedef struct {
  WF_REAL peak, sum;
} WF_NAME(mass);

#if WF_VARIANT & WF_LOSS_EXACT
#include "fold/exact/loss.h"
#else
#include "fold/logits.h"

WF_FN WF_REAL WF_NAME(logit)(WF_REAL x, WF_VALUE_TYPE(WF_Y_T) bias, wf_loss_params p) {
  return WF_NAME(value)(x, (WF_REAL)bias, p.logits);
}

// The derivative of the soft cap at an input, or 1.
WF_FN WF_REAL WF_NAME(cap_slope)(WF_REAL x, wf_loss_params p) {
#if WF_VARIANT & WF_SOFTMAX_CAPPED
  return WF_NAME(soft_cap)(x, WF_NAME(parameter)(p.logits, 0), WF_NAME(parameter)(p.logits, 1))
      .slope;
#else
  return 1;
#endif
}

// rate * (value - origin)
WF_FN WF_REAL WF_NAME(exponent)(WF_REAL value, WF_REAL origin, wf_loss_params p) {
  return WF_NAME(gap)(value, origin, p.logits) * WF_NAME(gap_rate)(p.logits);
}

// exp of that, for a value that is not above the origin
WF_FN WF_REAL WF_NAME(share)(WF_REAL value, WF_REAL origin, wf_loss_params p) {
  return WF_NAME(decay)(value, origin, p.logits);
}

// These two are for an x from 1 to 2^44.
WF_FN WF_REAL WF_NAME(log_of)(WF_REAL x) { return WF_MATH(log)(x); }
WF_FN WF_REAL WF_NAME(inverse_of)(WF_REAL x) { return WF_MATH(reciprocal)(x); }

// Goes around whatever may be subnormal, and would then depend on the device.
WF_FN WF_REAL WF_NAME(tidy)(WF_REAL x) { return x; }
WF_FN wf_number WF_NAME(outcome)(WF_REAL x, wf_loss_params p) { return WF_MATH(number)(x); }
WF_FN bool WF_NAME(has_valid_scale)(wf_loss_params p) { return true; }

// An input as a real.
#define WF_REAL_OF(t, x) ((WF_REAL)(x))

// The peak of two masses, and what each one's sum is multiplied by to count from it. The gap is
// that of the lower peak, as an exponent.
typedef struct {
  WF_REAL peak, gap, decay;
  bool a_leads;
} WF_NAME(meeting);

WF_FN WF_NAME(meeting) WF_NAME(meet)(WF_REAL a, WF_REAL b, wf_loss_params p) {
  WF_REAL peak = WF_MATH(max)(a, b), lower = WF_PICK(a > b, b, a), origin = WF_NAME(origin)(peak);
  WF_NAME(meeting)
  m = {peak, WF_NAME(exponent)(lower, origin, p), WF_NAME(share)(lower, origin, p), a > b};
  return m;
}

// Of two sums that count from those peaks: the one from the higher, and the one from the lower.
WF_FN WF_REAL WF_NAME(upper)(WF_NAME(meeting) m, WF_REAL a, WF_REAL b) {
  return WF_PICK(m.a_leads, a, b);
}
WF_FN WF_REAL WF_NAME(lower)(WF_NAME(meeting) m, WF_REAL a, WF_REAL b) {
  return WF_PICK(m.a_leads, b, a);
}

WF_FN WF_REAL WF_NAME(joined)(WF_NAME(meeting) m, WF_REAL a, WF_REAL b) {
  return WF_NAME(upper)(m, a, b) + WF_NAME(lower)(m, a, b) * m.decay;
}

#endif

// A NaN if there is one.
WF_FN WF_REAL WF_NAME(peak_of)(WF_REAL peak, WF_NAME(terms) values) {
  WF_EACH_TERM
  for (int i = 0; i < WF_RUN_LENGTH; i++) peak = WF_MATH(max)(peak, values.at[i]);
  return peak;
}

// The logits of a run's X, and -inf at the positions that do not count.
WF_FN WF_NAME(terms) WF_NAME(logits_of)(WF_RUN run, wf_loss_params p) {
  WF_NAME(terms) values;
  WF_EACH_TERM
  for (int i = 0; i < WF_RUN_LENGTH; i++)
    values.at[i] = WF_PICK(WF_IS_VALID(run, i),
                           WF_NAME(logit)(WF_REAL_OF(WF_X_T, run.x[i]), run.y[i], p), -WF_INFINITY);
  return values;
}

// weight * x, where a weight of 0 makes an infinity count as 0 too.
WF_FN WF_REAL WF_NAME(weighted)(WF_REAL weight, WF_REAL x) {
  return WF_PICK(weight == 0, 0, WF_NAME(tidy)(weight * x));
}

// `x`, unless the peak leaves a slice without probabilities.
WF_FN WF_REAL WF_NAME(if_defined)(WF_REAL peak, WF_REAL x, wf_loss_params p) {
  bool is_finite = WF_MATH(abs)(peak) < WF_INFINITY;
  return WF_PICK(is_finite & WF_NAME(has_valid_scale)(p), x, WF_NAN);
}

// The gradient of an input x, from the loss's derivative by its logit.
WF_FN WF_REAL WF_NAME(chained)(WF_REAL derivative, WF_REAL x, wf_loss_params p) {
  WF_REAL scale = WF_NAME(parameter)(p.logits, 0);
  derivative = WF_NAME(tidy)(derivative * WF_NAME(cap_slope)(x, p));
  return derivative * WF_NAME(tidy)(WF_NAME(tidy)(WF_FROM_BITS(p.gradient)) * WF_NAME(tidy)(scale));
}

WF_FN wf_number WF_NAME(left_out)(wf_loss_params p, int output) { return WF_NAME(outcome)(0, p); }
