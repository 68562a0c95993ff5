// The gradients of var, std, and norm with `ord` 2, in exact mode. They start from the sums of the
// exact norms.
#ifdef WF_DESCRIBING

#define WF_VARIANTS(t)                 \
  (WF_KEEPS_EXACT * WF_T_IS_FLOAT(t) * \
   (WF_FOR(norm_backward, WF_BIT(0)) | WF_KEEPS_SPREAD_BACKWARD * WF_BIT(WF_EXACT_NORMS_CENTRED)))
#define WF_TRAITS(variant) (WF_SAME_BITS | WF_ASSOCIATIVE)

#else

#include "fold/begin.h"
#include "fold/exact/term.h"
#include "fold/gradient.h"
#include "fold/exact/result.h"

#define WF_HAS_LARGE_STATE
#include "fold/exact/norm_sums.h"

WF_FN WF_NAME(state) WF_NAME(step)(WF_NAME(state) s, WF_ITEM item, wf_params p) {
  const WF_NAME(terms) x = {{WF_EXACT_REAL(WF_X_T, item.x)}};
  return WF_NAME(add_values)(s, x, x, 1, 1);
}

#define WF_HAS_RUN
WF_FN WF_NAME(state) WF_NAME(run)(WF_NAME(state) s, WF_RUN run, wf_params p) {
  WF_NAME(terms) x;
  WF_EACH_TERM
  for (int i = 0; i < WF_RUN_LENGTH; i++)
    x.at[i] = WF_PICK(WF_IS_VALID(run, i), WF_EXACT_REAL(WF_X_T, run.x[i]), 0);
  return WF_NAME(add_values)(s, x, x, run.valid, WF_RUN_LENGTH);
}

// Nothing asks for it: a gradient has no partial states.
WF_FN wf_number WF_NAME(finish)(WF_NAME(state) s, wf_params p, int output) {
  return WF_MATH(number)(0);
}

// The gradient is (x * scale - pivot - rest) * first * second. Their product may be out of range.
typedef struct {
  WF_REAL scale, pivot, rest, first, second;
} WF_NAME(statistics);

WF_FN WF_NAME(statistics) WF_NAME(prepare)(WF_NAME(state) s, wf_params p) {
  const WF_NAME(means) m = WF_NAME(means_of)(s, p);
  const int power = WF_NAME(power_for)(s.peak);
  const WF_REAL count = (WF_REAL)s.count, gradient = WF_NAME(flushed)(WF_NAME(result_gradient)(p));
  const WF_REAL freedom = WF_IS_CENTRED ? count - WF_NAME(flushed)(WF_NAME(parameter)(p, 0)) : 1;
  WF_NAME(statistics) slice = {WF_POWER_OF_TWO(power), m.pivot, m.rest, 0, gradient};
  if (!WF_NAME(is_finite)(s) || !(freedom > 0)) {
    // An infinite norm leaves 0 at the finite positions.
    if (WF_IS_CENTRED || s.peak != WF_MATH(bits)(WF_INFINITY)) slice.first = WF_NAN;
  } else if (WF_IS_CENTRED && !(p.given & WF_NORMS_OF_STD)) {
    const WF_REAL unit = WF_NAME(quotient)(2, freedom) * WF_POWER_OF_TWO(-power / 2);
    // Equal values are exactly their mean, which the rounded pivot may miss.
    slice.first = WF_NAME(flushed)((m.size > 0 ? WF_NAME(flushed)(unit) : 0) * gradient);
    slice.second = WF_POWER_OF_TWO(power / 2 - power);
  } else if (m.size > 0) {
    slice.first = WF_NAME(inverse_root)(m.size) * WF_NAME(inverse_root)(count * freedom);
  }
  return slice;
}

#define WF_MAP_OUTPUTS 1
WF_FN wf_number WF_NAME(map)(WF_NAME(statistics) slice, WF_ITEM item, wf_params p, int output) {
  WF_REAL gap = WF_NAME(scaled_less)(WF_EXACT_REAL(WF_X_T, item.x), slice.scale,
                                     WF_IS_CENTRED ? slice.pivot : 0);
  if (WF_IS_CENTRED) gap -= slice.rest;
  const WF_REAL product = WF_NAME(flushed)(WF_NAME(flushed)(gap) * slice.first);
  return WF_NAME(map_result)(WF_NAME(flushed)(product * slice.second), p);
}

WF_FN wf_number WF_NAME(left_out)(wf_params p, int output) { return WF_MATH(number)(0); }

#include "fold/end.h"

#endif
