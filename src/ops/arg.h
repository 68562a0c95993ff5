// argmin and argmax. The accumulator is the input's value type. Among equal keys the greater rank
// wins: the complement of the index, or for `last` the index plus 1. Rank 0 is "nothing seen".
#ifdef WF_DESCRIBING

#define FIRST_OR_LAST(pick) (WF_BIT(pick) | WF_BIT(WF_PICK_LAST | (pick)))
#define WF_VARIANTS(t) \
  (WF_FOR(argmax, FIRST_OR_LAST(WF_PICK_MAX)) | WF_FOR(argmin, FIRST_OR_LAST(WF_PICK_MIN)))
#define WF_TRAITS(variant) (WF_COMPARES | WF_READS_INDEX | WF_HAS_START)

static void adapt_arg(const wf_request *request, wf_fold_choice *fold, wf_fold_choice *exact_fold) {
  if (request->last) fold->variant |= WF_PICK_LAST;
}

WF_DESCRIPTOR(argmin) = {
    .summary = "the index of the least value",
    .job = WF_REDUCES,
    .inputs = WF_ALL_DTYPES,
    .typing = WF_TYPING_INDEX,
    .identity = WF_IDENTITY_ERROR,
    .options = WF_OPT(EXACT) | WF_OPT(LAST),
    .fold = {WF_FOLD_ARG, WF_PICK_MIN},
    .adapt = adapt_arg,
};

WF_DESCRIPTOR(argmax) = {
    .summary = "the index of the greatest value",
    .job = WF_REDUCES,
    .inputs = WF_ALL_DTYPES,
    .typing = WF_TYPING_INDEX,
    .identity = WF_IDENTITY_ERROR,
    .options = WF_OPT(EXACT) | WF_OPT(LAST),
    .fold = {WF_FOLD_ARG, WF_PICK_MAX},
    .adapt = adapt_arg,
};

#else

#include "fold/begin.h"
#include "fold/key.h"

#if WF_INDEX_T == WF_T_U64 && WF_T_BYTES(WF_REAL_T) == 4 && WF_PARTS == 1
#define WF_STATE(FIELD, ARRAY) FIELD(WF_INDEX, rank) ARRAY(WF_WORD, key, 1) FIELD(wf_u32, zero)
#elif WF_INDEX_T == WF_T_U32 && WF_T_BYTES(WF_REAL_T) == 8
#define WF_STATE(FIELD, ARRAY) \
  ARRAY(WF_WORD, key, WF_PARTS) FIELD(WF_INDEX, rank) FIELD(wf_u32, zero)
#else
#define WF_STATE(FIELD, ARRAY) FIELD(WF_INDEX, rank) ARRAY(WF_WORD, key, WF_PARTS)
#endif
#include "fold/state.h"

WF_FN WF_NAME(state) WF_NAME(identity)(wf_params p) {
  WF_NAME(state) s = WF_ZEROS;
  return s;
}

WF_FN WF_NAME(state) WF_NAME(merge)(WF_NAME(state) a, WF_NAME(state) b, wf_params p) {
  bool b_wins = b.rank > a.rank;
  WF_UNROLL
  for (int part = WF_PARTS - 1; part >= 0; part--)
    b_wins = (b.key[part] > a.key[part]) | ((b.key[part] == a.key[part]) & b_wins);
  WF_UNROLL
  for (int part = 0; part < WF_PARTS; part++)
    a.key[part] = WF_EITHER(WF_WORD, b_wins, b.key[part], a.key[part]);
  a.rank = WF_EITHER(WF_INDEX, b_wins, b.rank, a.rank);
  return a;
}

// The key under which -0 ties with +0.
WF_FN WF_WORD WF_NAME(tying_key)(WF_REAL x) {
#if !WF_T_IS_INTEGER(WF_ACC_T)
  x = WF_FROM_BITS(WF_EITHER(WF_WORD, WF_MATH(bits)(x) == WF_TOP_BIT, 0, WF_MATH(bits)(x)));
#endif
  return WF_NAME(key)(x);
}

WF_FN WF_INDEX WF_NAME(rank_of)(WF_INDEX index) {
  return (WF_VARIANT & WF_PICK_LAST) ? index + 1 : ~index;
}

WF_FN WF_NAME(state) WF_NAME(step)(WF_NAME(state) s, WF_ITEM item, wf_params p) {
  WF_NAME(state) one = WF_NAME(identity)(p);
  one.rank = WF_NAME(rank_of)(item.index);
  one.key[0] = WF_NAME(tying_key)(WF_NAME(part)(item.x, 0));
#if WF_PARTS == 2
  one.key[1] = WF_NAME(tying_key)(WF_NAME(part)(item.x, 1));
  bool nan = (one.key[0] == WF_NAN_KEY) | (one.key[1] == WF_NAN_KEY);
  one.key[0] = WF_EITHER(WF_WORD, nan, WF_NAN_KEY, one.key[0]);
  one.key[1] = WF_EITHER(WF_WORD, nan, WF_NAN_KEY, one.key[1]);
#endif
  return WF_NAME(merge)(s, one, p);
}

WF_FN wf_number WF_NAME(finish)(WF_NAME(state) s, wf_params p, int output) {
  WF_INDEX index = (WF_VARIANT & WF_PICK_LAST) ? s.rank - 1 : ~s.rank;
  return wf_number_i64(s.rank == 0 ? -1 : (wf_i64)index);
}

#if WF_PARTS == 1 && WF_ON_GPU
#define WF_HAS_RUN
WF_FN WF_NAME(state) WF_NAME(run)(WF_NAME(state) s, WF_RUN run, wf_params p) {
  bool prefer_late = run.descending != ((WF_VARIANT & WF_PICK_LAST) != 0);
  WF_NAME(state) one = WF_NAME(identity)(p);
  wf_u32 at;
#if WF_T_IS_INTEGER(WF_X_T) && WF_T_BYTES(WF_X_T) <= 2
  // Narrow integers leave room for the position below the value, so one comparison does both.
  wf_i32 sign = (WF_VARIANT & WF_PICK_MIN) ? -32 : 32, best = -(1 << 30);
  wf_u32 flip = prefer_late ? 0 : 31;
  WF_UNROLL
  for (int i = 0; i < WF_RUN_LENGTH; i++) {
    wf_i32 tagged = (wf_i32)run.x[i] * sign + (wf_i32)((wf_u32)i ^ flip);
    if (WF_IS_VALID(run, i)) best = tagged > best ? tagged : best;
  }
  at = ((wf_u32)best & 31) ^ flip;
  one.key[0] = WF_NAME(key)((WF_REAL)((WF_VARIANT & WF_PICK_MIN) ? -(best >> 5) : best >> 5));
#else
  WF_REAL best = WF_NAME(best_of)(run);
  one.key[0] = WF_NAME(tying_key)(best);
  if (one.key[0] < s.key[0]) return s;
  at = 0;
  if (WF_T_IS_FLOAT(WF_ACC_T) && (WF_FLUSHES_SUBNORMALS || one.key[0] == WF_NAN_KEY)) {
    WF_UNROLL
    for (int n = 0; n < WF_RUN_LENGTH; n++) {
      int i = prefer_late ? n : WF_RUN_LENGTH - 1 - n;
      if (WF_IS_VALID(run, i) && WF_NAME(tying_key)(WF_NAME(part)(run.x[i], 0)) == one.key[0])
        at = (wf_u32)i;
    }
  } else {
    WF_UNROLL
    for (int n = 0; n < WF_RUN_LENGTH; n++) {
      int i = prefer_late ? n : WF_RUN_LENGTH - 1 - n;
      if (WF_IS_VALID(run, i) && (n == 0 || WF_NAME(part)(run.x[i], 0) == best)) at = (wf_u32)i;
    }
  }
#endif
  one.rank = WF_NAME(rank_of)(run.index + (WF_INDEX)at * run.index_step);
  return WF_NAME(merge)(s, one, p);
}

#define WF_HAS_WARP
WF_FN WF_NAME(state) WF_NAME(warp)(wf_group g, WF_NAME(state) s, wf_params p) {
  WF_WORD best = WF_WORD_MATH(warp_max)(g, s.key[0]);
  s.rank = WF_PASTE(wf_warp_max_, WF_VALUE_NAME(WF_INDEX_T))(g, s.key[0] == best ? s.rank : 0);
  s.key[0] = best;
  return s;
}
#endif

#include "fold/end.h"

#endif
