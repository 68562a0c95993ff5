// Scans a state of any plain type across threads. Include once for each type, after defining:
//
//   WF_SCAN_NAME(name)         the prefix of the functions, as in my_##name
//   WF_SCAN_TYPE               the state
//   WF_SCAN(a, b, context)     an associative merge, of which `a` is the earlier state
//   WF_SCAN_IDENTITY(context)  the state of nothing
//
// and optionally:
//
//   WF_SCAN_CONTEXT            a type; the functions then take one, last, and pass it on
//
// All are undefined at the end. The functions:
//
//   T inclusive(g, x, count)                    the merge of the states up to this thread's own
//   T exclusive(g, x, count)                    of those before it
//   T exclusive_with_total(g, x, count, &total) the same, and the merge of all
//
// Each `count` neighbouring threads are scanned apart. It is a power of two, the same in the whole
// block, that divides the block's size. All threads of the block must call. The order of the merges
// depends on `count` and the warp size alone. The scratch is free again on return.

#include "dialect.h"

#ifndef WARPFOLD_SCAN_H
#define WARPFOLD_SCAN_H

// The words of scratch that a block needs. A scan within a warp needs none.
#define WF_SCAN_SCRATCH_WORDS(threads, bytes) \
  (((threads) + WF_WARP_SIZE - 1) / WF_WARP_SIZE * WF_WORDS(bytes))

// So few warps' totals are merged sooner by each thread alone than by another scan.
#define WF_SCAN_SERIAL_WARPS 8u

#endif

#define WF_SCAN_WORDS WF_WORDS(sizeof(WF_SCAN_TYPE))
#ifdef WF_SCAN_CONTEXT
#define WF_SCAN_PARAMETER , WF_SCAN_CONTEXT context
#define WF_SCAN_ARGUMENT , context
#else
#define WF_SCAN_PARAMETER
#define WF_SCAN_ARGUMENT
#endif

typedef union {
  WF_SCAN_TYPE state;
  wf_u32 word[WF_SCAN_WORDS];
} WF_SCAN_NAME(scan_words);

WF_FN WF_SCAN_TYPE WF_SCAN_NAME(scan_two)(WF_SCAN_TYPE a, WF_SCAN_TYPE b WF_SCAN_PARAMETER) {
#ifdef WF_SCAN_CONTEXT
  (void)context;
#endif
  return WF_SCAN(a, b, context);
}

// The state of the lane `distance` before this one, or else of lane number `distance`.
WF_FN WF_SCAN_TYPE WF_SCAN_NAME(scan_shuffle)(wf_group g, WF_SCAN_TYPE x, wf_u32 distance,
                                              bool is_relative) {
  WF_SCAN_NAME(scan_words) bits;
  bits.state = x;
  for (wf_u32 i = 0; i < WF_SCAN_WORDS; i++)
    bits.word[i] = is_relative ? wf_shuffle_word_up(g, bits.word[i], distance)
                               : wf_shuffle_word(bits.word[i], distance);
  return bits.state;
}

WF_FN void WF_SCAN_NAME(scan_put)(wf_group g, WF_SCAN_TYPE x, wf_u32 slot) {
  WF_SCAN_NAME(scan_words) bits;
  bits.state = x;
  for (wf_u32 i = 0; i < WF_SCAN_WORDS; i++)
    g.scratch[i * (g.threads / WF_WARP_SIZE) + slot] = bits.word[i];
}

WF_FN WF_SCAN_TYPE WF_SCAN_NAME(scan_get)(wf_group g, wf_u32 slot) {
  WF_SCAN_NAME(scan_words) bits;
  for (wf_u32 i = 0; i < WF_SCAN_WORDS; i++)
    bits.word[i] = g.scratch[i * (g.threads / WF_WARP_SIZE) + slot];
  return bits.state;
}

// Inclusive, within each `span` lanes.
WF_FN WF_SCAN_TYPE WF_SCAN_NAME(scan_lanes)(wf_group g, WF_SCAN_TYPE x,
                                            wf_u32 span WF_SCAN_PARAMETER) {
  for (wf_u32 distance = 1; distance < span; distance *= 2) {
    WF_SCAN_TYPE earlier = WF_SCAN_NAME(scan_shuffle)(g, x, distance, true);
    if ((wf_lane(g) & (span - 1)) >= distance)
      x = WF_SCAN_NAME(scan_two)(earlier, x WF_SCAN_ARGUMENT);
  }
  return x;
}

typedef struct {
  WF_SCAN_TYPE before, total; // the first warp has nothing before it
} WF_SCAN_NAME(scan_warps_result);

// Scans the totals of each `warps` warps, which their last lanes hold.
WF_FN WF_SCAN_NAME(scan_warps_result)
    WF_SCAN_NAME(scan_warps)(wf_group g, WF_SCAN_TYPE x, wf_u32 warps WF_SCAN_PARAMETER) {
  wf_u32 own = wf_warp_id(g) & (warps - 1), first = wf_warp_id(g) - own;
  WF_SCAN_NAME(scan_warps_result) r;
  if (wf_lane(g) == WF_WARP_SIZE - 1) WF_SCAN_NAME(scan_put)(g, x, first + own);
  wf_barrier(g);
  if (warps <= WF_SCAN_SERIAL_WARPS) {
    r.before = r.total = WF_SCAN_NAME(scan_get)(g, first);
    for (wf_u32 warp = 1; warp < warps; warp++) {
      if (warp == own) r.before = r.total;
      r.total =
          WF_SCAN_NAME(scan_two)(r.total, WF_SCAN_NAME(scan_get)(g, first + warp) WF_SCAN_ARGUMENT);
    }
  } else if (warps <= WF_WARP_SIZE) {
    x = WF_SCAN_NAME(scan_get)(g, first + (wf_lane(g) & (warps - 1)));
    x = WF_SCAN_NAME(scan_lanes)(g, x, warps WF_SCAN_ARGUMENT);
    r.before = WF_SCAN_NAME(scan_shuffle)(g, x, (own - 1) & (warps - 1), false);
    r.total = WF_SCAN_NAME(scan_shuffle)(g, x, warps - 1, false);
  } else {
    WF_NO_UNROLL
    for (wf_u32 distance = 1; distance < warps; distance *= 2) {
      bool merges = wf_lane(g) == WF_WARP_SIZE - 1 && own >= distance;
      if (merges)
        x = WF_SCAN_NAME(scan_two)(WF_SCAN_NAME(scan_get)(g, first + own - distance),
                                   x WF_SCAN_ARGUMENT);
      wf_barrier(g);
      if (merges) WF_SCAN_NAME(scan_put)(g, x, first + own);
      wf_barrier(g);
    }
    r.before = WF_SCAN_NAME(scan_get)(g, first + ((own - 1) & (warps - 1)));
    r.total = WF_SCAN_NAME(scan_get)(g, first + warps - 1);
  }
  wf_barrier(g);
  return r;
}

WF_FN WF_SCAN_TYPE WF_SCAN_NAME(inclusive)(wf_group g, WF_SCAN_TYPE x,
                                           wf_u32 count WF_SCAN_PARAMETER) {
  x = WF_SCAN_NAME(scan_lanes)(g, x, count < WF_WARP_SIZE ? count : WF_WARP_SIZE WF_SCAN_ARGUMENT);
  if (count <= WF_WARP_SIZE) return x;
  WF_SCAN_TYPE before =
      WF_SCAN_NAME(scan_warps)(g, x, count / WF_WARP_SIZE WF_SCAN_ARGUMENT).before;
  if ((g.thread_id & (count - 1)) < WF_WARP_SIZE) return x;
  return WF_SCAN_NAME(scan_two)(before, x WF_SCAN_ARGUMENT);
}

WF_FN WF_SCAN_TYPE WF_SCAN_NAME(scan_threads)(wf_group g, WF_SCAN_TYPE x, wf_u32 count,
                                              bool has_total,
                                              WF_PRIVATE WF_SCAN_TYPE *total WF_SCAN_PARAMETER) {
  wf_u32 span = count < WF_WARP_SIZE ? count : WF_WARP_SIZE;
  bool is_first_lane = (wf_lane(g) & (span - 1)) == 0;
  x = WF_SCAN_NAME(scan_lanes)(g, x, span WF_SCAN_ARGUMENT);
  WF_SCAN_TYPE before = WF_SCAN_NAME(scan_shuffle)(g, x, 1, true);
  if (is_first_lane) before = WF_SCAN_IDENTITY(context);
  if (count <= WF_WARP_SIZE) {
    if (has_total) *total = WF_SCAN_NAME(scan_shuffle)(g, x, wf_lane(g) | (span - 1), false);
    return before;
  }
  WF_SCAN_NAME(scan_warps_result)
  warps = WF_SCAN_NAME(scan_warps)(g, x, count / WF_WARP_SIZE WF_SCAN_ARGUMENT);
  *total = warps.total;
  if ((g.thread_id & (count - 1)) < WF_WARP_SIZE) return before;
  return WF_SCAN_NAME(scan_two)(warps.before, before WF_SCAN_ARGUMENT);
}

WF_FN WF_SCAN_TYPE WF_SCAN_NAME(exclusive)(wf_group g, WF_SCAN_TYPE x,
                                           wf_u32 count WF_SCAN_PARAMETER) {
  WF_SCAN_TYPE unused;
  return WF_SCAN_NAME(scan_threads)(g, x, count, false, &unused WF_SCAN_ARGUMENT);
}

WF_FN WF_SCAN_TYPE WF_SCAN_NAME(exclusive_with_total)(
    wf_group g, WF_SCAN_TYPE x, wf_u32 count, WF_PRIVATE WF_SCAN_TYPE *total WF_SCAN_PARAMETER) {
  return WF_SCAN_NAME(scan_threads)(g, x, count, true, total WF_SCAN_ARGUMENT);
}

#undef WF_SCAN_WORDS
#undef WF_SCAN_PARAMETER
#undef WF_SCAN_ARGUMENT
#undef WF_SCAN_NAME
#undef WF_SCAN_TYPE
#undef WF_SCAN
#undef WF_SCAN_IDENTITY
#undef WF_SCAN_CONTEXT
