// The reductions across a block. Part of reduce.h.
//
// Both methods leave states in scratch, pass one barrier and have the first warp rake them up. One
// leaves a state for each warp, the other for each thread.

WF_FN void WF_REDUCE_NAME(put)(wf_group g, wf_u32 slot, WF_REDUCE_TYPE x) {
  WF_REDUCE_NAME(words) bits = WF_REDUCE_NAME(split)(x);
  WF_SHARED wf_u32 *to = g.scratch + (size_t)slot * WF_REDUCE_WORDS;
  WF_UNROLL
  for (wf_u32 i = 0; i < WF_REDUCE_WORDS; i++) to[i] = bits.word[i];
}

WF_FN WF_REDUCE_TYPE WF_REDUCE_NAME(get)(wf_group g, wf_u32 slot) {
  WF_REDUCE_NAME(words) bits;
  const WF_SHARED wf_u32 *from = g.scratch + (size_t)slot * WF_REDUCE_WORDS;
  WF_UNROLL
  for (wf_u32 i = 0; i < WF_REDUCE_WORDS; i++) bits.word[i] = from[i];
  return bits.state;
}

// One thread merges `count` slots that lie `apart`, four at a time to shorten the chain.
WF_FN WF_REDUCE_TYPE WF_REDUCE_NAME(gather_four)(wf_group g, wf_u32 slot, wf_u32 apart) {
  return WF_REDUCE_NAME(two)(
      WF_REDUCE_NAME(two)(WF_REDUCE_NAME(get)(g, slot), WF_REDUCE_NAME(get)(g, slot + apart)),
      WF_REDUCE_NAME(two)(WF_REDUCE_NAME(get)(g, slot + 2 * apart),
                          WF_REDUCE_NAME(get)(g, slot + 3 * apart)));
}

WF_FN WF_REDUCE_TYPE WF_REDUCE_NAME(gather)(wf_group g, wf_u32 slot, wf_u32 apart, wf_u32 count) {
  wf_u32 done = count < 4 ? 1 : 4;
  WF_REDUCE_TYPE x =
      count < 4 ? WF_REDUCE_NAME(get)(g, slot) : WF_REDUCE_NAME(gather_four)(g, slot, apart);
  for (; done + 4 <= count; done += 4)
    x = WF_REDUCE_NAME(two)(x, WF_REDUCE_NAME(gather_four)(g, slot + done * apart, apart));
  for (; done < count; done++)
    x = WF_REDUCE_NAME(two)(x, WF_REDUCE_NAME(get)(g, slot + done * apart));
  return x;
}

// Whether one thread reads this many states sooner than a warp shuffles them.
WF_FN bool WF_REDUCE_NAME(are_few)(wf_u32 states) {
  return states <= 2 || states * (WF_REDUCE_HAS_WARP ? 4 : WF_REDUCE_WORDS) <= 32;
}

// Leaves state `index` of `states` where rake will look for it.
WF_FN void WF_REDUCE_NAME(sow)(wf_group g, WF_REDUCE_TYPE x, wf_u32 index, wf_u32 states) {
  bool plain = WF_REDUCE_COMMUTES || WF_REDUCE_NAME(are_few)(states);
  WF_REDUCE_NAME(put)
  (g, plain ? index : wf_padded_slot(index, (states + WF_RAKERS - 1) / WF_RAKERS), x);
}

// Merges the states in scratch, for thread 0 or, with `every_warp`, for all lanes of full warps.
WF_FN WF_REDUCE_TYPE WF_REDUCE_NAME(rake)(wf_group g, WF_REDUCE_TYPE x, wf_u32 states,
                                          bool every_warp) {
  if (WF_REDUCE_NAME(are_few)(states))
    return every_warp || g.thread_id == 0 ? WF_REDUCE_NAME(gather)(g, 0, 1, states) : x;
  bool raking = every_warp || g.thread_id < WF_RAKERS;
  if (WF_WARP_SIZE > 1 && WF_HAS_INDEPENDENT_WARPS && !raking) return x;

  // A raker takes a run of `each` states, or every WF_RAKERS-th where order is free.
  wf_u32 raker = g.thread_id % WF_RAKERS, each = (states + WF_RAKERS - 1) / WF_RAKERS;
  wf_u32 rakers = WF_REDUCE_COMMUTES && each > 1 ? WF_RAKERS : (states + each - 1) / each;
  wf_u32 slot = WF_REDUCE_COMMUTES ? raker : raker * (each | 1), mine = each;
  if (each > 1 && states != each * rakers) {
    if (WF_REDUCE_COMMUTES && raker >= states % WF_RAKERS) mine--;
    if (!WF_REDUCE_COMMUTES && raker == rakers - 1) mine = states - raker * each;
  }
  if (raking && raker < rakers)
    x = WF_REDUCE_NAME(gather)(g, slot, WF_REDUCE_COMMUTES ? WF_RAKERS : 1, mine);

#if WF_WARP_SIZE == 1
  if (raking && raker < rakers) WF_REDUCE_NAME(put)(g, slot, x);
  wf_barrier(g);
  return g.thread_id == 0 ? WF_REDUCE_NAME(gather)(g, 0, WF_REDUCE_COMMUTES ? 1 : each | 1, rakers)
                          : x;
#else
  wf_u32 width = WF_REDUCE_HAS_WARP ? WF_WARP_SIZE : 1u << (32 - wf_leading_zeros_u32(rakers - 1));
  if (!every_warp) return WF_REDUCE_NAME(lanes_first)(g, x, width, rakers);
  // Each run of `width` lanes needs the same states.
  if (width < WF_WARP_SIZE && raker % width < rakers) x = WF_REDUCE_NAME(get)(g, raker % width);
  return WF_REDUCE_NAME(lanes)(g, x, width, rakers);
#endif
}

// Merges those of the block's first `count` threads that are in this warp, for its first lane.
WF_FN WF_REDUCE_TYPE WF_REDUCE_NAME(warp_partial)(wf_group g, WF_REDUCE_TYPE x, wf_u32 count) {
  bool whole = count % WF_WARP_SIZE == 0;
#if WF_REDUCE_HAS_WARP
  // A block's short last warp has no lanes to pad.
  if (whole || (WF_HAS_INDEPENDENT_WARPS ? (g.thread_id | (WF_WARP_SIZE - 1)) < g.threads
                                         : g.threads % WF_WARP_SIZE == 0)) {
    if (!whole && g.thread_id >= count) x = WF_REDUCE_IDENTITY;
    return WF_REDUCE_WARP(g, x);
  }
#endif
  return WF_REDUCE_NAME(in_order)(x, count, wf_reach_in_block(g, count));
}

// Leaves a state for each warp, or for each thread, and returns how many there are.
WF_FN wf_u32 WF_REDUCE_NAME(sow_block)(wf_group g, WF_REDUCE_TYPE x, wf_u32 count, bool by_raking) {
  wf_u32 share = by_raking ? 1 : WF_WARP_SIZE, states = (count + share - 1) / share;
  if (!by_raking) x = WF_REDUCE_NAME(warp_partial)(g, x, count);
  if (g.thread_id % share == 0 && g.thread_id < count)
    WF_REDUCE_NAME(sow)(g, x, g.thread_id / share, states);
  wf_barrier(g);
  return states;
}

WF_FN WF_REDUCE_TYPE WF_REDUCE_NAME(block_partials)(wf_group g, WF_REDUCE_TYPE x, wf_u32 count) {
  if (count <= WF_WARP_SIZE) return WF_REDUCE_NAME(warp_partial)(g, x, count);
  return WF_REDUCE_NAME(rake)(g, x, WF_REDUCE_NAME(sow_block)(g, x, count, false), false);
}

WF_FN WF_REDUCE_TYPE WF_REDUCE_NAME(block_raking)(wf_group g, WF_REDUCE_TYPE x, wf_u32 count) {
  if (count <= WF_WARP_SIZE) return WF_REDUCE_NAME(warp_partial)(g, x, count);
  return WF_REDUCE_NAME(rake)(g, x, WF_REDUCE_NAME(sow_block)(g, x, count, true), false);
}

WF_FN bool WF_REDUCE_NAME(prefers_raking)(wf_u32 count) {
  bool fits = WF_REDUCE_WORDS <= WF_RAKING_MAX_WORDS;
  return !WF_REDUCE_HAS_WARP && fits && count > WF_WARP_SIZE;
}

WF_FN WF_REDUCE_TYPE WF_REDUCE_NAME(block_first)(wf_group g, WF_REDUCE_TYPE x, wf_u32 count) {
  return WF_REDUCE_NAME(prefers_raking)(count) ? WF_REDUCE_NAME(block_raking)(g, x, count)
                                               : WF_REDUCE_NAME(block_partials)(g, x, count);
}

WF_FN WF_REDUCE_TYPE WF_REDUCE_NAME(block)(wf_group g, WF_REDUCE_TYPE x, wf_u32 count) {
  wf_u32 states = WF_REDUCE_NAME(sow_block)(g, x, count, WF_REDUCE_NAME(prefers_raking)(count));
  // With a state a lane at most, every warp rakes for itself and saves a barrier.
  if (WF_REDUCE_NAME(are_few)(states) || (states <= WF_WARP_SIZE && g.threads % WF_WARP_SIZE == 0))
    return WF_REDUCE_NAME(rake)(g, x, states, true);
  x = WF_REDUCE_NAME(rake)(g, x, states, false);
  if (g.thread_id == 0) WF_REDUCE_NAME(put)(g, 0, x);
  wf_barrier(g);
  return WF_REDUCE_NAME(get)(g, 0);
}
