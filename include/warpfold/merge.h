// Merges a state of any plain type across threads. Include once for each type, after defining:
//
//   WF_MERGE_NAME(name)        the prefix of the functions, as in my_##name
//   WF_MERGE_TYPE              the state
//   WF_MERGE(a, b, context)    an associative and commutative merge
//
// and optionally:
//
//   WF_MERGE_CONTEXT                 a type; the functions then take one, last, and pass it on
//   WF_MERGE_WARP(g, x, context)     a faster merge over one full warp, the same in every lane
//   WF_MERGE_IDENTITY(context)       lets WF_MERGE_WARP merge the warps' partial states too
//   WF_MERGE_SYMMETRIC               swapping a and b changes no bit, which saves a broadcast
//
// All are undefined at the end. The functions:
//
//   T across(g, x, count, stride)        the result in each of the threads, with the same bits
//   T across_first(g, x, count, stride)  the result in the first of them only
//
// They merge the `count` threads that lie `stride` apart. Both are powers of two, the same in the
// whole block, and their product divides the block's size. All threads of the block must call.
// The scratch is free again on return.

#include "dialect.h"

#ifndef WARPFOLD_MERGE_H
#define WARPFOLD_MERGE_H

// A longer state passes through scratch in rounds of this many words.
#define WF_MERGE_ROUND_WORDS 8u

// The words of scratch that a block needs, for any count and stride.
#define WF_MERGE_SCRATCH_WORDS(threads, bytes) \
  ((threads) * (WF_WORDS(bytes) < WF_MERGE_ROUND_WORDS ? WF_WORDS(bytes) : WF_MERGE_ROUND_WORDS))

// The smaller need of a block that merges with a stride of 1 only.
#define WF_MERGE_NEIGHBOUR_SCRATCH_WORDS(threads, bytes)                 \
  (WF_WORDS(bytes) <= WF_MERGE_ROUND_WORDS * WF_WARP_SIZE                \
       ? ((threads) + WF_WARP_SIZE - 1) / WF_WARP_SIZE * WF_WORDS(bytes) \
       : (threads)*WF_MERGE_ROUND_WORDS)

#endif

#define WF_MERGE_WORDS WF_WORDS(sizeof(WF_MERGE_TYPE))
#ifdef WF_MERGE_CONTEXT
#define WF_MERGE_PARAMETER , WF_MERGE_CONTEXT context
#define WF_MERGE_ARGUMENT , context
#else
#define WF_MERGE_PARAMETER
#define WF_MERGE_ARGUMENT
#endif

typedef union {
  WF_MERGE_TYPE state;
  wf_u32 word[WF_MERGE_WORDS];
} WF_MERGE_NAME(merge_words);

WF_FN WF_MERGE_TYPE WF_MERGE_NAME(merge_two)(WF_MERGE_TYPE a, WF_MERGE_TYPE b WF_MERGE_PARAMETER) {
#ifdef WF_MERGE_CONTEXT
  (void)context;
#endif
  return WF_MERGE(a, b, context);
}

// Words of one state lie `slots` apart in scratch, so that neighbouring threads use different
// banks.
WF_FN void WF_MERGE_NAME(merge_put)(wf_group g, WF_MERGE_TYPE x, wf_u32 slot, wf_u32 slots) {
  WF_MERGE_NAME(merge_words) bits;
  bits.state = x;
  for (wf_u32 i = 0; i < WF_MERGE_WORDS; i++) g.scratch[i * slots + slot] = bits.word[i];
}

WF_FN WF_MERGE_TYPE WF_MERGE_NAME(merge_get)(wf_group g, wf_u32 slot, wf_u32 slots) {
  WF_MERGE_NAME(merge_words) bits;
  for (wf_u32 i = 0; i < WF_MERGE_WORDS; i++) bits.word[i] = g.scratch[i * slots + slot];
  return bits.state;
}

#if WF_WARP_SIZE > 1
// Merges lanes `stride` apart within each `span` lanes, by shuffles.
WF_FN WF_MERGE_TYPE WF_MERGE_NAME(merge_lanes)(wf_group g, WF_MERGE_TYPE x, wf_u32 span,
                                               wf_u32 stride, bool to_all WF_MERGE_PARAMETER) {
  WF_MERGE_NAME(merge_words) bits;
  for (wf_u32 mask = stride; mask < span; mask *= 2) {
    bits.state = x;
    for (wf_u32 i = 0; i < WF_MERGE_WORDS; i++)
      bits.word[i] = wf_shuffle_word_xor(bits.word[i], mask);
    x = WF_MERGE_NAME(merge_two)(x, bits.state WF_MERGE_ARGUMENT);
  }
#ifdef WF_MERGE_SYMMETRIC
  to_all = false;
#endif
  if (!to_all || span <= stride) return x;
  bits.state = x;
  for (wf_u32 i = 0; i < WF_MERGE_WORDS; i++)
    bits.word[i] = wf_shuffle_word(bits.word[i], wf_lane(g) & ~(span - stride));
  return bits.state;
}

// Each warp leaves its partial states in scratch, and one barrier later a warp merges them all.
WF_FN WF_MERGE_TYPE WF_MERGE_NAME(merge_partials)(wf_group g, WF_MERGE_TYPE x, wf_u32 span,
                                                  wf_u32 stride, bool to_all WF_MERGE_PARAMETER) {
  wf_u32 lane = wf_lane(g), columns = stride < WF_WARP_SIZE ? stride : WF_WARP_SIZE;
  wf_u32 slots = g.threads / WF_WARP_SIZE * columns;
  if (lane < columns) WF_MERGE_NAME(merge_put)(g, x, wf_warp_id(g) * columns + lane, slots);
  wf_barrier(g);

  // These threads' partial states fill `filled` slots from `first`; a warp reads `width` at a time.
  wf_u32 step = stride < WF_WARP_SIZE ? WF_WARP_SIZE : stride;
  wf_u32 first = (g.thread_id & ~(span - stride)) / WF_WARP_SIZE * columns;
  wf_u32 filled = span / WF_WARP_SIZE * columns;
  wf_u32 width = filled < WF_WARP_SIZE ? filled : WF_WARP_SIZE;
  bool wanted = to_all || (g.thread_id & (span - step)) == 0;
  if (wanted) {
    wf_u32 slot = first + (lane & (width - 1));
    x = WF_MERGE_NAME(merge_get)(g, slot, slots);
    WF_NO_UNROLL
    for (wf_u32 next = step; next < filled; next += step)
      x = WF_MERGE_NAME(merge_two)(x, WF_MERGE_NAME(merge_get)(g, slot + next, slots)
                                          WF_MERGE_ARGUMENT);
  }
  wf_barrier(g);

  if (WF_HAS_INDEPENDENT_WARPS && !wanted) return x;
#if defined(WF_MERGE_WARP) && defined(WF_MERGE_IDENTITY)
  if (stride == 1 && width > 2) {
    if (lane >= width) x = WF_MERGE_IDENTITY(context);
    return WF_MERGE_WARP(g, x, context);
  }
#endif
  return WF_MERGE_NAME(merge_lanes)(g, x, width, stride, to_all WF_MERGE_ARGUMENT);
}
#else
// Without warps: one tree in scratch, one barrier a level.
WF_FN WF_MERGE_TYPE WF_MERGE_NAME(merge_partials)(wf_group g, WF_MERGE_TYPE x, wf_u32 span,
                                                  wf_u32 stride, bool to_all WF_MERGE_PARAMETER) {
  wf_u32 place = g.thread_id & (span - 1);
  WF_MERGE_NAME(merge_put)(g, x, g.thread_id, g.threads);
  wf_barrier(g);
  for (wf_u32 distance = span / 2; distance >= stride; distance /= 2) {
    if (place < distance) {
      x = WF_MERGE_NAME(merge_two)(x, WF_MERGE_NAME(merge_get)(g, g.thread_id + distance, g.threads)
                                          WF_MERGE_ARGUMENT);
      WF_MERGE_NAME(merge_put)(g, x, g.thread_id, g.threads);
    }
    wf_barrier(g);
  }
  if (!to_all) return x;
  x = WF_MERGE_NAME(merge_get)(g, g.thread_id & ~(span - stride), g.threads);
  wf_barrier(g);
  return x;
}
#endif

// The state of thread `source`, for a state too long to lie in scratch whole.
WF_FN WF_MERGE_TYPE WF_MERGE_NAME(merge_fetch)(wf_group g, WF_MERGE_TYPE x, wf_u32 source) {
  WF_MERGE_NAME(merge_words) bits;
  bits.state = x;
  for (wf_u32 done = 0; done < WF_MERGE_WORDS; done += WF_MERGE_ROUND_WORDS) {
    for (wf_u32 i = 0; i < WF_MERGE_ROUND_WORDS; i++)
      if (done + i < WF_MERGE_WORDS) g.scratch[i * g.threads + g.thread_id] = bits.word[done + i];
    wf_barrier(g);
    for (wf_u32 i = 0; i < WF_MERGE_ROUND_WORDS; i++)
      if (done + i < WF_MERGE_WORDS) bits.word[done + i] = g.scratch[i * g.threads + source];
    wf_barrier(g);
  }
  return bits.state;
}

WF_FN WF_MERGE_TYPE WF_MERGE_NAME(merge_in_rounds)(wf_group g, WF_MERGE_TYPE x, wf_u32 span,
                                                   wf_u32 stride, bool to_all WF_MERGE_PARAMETER) {
  WF_NO_UNROLL
  for (wf_u32 mask = stride < WF_WARP_SIZE ? WF_WARP_SIZE : stride; mask < span; mask *= 2)
    x = WF_MERGE_NAME(merge_two)(x, WF_MERGE_NAME(merge_fetch)(g, x, g.thread_id ^ mask)
                                        WF_MERGE_ARGUMENT);
  if (to_all) x = WF_MERGE_NAME(merge_fetch)(g, x, g.thread_id & ~(span - stride));
  return x;
}

WF_FN WF_MERGE_TYPE WF_MERGE_NAME(merge_threads)(wf_group g, WF_MERGE_TYPE x, wf_u32 count,
                                                 wf_u32 stride, bool to_all WF_MERGE_PARAMETER) {
  wf_u32 span = count * stride;
#if WF_WARP_SIZE > 1
#ifdef WF_MERGE_WARP
  if (stride == 1 && count >= WF_WARP_SIZE)
    x = WF_MERGE_WARP(g, x, context);
  else
#endif
    x = WF_MERGE_NAME(merge_lanes)(g, x, span < WF_WARP_SIZE ? span : WF_WARP_SIZE, stride,
                                   to_all && span <= WF_WARP_SIZE WF_MERGE_ARGUMENT);
#endif
  if (span <= WF_WARP_SIZE || count == 1) return x;
  if (WF_MERGE_WORDS > WF_MERGE_ROUND_WORDS) {
    wf_u32 columns = stride < WF_WARP_SIZE ? stride : WF_WARP_SIZE;
    if (WF_MERGE_WORDS * columns > WF_MERGE_ROUND_WORDS * WF_WARP_SIZE)
      return WF_MERGE_NAME(merge_in_rounds)(g, x, span, stride, to_all WF_MERGE_ARGUMENT);
  }
  return WF_MERGE_NAME(merge_partials)(g, x, span, stride, to_all WF_MERGE_ARGUMENT);
}

WF_FN WF_MERGE_TYPE WF_MERGE_NAME(across)(wf_group g, WF_MERGE_TYPE x, wf_u32 count,
                                          wf_u32 stride WF_MERGE_PARAMETER) {
  return WF_MERGE_NAME(merge_threads)(g, x, count, stride, true WF_MERGE_ARGUMENT);
}

WF_FN WF_MERGE_TYPE WF_MERGE_NAME(across_first)(wf_group g, WF_MERGE_TYPE x, wf_u32 count,
                                                wf_u32 stride WF_MERGE_PARAMETER) {
  return WF_MERGE_NAME(merge_threads)(g, x, count, stride, false WF_MERGE_ARGUMENT);
}

#undef WF_MERGE_WORDS
#undef WF_MERGE_PARAMETER
#undef WF_MERGE_ARGUMENT
#undef WF_MERGE_NAME
#undef WF_MERGE_TYPE
#undef WF_MERGE
#undef WF_MERGE_CONTEXT
#undef WF_MERGE_WARP
#undef WF_MERGE_IDENTITY
#undef WF_MERGE_SYMMETRIC
