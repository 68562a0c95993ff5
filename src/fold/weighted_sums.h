// The fold of sum, mean, var and std with `weights`, which their gradients share.
//
// var keeps power sums around a pivot, which each merge moves to the mean by the weights'
// magnitudes. So an offset cancels before anything is rounded, and no sum of signed weights is
// divided by.

#if WF_VARIANT == WF_WEIGHTED_SUM
#define WF_STATE(FIELD, ARRAY) ARRAY(WF_REAL, sum, WF_PARTS)
#elif WF_VARIANT == WF_WEIGHTED_MEAN
#define WF_STATE(FIELD, ARRAY) FIELD(WF_REAL, weight) ARRAY(WF_REAL, sum, WF_PARTS)
#else
// `sum` and `squares` are of the distances from the pivot, and `mass` is of the weights'
// magnitudes.
#define WF_STATE(FIELD, ARRAY)  \
  FIELD(WF_REAL, weight)        \
  ARRAY(WF_REAL, sum, WF_PARTS) \
  FIELD(WF_REAL, mass) FIELD(WF_REAL, squares) ARRAY(WF_REAL, pivot, WF_PARTS)
#endif
#include "fold/state.h"

WF_FN WF_NAME(state) WF_NAME(identity)(wf_params p) {
  WF_NAME(state) s = WF_ZEROS;
  return s;
}

#if WF_VARIANT == WF_WEIGHTED_SPREAD
// The same sums, measured from another pivot.
WF_FN WF_NAME(state) WF_NAME(moved)(WF_NAME(state) s, WF_REAL pivot, int part) {
  const WF_REAL gap = s.pivot[part] - pivot, sum = s.sum[part] + gap * s.weight;
  s.squares += gap * (s.sum[part] + sum);
  s.sum[part] = sum;
  s.pivot[part] = pivot;
  return s;
}
#endif

WF_FN WF_NAME(state) WF_NAME(merge)(WF_NAME(state) a, WF_NAME(state) b, wf_params p) {
#if WF_VARIANT == WF_WEIGHTED_SPREAD
  const WF_REAL mass = a.mass + b.mass, share = b.mass / WF_PICK(mass > 0, mass, 1);
  WF_UNROLL
  for (int part = 0; part < WF_PARTS; part++) {
    const WF_REAL between = a.pivot[part] + (b.pivot[part] - a.pivot[part]) * share;
    const WF_REAL pivot = WF_PICK(a.mass > 0, between, b.pivot[part]);
    a = WF_NAME(moved)(a, pivot, part);
    b = WF_NAME(moved)(b, pivot, part);
  }
  a.mass = mass;
  a.squares += b.squares;
#endif
#if WF_VARIANT != WF_WEIGHTED_SUM
  a.weight += b.weight;
#endif
  WF_UNROLL
  for (int part = 0; part < WF_PARTS; part++) a.sum[part] += b.sum[part];
  return a;
}

WF_FN WF_NAME(state) WF_NAME(step)(WF_NAME(state) s, WF_ITEM item, wf_params p) {
  const bool weighs = WF_NAME(weighs)(item.y, p);
  const WF_REAL weight = WF_PICK(weighs, WF_NAME(weight)(item.y), 0);
  WF_NAME(state) one = WF_ZEROS;
  WF_UNROLL
  for (int part = 0; part < WF_PARTS; part++) {
    const WF_REAL x = WF_PICK(weighs, WF_NAME(part)(item.x, part), 0);
#if WF_VARIANT == WF_WEIGHTED_SPREAD
    one.pivot[part] = x;
    one.mass = WF_MATH(abs)(weight);
#else
    one.sum[part] = weight * x;
#endif
  }
#if WF_VARIANT != WF_WEIGHTED_SUM
  one.weight = weight;
#endif
  return WF_NAME(merge)(s, one, p);
}

WF_FN WF_NAME(terms) WF_NAME(times)(WF_NAME(terms) a, WF_NAME(terms) b) {
  WF_UNROLL
  for (int i = 0; i < WF_RUN_LENGTH; i++) a.at[i] *= b.at[i];
  return a;
}

#define WF_HAS_RUN
WF_FN WF_NAME(state) WF_NAME(run)(WF_NAME(state) s, WF_RUN run, wf_params p) {
  WF_NAME(state) whole = WF_ZEROS;
  WF_NAME(terms) weights, sizes;
  WF_UNROLL
  for (int i = 0; i < WF_RUN_LENGTH; i++) {
    if (!WF_NAME(weighs)(run.y[i], p)) run.valid &= ~(1u << i);
    weights.at[i] = WF_IS_VALID(run, i) ? WF_NAME(weight)(run.y[i]) : 0;
    sizes.at[i] = WF_MATH(abs)(weights.at[i]);
  }
#if WF_VARIANT != WF_WEIGHTED_SUM
  whole.weight = WF_NAME(add_terms)(weights);
#endif
  WF_UNROLL
  for (int part = 0; part < WF_PARTS; part++) {
    WF_NAME(terms) values;
    WF_REAL pivot = 0, heaviest = 0;
    WF_UNROLL
    for (int i = 0; i < WF_RUN_LENGTH; i++) {
      values.at[i] = WF_IS_VALID(run, i) ? WF_NAME(part)(run.x[i], part) : 0;
      pivot = sizes.at[i] > heaviest ? values.at[i] : pivot;
      heaviest = sizes.at[i] > heaviest ? sizes.at[i] : heaviest;
    }
#if WF_VARIANT == WF_WEIGHTED_SPREAD
    // From the heaviest value, the squares cancel by no more than the run's length.
    WF_UNROLL
    for (int i = 0; i < WF_RUN_LENGTH; i++) values.at[i] -= pivot;
    whole.pivot[part] = pivot;
    whole.mass = WF_NAME(add_terms)(sizes);
    whole.squares += WF_NAME(add_terms)(WF_NAME(times)(WF_NAME(times)(weights, values), values));
#endif
    whole.sum[part] = WF_NAME(add_terms)(WF_NAME(times)(weights, values));
  }
  return WF_NAME(merge)(s, whole, p);
}

#if WF_VARIANT == WF_WEIGHTED_SPREAD
WF_FN WF_REAL WF_NAME(variance)(WF_NAME(state) s, wf_params p) {
  WF_UNROLL
  for (int part = 0; part < WF_PARTS; part++) s.squares -= s.sum[part] * (s.sum[part] / s.weight);
  // With no negative weight, only rounding can take it below 0.
  const WF_REAL squares = WF_PICK((s.squares <= 0) & (s.weight == s.mass), 0, s.squares);
  const WF_REAL freedom = s.weight - WF_NAME(parameter)(p, 0);
  return WF_PICK((freedom > 0) & (s.weight > 0), squares / freedom, WF_NAN);
}
#endif

WF_FN wf_number WF_NAME(finish)(WF_NAME(state) s, wf_params p, int output) {
#if WF_VARIANT == WF_WEIGHTED_SPREAD
  const WF_REAL variance = WF_NAME(variance)(s, p);
  return WF_MATH(number)(
      WF_PICK((p.given & WF_WEIGHTED_ROOT) != 0, WF_MATH(sqrt)(variance), variance));
#else
  WF_UNROLL
  for (int part = 0; part < WF_PARTS; part++) {
#if WF_VARIANT == WF_WEIGHTED_MEAN
    s.sum[part] = WF_PICK(s.weight != 0, s.sum[part] / s.weight, WF_NAN);
#else
    if (p.given & WF_WEIGHTED_HAS_INITIAL) s.sum[part] += WF_NAME(parameter)(p, part);
#endif
  }
  return WF_NAME(number)(s.sum[0], s.sum[WF_PARTS - 1]);
#endif
}
