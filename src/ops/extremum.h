// min, max, absmin and absmax. The accumulator is the input's value type.
#ifdef WF_DESCRIBING

#define HAS_SIGN(t) (WF_T_IS_SIGNED(t) || WF_T_IS_FLOAT(t))
#define WF_ORDERS(t, bits)                                                                 \
  (WF_FOR(max, WF_BIT((bits) | WF_PICK_MAX)) | WF_FOR(min, WF_BIT((bits) | WF_PICK_MIN)) | \
   WF_FOR(absmax, WF_BIT((bits) | HAS_SIGN(t) * WF_PICK_ABS | WF_PICK_MAX)) |              \
   WF_FOR(absmin, WF_BIT((bits) | HAS_SIGN(t) * WF_PICK_ABS | WF_PICK_MIN)))
#define WF_VARIANTS(t) \
  (WF_ORDERS(t, 0) |   \
   WF_KEEPS_F64 * ((t) == WF_T_F32 || (t) == WF_T_C64) * WF_ORDERS(t, WF_PICK_WIDE))
#define WF_TRAITS(variant) (WF_COMPARES | WF_HAS_START | WF_IS_CHEAP)

static void adapt_extremum(const wf_request *request, wf_fold_choice *fold,
                           wf_fold_choice *exact_fold) {
  // An unsigned integer is its own magnitude.
  if (wf_is_integer(request->input) && !wf_is_signed(request->input)) fold->variant &= ~WF_PICK_ABS;
  if (!wf_is_integer(request->input) && !wf_needs_f64(request->input) &&
      wf_needs_f64(request->result))
    fold->variant |= WF_PICK_WIDE;
}

WF_DESCRIPTOR(min) = {
    .summary = "the least value",
    .job = WF_REDUCES,
    .inputs = WF_ALL_DTYPES,
    .typing = WF_TYPING_KEEP,
    .identity = WF_IDENTITY_ERROR,
    .bound = WF_GREATEST_INPUT,
    .options = WF_OPT(EXACT) | WF_OPT(INITIAL),
    .fold = {WF_FOLD_EXTREMUM, WF_PICK_MIN},
    .adapt = adapt_extremum,
};

WF_DESCRIPTOR(max) = {
    .summary = "the greatest value",
    .job = WF_REDUCES,
    .inputs = WF_ALL_DTYPES,
    .typing = WF_TYPING_KEEP,
    .identity = WF_IDENTITY_ERROR,
    .bound = WF_LEAST_INPUT,
    .options = WF_OPT(EXACT) | WF_OPT(INITIAL),
    .fold = {WF_FOLD_EXTREMUM, WF_PICK_MAX},
    .adapt = adapt_extremum,
};

WF_DESCRIPTOR(absmin) = {
    .summary = "the least magnitude",
    .job = WF_REDUCES,
    .inputs = WF_REALS,
    .typing = WF_TYPING_MAGNITUDE,
    .identity = WF_IDENTITY_ERROR,
    .bound = WF_GREATEST_INPUT,
    .options = WF_OPT(EXACT) | WF_OPT(INITIAL),
    .fold = {WF_FOLD_EXTREMUM, WF_PICK_ABS | WF_PICK_MIN},
    .adapt = adapt_extremum,
};

WF_DESCRIPTOR(absmax) = {
    .summary = "the greatest magnitude",
    .job = WF_REDUCES,
    .inputs = WF_REALS,
    .typing = WF_TYPING_MAGNITUDE,
    .identity = WF_IDENTITY_ZERO,
    .bound = WF_LEAST_INPUT,
    .options = WF_OPT(EXACT) | WF_OPT(INITIAL),
    .fold = {WF_FOLD_EXTREMUM, WF_PICK_ABS | WF_PICK_MAX},
    .adapt = adapt_extremum,
};

#else

#include "fold/begin.h"
#include "fold/key.h"

#define WF_STATE(FIELD, ARRAY) ARRAY(WF_WORD, key, WF_PARTS)
#include "fold/state.h"

WF_FN WF_NAME(state) WF_NAME(identity)(wf_params p) {
  WF_NAME(state) s = {{0}};
  return s;
}

WF_FN WF_NAME(state) WF_NAME(merge)(WF_NAME(state) a, WF_NAME(state) b, wf_params p) {
  bool b_wins = b.key[0] > a.key[0];
#if WF_PARTS == 2
  b_wins |= (b.key[0] == a.key[0]) & (b.key[1] > a.key[1]);
#endif
  WF_UNROLL
  for (int part = 0; part < WF_PARTS; part++)
    a.key[part] = WF_EITHER(WF_WORD, b_wins, b.key[part], a.key[part]);
  return a;
}

WF_FN WF_NAME(state) WF_NAME(single)(WF_NAME(measure) real, WF_NAME(measure) imaginary) {
  WF_NAME(state) s;
  s.key[0] = WF_NAME(key)(real);
#if WF_PARTS == 2
  s.key[1] = WF_NAME(key)(imaginary);
  bool nan = (s.key[0] == WF_NAN_KEY) | (s.key[1] == WF_NAN_KEY);
  s.key[0] = WF_EITHER(WF_WORD, nan, WF_NAN_KEY, s.key[0]);
  s.key[1] = WF_EITHER(WF_WORD, nan, WF_NAN_KEY, s.key[1]);
#endif
  return s;
}

WF_FN WF_NAME(state) WF_NAME(step)(WF_NAME(state) s, WF_ITEM item, wf_params p) {
  WF_NAME(measure) real = WF_NAME(measure_of)(WF_NAME(part)(item.x, 0));
  WF_NAME(measure) imaginary = WF_NAME(measure_of)(WF_NAME(part)(item.x, 1));
  return WF_NAME(merge)(s, WF_NAME(single)(real, imaginary), p);
}

// With WF_PICK_ABS, `initial` is a magnitude already.
#if WF_VARIANT & WF_PICK_WIDE

WF_FN wf_u64 WF_NAME(wide_key)(wf_f64 x) {
  return (WF_VARIANT & WF_PICK_MIN) ? ~wf_key_f64(x) : wf_key_f64(x);
}

WF_FN wf_number WF_NAME(finish)(WF_NAME(state) s, wf_params p, int output) {
  const wf_u64 nan = (wf_u64)0x7ff80000u << 32;
  bool is_empty = s.key[0] == 0, is_absmax = WF_VARIANT == (WF_PICK_WIDE | WF_PICK_ABS);
  wf_f64 re = is_empty && is_absmax ? 0 : (wf_f64)WF_NAME(from_key)(s.key[0]);
  wf_f64 im = WF_PARTS == 2 ? (wf_f64)WF_NAME(from_key)(s.key[WF_PARTS - 1]) : 0;
  wf_f64 initial_re = wf_f64_from_bits(p.real), initial_im = wf_f64_from_bits(p.imaginary);
  bool re_is_better = WF_NAME(wide_key)(initial_re) > WF_NAME(wide_key)(re);
  bool im_is_better = WF_NAME(wide_key)(initial_im) > WF_NAME(wide_key)(im);
  bool is_better = re_is_better | ((p.real == wf_bits_f64(re)) & im_is_better);
  bool initial_wins = (p.given != 0) & (is_empty | (is_better & (s.key[0] != WF_NAN_KEY)));
  bool re_is_nan = wf_is_nan_f64(initial_re);
  if (re_is_nan | wf_is_nan_f64(initial_im))
    return wf_number_of(WF_T_F64, nan, WF_PARTS == 2 ? nan : 0);
  return wf_number_of(WF_T_F64, WF_EITHER(wf_u64, initial_wins, p.real, wf_bits_f64(re)),
                      WF_EITHER(wf_u64, initial_wins, p.imaginary, wf_bits_f64(im)));
}

#else

WF_FN wf_number WF_NAME(finish)(WF_NAME(state) s, wf_params p, int output) {
  WF_NAME(state)
  initial = WF_NAME(single)((WF_NAME(measure))WF_NAME(parameter)(p, 0),
                            (WF_NAME(measure))WF_NAME(parameter)(p, 1));
  WF_UNROLL
  for (int part = 0; part < WF_PARTS; part++)
    initial.key[part] = WF_EITHER(WF_WORD, p.given != 0, initial.key[part], 0);
  s = WF_NAME(merge)(s, initial, p);
#if (WF_VARIANT & WF_PICK_ABS) && WF_T_IS_INTEGER(WF_ACC_T)
  return wf_number_u64(WF_NAME(from_key)(s.key[0]));
#else
  if (WF_VARIANT == (WF_PICK_ABS | WF_PICK_MAX) && s.key[0] == 0) return WF_NAME(number)(0, 0);
  return WF_NAME(number)(WF_NAME(from_key)(s.key[0]), WF_NAME(from_key)(s.key[WF_PARTS - 1]));
#endif
}

#endif

#if WF_PARTS == 1
#define WF_HAS_RUN
WF_FN WF_NAME(state) WF_NAME(run)(WF_NAME(state) s, WF_RUN run, wf_params p) {
  return WF_NAME(merge)(s, WF_NAME(single)(WF_NAME(best_of)(run), 0), p);
}

#if WF_ON_GPU
#define WF_HAS_WARP
WF_FN WF_NAME(state) WF_NAME(warp)(wf_group g, WF_NAME(state) s, wf_params p) {
  s.key[0] = WF_WORD_MATH(warp_max)(g, s.key[0]);
  return s;
}
#endif
#endif

#include "fold/end.h"

#endif
