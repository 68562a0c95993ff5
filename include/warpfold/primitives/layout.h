// What every reduction shares, whatever its type: where a lane stands in its logical warp or its
// segment, and where a block keeps its states.
#ifndef WARPFOLD_PRIMITIVES_LAYOUT_H
#define WARPFOLD_PRIMITIVES_LAYOUT_H

#include "../dialect.h"

#define WF_PASTE_NOW(a, b) a##b
#define WF_PASTE(a, b) WF_PASTE_NOW(a, b)

// Raking holds a state for every thread, so it is the default for short states only.
#define WF_RAKING_MAX_WORDS 4u

// The words of scratch for a block of `threads` and states of `bytes`: by raking, by warp partials,
// and by whichever is the default.
#define WF_RAKING_SCRATCH_WORDS(threads, bytes) (((threads) + WF_RAKERS) * WF_WORDS(bytes))
#define WF_PARTIALS_SCRATCH_WORDS(threads, bytes) \
  WF_RAKING_SCRATCH_WORDS(((threads) + WF_WARP_SIZE - 1) / WF_WARP_SIZE, bytes)
#define WF_BLOCK_SCRATCH_WORDS(threads, bytes)                                      \
  (WF_WORDS(bytes) <= WF_RAKING_MAX_WORDS ? WF_RAKING_SCRATCH_WORDS(threads, bytes) \
                                          : WF_PARTIALS_SCRATCH_WORDS(threads, bytes))

// The threads that read states back from scratch: the first warp, or a stand-in for it.
#define WF_RAKERS (WF_WARP_SIZE > 1 ? WF_WARP_SIZE : 32u)

WF_FN bool wf_is_power_of_two(wf_u32 x) { return (x & (x - 1)) == 0; }

// The place of `index` in runs of `each`. Runs start an odd distance apart, in different banks.
WF_FN wf_u32 wf_padded_slot(wf_u32 index, wf_u32 each) {
  return each % 2 ? index : index + index / each;
}

// How many of the block's first `count` threads lie at or after this one in its warp.
WF_FN wf_i32 wf_lanes_left_in_block(wf_group g, wf_u32 count) {
  wf_i32 in_warp = (wf_i32)(WF_WARP_SIZE - wf_lane(g)), in_block = (wf_i32)(count - g.thread_id);
  return in_warp < in_block ? in_warp : in_block;
}

#if WF_HAS_BALLOT
// Bit i says that a segment ends i lanes after this one.
WF_FN wf_u32 wf_segment_tails(wf_group g, bool flag, bool heads) {
  return (wf_ballot(flag) >> heads | 0x80000000u) >> wf_lane(g);
}
#endif

// How many lanes lie from this one to its segment's end. `flag` marks the last lane of each
// segment, or with `heads` the first.
WF_FN wf_i32 wf_lanes_left_in_segment(wf_group g, bool flag, bool heads) {
#if WF_HAS_BALLOT
  wf_u32 tails = wf_segment_tails(g, flag, heads);
  return (wf_i32)wf_popcount_u32(tails ^ (tails - 1));
#else
  wf_u32 lane = wf_lane(g);
  wf_u32 is_tail = heads ? wf_shuffle_word_down(flag, 1) : flag;
  wf_u32 end = is_tail ? lane + 1 : WF_WARP_SIZE;
  WF_UNROLL
  for (wf_u32 distance = 1; distance < WF_WARP_SIZE; distance *= 2)
    end = wf_combine_u32(WF_REDUX_MIN, end, wf_shuffle_word_down(end, distance));
  return (wf_i32)(end - lane);
#endif
}

#endif
