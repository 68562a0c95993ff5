// The test kernel: each block runs one job of one case. The includer may narrow the cases that are
// compiled to those from FIRST_CASE up to END_CASE.
#include "../../include/warpfold/primitives.h"

#include "kernel_maps.h"
#include "protocol.h"

#ifndef FIXES_COUNT
#define FIXES_COUNT 0
#endif
#ifndef FIRST_CASE
#define FIRST_CASE 0
#define END_CASE CASE_COUNT
#endif

#define STATE_WORDS 1
#include "kernel_merge.h"
#define STATE_WORDS 3
#include "kernel_merge.h"
#define STATE_WORDS 20
#include "kernel_merge.h"
#define STATE_WORDS 300
#include "kernel_merge.h"
#include "kernel_scan.h"

// Votes have one method.
#define wf_block_partials_any wf_block_first_any
#define wf_block_raking_any wf_block_first_any
#define wf_block_partials_all wf_block_first_all
#define wf_block_raking_all wf_block_first_all

// NOLINTBEGIN(bugprone-macro-parentheses): types take none
#define CASE_FUNCTION(name, Input, Result)                                                    \
  WF_FN slot run_##name(wf_group g, job j, const WF_GLOBAL slot *in) {                        \
    union {                                                                                   \
      slot bits;                                                                              \
      Input value;                                                                            \
    } a, b, c;                                                                                \
    union {                                                                                   \
      slot bits;                                                                              \
      Result value;                                                                           \
    } out;                                                                                    \
    a.bits = out.bits = in[g.thread_id];                                                      \
    b.bits = in[(g.thread_id + 1) % g.threads];                                               \
    c.bits = in[(g.thread_id + 2) % g.threads];                                               \
    Input x = a.value, items[THREAD_ITEMS] = {a.value, b.value, c.value};                     \
    bool flag = a.bits.word[FLAG_WORD];                                                       \
    wf_u32 count =                                                                            \
        FIXES_COUNT && !TRIES_EVERY_SIZE((int)CASE_##name) ? (wf_u32)FIXED_COUNT : j.valid;   \
    switch (j.scope) {                                                                        \
    case SCOPE_THREAD: out.value = wf_thread_##name(items, j.valid); break;                   \
    case SCOPE_WARP: out.value = wf_warp_##name(g, x); break;                                 \
    case SCOPE_LANES: out.value = wf_lanes_##name(g, x, j.width, j.valid); break;             \
    case SCOPE_LANES_FIRST: out.value = wf_lanes_first_##name(g, x, j.width, j.valid); break; \
    case SCOPE_HEAD_SEGMENTS: out.value = wf_head_segments_##name(g, x, flag); break;         \
    case SCOPE_TAIL_SEGMENTS: out.value = wf_tail_segments_##name(g, x, flag); break;         \
    case SCOPE_BLOCK: out.value = wf_block_##name(g, x, count); break;                        \
    case SCOPE_BLOCK_FIRST: out.value = wf_block_first_##name(g, x, count); break;            \
    case SCOPE_BLOCK_PARTIALS: out.value = wf_block_partials_##name(g, x, j.valid); break;    \
    default: out.value = wf_block_raking_##name(g, x, j.valid);                               \
    }                                                                                         \
    return out.bits;                                                                          \
  }
// NOLINTEND(bugprone-macro-parentheses)

CASES_WITHOUT_F64(CASE_FUNCTION)
#if WF_HAS_F64
CASES_WITH_F64(CASE_FUNCTION)
#endif

#define U16(i) ((wf_u16)U32(i))
#define U32(i) ((wf_u32)U64(i))
#define U64(i) wf_join_words(x.word[2 * (i)], x.word[2 * (i) + 1])
#define F32(i) wf_f32_from_bits(U32(i))
#define F64(i) wf_f64_from_bits(U64(i))
#define BITS_U32 (wf_u32)
#define BITS_U64
#define BITS_F32 wf_bits_f32
#define BITS_F64 wf_bits_f64
#define CALL_SCALAR(name, Result, arguments) \
  case SCALAR_##name: bits = BITS_##Result(wf_##name arguments); break;

WF_FN slot run_SCALARS(wf_group g, job j, const WF_GLOBAL slot *in) {
  slot x = in[g.thread_id];
  wf_u64 bits = 0;
  switch (j.scope) {
    SCALARS_WITHOUT_F64(CALL_SCALAR)
#if WF_HAS_F64
    SCALARS_WITH_F64(CALL_SCALAR)
#endif
  default: break;
  }
  x.word[0] = (wf_u32)bits;
  x.word[1] = (wf_u32)(bits >> 32);
  return x;
}

#define RUN_CASE(name, Input, Result)                                                        \
  if ((int)CASE_##name >= FIRST_CASE && (int)CASE_##name < END_CASE && which == CASE_##name) \
    result = run_##name(g, j, in);

WF_FN void run_case(wf_group g, wf_u32 which, const WF_GLOBAL job *jobs, const WF_GLOBAL slot *in,
                    WF_GLOBAL slot *out) {
  job j = jobs[g.block];
  in += (size_t)g.block * g.threads;
  slot result = {{0}};
  CASES_WITHOUT_F64(RUN_CASE)
#if WF_HAS_F64
  CASES_WITH_F64(RUN_CASE)
#endif
  RUN_CASE(MERGE_1, , )
  RUN_CASE(MERGE_3, , )
  RUN_CASE(MERGE_20, , )
  RUN_CASE(MERGE_300, , )
  RUN_CASE(SCAN, , )
  RUN_CASE(SCALARS, , )
  out[(size_t)g.block * g.threads + g.thread_id] = result;
}
