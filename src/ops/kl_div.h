// kl_div and its two gradients, where X holds the logits of p and Z those of q. With t and u for
// their exponents under their own peaks, it is the mean of t - u by p, less the logarithm of p's
// sum and plus that of q's. Equal logits give exactly 0.
#ifdef WF_DESCRIBING

#define WF_VARIANTS(t)                  \
  (WF_KEEPS_KL_DIV * WF_T_IS_FLOAT(t) * \
   (WF_LOGIT_VARIANTS(0) | WF_KEEPS_EXACT * WF_BIT(WF_LOSS_EXACT)))
#define WF_TRAITS(variant) ((variant)&WF_LOSS_EXACT ? WF_SAME_BITS | WF_ASSOCIATIVE : 0)

static void adapt_kl_div(const wf_request *request, wf_fold_choice *fold,
                         wf_fold_choice *exact_fold) {
  fold->variant = wf_logit_variant(request);
}

#define Q_USE(may_be_output)                                                                   \
  {                                                                                            \
    .option = WF_OPT_Q_LOGITS, .operand = WF_OPERAND_Z, .dtypes = WF_FLOATS, .required = true, \
    .overwritable = (may_be_output)                                                            \
  }
#define OPTIONS (WF_OPT(EXACT) | WF_OPT(SCALE) | WF_OPT(SOFTCAP))

WF_DESCRIPTOR(kl_div) = {
    .summary = "the divergence KL(p || q) of two softmaxes",
    .job = WF_REDUCES,
    .inputs = WF_FLOATS,
    .typing = WF_TYPING_LOSS,
    .identity = WF_IDENTITY_NAN,
    .options = OPTIONS,
    .tensors = {WF_SCALES_USE, WF_BIAS_USE, Q_USE(false)},
    .last_axis = true,
    .fold = {WF_FOLD_KL_DIV, 0},
    .exact_fold = {WF_FOLD_KL_DIV, WF_LOSS_EXACT},
    .adapt = adapt_kl_div,
};

WF_DESCRIPTOR(kl_div_backward) = {
    .summary = "the gradient of kl_div by the logits of p",
    .job = WF_MAPS,
    .inputs = WF_FLOATS,
    .typing = WF_TYPING_FLOAT,
    .options = OPTIONS | WF_OPT(STATE),
    .tensors = {WF_SCALES_USE, WF_BIAS_USE, Q_USE(true), WF_RESULT_GRADIENT_USE},
    .in_place = true,
    .last_axis = true,
    .forward = WF_KL_DIV,
    .state_op = WF_KL_DIV,
    .fold = {WF_FOLD_KL_DIV, 0},
    .exact_fold = {WF_FOLD_KL_DIV, WF_LOSS_EXACT},
    .adapt = adapt_kl_div,
};

WF_DESCRIPTOR(kl_div_backward_q) = {
    .summary = "the gradient of kl_div by the logits of q",
    .job = WF_MAPS,
    .inputs = WF_FLOATS,
    .typing = WF_TYPING_FLOAT,
    .options = OPTIONS | WF_OPT(STATE),
    .tensors = {WF_SCALES_USE, WF_BIAS_USE, Q_USE(true), WF_RESULT_GRADIENT_USE},
    .in_place = true,
    .last_axis = true,
    .forward = WF_KL_DIV,
    .state_op = WF_KL_DIV,
    .fold = {WF_FOLD_KL_DIV, 0},
    .exact_fold = {WF_FOLD_KL_DIV, WF_LOSS_EXACT},
    .adapt = adapt_kl_div,
};

#else

#include "fold/begin.h"
#include "fold/loss.h"

#define WF_SLICE_ARGUMENTS(X) X(0, WF_REAL_T, logits.real) X(1, WF_REAL_T, gradient)

typedef struct {
  WF_NAME(mass) p, q;
  WF_REAL mean; // inf if q rules out a position that p allows
} WF_NAME(summary);

// The two values of a position. One that is left out has no probability in either.
typedef struct {
  WF_REAL p, q;
} WF_NAME(pair);

WF_FN bool WF_NAME(is_skipped)(WF_ITEM item, wf_loss_params p) {
  return ((p.logits.given & WF_LOSS_SKIPS_NAN) != 0) & WF_MATH(is_nan)((WF_REAL)item.z);
}

WF_FN WF_NAME(pair) WF_NAME(pair_of)(WF_ITEM item, bool counts, wf_loss_params p) {
  counts &= !WF_NAME(is_skipped)(item, p);
  WF_NAME(pair)
  pair = {WF_PICK(counts, WF_NAME(logit)(WF_REAL_OF(WF_X_T, item.x), item.y, p), -WF_INFINITY),
          WF_PICK(counts, WF_NAME(logit)(WF_REAL_OF(WF_Z_T, item.z), item.y, p), -WF_INFINITY)};
  return pair;
}

WF_FN bool WF_NAME(is_ruled_out)(WF_NAME(pair) pair) {
  WF_REAL impossible = -WF_INFINITY;
  return (pair.q == impossible) & (pair.p != impossible);
}

#if WF_VARIANT & WF_LOSS_EXACT

typedef struct {
  WF_NAME(moments) p; // of p's values less q's
  WF_NAME(sums) q;
  WF_WORD ruled_out;
} WF_NAME(state);

WF_FN WF_NAME(state) WF_NAME(identity)(wf_loss_params p) {
  WF_NAME(state) s = WF_ZEROS;
  s.p.sums.peak = s.q.peak = -WF_INFINITY;
  return s;
}

WF_FN WF_NAME(state) WF_NAME(merge)(WF_NAME(state) a, WF_NAME(state) b, wf_loss_params p) {
  WF_NAME(merge_moments)(&a.p, &b.p, WF_NAME(at_rate)(p));
  a.q = WF_NAME(merge_sums)(a.q, b.q, WF_NAME(at_rate)(p));
  a.ruled_out |= b.ruled_out;
  return a;
}

WF_FN WF_NAME(state) WF_NAME(step)(WF_NAME(state) s, WF_ITEM item, wf_loss_params p) {
  WF_NAME(pair) pair = WF_NAME(pair_of)(item, true, p);
  WF_NAME(add_moments)(&s.p, pair.p, pair.q, WF_NAME(at_rate)(p));
  s.q = WF_NAME(add_any_value)(s.q, pair.q, WF_NAME(at_rate)(p));
  s.ruled_out |= WF_NAME(is_ruled_out)(pair) ? 1 : 0;
  return s;
}

#define WF_HAS_RUN
WF_FN WF_NAME(state) WF_NAME(run)(WF_NAME(state) s, WF_RUN run, wf_loss_params p) {
  WF_NAME(terms) values, q;
  WF_EACH_TERM
  for (int i = 0; i < WF_RUN_LENGTH; i++) {
    WF_NAME(pair) pair = WF_NAME(pair_of)(WF_NAME(item_of)(run, i), WF_IS_VALID(run, i), p);
    s.ruled_out |= WF_NAME(is_ruled_out)(pair) ? 1 : 0;
    values.at[i] = pair.p;
    q.at[i] = pair.q;
  }
  s.q = WF_NAME(add_values)(s.q, q, WF_NAME(peak_of)(s.q.peak, q), WF_NAME(at_rate)(p));
  s.p = WF_NAME(with_run)(s.p, values, WF_NAME(peak_of)(s.p.sums.peak, values), q, s.q.peak,
                          WF_NAME(at_rate)(p));
  return s;
}

#if WF_ON_GPU && WF_REAL_T == WF_T_F32 && WF_HAS_REDUX
#define WF_HAS_WARP
WF_FN WF_NAME(state) WF_NAME(warp)(wf_group g, WF_NAME(state) s, wf_loss_params p) {
  s.p = WF_NAME(warp_moments)(g, s.p, WF_NAME(at_rate)(p));
  s.q = WF_NAME(warp_sums)(g, s.q, WF_NAME(at_rate)(p));
  s.ruled_out = wf_warp_or_u32(g, s.ruled_out);
  return s;
}
#endif

WF_FN WF_NAME(summary) WF_NAME(sum_up)(WF_NAME(state) s, wf_loss_params p) {
  WF_NAME(summary) summary = {WF_NAME(mass_of)(s.p.sums, p), WF_NAME(mass_of)(s.q, p), WF_INFINITY};
  if (!s.ruled_out) summary.mean = WF_NAME(mean_exponent)(&s.p, s.q.peak, WF_NAME(at_rate)(p));
  return summary;
}

#else

// `moment` is the sum of (t - u) * exp(t), in a unit that keeps it finite.
#define WF_STATE(FIELD, ARRAY) \
  FIELD(WF_REAL, peak)         \
  FIELD(WF_REAL, sum)          \
  FIELD(WF_REAL, q_peak) FIELD(WF_REAL, q_sum) FIELD(WF_REAL, moment) FIELD(WF_REAL, ruled_out)
#include "fold/state.h"

WF_FN WF_NAME(state) WF_NAME(identity)(wf_loss_params p) {
  WF_NAME(state) s = {-WF_INFINITY, 0, -WF_INFINITY, 0, 0, 0};
  return s;
}

// A state's moment under higher peaks, where its sum has become `sum` by `decay`.
WF_FN WF_REAL WF_NAME(moved)(WF_REAL moment, WF_REAL decay, WF_REAL sum, WF_REAL t, WF_REAL u) {
  return WF_NAME(weighted)(decay, moment) + WF_NAME(weighted)(sum, (t - u) * WF_POWER_OF_TWO(-48));
}

WF_FN WF_NAME(state) WF_NAME(merge)(WF_NAME(state) a, WF_NAME(state) b, wf_loss_params p) {
  WF_NAME(meeting) m = WF_NAME(meet)(a.peak, b.peak, p), q = WF_NAME(meet)(a.q_peak, b.q_peak, p);
  bool same_leads = m.a_leads == q.a_leads;
  WF_REAL upper = WF_NAME(upper)(m, a.sum, b.sum),
          lower = WF_NAME(lower)(m, a.sum, b.sum) * m.decay;
  WF_REAL moment = WF_NAME(moved)(WF_NAME(upper)(m, a.moment, b.moment), 1, upper, 0,
                                  WF_PICK(same_leads, 0, q.gap)) +
                   WF_NAME(moved)(WF_NAME(lower)(m, a.moment, b.moment), m.decay, lower, m.gap,
                                  WF_PICK(same_leads, q.gap, 0));
  WF_NAME(state)
  s = {m.peak, upper + lower,
       q.peak, WF_NAME(joined)(q, a.q_sum, b.q_sum),
       moment, a.ruled_out + b.ruled_out};
  return s;
}

WF_FN WF_NAME(state) WF_NAME(step)(WF_NAME(state) s, WF_ITEM item, wf_loss_params p) {
  WF_NAME(pair) pair = WF_NAME(pair_of)(item, true, p);
  WF_NAME(state)
  one = {pair.p, WF_PICK(pair.p == -WF_INFINITY, 0, 1),
         pair.q, WF_PICK(pair.q == -WF_INFINITY, 0, 1),
         0,      WF_PICK(WF_NAME(is_ruled_out)(pair), 1, 0)};
  return WF_NAME(merge)(s, one, p);
}

#define WF_HAS_RUN
WF_FN WF_NAME(state) WF_NAME(run)(WF_NAME(state) s, WF_RUN run, wf_loss_params p) {
  WF_NAME(terms) t, u;
  WF_EACH_TERM
  for (int i = 0; i < WF_RUN_LENGTH; i++) {
    WF_NAME(pair) pair = WF_NAME(pair_of)(WF_NAME(item_of)(run, i), WF_IS_VALID(run, i), p);
    t.at[i] = pair.p;
    u.at[i] = pair.q;
    if (WF_NAME(is_ruled_out)(pair)) s.ruled_out = 1;
  }
  WF_REAL peak = WF_NAME(peak_of)(s.peak, t), origin = WF_NAME(origin)(peak), moment = 0;
  WF_REAL q_peak = WF_NAME(peak_of)(s.q_peak, u), q_origin = WF_NAME(origin)(q_peak);
  WF_EACH_TERM
  for (int i = 0; i < WF_RUN_LENGTH; i++) {
    WF_REAL ratio = WF_NAME(exponent)(t.at[i], origin, p) - WF_NAME(exponent)(u.at[i], q_origin, p);
    t.at[i] = WF_NAME(share)(t.at[i], origin, p);
    u.at[i] = WF_NAME(share)(u.at[i], q_origin, p);
    if (t.at[i] != 0) moment = WF_MATH(fma)(t.at[i], ratio * WF_POWER_OF_TWO(-48), moment);
  }
  WF_REAL decay = WF_NAME(share)(s.peak, origin, p);
  s.sum *= decay;
  s.moment = moment + WF_NAME(moved)(s.moment, decay, s.sum, WF_NAME(exponent)(s.peak, origin, p),
                                     WF_NAME(exponent)(s.q_peak, q_origin, p));
  s.sum += WF_NAME(add_terms)(t);
  s.q_sum = WF_MATH(fma)(s.q_sum, WF_NAME(share)(s.q_peak, q_origin, p), WF_NAME(add_terms)(u));
  s.peak = peak;
  s.q_peak = q_peak;
  return s;
}

WF_FN WF_NAME(summary) WF_NAME(sum_up)(WF_NAME(state) s, wf_loss_params p) {
  WF_REAL mean = s.moment * (WF_NAME(inverse_of)(s.sum) * WF_POWER_OF_TWO(48));
  WF_NAME(summary)
  summary = {{s.peak, s.sum}, {s.q_peak, s.q_sum}, WF_PICK(s.ruled_out != 0, WF_INFINITY, mean)};
  return summary;
}

#endif

WF_FN WF_REAL WF_NAME(if_both_defined)(WF_NAME(summary) s, WF_REAL x, wf_loss_params p) {
  return WF_NAME(if_defined)(s.p.peak, WF_NAME(if_defined)(s.q.peak, x, p), p);
}

WF_FN wf_number WF_NAME(finish)(WF_NAME(state) state, wf_loss_params p, int output) {
  WF_NAME(summary) s = WF_NAME(sum_up)(state, p);
  WF_REAL divergence = s.mean + (WF_NAME(log_of)(s.q.sum) - WF_NAME(log_of)(s.p.sum));
  return WF_NAME(outcome)(WF_NAME(if_both_defined)(s, WF_PICK(divergence < 0, 0, divergence), p),
                          p);
}

// The derivative by a logit of p is its probability times (t - u - mean). That by a logit of q is
// its probability less p's.
typedef struct {
  WF_REAL peak, inverse, q_peak;
  WF_REAL extra; // the mean, or for q's gradient the inverse of its sum
} WF_NAME(statistics);

WF_FN bool WF_NAME(is_of_q)(wf_loss_params p) { return (p.logits.given & WF_LOSS_OF_Q) != 0; }

WF_FN WF_NAME(statistics) WF_NAME(prepare)(WF_NAME(state) state, wf_loss_params p) {
  WF_NAME(summary) s = WF_NAME(sum_up)(state, p);
  WF_REAL extra = WF_PICK(WF_NAME(is_of_q)(p), WF_NAME(inverse_of)(s.q.sum), s.mean);
  WF_REAL inverse = WF_PICK(extra < WF_INFINITY, WF_NAME(inverse_of)(s.p.sum), WF_NAN);
  WF_NAME(statistics) slice = {s.p.peak, WF_NAME(if_both_defined)(s, inverse, p), s.q.peak, extra};
  return slice;
}

#define WF_MAP_OUTPUTS 1
WF_FN wf_number WF_NAME(map)(WF_NAME(statistics) slice, WF_ITEM item, wf_loss_params p,
                             int output) {
  bool of_q = WF_NAME(is_of_q)(p);
  WF_NAME(pair) pair = WF_NAME(pair_of)(item, true, p);
  WF_REAL share = WF_NAME(share)(pair.p, slice.peak, p);
  WF_REAL ratio = WF_NAME(tidy)(WF_NAME(exponent)(pair.p, slice.peak, p) -
                                WF_NAME(exponent)(pair.q, slice.q_peak, p));
  WF_REAL by_p = WF_NAME(weighted)(share, WF_NAME(tidy)(ratio - slice.extra)) * slice.inverse;
  WF_REAL by_q = WF_NAME(tidy)(WF_NAME(share)(pair.q, slice.q_peak, p) * slice.extra) -
                 WF_NAME(tidy)(share * slice.inverse);
  WF_REAL input = WF_PICK(of_q, WF_REAL_OF(WF_Z_T, item.z), WF_REAL_OF(WF_X_T, item.x));
  WF_REAL gradient = WF_NAME(chained)(WF_NAME(tidy)(WF_PICK(of_q, by_q, by_p)), input, p);
  return WF_NAME(outcome)(WF_PICK(WF_NAME(is_skipped)(item, p), 0, gradient), p);
}

#include "fold/end.h"

#endif
