// entropy and its gradient. With t = rate * (value - peak), it is log(sum of exp(t)) less the mean
// of t by probability. No t is positive, so nothing cancels.
#ifdef WF_DESCRIBING

#define WF_VARIANTS(t)                   \
  (WF_KEEPS_ENTROPY * WF_T_IS_FLOAT(t) * \
   (WF_LOGIT_VARIANTS(0) | WF_KEEPS_EXACT * WF_BIT(WF_LOSS_EXACT)))
#define WF_TRAITS(variant) ((variant)&WF_LOSS_EXACT ? WF_SAME_BITS | WF_ASSOCIATIVE : 0)

static void adapt_entropy(const wf_request *request, wf_fold_choice *fold,
                          wf_fold_choice *exact_fold) {
  fold->variant = wf_logit_variant(request);
}

#define OPTIONS (WF_OPT(EXACT) | WF_OPT(SCALE) | WF_OPT(SOFTCAP))

WF_DESCRIPTOR(entropy) = {
    .summary = "the entropy of the softmax",
    .job = WF_REDUCES,
    .inputs = WF_FLOATS,
    .typing = WF_TYPING_LOSS,
    .identity = WF_IDENTITY_NAN,
    .options = OPTIONS,
    .tensors = {WF_SCALES_USE, WF_BIAS_USE},
    .last_axis = true,
    .fold = {WF_FOLD_ENTROPY, 0},
    .exact_fold = {WF_FOLD_ENTROPY, WF_LOSS_EXACT},
    .adapt = adapt_entropy,
};

WF_DESCRIPTOR(entropy_backward) = {
    .summary = "the gradient of entropy",
    .job = WF_MAPS,
    .inputs = WF_FLOATS,
    .typing = WF_TYPING_FLOAT,
    .options = OPTIONS | WF_OPT(STATE),
    .tensors = {WF_SCALES_USE, WF_BIAS_USE, WF_RESULT_GRADIENT_USE},
    .in_place = true,
    .last_axis = true,
    .forward = WF_ENTROPY,
    .state_op = WF_ENTROPY,
    .fold = {WF_FOLD_ENTROPY, 0},
    .exact_fold = {WF_FOLD_ENTROPY, WF_LOSS_EXACT},
    .adapt = adapt_entropy,
};

#else

#include "fold/begin.h"
#include "fold/loss.h"

#define WF_SLICE_ARGUMENTS(X) X(0, WF_REAL_T, logits.real) X(1, WF_REAL_T, gradient)

typedef struct {
  WF_NAME(mass) all;
  WF_REAL mean;
} WF_NAME(summary);

#if WF_VARIANT & WF_LOSS_EXACT

typedef WF_NAME(moments) WF_NAME(state);

WF_FN WF_NAME(state) WF_NAME(identity)(wf_loss_params p) {
  WF_NAME(state) s = WF_ZEROS;
  s.sums.peak = -WF_INFINITY;
  return s;
}

WF_FN WF_NAME(state) WF_NAME(merge)(WF_NAME(state) a, WF_NAME(state) b, wf_loss_params p) {
  WF_NAME(merge_moments)(&a, &b, WF_NAME(at_rate)(p));
  return a;
}

WF_FN WF_NAME(state) WF_NAME(step)(WF_NAME(state) s, WF_ITEM item, wf_loss_params p) {
  WF_NAME(add_moments)
  (&s, WF_NAME(logit)(WF_REAL_OF(WF_X_T, item.x), item.y, p), 0, WF_NAME(at_rate)(p));
  return s;
}

#define WF_HAS_RUN
WF_FN WF_NAME(state) WF_NAME(run)(WF_NAME(state) s, WF_RUN run, wf_loss_params p) {
  const WF_NAME(terms) values = WF_NAME(logits_of)(run, p), zeros = WF_ZEROS;
  return WF_NAME(with_run)(s, values, WF_NAME(peak_of)(s.sums.peak, values), zeros, 0,
                           WF_NAME(at_rate)(p));
}

#if WF_ON_GPU && WF_REAL_T == WF_T_F32 && WF_HAS_REDUX
#define WF_HAS_WARP
WF_FN WF_NAME(state) WF_NAME(warp)(wf_group g, WF_NAME(state) s, wf_loss_params p) {
  return WF_NAME(warp_moments)(g, s, WF_NAME(at_rate)(p));
}
#endif

WF_FN WF_NAME(summary) WF_NAME(sum_up)(WF_NAME(state) s, wf_loss_params p) {
  WF_NAME(summary) summary = {WF_NAME(mass_of)(s.sums, p), 0};
  summary.mean = WF_NAME(mean_exponent)(&s, 0, WF_NAME(at_rate)(p));
  return summary;
}

#else

// `moment` is the sum of t * exp(t).
#define WF_STATE(FIELD, ARRAY) FIELD(WF_REAL, peak) FIELD(WF_REAL, sum) FIELD(WF_REAL, moment)
#include "fold/state.h"

WF_FN WF_NAME(state) WF_NAME(identity)(wf_loss_params p) {
  WF_NAME(state) s = {-WF_INFINITY, 0, 0};
  return s;
}

WF_FN WF_NAME(state) WF_NAME(merge)(WF_NAME(state) a, WF_NAME(state) b, wf_loss_params p) {
  WF_NAME(meeting) m = WF_NAME(meet)(a.peak, b.peak, p);
  WF_REAL moved = WF_NAME(weighted)(WF_NAME(lower)(m, a.sum, b.sum) * m.decay, m.gap);
  WF_NAME(state)
  s = {m.peak, WF_NAME(joined)(m, a.sum, b.sum), WF_NAME(joined)(m, a.moment, b.moment) + moved};
  return s;
}

WF_FN WF_NAME(state) WF_NAME(step)(WF_NAME(state) s, WF_ITEM item, wf_loss_params p) {
  WF_NAME(state) one = {WF_NAME(logit)(item.x, item.y, p), 1, 0};
  one.sum = WF_PICK(one.peak == -WF_INFINITY, 0, 1);
  return WF_NAME(merge)(s, one, p);
}

#define WF_HAS_RUN
WF_FN WF_NAME(state) WF_NAME(run)(WF_NAME(state) s, WF_RUN run, wf_loss_params p) {
  WF_NAME(terms) values = WF_NAME(logits_of)(run, p), shares;
  WF_REAL peak = WF_NAME(peak_of)(s.peak, values), origin = WF_NAME(origin)(peak);
  WF_REAL decay = WF_NAME(share)(s.peak, origin, p), moment = 0;
  WF_EACH_TERM
  for (int i = 0; i < WF_RUN_LENGTH; i++) {
    shares.at[i] = WF_NAME(share)(values.at[i], origin, p);
    if (shares.at[i] != 0)
      moment = WF_MATH(fma)(shares.at[i], WF_NAME(exponent)(values.at[i], origin, p), moment);
  }
  moment += WF_NAME(weighted)(s.sum * decay, WF_NAME(exponent)(s.peak, origin, p));
  WF_NAME(state)
  next = {peak, WF_MATH(fma)(s.sum, decay, WF_NAME(add_terms)(shares)),
          WF_MATH(fma)(s.moment, decay, moment)};
  return next;
}

WF_FN WF_NAME(summary) WF_NAME(sum_up)(WF_NAME(state) s, wf_loss_params p) {
  WF_NAME(summary) summary = {{s.peak, s.sum}, s.moment * WF_NAME(inverse_of)(s.sum)};
  return summary;
}

#endif

WF_FN wf_number WF_NAME(finish)(WF_NAME(state) state, wf_loss_params p, int output) {
  WF_NAME(summary) s = WF_NAME(sum_up)(state, p);
  return WF_NAME(outcome)(WF_NAME(if_defined)(s.all.peak, WF_NAME(log_of)(s.all.sum) - s.mean, p),
                          p);
}

// A logit's derivative is its probability times (mean - t).
typedef struct {
  WF_REAL peak, inverse, mean;
} WF_NAME(statistics);

WF_FN WF_NAME(statistics) WF_NAME(prepare)(WF_NAME(state) state, wf_loss_params p) {
  WF_NAME(summary) s = WF_NAME(sum_up)(state, p);
  WF_NAME(statistics)
  slice = {s.all.peak, WF_NAME(if_defined)(s.all.peak, WF_NAME(inverse_of)(s.all.sum), p), s.mean};
  return slice;
}

#define WF_MAP_OUTPUTS 1
WF_FN wf_number WF_NAME(map)(WF_NAME(statistics) slice, WF_ITEM item, wf_loss_params p,
                             int output) {
  WF_REAL x = WF_REAL_OF(WF_X_T, item.x), value = WF_NAME(logit)(x, item.y, p);
  WF_REAL below = WF_NAME(tidy)(slice.mean - WF_NAME(exponent)(value, slice.peak, p));
  WF_REAL derivative =
      WF_NAME(weighted)(WF_NAME(share)(value, slice.peak, p), below) * slice.inverse;
  return WF_NAME(outcome)(WF_NAME(chained)(WF_NAME(tidy)(derivative), x, p), p);
}

#include "fold/end.h"

#endif
