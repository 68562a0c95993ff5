// cross_entropy and its gradient. The label's logit is kept apart from the mass of all the others,
// and joins it last. So a confident label's loss is log(1 + others), and not a difference of two
// numbers that are nearly equal.
#ifdef WF_DESCRIBING

#define VARIANTS_WITH(bits) \
  (WF_LOGIT_VARIANTS(bits) | WF_KEEPS_EXACT * WF_BIT(WF_LOSS_EXACT | (bits)))
#define WF_VARIANTS(t) \
  (WF_KEEPS_CROSS_ENTROPY * WF_T_IS_FLOAT(t) * (VARIANTS_WITH(0) | VARIANTS_WITH(WF_LOSS_SMOOTHED)))
#define WF_TRAITS(variant) \
  (WF_READS_INDEX | ((variant)&WF_LOSS_EXACT ? WF_SAME_BITS | WF_ASSOCIATIVE : 0))

static void adapt_cross_entropy(const wf_request *request, wf_fold_choice *fold,
                                wf_fold_choice *exact_fold) {
  fold->variant = wf_logit_variant(request) | (request->smoothed ? WF_LOSS_SMOOTHED : 0);
  exact_fold->variant |= request->smoothed ? WF_LOSS_SMOOTHED : 0;
}

#define LABELS_USE \
  { .option = WF_OPT_LABELS, .operand = WF_OPERAND_LABELS, .dtypes = WF_INTEGERS, .required = true }
#define OPTIONS \
  (WF_OPT(EXACT) | WF_OPT(SCALE) | WF_OPT(SOFTCAP) | WF_OPT(IGNORE_INDEX) | WF_OPT(LABEL_SMOOTHING))

WF_DESCRIPTOR(cross_entropy) = {
    .summary = "minus the log-probability of a label",
    .job = WF_REDUCES,
    .inputs = WF_FLOATS,
    .typing = WF_TYPING_LOSS,
    .identity = WF_IDENTITY_NAN,
    .options = OPTIONS,
    .tensors = {WF_SCALES_USE, WF_BIAS_USE, LABELS_USE},
    .last_axis = true,
    .fold = {WF_FOLD_CROSS_ENTROPY, 0},
    .exact_fold = {WF_FOLD_CROSS_ENTROPY, WF_LOSS_EXACT},
    .adapt = adapt_cross_entropy,
};

WF_DESCRIPTOR(cross_entropy_backward) = {
    .summary = "the gradient of cross_entropy",
    .job = WF_MAPS,
    .inputs = WF_FLOATS,
    .typing = WF_TYPING_FLOAT,
    .options = OPTIONS | WF_OPT(STATE) | WF_OPT(SHARD),
    .tensors = {WF_SCALES_USE, WF_BIAS_USE, LABELS_USE, WF_RESULT_GRADIENT_USE},
    .in_place = true,
    .last_axis = true,
    .forward = WF_CROSS_ENTROPY,
    .state_op = WF_CROSS_ENTROPY,
    .fold = {WF_FOLD_CROSS_ENTROPY, 0},
    .exact_fold = {WF_FOLD_CROSS_ENTROPY, WF_LOSS_EXACT},
    .adapt = adapt_cross_entropy,
};

// Without a label, a logit's derivative is just its probability.
WF_DESCRIPTOR(logsumexp_backward) = {
    .summary = "the gradient of logsumexp",
    .job = WF_MAPS,
    .inputs = WF_FLOATS,
    .typing = WF_TYPING_FLOAT,
    .options = WF_OPT(EXACT) | WF_OPT(SCALE) | WF_OPT(SOFTCAP),
    .tensors = {WF_SCALES_USE, WF_BIAS_USE, WF_RESULT_GRADIENT_USE},
    .in_place = true,
    .forward = WF_LOGSUMEXP,
    .fold = {WF_FOLD_CROSS_ENTROPY, 0},
    .exact_fold = {WF_FOLD_CROSS_ENTROPY, WF_LOSS_EXACT},
    .adapt = adapt_cross_entropy,
};

#else

#include "fold/begin.h"
#include "fold/loss.h"

#define WF_SLICE_ARGUMENTS(X) \
  X(0, WF_REAL_T, logits.real) X(1, WF_REAL_T, gradient) X(2, WF_T_I64, label)

typedef struct {
  WF_NAME(mass) others;
  WF_REAL own, seen;   // the label's value and 1, or -inf and 0
  WF_REAL count, mean; // with smoothing: of the others, and of their exponents under their peak
} WF_NAME(summary);

// Moves the label's value out of a run's, and out of its valid positions.
WF_FN bool WF_NAME(take_label)(WF_PRIVATE WF_RUN *run, WF_PRIVATE WF_NAME(terms) * values,
                               WF_PRIVATE WF_REAL *own, wf_loss_params p) {
  WF_INDEX span = (WF_INDEX)(WF_RUN_LENGTH - 1) * run->index_step, label = (WF_INDEX)p.label;
  bool is_near = run->descending ? (WF_INDEX)(run->index - label) <= (WF_INDEX)(0 - span)
                                 : (WF_INDEX)(label - run->index) <= span;
  // With a long step, the span itself may have wrapped.
  WF_INDEX step = run->descending ? (WF_INDEX)(0 - run->index_step) : run->index_step;
  if (!(is_near || step > (WF_INDEX)-1 / WF_RUN_LENGTH) || label != p.label) return false;
  wf_u32 valid = run->valid;
  WF_EACH_TERM
  for (int i = 0; i < WF_RUN_LENGTH; i++) {
    if (!WF_IS_VALID(*run, i) || WF_NAME(item_of)(*run, i).index != label) continue;
    *own = values->at[i];
    values->at[i] = -WF_INFINITY;
    run->valid &= ~(1u << i);
  }
  return run->valid != valid;
}

#if WF_VARIANT & WF_LOSS_EXACT
#include "fold/exact/cross_entropy.h"
#else

// `exponents` is their sum over the others, in a unit that keeps it finite.
#if WF_VARIANT & WF_LOSS_SMOOTHED
#define WF_STATE(FIELD, ARRAY) \
  FIELD(WF_REAL, peak)         \
  FIELD(WF_REAL, sum)          \
  FIELD(WF_REAL, own) FIELD(WF_REAL, seen) FIELD(WF_REAL, count) FIELD(WF_REAL, exponents)
#else
#define WF_STATE(FIELD, ARRAY) \
  FIELD(WF_REAL, peak) FIELD(WF_REAL, sum) FIELD(WF_REAL, own) FIELD(WF_REAL, seen)
#endif
#include "fold/state.h"

WF_FN WF_NAME(state) WF_NAME(identity)(wf_loss_params p) {
  WF_NAME(state) s = WF_ZEROS;
  s.peak = s.own = -WF_INFINITY;
  return s;
}

WF_FN WF_NAME(state) WF_NAME(merge)(WF_NAME(state) a, WF_NAME(state) b, wf_loss_params p) {
  WF_NAME(meeting) m = WF_NAME(meet)(a.peak, b.peak, p);
#if WF_VARIANT & WF_LOSS_SMOOTHED
  a.exponents += b.exponents + WF_NAME(weighted)(WF_NAME(lower)(m, a.count, b.count),
                                                 m.gap * WF_POWER_OF_TWO(-48));
  a.count += b.count;
#endif
  a.sum = WF_NAME(joined)(m, a.sum, b.sum);
  a.peak = m.peak;
  a.own = WF_PICK(b.seen != 0, b.own, a.own);
  a.seen += b.seen;
  return a;
}

WF_FN WF_NAME(state) WF_NAME(step)(WF_NAME(state) s, WF_ITEM item, wf_loss_params p) {
  WF_REAL value = WF_NAME(logit)(item.x, item.y, p);
  bool is_label = item.index == p.label;
  WF_NAME(state) one = WF_ZEROS;
  one.peak = WF_PICK(is_label, -WF_INFINITY, value);
  one.sum = WF_PICK(one.peak == -WF_INFINITY, 0, 1);
  one.own = value;
  one.seen = WF_PICK(is_label, 1, 0);
#if WF_VARIANT & WF_LOSS_SMOOTHED
  one.count = 1 - one.seen;
#endif
  return WF_NAME(merge)(s, one, p);
}

#define WF_HAS_RUN
WF_FN WF_NAME(state) WF_NAME(run)(WF_NAME(state) s, WF_RUN run, wf_loss_params p) {
  WF_NAME(terms) values = WF_NAME(logits_of)(run, p), shares;
  if (WF_NAME(take_label)(&run, &values, &s.own, p)) s.seen = 1;
  WF_REAL peak = WF_NAME(peak_of)(s.peak, values), origin = WF_NAME(origin)(peak);
  WF_EACH_TERM
  for (int i = 0; i < WF_RUN_LENGTH; i++) shares.at[i] = WF_NAME(share)(values.at[i], origin, p);
  s.sum = WF_MATH(fma)(s.sum, WF_NAME(share)(s.peak, origin, p), WF_NAME(add_terms)(shares));
#if WF_VARIANT & WF_LOSS_SMOOTHED
  WF_REAL unit = WF_POWER_OF_TWO(-48);
  WF_EACH_TERM
  for (int i = 0; i < WF_RUN_LENGTH; i++)
    values.at[i] = WF_IS_VALID(run, i) ? WF_NAME(exponent)(values.at[i], origin, p) * unit : 0;
  s.exponents += WF_NAME(weighted)(s.count, WF_NAME(exponent)(s.peak, origin, p) * unit) +
                 WF_NAME(add_terms)(values);
  s.count += (WF_REAL)wf_popcount_u32(run.valid);
#endif
  s.peak = peak;
  return s;
}

WF_FN WF_NAME(summary) WF_NAME(sum_up)(WF_NAME(state) s, wf_loss_params p) {
  WF_NAME(summary) summary = {{s.peak, s.sum}, s.own, s.seen, 0, 0};
#if WF_VARIANT & WF_LOSS_SMOOTHED
  summary.count = s.count;
  summary.mean = s.exponents * (WF_NAME(inverse_of)(s.count) * WF_POWER_OF_TWO(48));
#endif
  return summary;
}

#endif

WF_FN bool WF_NAME(is_ignored)(wf_loss_params p) {
  return ((p.logits.given & WF_LOSS_IGNORES) != 0) & (p.label == p.ignored);
}

// The two shares of the probability, not yet divided by their total.
typedef struct {
  WF_REAL peak, others, total;
} WF_NAME(shares);

WF_FN WF_NAME(shares) WF_NAME(shares_of)(WF_NAME(summary) s, wf_loss_params p) {
  WF_REAL peak = WF_MATH(max)(s.others.peak, s.own);
  WF_REAL others = s.others.sum * WF_NAME(share)(s.others.peak, peak, p);
  bool is_on_axis = (s.seen != 0) | (p.label < p.label_end);
  WF_NAME(shares)
  shares = {WF_PICK(is_on_axis, peak, WF_NAN), others, others + WF_NAME(share)(s.own, peak, p)};
  return shares;
}

WF_FN wf_number WF_NAME(finish)(WF_NAME(state) state, wf_loss_params p, int output) {
  WF_NAME(summary) s = WF_NAME(sum_up)(state, p);
  WF_NAME(shares) shares = WF_NAME(shares_of)(s, p);
  // Small shares of the others would be lost beside the label's 1, so log(1 + x) is a series there.
  WF_REAL x = shares.others, own = WF_NAME(exponent)(s.own, shares.peak, p);
  WF_REAL series = x * (1 + x * ((WF_REAL)-0.5f + x * ((WF_REAL)1 / 3 + x * (WF_REAL)-0.25f)));
  WF_REAL log_total = WF_PICK(x < WF_POWER_OF_TWO(WF_REAL_T == WF_T_F32 ? -5 : -12), series,
                              WF_NAME(log_of)(shares.total));
  WF_REAL target = own; // the mean exponent, by the distribution that is aimed at
#if WF_VARIANT & WF_LOSS_SMOOTHED
  WF_REAL smoothing = WF_NAME(tidy)(WF_FROM_BITS(p.smoothing));
  WF_REAL each = WF_NAME(tidy)(smoothing * WF_NAME(inverse_of)(s.count + s.seen));
  WF_REAL mean = s.mean + WF_NAME(exponent)(s.others.peak, shares.peak, p);
  target = WF_NAME(tidy)(own * (1 - smoothing + each)) + WF_NAME(weighted)(each * s.count, mean);
#endif
  WF_REAL loss = WF_PICK(own == -WF_INFINITY, WF_INFINITY, WF_NAME(tidy)(log_total) - target);
  return WF_NAME(outcome)(
      WF_PICK(WF_NAME(is_ignored)(p), 0, WF_NAME(if_defined)(shares.peak, loss, p)), p);
}

// A logit's derivative is its probability less `each`; the label's is `own`.
typedef struct {
  WF_REAL peak, inverse, each, own;
} WF_NAME(statistics);

WF_FN WF_NAME(statistics) WF_NAME(prepare)(WF_NAME(state) state, wf_loss_params p) {
  WF_NAME(summary) s = WF_NAME(sum_up)(state, p);
  WF_NAME(shares) shares = WF_NAME(shares_of)(s, p);
  WF_REAL inverse = WF_NAME(if_defined)(shares.peak, WF_NAME(inverse_of)(shares.total), p);
  WF_NAME(statistics) slice = {shares.peak, inverse, 0, WF_NAME(tidy)(-shares.others * inverse)};
  // The logsumexp of nothing but -inf does not change with any of them.
  const bool is_flat = ((p.logits.given & WF_LOSS_NO_LABEL) != 0) & (s.others.peak == -WF_INFINITY);
  slice.peak = WF_PICK(is_flat, 0, slice.peak);
  slice.inverse = WF_PICK(is_flat, 0, slice.inverse);
#if WF_VARIANT & WF_LOSS_SMOOTHED
  slice.each = WF_NAME(tidy)(WF_NAME(tidy)(WF_FROM_BITS(p.smoothing)) *
                             WF_NAME(inverse_of)(s.count + s.seen));
  slice.own = WF_NAME(tidy)(slice.own + slice.each * s.count);
#endif
  return slice;
}

#define WF_MAP_OUTPUTS 1
WF_FN wf_number WF_NAME(map)(WF_NAME(statistics) slice, WF_ITEM item, wf_loss_params p,
                             int output) {
  WF_REAL x = WF_REAL_OF(WF_X_T, item.x);
  WF_REAL derivative =
      WF_NAME(tidy)(WF_NAME(share)(WF_NAME(logit)(x, item.y, p), slice.peak, p) * slice.inverse);
  if (WF_VARIANT & WF_LOSS_SMOOTHED) derivative = WF_NAME(tidy)(derivative - slice.each);
  derivative = WF_PICK(item.index == p.label, slice.own, derivative);
  return WF_NAME(outcome)(WF_PICK(WF_NAME(is_ignored)(p), 0, WF_NAME(chained)(derivative, x, p)),
                          p);
}

#include "fold/end.h"

#endif
