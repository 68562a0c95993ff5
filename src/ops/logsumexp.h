// logsumexp, softmax and log_softmax, online: `sum` is that of exp(rate * (value - peak)), and is
// rescaled when the peak rises. fold/logits.h says what the value and the rate are.
// A sum of 0 under a peak of -inf means that nothing but -inf was seen; NaN shows in the peak.
#ifdef WF_DESCRIBING

#define WF_VARIANTS(t)                                                                    \
  (WF_T_IS_FLOAT(t) * ((WF_KEEPS(logsumexp) | WF_KEEPS(softmax)) * WF_LOGIT_VARIANTS(0) | \
                       WF_FOR(log_softmax, WF_LOGIT_VARIANTS(WF_SOFTMAX_LOG))))
#define WF_TRAITS(variant) 0

#define LOGIT_OPTIONS \
  (WF_OPT(EXACT) | WF_OPT(SCALE) | WF_OPT(SOFTCAP) | WF_OPT(SINK) | WF_OPT(BIAS_SCALE))
#define LOGIT_TENSORS \
  { WF_SCALES_USE, WF_BIAS_USE, WF_SINKS_USE, WF_BIAS_SCALES_USE }

static void adapt_logsumexp(const wf_request *request, wf_fold_choice *fold,
                            wf_fold_choice *exact_fold) {
  fold->variant = exact_fold->variant |= wf_logit_variant(request);
}

WF_DESCRIPTOR(logsumexp) = {
    .summary = "the logarithm of the sum of exponentials",
    .job = WF_REDUCES,
    .inputs = WF_FLOATS,
    .typing = WF_TYPING_FLOAT,
    .identity = WF_IDENTITY_MINUS_INFINITY,
    .options = LOGIT_OPTIONS,
    .tensors = LOGIT_TENSORS,
    .fold = {WF_FOLD_LOGSUMEXP, 0},
    .exact_fold = {WF_FOLD_EXACT_LOGSUMEXP, 0},
    .adapt = adapt_logsumexp,
};

WF_DESCRIPTOR(softmax) = {
    .summary = "exponentials, scaled to add up to 1",
    .job = WF_MAPS,
    .inputs = WF_FLOATS,
    .typing = WF_TYPING_FLOAT,
    .options = LOGIT_OPTIONS | WF_OPT(STATE),
    .tensors = LOGIT_TENSORS,
    .in_place = true,
    .last_axis = true,
    .state_op = WF_LOGSUMEXP,
    .fold = {WF_FOLD_LOGSUMEXP, 0},
    .exact_fold = {WF_FOLD_EXACT_LOGSUMEXP, 0},
    .adapt = adapt_logsumexp,
};

WF_DESCRIPTOR(log_softmax) = {
    .summary = "the logarithm of softmax",
    .job = WF_MAPS,
    .inputs = WF_FLOATS,
    .typing = WF_TYPING_FLOAT,
    .options = LOGIT_OPTIONS | WF_OPT(STATE),
    .tensors = LOGIT_TENSORS,
    .in_place = true,
    .last_axis = true,
    .state_op = WF_LOGSUMEXP,
    .fold = {WF_FOLD_LOGSUMEXP, WF_SOFTMAX_LOG},
    .exact_fold = {WF_FOLD_EXACT_LOGSUMEXP, WF_SOFTMAX_LOG},
    .adapt = adapt_logsumexp,
};

#else

#include "fold/begin.h"

#define WF_STATE(FIELD, ARRAY) FIELD(WF_REAL, peak) FIELD(WF_REAL, sum)
#define WF_HAS_OWN_PARAMS
#include "fold/state.h"

#include "fold/logits.h"
#if !(WF_VARIANT & WF_SOFTMAX_CAPPED)
#include "fold/exact/math.h"
#endif
#include "fold/softmax_options.h"

WF_FN WF_REAL WF_NAME(logit)(WF_REAL x, WF_VALUE_TYPE(WF_Y_T) y, wf_softmax_params p) {
  WF_REAL bias = (WF_REAL)y;
  if (!WF_ON_GPU || WF_VARIANT & WF_SOFTMAX_BIAS_SCALED) bias *= WF_NAME(bias_scale)(p);
  return WF_NAME(value)(x, bias, p.logits);
}

WF_FN WF_NAME(with_sink) WF_NAME(sunk)(WF_NAME(state) s, wf_softmax_params p) {
  return WF_NAME(join_sink)(s.peak, s.sum, WF_NAME(rate)(p.logits), WF_FROM_BITS(p.sink));
}

WF_FN WF_NAME(state) WF_NAME(identity)(wf_softmax_params p) {
  WF_NAME(state) s = {-WF_INFINITY, 0};
  return s;
}

WF_FN WF_NAME(state) WF_NAME(merge)(WF_NAME(state) a, WF_NAME(state) b, wf_softmax_params p) {
  bool a_leads = a.peak > b.peak;
  WF_REAL peak = WF_MATH(max)(a.peak, b.peak), lower = a_leads ? b.peak : a.peak;
  WF_REAL decay = WF_NAME(decay)(lower, WF_NAME(origin)(peak), p.logits);
  WF_NAME(state) s = {peak, (a_leads ? a.sum : b.sum) + (a_leads ? b.sum : a.sum) * decay};
  return s;
}

WF_FN WF_NAME(state) WF_NAME(step)(WF_NAME(state) s, WF_ITEM item, wf_softmax_params p) {
  WF_NAME(state) one = {WF_NAME(logit)(item.x, item.y, p), 1};
  one.sum = one.peak == -WF_INFINITY ? 0 : 1;
  return WF_NAME(merge)(s, one, p);
}

WF_FN wf_number WF_NAME(finish)(WF_NAME(state) s, wf_softmax_params p, int output) {
  if (WF_NAME(has_sink)(p)) return WF_MATH(number)(WF_NAME(sunk)(s, p).logsumexp);
  WF_REAL result = WF_MATH(fma)(s.peak, WF_NAME(rate)(p.logits), WF_MATH(log)(s.sum));
  return WF_MATH(number)(WF_MATH(abs)(s.peak) == WF_INFINITY ? s.peak : result);
}

#define WF_HAS_RUN
WF_FN WF_NAME(state) WF_NAME(run)(WF_NAME(state) s, WF_RUN run, wf_softmax_params p) {
  WF_NAME(terms) terms;
  WF_REAL peak = s.peak;
  WF_UNROLL
  for (int i = 0; i < WF_RUN_LENGTH; i++) {
    terms.at[i] = WF_IS_VALID(run, i) ? WF_NAME(logit)(run.x[i], run.y[i], p) : -WF_INFINITY;
    // The f64 maximum is slow, so NaN is looked for below, and only if the sum shows one.
    peak = WF_REAL_T == WF_T_F32 ? WF_MATH(max)(peak, terms.at[i])
           : terms.at[i] > peak  ? terms.at[i]
                                 : peak;
  }
#if defined(WF_RUN_WORDS) && WF_T_BYTES(WF_X_T) == 2 && !(WF_VARIANT & WF_SOFTMAX_BIASED)
  if (WF_IS_FULL(run)) peak = WF_MATH(max)(s.peak, WF_NAME(packed_extreme)(run, false));
#endif
  WF_REAL origin = WF_NAME(origin)(peak);
  WF_UNROLL
  for (int i = 0; i < WF_RUN_LENGTH; i++)
    terms.at[i] = WF_NAME(decay)(terms.at[i], origin, p.logits);
  s.sum = WF_MATH(fma)(s.sum, WF_NAME(decay)(s.peak, origin, p.logits), WF_NAME(add_terms)(terms));
  s.peak = peak;
  if (WF_REAL_T == WF_T_F64 && WF_MATH(is_nan)(s.sum)) {
    WF_UNROLL
    for (int i = 0; i < WF_RUN_LENGTH; i++)
      if (WF_IS_VALID(run, i) && WF_MATH(is_nan)(WF_NAME(logit)(run.x[i], run.y[i], p)))
        s.peak = WF_NAN;
  }
  return s;
}

#if WF_ON_GPU && WF_HAS_REDUX
#define WF_HAS_WARP
// Finding the peak first takes one exponential in place of one for each level of a tree.
WF_FN WF_NAME(state) WF_NAME(warp)(wf_group g, WF_NAME(state) s, wf_softmax_params p) {
  WF_WORD key = WF_MATH(is_nan)(s.peak) ? ~(WF_WORD)0 : WF_MATH(key)(s.peak);
  WF_REAL peak = WF_PASTE(WF_REAL, _from_key)(WF_WORD_MATH(warp_max)(g, key));
  s.sum = WF_MATH(warp_sum)(g, s.sum * WF_NAME(decay)(s.peak, WF_NAME(origin)(peak), p.logits));
  s.peak = peak;
  return s;
}
#endif

// `factor` is 1 / sum, or for log_softmax its logarithm. It is NaN unless the peak is finite.
typedef struct {
  WF_REAL peak, factor;
} WF_NAME(statistics);

WF_FN WF_NAME(statistics) WF_NAME(prepare)(WF_NAME(state) s, wf_softmax_params p) {
  if (WF_NAME(has_sink)(p)) {
    const WF_NAME(with_sink) joined = WF_NAME(sunk)(s, p);
    WF_NAME(statistics)
    own = {joined.origin, (WF_VARIANT & WF_SOFTMAX_LOG) ? joined.log_factor : joined.factor};
    return own;
  }
  WF_REAL factor =
      (WF_VARIANT & WF_SOFTMAX_LOG) ? -WF_MATH(log)(s.sum) : WF_MATH(reciprocal)(s.sum);
  WF_NAME(statistics) slice = {s.peak, WF_MATH(abs)(s.peak) < WF_INFINITY ? factor : WF_NAN};
  return slice;
}

#define WF_MAP_OUTPUTS 1
WF_FN wf_number WF_NAME(map)(WF_NAME(statistics) slice, WF_ITEM item, wf_softmax_params p,
                             int output) {
  WF_REAL value = WF_NAME(logit)(item.x, item.y, p);
  return WF_MATH(number)((WF_VARIANT & WF_SOFTMAX_LOG)
                             ? WF_MATH(fma)(WF_NAME(gap)(value, slice.peak, p.logits),
                                            WF_NAME(gap_rate)(p.logits), slice.factor)
                             : WF_NAME(decay)(value, slice.peak, p.logits) * slice.factor);
}

WF_FN wf_number WF_NAME(left_out)(wf_softmax_params p, int output) {
  return WF_MATH(number)((WF_VARIANT & WF_SOFTMAX_LOG) ? -WF_INFINITY : 0);
}

#include "fold/end.h"

#endif
