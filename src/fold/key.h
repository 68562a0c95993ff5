// The order of extremum and arg, as unsigned keys of which the greater always wins. NaN has the
// greatest key. No float has key 0, which therefore means "nothing seen".

#define WF_PICKS_MIN ((WF_VARIANT & WF_PICK_MIN) != 0)
#define WF_TOP_BIT ((WF_WORD)1 << (8 * WF_T_BYTES(WF_REAL_T) - 1))
#define WF_NAN_KEY (~(WF_WORD)0)

// `yes` or `no`. On the host a ?: would stay a branch, and keep its loop from being vectorised.
#if WF_ON_GPU
#define WF_EITHER(type, condition, yes, no) ((condition) ? (yes) : (no))
#else
#define WF_EITHER(type, condition, yes, no) ((no) ^ (((yes) ^ (no)) & (0 - (type)(condition))))
#endif

// What is compared: the value, or its magnitude, which for integers is unsigned.
#if (WF_VARIANT & WF_PICK_ABS) && WF_T_IS_INTEGER(WF_ACC_T)
typedef WF_WORD WF_NAME(measure);
WF_FN WF_WORD WF_NAME(measure_of)(WF_REAL x) { return x > 0 ? (WF_WORD)x : 0 - (WF_WORD)x; }
#elif WF_VARIANT & WF_PICK_ABS
typedef WF_REAL WF_NAME(measure);
WF_FN WF_REAL WF_NAME(measure_of)(WF_REAL x) { return WF_MATH(abs)(x); }
#else
typedef WF_REAL WF_NAME(measure);
WF_FN WF_REAL WF_NAME(measure_of)(WF_REAL x) { return x; }
#endif

#if WF_T_IS_INTEGER(WF_ACC_T)

#define WF_KEY_FLIP                                                             \
  ((WF_T_IS_SIGNED(WF_ACC_T) && !(WF_VARIANT & WF_PICK_ABS) ? WF_TOP_BIT : 0) ^ \
   (WF_PICKS_MIN ? ~(WF_WORD)0 : 0))
WF_FN WF_WORD WF_NAME(key)(WF_NAME(measure) x) { return (WF_WORD)x ^ WF_KEY_FLIP; }
WF_FN WF_NAME(measure) WF_NAME(from_key)(WF_WORD key) {
  return (WF_NAME(measure))(key ^ WF_KEY_FLIP);
}
WF_FN WF_NAME(measure) WF_NAME(better)(WF_NAME(measure) a, WF_NAME(measure) b) {
  return (WF_PICKS_MIN ? b < a : b > a) ? b : a;
}
WF_FN WF_NAME(measure) WF_NAME(worst)(void) { return WF_NAME(from_key)(0); }
#undef WF_KEY_FLIP

#else

WF_FN WF_WORD WF_NAME(key)(WF_REAL x) {
  WF_WORD key = WF_PICKS_MIN ? ~WF_MATH(key)(x) : WF_MATH(key)(x);
  return WF_EITHER(WF_WORD, WF_MATH(is_nan)(x), WF_NAN_KEY, key);
}
WF_FN WF_REAL WF_NAME(from_key)(WF_WORD key) {
  WF_WORD ordered = WF_PICKS_MIN ? ~key : key;
  WF_REAL x = WF_FROM_BITS((ordered & WF_TOP_BIT) != 0 ? ordered ^ WF_TOP_BIT : ~ordered);
  return key == WF_NAN_KEY || key == 0 ? WF_NAN : x;
}
WF_FN WF_REAL WF_NAME(better)(WF_REAL a, WF_REAL b) {
  return WF_PICKS_MIN ? WF_MATH(min)(a, b) : WF_MATH(max)(a, b);
}
WF_FN WF_REAL WF_NAME(worst)(void) { return WF_PICKS_MIN ? WF_INFINITY : -WF_INFINITY; }

#endif

#if WF_PARTS == 1
// The best value of a run. Comparing values first leaves only one key to make.
WF_FN WF_NAME(measure) WF_NAME(best_of)(WF_RUN run) {
#if defined(WF_RUN_WORDS) && WF_T_BYTES(WF_X_T) == 2 && !(WF_VARIANT & WF_PICK_ABS)
  if (WF_IS_FULL(run)) return WF_NAME(packed_extreme)(run, WF_PICKS_MIN);
#endif
  WF_NAME(measure) best = WF_NAME(worst)();
  WF_UNROLL
  for (int i = 0; i < WF_RUN_LENGTH; i++) {
    WF_NAME(measure) x = WF_NAME(measure_of)(WF_NAME(part)(run.x[i], 0));
    if (WF_IS_VALID(run, i)) best = i == 0 ? x : WF_NAME(better)(best, x);
  }
  return best;
}
#endif

#undef WF_PICKS_MIN
