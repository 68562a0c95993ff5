// Logical or (any) and and (all), by vote where the hardware has one. The scopes are those of
// reduce.h, with no type in the name: wf_warp_any, wf_block_all.
#ifndef WARPFOLD_PRIMITIVES_LOGICAL_H
#define WARPFOLD_PRIMITIVES_LOGICAL_H

#include "integers.h"

WF_FN bool wf_thread_any(const WF_PRIVATE bool *items, wf_u32 count) {
  bool found = false;
  for (wf_u32 i = 0; i < count; i++) found |= items[i];
  return found;
}

WF_FN bool wf_thread_all(const WF_PRIVATE bool *items, wf_u32 count) {
  bool holds = true;
  for (wf_u32 i = 0; i < count; i++) holds &= items[i];
  return holds;
}

#if WF_HAS_BALLOT
WF_FN bool wf_warp_any(wf_group g, bool x) { return (void)g, wf_vote_any(x); }
WF_FN bool wf_warp_all(wf_group g, bool x) { return (void)g, wf_vote_all(x); }

WF_FN bool wf_lanes_any(wf_group g, bool x, wf_u32 width, wf_u32 valid) {
  if (width == WF_WARP_SIZE) return wf_vote_any(x & (wf_lane(g) < valid));
  wf_u32 first = wf_lane(g) - wf_lane(g) % width;
  return (wf_ballot(x) & ~0u >> (32 - valid) << first) != 0;
}

WF_FN bool wf_segment_any(wf_group g, bool x, bool flag, bool heads) {
  wf_u32 tails = wf_ballot(flag) >> heads >> wf_lane(g);
  return (wf_ballot(x) >> wf_lane(g) & (tails ^ (tails - 1))) != 0;
}
#else
WF_FN bool wf_warp_any(wf_group g, bool x) { return wf_warp_max_u32(g, x); }
WF_FN bool wf_warp_all(wf_group g, bool x) { return wf_warp_min_u32(g, x); }

WF_FN bool wf_lanes_any(wf_group g, bool x, wf_u32 width, wf_u32 valid) {
  return wf_lanes_max_u32(g, x, width, valid);
}

WF_FN bool wf_segment_any(wf_group g, bool x, bool flag, bool heads) {
  return heads ? wf_head_segments_max_u32(g, x, flag) : wf_tail_segments_max_u32(g, x, flag);
}
#endif

WF_FN bool wf_block_any(wf_group g, bool x, wf_u32 count) {
#if WF_HAS_BLOCK_VOTE
  return wf_barrier_any(g, x & (g.thread_id < count));
#else
  return wf_block_max_u32(g, x, count);
#endif
}

WF_FN bool wf_head_segments_any(wf_group g, bool x, bool is_head) {
  return wf_segment_any(g, x, is_head, true);
}

WF_FN bool wf_tail_segments_any(wf_group g, bool x, bool is_tail) {
  return wf_segment_any(g, x, is_tail, false);
}

// A vote costs the same whoever needs the result.
WF_FN bool wf_lanes_first_any(wf_group g, bool x, wf_u32 width, wf_u32 valid) {
  return wf_lanes_any(g, x, width, valid);
}

WF_FN bool wf_block_first_any(wf_group g, bool x, wf_u32 count) {
  return wf_block_any(g, x, count);
}

WF_FN bool wf_lanes_all(wf_group g, bool x, wf_u32 width, wf_u32 valid) {
  return !wf_lanes_any(g, !x, width, valid);
}

WF_FN bool wf_lanes_first_all(wf_group g, bool x, wf_u32 width, wf_u32 valid) {
  return !wf_lanes_first_any(g, !x, width, valid);
}

WF_FN bool wf_head_segments_all(wf_group g, bool x, bool is_head) {
  return !wf_head_segments_any(g, !x, is_head);
}

WF_FN bool wf_tail_segments_all(wf_group g, bool x, bool is_tail) {
  return !wf_tail_segments_any(g, !x, is_tail);
}

WF_FN bool wf_block_all(wf_group g, bool x, wf_u32 count) { return !wf_block_any(g, !x, count); }

WF_FN bool wf_block_first_all(wf_group g, bool x, wf_u32 count) {
  return !wf_block_first_any(g, !x, count);
}

#endif
