// Threads that work together: ids, barriers, 16-byte accesses and the hardware's lane exchanges.
// Grids and blocks have one dimension. Included by dialect.h.
#ifndef WARPFOLD_GROUP_H
#define WARPFOLD_GROUP_H

#define WF_WORDS(bytes) ((wf_u32)(((bytes) + 3) / 4))

// Made once by WF_GROUP at a kernel's entry and passed to every collective.
typedef struct {
  wf_u32 thread_id; // within the block; `thread` is a keyword in Metal
  wf_u32 threads;
  wf_u32 block;
  WF_SHARED wf_u32 *scratch;
} wf_group;

typedef struct __attribute__((aligned(16))) {
  wf_u32 word[4];
} wf_bytes16;

// What hardware can reduce over a warp. Always a constant, so that switches on it fold away.
typedef enum {
  WF_REDUX_SUM,
  WF_REDUX_MIN,
  WF_REDUX_MAX,
  WF_REDUX_SIGNED_MIN,
  WF_REDUX_SIGNED_MAX,
  WF_REDUX_AND,
  WF_REDUX_OR,
  WF_REDUX_XOR
} wf_redux_op;

WF_FN wf_group wf_make_group(wf_u32 thread_id, wf_u32 threads, wf_u32 block,
                             WF_SHARED wf_u32 *scratch) {
  wf_group g = {thread_id, threads, block, scratch};
  return g;
}

WF_FN wf_u32 wf_lane(wf_group g) { return g.thread_id % WF_WARP_SIZE; }
WF_FN wf_u32 wf_warp_id(wf_group g) { return g.thread_id / WF_WARP_SIZE; }

WF_FN wf_u32 wf_combine_u32(wf_redux_op op, wf_u32 a, wf_u32 b) {
  switch (op) {
  case WF_REDUX_SUM: return a + b;
  case WF_REDUX_MIN: return a < b ? a : b;
  case WF_REDUX_MAX: return a > b ? a : b;
  case WF_REDUX_SIGNED_MIN: return (wf_i32)a < (wf_i32)b ? a : b;
  case WF_REDUX_SIGNED_MAX: return (wf_i32)a > (wf_i32)b ? a : b;
  case WF_REDUX_AND: return a & b;
  case WF_REDUX_OR: return a | b;
  default: return a ^ b;
  }
}

#if defined(WF_DIALECT_CUDA)
#include "group_cuda.h"
#elif defined(WF_DIALECT_METAL)
#include "group_metal.h"
#elif defined(WF_DIALECT_OPENCL)
#include "group_opencl.h"
#else
#include <runner_group.h> // the tests' own, and not installed
#endif

#if WF_WARP_SIZE == 1
WF_FN wf_u32 wf_shuffle_word(wf_u32 word, wf_u32 lane) { return (void)lane, word; }
WF_FN wf_u32 wf_shuffle_word_xor(wf_u32 word, wf_u32 mask) { return (void)mask, word; }
WF_FN wf_u32 wf_shuffle_word_down(wf_u32 word, wf_u32 distance) { return (void)distance, word; }
#elif defined(WF_DIALECT_CUDA) || WF_OPENCL_PTX
#include "lanes_ptx.h"
#endif

// The first `distance` lanes get any word.
WF_FN wf_u32 wf_shuffle_word_up(wf_group g, wf_u32 word, wf_u32 distance) {
#if (defined(WF_DIALECT_CUDA) || WF_OPENCL_PTX) && WF_WARP_SIZE > 1
  (void)g;
  WF_ASM volatile("shfl.sync.up.b32 %0, %0, %1, 0, 0xffffffff;" : "+r"(word) : "r"(distance));
  return word;
#else
  return wf_shuffle_word(word, wf_lane(g) >= distance ? wf_lane(g) - distance : 0);
#endif
}

// Stand between a batch of loads and its use, so that the compiler leaves all of them in flight
// at once: it moves no load past the first, and no use of `word` before the second. All lanes of
// a warp must reach the first.
#if (defined(WF_DIALECT_CUDA) || WF_OPENCL_PTX) && WF_WARP_SIZE > 1
WF_FN void wf_end_loads(void) { WF_ASM volatile("bar.warp.sync 0xffffffff;" ::: "memory"); }
WF_FN wf_u32 wf_loaded_word(wf_u32 word) {
  WF_ASM volatile("" : "+r"(word));
  return word;
}
#else
WF_FN void wf_end_loads(void) {}
WF_FN wf_u32 wf_loaded_word(wf_u32 word) { return word; }
#endif

// A hint to bring an address into the cache.
WF_FN void wf_prefetch(const WF_GLOBAL wf_u8 *address) {
#if defined(WF_DIALECT_CUDA)
  asm volatile("prefetch.global.L2 [%0];" ::"l"(__cvta_generic_to_global(address)));
#else
  (void)address;
#endif
}

#ifndef WF_NATIVE_STREAMING
WF_FN wf_u32 wf_load4_once(const WF_GLOBAL wf_u8 *from) { return *(const WF_GLOBAL wf_u32 *)from; }
WF_FN wf_bytes16 wf_load16_once(const WF_GLOBAL wf_u8 *from) { return wf_load16(from); }
WF_FN void wf_store16_once(WF_GLOBAL wf_u8 *to, wf_bytes16 bytes) { wf_store16(to, bytes); }
#endif

#ifndef WF_NATIVE_ASYNC_COPY
WF_FN void wf_copy16_begin(WF_SHARED wf_u8 *to, const WF_GLOBAL wf_u8 *from) {
  wf_store16_shared(to, wf_load16(from));
}
WF_FN void wf_copy_commit(void) {}
WF_FN void wf_copy_wait(void) {}
#endif

#ifndef WF_NATIVE_DEPENDENT_LAUNCH
WF_FN void wf_await_inputs(void) {}
WF_FN void wf_release_dependents(void) {}
#endif

#endif
