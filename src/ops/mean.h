// mean of floats. Beside the sum runs the same sum times 2^-64, which no count can overflow. The
// finish turns to it only where the plain one is not finite, so small values lose nothing.
#ifdef WF_DESCRIBING

#define WF_VARIANTS(t) WF_FOR(mean, !WF_T_IS_INTEGER(t) * WF_BIT(0))
#define WF_TRAITS(variant) 0

static void adapt_mean(const wf_request *request, wf_fold_choice *fold,
                       wf_fold_choice *exact_fold) {
  if (wf_is_integer(request->input))
    *fold = (wf_fold_choice){WF_FOLD_INTEGER_MEAN,
                             wf_is_signed(request->input) ? WF_MEAN_SIGNED : WF_MEAN_UNSIGNED};
}

WF_DESCRIPTOR(mean) = {
    .summary = "the mean",
    .job = WF_REDUCES,
    .inputs = WF_ALL_DTYPES,
    .typing = WF_TYPING_AVERAGE,
    .identity = WF_IDENTITY_NAN,
    .options = WF_OPT(EXACT),
    .tensors = {WF_WEIGHTS_USE},
    .fold = {WF_FOLD_MEAN, 0},
    .weighted_variant = WF_WEIGHTED_MEAN,
    .exact_fold = {WF_FOLD_EXACT_WIDE, WF_EXACT_MEAN},
    .adapt = adapt_mean,
};

#else

#include "fold/begin.h"

#define WF_STATE(FIELD, ARRAY) \
  FIELD(wf_u64, count) ARRAY(WF_REAL, sum, WF_PARTS) ARRAY(WF_REAL, shrunk, WF_PARTS)
#include "fold/state.h"

WF_FN WF_NAME(state) WF_NAME(identity)(wf_params p) {
  WF_NAME(state) s = WF_ZEROS;
  return s;
}

WF_FN WF_NAME(state) WF_NAME(step)(WF_NAME(state) s, WF_ITEM item, wf_params p) {
  s.count++;
  WF_UNROLL
  for (int part = 0; part < WF_PARTS; part++) {
    s.sum[part] += WF_NAME(part)(item.x, part);
    s.shrunk[part] += WF_NAME(part)(item.x, part) * WF_POWER_OF_TWO(-64);
  }
  return s;
}

WF_FN WF_NAME(state) WF_NAME(merge)(WF_NAME(state) a, WF_NAME(state) b, wf_params p) {
  a.count += b.count;
  WF_UNROLL
  for (int part = 0; part < WF_PARTS; part++) {
    a.sum[part] += b.sum[part];
    a.shrunk[part] += b.shrunk[part];
  }
  return a;
}

WF_FN WF_REAL WF_NAME(real_count)(wf_u64 count) {
#if WF_ON_GPU
  return (WF_REAL)count;
#else
  // Under the exponent of 2^52 a count is exact, and converts with vector instructions.
  return (WF_REAL)(wf_f64_from_bits(count | (wf_u64)0x43300000u << 32) - 4503599627370496.0);
#endif
}

WF_FN WF_REAL WF_NAME(mean_of)(WF_NAME(state) s, int part) {
  bool fits = WF_MATH(abs)(s.sum[part]) < WF_INFINITY;
  WF_REAL mean = (fits ? s.sum[part] : s.shrunk[part]) / WF_NAME(real_count)(s.count);
  // The mean of finite values is finite, even where rounding has carried it over the top.
  WF_REAL largest = WF_FROM_BITS(WF_MATH(bits)(WF_INFINITY) - 1) * WF_POWER_OF_TWO(-64);
  WF_REAL size = WF_MATH(abs)(mean);
  bool over = (size > largest) & (size < WF_INFINITY);
  WF_REAL bounded = over ? (mean < 0 ? -largest : largest) : mean;
  return fits ? mean : bounded * WF_POWER_OF_TWO(64);
}

WF_FN wf_number WF_NAME(finish)(WF_NAME(state) s, wf_params p, int output) {
  return WF_NAME(number)(WF_NAME(mean_of)(s, 0), WF_NAME(mean_of)(s, WF_PARTS - 1));
}

#define WF_HAS_RUN
WF_FN WF_NAME(state) WF_NAME(run)(WF_NAME(state) s, WF_RUN run, wf_params p) {
  s.count += (wf_u32)wf_popcount_u32(run.valid);
  WF_UNROLL
  for (int part = 0; part < WF_PARTS; part++) {
    WF_NAME(terms) terms;
    WF_UNROLL
    for (int i = 0; i < WF_RUN_LENGTH; i++)
      terms.at[i] = WF_IS_VALID(run, i) ? WF_NAME(part)(run.x[i], part) : 0;
    s.sum[part] += WF_NAME(add_terms)(terms);
    // f16 cannot overflow the plain sum.
    WF_REAL shrunk = WF_X_T == WF_T_F16 ? s.sum[part] * WF_POWER_OF_TWO(-64) : 0;
    WF_UNROLL
    for (int i = 0; i < WF_RUN_LENGTH; i++)
      if (WF_X_T != WF_T_F16) shrunk = WF_MATH(fma)(terms.at[i], WF_POWER_OF_TWO(-64), shrunk);
    s.shrunk[part] = WF_X_T == WF_T_F16 ? shrunk : s.shrunk[part] + shrunk;
  }
  return s;
}

#include "fold/end.h"

#endif
