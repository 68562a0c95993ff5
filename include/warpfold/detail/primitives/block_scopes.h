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

// Where rake will look for state `index` of `states`.
WF_FN wf_u32 WF_REDUCE_NAME(slot)(wf_u32 index, wf_u32 states) {
  if (WF_REDUCE_COMMUTES || WF_REDUCE_NAME(are_few)(states)) return index;
  return wf_padded_slot(index, (states - 1) / WF_RAKERS + 1);
}

// One raker's share: a run of `each` states, or every WF_RAKERS-th where order is free.
WF_FN WF_REDUCE_TYPE WF_REDUCE_NAME(share)(wf_group g, wf_u32 raker, wf_u32 each, wf_u32 states) {
  if (each == 1) return WF_REDUCE_NAME(get)(g, raker);
#if WF_REDUCE_COMMUTES
  wf_u32 last = states / WF_RAKERS * WF_RAKERS + raker;
  WF_REDUCE_TYPE x = WF_REDUCE_NAME(gather)(g, raker, WF_RAKERS, states / WF_RAKERS);
  if (last < states) x = WF_REDUCE_NAME(two)(x, WF_REDUCE_NAME(get)(g, last));
  return x;
#else
  bool is_short = states % each && raker == states / each;
  return WF_REDUCE_NAME(gather)(g, raker * (each | 1), 1, is_short ? states % each : each);
#endif
}

// Merges the states in scratch, for thread 0 or, with `every_warp`, for all lanes of full warps.
WF_FN WF_REDUCE_TYPE WF_REDUCE_NAME(rake)(wf_group g, WF_REDUCE_TYPE x, wf_u32 states,
                                          bool every_warp) {
  if (WF_REDUCE_NAME(are_few)(states)) {
    // One 16-byte load in every thread costs less than a branch round it.
    bool reads = every_warp || states * WF_REDUCE_WORDS <= 4 || g.thread_id == 0;
    if (reads) x = WF_REDUCE_NAME(gather)(g, 0, 1, states);
    return x;
  }
  bool raking = every_warp || g.thread_id < WF_RAKERS;
  if (WF_WARP_SIZE > 1 && WF_HAS_INDEPENDENT_WARPS && !raking) return x;

  // Never 0, whatever `states` is: Intel's OpenCL for CPUs hoists divisions out of untaken
  // branches.
  wf_u32 each = (states - 1) / WF_RAKERS + 1;
  wf_u32 rakers = WF_REDUCE_COMMUTES && each > 1 ? WF_RAKERS : (states + each - 1) / each;
  // Without the hardware's help, the narrowest run of lanes that holds the rakers takes least
  // steps.
  wf_u32 width = WF_REDUCE_HAS_WARP ? WF_RAKERS : 1u << (32 - wf_leading_zeros_u32(rakers - 1));
  wf_u32 raker = g.thread_id & (width - 1);
#if WF_WARP_SIZE == 1
  wf_u32 apart = WF_REDUCE_COMMUTES ? 1 : each | 1;
  if (g.thread_id < rakers)
    WF_REDUCE_NAME(put)(g, raker * apart, WF_REDUCE_NAME(share)(g, raker, each, states));
  wf_barrier(g);
  if (g.thread_id == 0) x = WF_REDUCE_NAME(gather)(g, 0, apart, rakers);
  return x;
#else
  if ((every_warp ? raker : g.thread_id) < rakers)
    x = WF_REDUCE_NAME(share)(g, raker, each, states);
  return every_warp ? WF_REDUCE_NAME(lanes)(g, x, width, rakers)
                    : WF_REDUCE_NAME(lanes_first)(g, x, width, rakers);
#endif
}

// Merges those of the block's first `count` threads that are in this warp, for its first lane.
WF_FN WF_REDUCE_TYPE WF_REDUCE_NAME(warp_partial)(wf_group g, WF_REDUCE_TYPE x, wf_u32 count) {
#if WF_REDUCE_HAS_WARP
  // A short last warp has no lanes to pad, and the block would wait for it anyway.
  if (count % WF_WARP_SIZE == 0 || g.threads % WF_WARP_SIZE == 0) {
    if (count % WF_WARP_SIZE && g.thread_id >= count) x = WF_REDUCE_IDENTITY;
    return WF_REDUCE_WARP(g, x);
  }
#endif
  return WF_REDUCE_NAME(in_order)(x, count, wf_reach_in_block(g, count));
}

// Leaves a state for each warp, or for each thread, and returns how many there are.
WF_FN wf_u32 WF_REDUCE_NAME(sow)(wf_group g, WF_REDUCE_TYPE x, wf_u32 count, bool by_raking) {
  wf_u32 threads = by_raking ? 1 : WF_WARP_SIZE, states = (count + threads - 1) / threads;
  wf_u32 slot = WF_REDUCE_NAME(slot)(g.thread_id / threads, states);
  if (!by_raking) x = WF_REDUCE_NAME(warp_partial)(g, x, count);
  if (g.thread_id % threads == 0 && g.thread_id < count) WF_REDUCE_NAME(put)(g, slot, x);
  wf_barrier(g);
  return states;
}

WF_FN WF_REDUCE_TYPE WF_REDUCE_NAME(block_partials)(wf_group g, WF_REDUCE_TYPE x, wf_u32 count) {
  if (count <= WF_WARP_SIZE) return WF_REDUCE_NAME(warp_partial)(g, x, count);
  return WF_REDUCE_NAME(rake)(g, x, WF_REDUCE_NAME(sow)(g, x, count, false), false);
}

WF_FN WF_REDUCE_TYPE WF_REDUCE_NAME(block_raking)(wf_group g, WF_REDUCE_TYPE x, wf_u32 count) {
  if (count <= WF_WARP_SIZE) return WF_REDUCE_NAME(warp_partial)(g, x, count);
  return WF_REDUCE_NAME(rake)(g, x, WF_REDUCE_NAME(sow)(g, x, count, true), false);
}

// The bounds are where the two methods cross in bench/primitives/block.cu, on an H100.
WF_FN bool WF_REDUCE_NAME(prefers_raking)(wf_u32 count) {
  wf_u32 words = WF_REDUCE_WORDS;
  if (words > WF_RAKING_MAX_WORDS || count <= WF_WARP_SIZE) return false;
  // Raking spares a short last warp its shuffles, but in order it would leave a short last run.
  if (count % WF_WARP_SIZE)
    return WF_REDUCE_COMMUTES && (WF_REDUCE_HAS_WARP || count > 2 * WF_WARP_SIZE);
  if (count == 2 * WF_WARP_SIZE) return false;
  if (!WF_REDUCE_HAS_WARP) return true;
  return count * words > 4 * WF_WARP_SIZE &&
         (WF_REDUCE_ALWAYS_RAKES || count * (words > 1 ? 2 : 1) <= 16 * WF_WARP_SIZE);
}

WF_FN WF_REDUCE_TYPE WF_REDUCE_NAME(block_first)(wf_group g, WF_REDUCE_TYPE x, wf_u32 count) {
  return WF_REDUCE_NAME(prefers_raking)(count) ? WF_REDUCE_NAME(block_raking)(g, x, count)
                                               : WF_REDUCE_NAME(block_partials)(g, x, count);
}

WF_FN WF_REDUCE_TYPE WF_REDUCE_NAME(block)(wf_group g, WF_REDUCE_TYPE x, wf_u32 count) {
  // With a state a lane at most, every warp rakes for itself. Among few warps, saving that barrier
  // counts for more than the method.
  bool few_warps =
      count % WF_WARP_SIZE == 0 && count <= (WF_REDUCE_HAS_WARP ? 16 : 8) * WF_WARP_SIZE;
  bool by_raking = !few_warps && WF_REDUCE_NAME(prefers_raking)(count);
  wf_u32 states = WF_REDUCE_NAME(sow)(g, x, count, by_raking);
  if (WF_REDUCE_NAME(are_few)(states) || (states <= WF_WARP_SIZE && g.threads % WF_WARP_SIZE == 0))
    return WF_REDUCE_NAME(rake)(g, x, states, true);
  x = WF_REDUCE_NAME(rake)(g, x, states, false);
  if (g.thread_id == 0) WF_REDUCE_NAME(put)(g, 0, x);
  wf_barrier(g);
  return WF_REDUCE_NAME(get)(g, 0);
}
