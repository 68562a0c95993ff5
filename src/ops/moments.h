// var and std. Values are measured from a pivot, itself one of them, so that a large common
// offset cancels exactly before anything is rounded. `count` is a float: it only weighs means.
//
// The arithmetic here is for ordinary data. Each result of it is checked, and redone by
// fold/moments_range.h where its squares have overflowed or underflowed.
#ifdef WF_DESCRIBING

#define VAR_AND_STD(bits) \
  (WF_FOR(var, WF_BIT((bits) | WF_MOMENTS_VAR)) | WF_FOR(std, WF_BIT((bits) | WF_MOMENTS_STD)))
#define WF_VARIANTS(t)                    \
  (!WF_T_IS_INTEGER(t) * VAR_AND_STD(0) | \
   WF_KEEPS_INTEGERS * ((t) == WF_T_F32) * VAR_AND_STD(WF_MOMENTS_SHRUNK))
#define WF_TRAITS(variant) 0

// Only a device without f64 adds up 64-bit integers in f32.
static void adapt_moments(const wf_request *request, wf_fold_choice *fold,
                          wf_fold_choice *exact_fold) {
  bool in_f32 = !request->widened && !wf_needs_f64(request->result);
  if (in_f32 && (request->input == WF_I64 || request->input == WF_U64))
    fold->variant |= WF_MOMENTS_SHRUNK;
}

WF_DESCRIPTOR(var) = {
    .summary = "the variance",
    .job = WF_REDUCES,
    .inputs = WF_ALL_DTYPES,
    .typing = WF_TYPING_SPREAD,
    .identity = WF_IDENTITY_NAN,
    .options = WF_OPT(EXACT) | WF_OPT(CORRECTION),
    .tensors = {WF_WEIGHTS_USE},
    .widens_integers = true,
    .weighted_variant = WF_WEIGHTED_SPREAD,
    .fold = {WF_FOLD_MOMENTS, WF_MOMENTS_VAR},
    .exact_fold = {WF_FOLD_EXACT_WIDE, WF_EXACT_VAR},
    .adapt = adapt_moments,
};

WF_DESCRIPTOR(std) = {
    .summary = "the standard deviation",
    .job = WF_REDUCES,
    .inputs = WF_ALL_DTYPES,
    .typing = WF_TYPING_SPREAD,
    .identity = WF_IDENTITY_NAN,
    .options = WF_OPT(EXACT) | WF_OPT(CORRECTION),
    .tensors = {WF_WEIGHTS_USE},
    .widens_integers = true,
    .weighted_variant = WF_WEIGHTED_SPREAD,
    .fold = {WF_FOLD_MOMENTS, WF_MOMENTS_STD},
    .exact_fold = {WF_FOLD_EXACT_WIDE, WF_EXACT_STD},
    .adapt = adapt_moments,
};

#else

#include "fold/begin.h"

// `squares` is the sum of the squared distances from the mean, unless it is negative: see
// fold/moments_range.h. `mean` is less the pivot.
#define WF_STATE(FIELD, ARRAY) \
  FIELD(WF_REAL, count)        \
  FIELD(WF_REAL, squares)      \
  ARRAY(WF_REAL, pivot, WF_PARTS) ARRAY(WF_REAL, mean, WF_PARTS)
#include "fold/state.h"

WF_FN WF_REAL WF_NAME(value)(WF_X x, int part) {
  WF_REAL value = WF_NAME(part)(x, part);
  return (WF_VARIANT & WF_MOMENTS_SHRUNK) ? value * WF_POWER_OF_TWO(-32) : value;
}

WF_FN WF_NAME(state) WF_NAME(identity)(wf_params p) {
  WF_NAME(state) s = WF_ZEROS;
  return s;
}

WF_FN WF_REAL WF_NAME(first_of)(WF_RUN run, int part) {
  WF_REAL first = 0;
  WF_UNROLL
  for (int i = WF_RUN_LENGTH - 1; i >= 0; i--)
    first = WF_IS_VALID(run, i) ? WF_NAME(value)(run.x[i], part) : first;
  return first;
}

WF_FN WF_REAL WF_NAME(gap)(WF_NAME(state) a, WF_NAME(state) b, int part) {
  return (b.pivot[part] - a.pivot[part]) + (b.mean[part] - a.mean[part]);
}

WF_FN WF_NAME(state) WF_NAME(fast_merge)(WF_NAME(state) a, WF_NAME(state) b) {
  WF_REAL count = a.count + b.count;
  WF_REAL share = b.count * WF_MATH(reciprocal)(count), weight = a.count * share;
  bool both = a.count != 0 && b.count != 0;
  a.squares += b.squares;
  WF_UNROLL
  for (int part = 0; part < WF_PARTS; part++) {
    WF_REAL gap = WF_NAME(gap)(a, b, part);
    a.squares += both ? gap * weight * gap : 0;
    a.mean[part] = both ? a.mean[part] + gap * share : a.mean[part] + b.mean[part];
    a.pivot[part] = a.count != 0 ? a.pivot[part] : b.pivot[part];
  }
  a.count = count;
  return a;
}

WF_FN WF_NAME(state) WF_NAME(fast_step)(WF_NAME(state) s, WF_ITEM item) {
  WF_REAL share = WF_MATH(reciprocal)(s.count + 1);
  WF_UNROLL
  for (int part = 0; part < WF_PARTS; part++) {
    WF_REAL x = WF_NAME(value)(item.x, part);
    s.pivot[part] = s.count != 0 ? s.pivot[part] : x;
    WF_REAL gap = (x - s.pivot[part]) - s.mean[part], move = gap * share;
    s.mean[part] += move;
    s.squares += gap * (gap - move);
  }
  s.count += 1;
  return s;
}

// Integers, and floats with a much narrower range than the accumulator's, never leave it.
#define WF_MAY_LEAVE_RANGE (WF_X_T == WF_ACC_T || (WF_X_T == WF_T_BF16 && WF_ACC_T == WF_T_F32))
#define WF_ORDINARY_EXPONENT (WF_REAL_T == WF_T_F32 ? WF_MOMENTS_RANGE_F32 : WF_MOMENTS_RANGE_F64)

// Whether the sum of squares is far enough from both ends of the range to have lost nothing.
WF_FN bool WF_NAME(is_ordinary)(WF_NAME(state) s) {
  WF_REAL least = WF_POWER_OF_TWO(-WF_ORDINARY_EXPONENT),
          most = WF_POWER_OF_TWO(WF_ORDINARY_EXPONENT);
  return (s.squares >= s.count * least) & (s.squares <= most);
}

#include "fold/moments_range.h"

#define WF_HAS_FAST_FORMS
// A sum that is not ordinary may still be right: 0 for constant data, or NaN for data that holds an
// infinity or a NaN. These two tell such sums from those that left the range.
WF_FN bool WF_NAME(step_failed)(WF_NAME(state) result, WF_ITEM item) {
  bool differs = false, is_far = false;
  WF_UNROLL
  for (int part = 0; part < WF_PARTS; part++) {
    WF_REAL x = WF_NAME(value)(item.x, part), distance = WF_MATH(abs)(x - result.pivot[part]);
    differs |= distance != 0;
    bool is_finite = WF_MATH(abs)(x) < WF_INFINITY;
    is_far |= (distance > WF_POWER_OF_TWO(WF_ORDINARY_EXPONENT / 2 - 4)) & is_finite;
  }
  return (differs & (result.squares < 1)) | is_far;
}

WF_FN bool WF_NAME(merge_failed)(WF_NAME(state) result, WF_NAME(state) a, WF_NAME(state) b) {
  bool is_plain = (a.squares >= 0) & (b.squares >= 0);
#if WF_ON_GPU
  if (is_plain & WF_NAME(is_ordinary)(result)) return false;
#endif
  bool is_constant = result.squares == 0, has_variance = (a.count != 0) & (b.count != 0);
  WF_UNROLL
  for (int part = 0; part < WF_PARTS; part++) {
    is_constant &= WF_NAME(gap)(a, b, part) == 0;
    has_variance &= WF_MATH(abs)(a.mean[part]) < WF_INFINITY;
    has_variance &= WF_MATH(abs)(b.mean[part]) < WF_INFINITY;
  }
  return has_variance & !(is_plain & (WF_NAME(is_ordinary)(result) | is_constant));
}

WF_FN WF_NAME(state) WF_NAME(merge)(WF_NAME(state) a, WF_NAME(state) b, wf_params p) {
  WF_NAME(state) merged = WF_NAME(fast_merge)(a, b);
#if WF_MAY_LEAVE_RANGE
  if (WF_NAME(merge_failed)(merged, a, b))
    return WF_NAME(rescaled_merge)(WF_NAME(copy)(a), WF_NAME(copy)(b), p.given != 0);
#endif
  return merged;
}

WF_FN WF_NAME(state) WF_NAME(step)(WF_NAME(state) s, WF_ITEM item, wf_params p) {
  WF_NAME(state) next = WF_NAME(fast_step)(s, item);
#if WF_MAY_LEAVE_RANGE
  if (s.squares < 0 || (!WF_NAME(is_ordinary)(next) && WF_NAME(step_failed)(next, item)))
    return WF_NAME(rescaled_merge)(WF_NAME(copy)(s), WF_NAME(fast_step)(WF_NAME(identity)(p), item),
                                   p.given != 0);
#endif
  return next;
}

#if WF_ON_GPU && WF_HAS_REDUX && WF_HAS_INDEPENDENT_WARPS
#define WF_HAS_WARP
WF_COLD_FN WF_NAME(state) WF_NAME(merge_lanes)(WF_NAME(state) s, wf_u32 given) {
  wf_params p = WF_ZEROS;
  p.given = given;
  union {
    WF_NAME(state) state;
    wf_u32 word[sizeof(WF_NAME(state)) / 4];
  } other;
  WF_NO_UNROLL
  for (wf_u32 mask = 1; mask < WF_WARP_SIZE; mask *= 2) {
    other.state = s;
    WF_UNROLL
    for (wf_u32 i = 0; i < sizeof s / 4; i++)
      other.word[i] = wf_shuffle_word_xor(other.word[i], mask);
    s = WF_NAME(merge)(s, other.state, p);
  }
  other.state = s; // the lanes' pivots differ
  WF_UNROLL
  for (wf_u32 i = 0; i < sizeof s / 4; i++) other.word[i] = wf_shuffle_word(other.word[i], 0);
  return other.state;
}

// The mean first and then the distances from it, so that the range is checked once, and not at each
// level of a tree. Any lane's pivot will do, and an empty state's has the least bits.
WF_FN WF_NAME(state) WF_NAME(warp)(wf_group g, WF_NAME(state) s, wf_params p) {
  WF_NAME(state) whole;
  whole.count = WF_MATH(warp_sum)(g, s.count);
  WF_REAL share = s.count * WF_MATH(reciprocal)(whole.count > 0 ? whole.count : 1);
  WF_REAL squares = WF_MAY_LEAVE_RANGE && s.squares < 0 ? WF_NAN : s.squares;
  WF_UNROLL
  for (int part = 0; part < WF_PARTS; part++) {
    whole.pivot[part] = WF_FROM_BITS(WF_WORD_MATH(warp_max)(g, WF_MATH(bits)(s.pivot[part])));
    WF_REAL gap = s.count != 0 ? (s.pivot[part] - whole.pivot[part]) + s.mean[part] : 0;
    whole.mean[part] = WF_MATH(warp_sum)(g, gap * share);
    gap -= whole.mean[part];
    squares += gap * s.count * gap;
  }
  whole.squares = WF_MATH(warp_sum)(g, squares);
  if (!WF_MAY_LEAVE_RANGE || WF_NAME(is_ordinary)(whole)) return whole;
  return WF_NAME(merge_lanes)(WF_NAME(copy)(s), p.given);
}
#endif

WF_FN wf_number WF_NAME(finish)(WF_NAME(state) s, wf_params p, int output) {
  bool is_root = WF_MAY_LEAVE_RANGE && s.squares < 0;
  WF_REAL squares = is_root ? 1 : s.squares, root = is_root ? -s.squares : 1;
  WF_REAL freedom = s.count - WF_NAME(parameter)(p, 0);
  WF_REAL variance = freedom > 0 && s.count > 0 ? squares / freedom : WF_NAN;
  // An infinite element leaves no finite mean, and no variance.
  WF_UNROLL
  for (int part = 0; part < WF_PARTS; part++)
    variance = WF_MATH(abs)(s.mean[part]) < WF_INFINITY ? variance : WF_NAN;
  WF_REAL result = (WF_VARIANT & WF_MOMENTS_STD) ? WF_MATH(sqrt)(variance) : variance * root * root;
  if (WF_VARIANT & WF_MOMENTS_SHRUNK)
    result *= WF_POWER_OF_TWO((WF_VARIANT & WF_MOMENTS_STD) ? 32 : 64);
  return WF_MATH(number)(result * root * root);
}

// The state of a run alone, whose `mean` and `squares` are those of the values times `scale`.
WF_FN WF_NAME(state) WF_NAME(state_of_run)(WF_RUN run, WF_REAL scale) {
  WF_NAME(state) whole = WF_ZEROS;
  wf_u32 count = (wf_u32)wf_popcount_u32(run.valid);
  whole.count = (WF_REAL)count;
  WF_REAL share =
      count == WF_RUN_LENGTH ? (WF_REAL)1 / WF_RUN_LENGTH : WF_MATH(reciprocal)(whole.count);
#if WF_T_IS_INTEGER(WF_X_T) && WF_T_BYTES(WF_X_T) <= 2
  // Integer sums are exact, and spare a conversion for each element.
  wf_i32 sum = (wf_i32)WF_NAME(narrow_sum)(run);
  WF_NAME(narrow_squares) squares = 0;
  WF_UNROLL
  for (int i = 0; i < WF_RUN_LENGTH; i++)
    squares += WF_IS_VALID(run, i) ? (wf_u32)(run.x[i] * run.x[i]) : 0;
  wf_i32 pivot = sum / WF_RUN_LENGTH;
  if (count != WF_RUN_LENGTH) pivot = sum / (wf_i32)count;
  whole.pivot[0] = (WF_REAL)pivot;
  whole.mean[0] = (WF_REAL)(sum - pivot * (wf_i32)count) * share;
  whole.squares =
      (WF_REAL)(squares * count - (WF_NAME(narrow_squares))sum * (WF_NAME(narrow_squares))sum) *
      share;
#else
  WF_UNROLL
  for (int part = 0; part < WF_PARTS; part++) {
    WF_REAL pivot = WF_NAME(first_of)(run, part);
    WF_NAME(terms) gaps;
    WF_UNROLL
    for (int i = 0; i < WF_RUN_LENGTH; i++) {
      WF_REAL x = WF_NAME(value)(run.x[i], part);
      WF_REAL gap = WF_PARTS == 1 ? WF_MATH(fma)(x, scale, -pivot * scale)
                                  : WF_NAME(scaled_gap)(x, pivot, scale);
      gaps.at[i] = WF_IS_VALID(run, i) ? gap : 0;
    }
    // The pivot is in the run, so this difference cancels by no more than the run's length.
    WF_REAL sum = WF_NAME(add_terms)(gaps), squares = 0;
    WF_UNROLL
    for (int i = 0; i < WF_RUN_LENGTH; i++) squares = WF_MATH(fma)(gaps.at[i], gaps.at[i], squares);
    whole.pivot[part] = pivot;
    whole.mean[part] = sum * share;
    whole.squares += squares < WF_INFINITY ? WF_MATH(fma)(-sum, sum * share, squares) : squares;
  }
#endif
  return whole;
}

#define WF_HAS_RUN
// The unit is chosen beforehand, since keeping a run for a second attempt would cost registers.
WF_FN WF_NAME(state) WF_NAME(run)(WF_NAME(state) s, WF_RUN run, wf_params p) {
#if WF_MAY_LEAVE_RANGE
  WF_REAL root = WF_NAME(root_for_run)(run), unit = root * root;
  WF_NAME(state) scaled = WF_NAME(state_of_run)(run, WF_NAME(inverse)(unit)), whole = scaled;
  whole.squares = scaled.squares * unit * unit;
  WF_UNROLL
  for (int part = 0; part < WF_PARTS; part++) whole.mean[part] *= unit;
  if (!WF_NAME(is_ordinary)(whole) && scaled.squares > 0)
    whole = WF_NAME(from_unit)(WF_NAME(copy)(scaled), root, p.given != 0);
  return WF_NAME(merge)(s, whole, p);
#else
  return WF_NAME(merge)(s, WF_NAME(state_of_run)(run, 1), p);
#endif
}

#undef WF_MAY_LEAVE_RANGE
#undef WF_ORDINARY_EXPONENT
#include "fold/end.h"

#endif
