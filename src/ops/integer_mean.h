// mean of integers, from a 128-bit sum. The accumulator is the type of the division: f32 or f64.
// ops/mean.h declares the operation.
#ifdef WF_DESCRIBING

#define WF_VARIANTS(t)                               \
  WF_FOR(mean, WF_KEEPS_INTEGERS *WF_T_IS_FLOAT(t) * \
                   (WF_BIT(WF_MEAN_UNSIGNED) | WF_BIT(WF_MEAN_SIGNED)))
#define WF_TRAITS(variant) WF_ASSOCIATIVE
#define WF_INPUT_T(t, variant) WF_PASTE(WF_MEAN_INPUT_, variant)
#define WF_MEAN_INPUT_0 WF_T_U64
#define WF_MEAN_INPUT_1 WF_T_I64

#else

#include "fold/begin.h"

#define WF_STATE(FIELD, ARRAY) FIELD(wf_u64, count) FIELD(wf_u64, low) FIELD(wf_u64, high)
#include "fold/state.h"

WF_FN WF_NAME(state) WF_NAME(identity)(wf_params p) {
  WF_NAME(state) s = {0, 0, 0};
  return s;
}

WF_FN WF_NAME(state) WF_NAME(merge)(WF_NAME(state) a, WF_NAME(state) b, wf_params p) {
  a.count += b.count;
  a.low += b.low;
  a.high += b.high + (a.low < b.low ? 1 : 0);
  return a;
}

// The state of `count` values whose sum, or its two's complement, is `sum`.
WF_FN WF_NAME(state) WF_NAME(of_sum)(wf_u64 sum, wf_u64 count) {
  WF_NAME(state) s = {count, sum, WF_T_IS_SIGNED(WF_X_T) ? 0 - (sum >> 63) : 0};
  return s;
}

WF_FN WF_NAME(state) WF_NAME(step)(WF_NAME(state) s, WF_ITEM item, wf_params p) {
  return WF_NAME(merge)(s, WF_NAME(of_sum)((wf_u64)item.x, 1), p);
}

WF_FN wf_number WF_NAME(finish)(WF_NAME(state) s, wf_params p, int output) {
  bool negative = (wf_i64)s.high < 0;
  wf_u64 low = negative ? 0 - s.low : s.low;
  wf_u64 high = negative ? ~s.high + (s.low == 0 ? 1 : 0) : s.high;
  WF_REAL sum = (WF_REAL)low;
  if (high != 0) sum += (WF_REAL)high * WF_POWER_OF_TWO(64);
  return WF_NAME(number)((negative ? -sum : sum) / (WF_REAL)s.count, 0);
}

#if WF_T_BYTES(WF_X_T) <= 4
#define WF_HAS_RUN
WF_FN WF_NAME(state) WF_NAME(run)(WF_NAME(state) s, WF_RUN run, wf_params p) {
#if WF_T_BYTES(WF_X_T) <= 2
  wf_i32 sum = (wf_i32)WF_NAME(narrow_sum)(run);
#else
  wf_i64 sum = 0;
  WF_UNROLL
  for (int i = 0; i < WF_RUN_LENGTH; i++) sum += WF_IS_VALID(run, i) ? run.x[i] : 0;
#endif
  return WF_NAME(merge)(s, WF_NAME(of_sum)((wf_u64)sum, (wf_u64)wf_popcount_u32(run.valid)), p);
}
#endif

#include "fold/end.h"

#endif
