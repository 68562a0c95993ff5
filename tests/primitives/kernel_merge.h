// merge.h with a state of STATE_WORDS. Word i starts as 2i + 1 times the input and adds up, but
// the last of several keeps its left side, as the pivot of a variance does. Part of kernel.h.

#define STATE(name) WF_PASTE(name##_, STATE_WORDS)
#define SUMMED_WORDS (STATE_WORDS > 1 ? STATE_WORDS - 1 : 1)

typedef struct {
  wf_u32 word[STATE_WORDS];
} STATE(state);

WF_FN STATE(state) STATE(add)(STATE(state) a, STATE(state) b, wf_u32 unit) {
  for (int i = 0; i < SUMMED_WORDS; i++) a.word[i] += b.word[i] * unit;
  return a;
}

WF_FN STATE(state) STATE(start)(wf_u32 x) {
  STATE(state) s;
  for (wf_u32 i = 0; i < STATE_WORDS; i++) s.word[i] = i < SUMMED_WORDS ? x * (2 * i + 1) : x;
  return s;
}

#define WF_MERGE_NAME(name) WF_PASTE(merge_##name##_, STATE_WORDS)
#define WF_MERGE_TYPE STATE(state)
#define WF_MERGE_CONTEXT wf_u32
#define WF_MERGE(a, b, unit) STATE(add)(a, b, unit)
#if STATE_WORDS == 1
#define WF_MERGE_WARP(g, x, unit) STATE(start)(wf_warp_sum_u32(g, (x).word[0]))
#define WF_MERGE_IDENTITY(unit) STATE(start)(0)
#define WF_MERGE_SYMMETRIC
#endif
#include "../../include/warpfold/merge.h"

// Gives the sum, the last word, and whether the other words agree with the sum.
WF_FN slot STATE(run_MERGE)(wf_group g, job j, const WF_GLOBAL slot *in) {
  slot x = in[g.thread_id];
  STATE(state) s = STATE(start)(0);
  // The second merge finds the scratch as the first left it.
  WF_NO_UNROLL
  for (int pass = 1; pass >= 0; pass--) {
    s = STATE(start)(pass ? x.word[1] : x.word[0]);
    if (j.scope == SCOPE_ACROSS)
      s = STATE(merge_across)(g, s, j.width, j.valid, 1);
    else
      s = STATE(merge_across_first)(g, s, j.width, j.valid, 1);
    if (pass) x.word[3] = s.word[0];
  }
  x.word[0] = s.word[0];
  x.word[1] = s.word[STATE_WORDS - 1];
  x.word[2] = 1;
  for (wf_u32 i = 0; i < SUMMED_WORDS; i++) x.word[2] &= s.word[i] == s.word[0] * (2 * i + 1);
  return x;
}

#undef STATE
#undef SUMMED_WORDS
#undef STATE_WORDS
