// The merge path, which the three segment kernels share. It is the sequence of all elements (x),
// with an end marker ($) behind each segment, so segment s spans offsets[s] + s to
// offsets[s + 1] + s. Cut into equal chunks, it gives every block the same work, whether there is
// one huge segment or a million empty ones. For offsets 0, 2, 2, 11, 12:
//
//   segment   0     1 2                   3
//   path      x x $ $ x | x x x x x | x x x $ x | $
//   chunk     0           1           2           3
//   FIRSTS    0           2           2           3
//
// FIRSTS holds, for each chunk, the first segment that does not end before it. PARTIALS holds two
// states for each chunk and slice: of the segment that enters it (its head), and of the one that
// starts in it and leaves (its tail). Above, segment 2 is chunk 0's tail and the heads of 1 and 2.
//
// Offsets are clamped and every range is cut to the chunk's, so bad ones reach no foreign memory.

#include "gpu/kernels/offsets.h"

#define WF_CHUNK_SHIFT c->a.segmenting.chunk_shift

WF_FN WF_GLOBAL wf_count *wf_firsts(wf_context_ptr c) {
  return (WF_GLOBAL wf_count *)(c->buffer[WF_SLOT_FIRSTS] + c->a.base.at[WF_SLOT_FIRSTS]);
}

WF_FN wf_i64 wf_head_at(wf_context_ptr c, wf_count chunk) {
  return c->a.layout.stored_stride * (wf_i64)chunk;
}
WF_FN wf_i64 wf_tail_at(wf_context_ptr c, wf_count chunk) {
  return wf_head_at(c, (wf_count)c->a.segmenting.chunks + chunk);
}
