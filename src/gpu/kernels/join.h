// Joins the folds that WF_FOLDS lists, f0_ and so on, into one: several results from one read.

#define WF_JOIN_STATE(n) f##n##_state s##n;
typedef struct {
  WF_FOLDS(WF_JOIN_STATE)
} wf_joined;

#define WF_JOIN_PARAMS(n) f##n##_params p##n;
typedef struct {
  WF_FOLDS(WF_JOIN_PARAMS)
} wf_joined_params;

#define WF_JOIN_IDENTITY(n) s.s##n = f##n##_identity(p.p##n);
WF_FN wf_joined wf_joined_identity(wf_joined_params p) {
  wf_joined s;
  WF_FOLDS(WF_JOIN_IDENTITY)
  return s;
}

#define WF_JOIN_STEP(n) s.s##n = f##n##_step(s.s##n, item, p.p##n);
WF_FN wf_joined wf_joined_step(wf_joined s, wf_item item, wf_joined_params p) {
  WF_FOLDS(WF_JOIN_STEP)
  return s;
}

#define WF_JOIN_RUN(n) s.s##n = f##n##_run(s.s##n, run, p.p##n);
WF_FN wf_joined wf_joined_run(wf_joined s, wf_run run, wf_joined_params p) {
  WF_FOLDS(WF_JOIN_RUN)
  return s;
}

#define WF_JOIN_MERGE(n) a.s##n = f##n##_merge(a.s##n, b.s##n, p.p##n);
WF_FN wf_joined wf_joined_merge(wf_joined a, wf_joined b, wf_joined_params p) {
  WF_FOLDS(WF_JOIN_MERGE)
  return a;
}

#define WF_JOIN_DOUBTFUL(n) || f##n##_doubtful(s.s##n, p.p##n)
WF_FN bool wf_joined_doubtful(wf_joined s, wf_joined_params p) {
  return false WF_FOLDS(WF_JOIN_DOUBTFUL);
}

// A thread works on WF_COLUMNS slices at once.
typedef struct {
  wf_joined at[WF_COLUMNS];
} wf_states;

typedef struct {
  wf_joined_params at[WF_COLUMNS];
} wf_slice_params;

WF_FN wf_states wf_no_states(wf_slice_params p) {
  wf_states s;
  WF_UNROLL
  for (int column = 0; column < WF_COLUMNS; column++)
    s.at[column] = wf_joined_identity(p.at[column]);
  return s;
}

WF_FN wf_states wf_merge_states(wf_states a, wf_states b, wf_slice_params p) {
  WF_UNROLL
  for (int column = 0; column < WF_COLUMNS; column++)
    a.at[column] = wf_joined_merge(a.at[column], b.at[column], p.at[column]);
  return a;
}

#if WF_FOLD_COUNT == 1 && WF_COLUMNS == 1 && defined(WF_SOME_FOLD_HAS_WARP)
WF_FN wf_states wf_merge_warp(wf_group g, wf_states s, wf_slice_params p) {
  s.at[0].s0 = f0_warp(g, s.at[0].s0, p.at[0].p0);
  return s;
}
#define WF_MERGE_WARP wf_merge_warp
#define WF_MERGE_IDENTITY wf_no_states
#endif
#define WF_MERGE_NAME(name) wf_states_##name
#define WF_MERGE_TYPE wf_states
#define WF_MERGE wf_merge_states
#define WF_MERGE_CONTEXT wf_slice_params
#include "warpfold/merge.h"

#if WF_REDOES || WF_SEGMENTED
#define WF_MERGE_NAME(name) wf_greatest_##name
#define WF_MERGE_TYPE wf_u32
#define WF_MERGE(a, b, context) ((a) > (b) ? (a) : (b))
#define WF_MERGE_WARP(g, x, context) wf_warp_max_u32(g, x)
#define WF_MERGE_SYMMETRIC
#include "warpfold/merge.h"
#endif

#if WF_NORMALISES
typedef struct {
  f0_scaler at[WF_COLUMNS];
} wf_scalers;

WF_FN wf_scalers wf_prepare(wf_states s, wf_slice_params p) {
  wf_scalers scalers;
  WF_UNROLL
  for (int column = 0; column < WF_COLUMNS; column++)
    scalers.at[column] = f0_prepare(s.at[column].s0, p.at[column].p0);
  return scalers;
}
#endif
