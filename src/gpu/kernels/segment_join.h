// Finishes the segments that cross chunks: the tail of the chunk where one starts, and the heads
// of those that it enters. A few lanes look after each chunk. A segment too long for them is also
// longer than the block's chunks together, so a block has at most one, and all its lanes take it.
#include "gpu/kernels/diagonal.h"

#define WF_MANY_HEADS 256

// Merges, from the chunk `number`, a segment that spans at most `most` further ones. Returns how
// many it spans. All threads of the block must call.
WF_FN wf_count wf_join_segment(WF_CONTEXT, wf_place slice, bool live, wf_count number,
                               wf_u32 lane_shift, wf_count most) {
  wf_count chunks = (wf_count)c->a.segmenting.chunks, heads = 0;
  wf_count segment = number < chunks ? wf_firsts(c)[number + 1] : WF_SEGMENT_COUNT;
  if (segment < WF_SEGMENT_COUNT) {
    wf_count begin = wf_offset(c, segment), end = wf_offset(c, segment + 1);
    if ((begin + segment) >> WF_CHUNK_SHIFT == number && end >= begin)
      heads = ((end + segment) >> WF_CHUNK_SHIFT) - number;
  }
  live = live && heads != 0 && heads <= most;
  wf_u32 lane = c->g.thread_id >> WF_WIDTH_SHIFT & ((1u << lane_shift) - 1);
  wf_place place = wf_segment_place(c, slice, segment);
  wf_joined_params p = wf_params_of(c, place, live);
  wf_joined s = wf_joined_identity(p);
  if (live && lane == 0) s = wf_read_state(c, WF_SLOT_PARTIALS, slice, wf_tail_at(c, number));
  wf_count end = live ? number + 1 + heads : 0, stretch = (wf_count)WF_MANY_HEADS << lane_shift;
  for (wf_count first = number + 1 + lane; first < end; first += stretch)
    s = wf_joined_merge(s,
                        wf_merge_stored(c, WF_SLOT_PARTIALS, slice, first,
                                        wf_least(first + stretch, end), 1u << lane_shift, p),
                        p);
  s = wf_joined_across_first(c->g, s, 1u << lane_shift, WF_WIDTH, p);
#if WF_CROSSING_ONLY
  if (live && lane == 0) wf_write_state(c, WF_SLOT_PARTIALS, slice, wf_tail_at(c, number), s);
#else
  if (live && lane == 0) wf_emit(c, place, 0, s, p);
#endif
  return heads;
}

WF_FN void wf_do_item(WF_CONTEXT, wf_count item) {
  wf_share share = wf_share_of(c, item);
  wf_count slice = (share.group << WF_WIDTH_SHIFT) + share.seating.seat, most = WF_MANY_HEADS;
  wf_u32 lane_shift = WF_LANE_SHIFT < WF_JOIN_LANE_SHIFT ? WF_LANE_SHIFT : WF_JOIN_LANE_SHIFT;
  wf_count first = share.part << (WF_LANE_SHIFT - lane_shift);
  wf_u32 mine = share.seating.lane >> lane_shift;
  WF_NO_UNROLL
  for (wf_u32 sweep = 0; sweep < 2; sweep++) {
    wf_count heads =
        wf_join_segment(c, wf_locate_slice(c, slice), slice < (wf_count)c->a.layout.slices,
                        first + mine, lane_shift, most);
    wf_u32 found = wf_greatest_across(c->g, heads > most ? mine + 1 : 0, WF_THREADS, 1);
    if (found == 0) break;
    mine = found - 1;
    lane_shift = WF_LANE_SHIFT;
    most = ~(wf_count)0;
  }
}
