// Groups in Metal. Included by group.h. A WF_WARP_SIZE above 1 must be the pipeline's
// threadExecutionWidth, which is 32 on Apple's GPUs.
#ifndef WARPFOLD_GROUP_METAL_H
#define WARPFOLD_GROUP_METAL_H

#define WF_GROUP_PARAMETERS                                       \
  , wf_u32 wf_metal_thread_id [[thread_position_in_threadgroup]], \
      wf_u32 wf_metal_threads [[threads_per_threadgroup]],        \
      wf_u32 wf_metal_block [[threadgroup_position_in_grid]]
#define WF_GROUP(scratch) \
  wf_make_group(wf_metal_thread_id, wf_metal_threads, wf_metal_block, scratch)
#define WF_SHARED_ARRAY(type, name, count) threadgroup type name[count] __attribute__((aligned(16)))

WF_FN void wf_barrier(wf_group) { metal::threadgroup_barrier(metal::mem_flags::mem_threadgroup); }

WF_FN void wf_device_barrier(wf_group) {
  metal::threadgroup_barrier(metal::mem_flags::mem_threadgroup | metal::mem_flags::mem_device);
}

WF_FN void wf_warp_barrier(wf_group) {
  metal::simdgroup_barrier(metal::mem_flags::mem_threadgroup);
}

WF_FN wf_u32 wf_shared_add_u32(threadgroup wf_u32 *to, wf_u32 x) {
  return metal::atomic_fetch_add_explicit((threadgroup metal::atomic_uint *)to, x,
                                          metal::memory_order_relaxed);
}

WF_FN wf_u32 wf_global_add_u32(device wf_u32 *to, wf_u32 x) {
  return metal::atomic_fetch_add_explicit((device metal::atomic_uint *)to, x,
                                          metal::memory_order_relaxed);
}

WF_FN void wf_global_max_u32(device wf_u32 *to, wf_u32 x) {
  metal::atomic_fetch_max_explicit((device metal::atomic_uint *)to, x, metal::memory_order_relaxed);
}

WF_FN wf_bytes16 wf_bytes16_from_vector(uint4 v) {
  wf_bytes16 bytes = {{v.x, v.y, v.z, v.w}};
  return bytes;
}

WF_FN uint4 wf_vector_from_bytes16(wf_bytes16 bytes) {
  uint4 v = {bytes.word[0], bytes.word[1], bytes.word[2], bytes.word[3]};
  return v;
}

WF_FN wf_bytes16 wf_load16(const device wf_u8 *from) {
  return wf_bytes16_from_vector(*(const device uint4 *)from);
}

WF_FN void wf_store16(device wf_u8 *to, wf_bytes16 bytes) {
  *(device uint4 *)to = wf_vector_from_bytes16(bytes);
}

WF_FN wf_bytes16 wf_load16_shared(const threadgroup wf_u8 *from) {
  return wf_bytes16_from_vector(*(const threadgroup uint4 *)from);
}

WF_FN void wf_store16_shared(threadgroup wf_u8 *to, wf_bytes16 bytes) {
  *(threadgroup uint4 *)to = wf_vector_from_bytes16(bytes);
}

#if WF_WARP_SIZE > 1
WF_FN wf_u32 wf_shuffle_word(wf_u32 word, wf_u32 lane) {
  return metal::simd_shuffle(word, (wf_u16)(lane % WF_WARP_SIZE));
}

WF_FN wf_u32 wf_shuffle_word_xor(wf_u32 word, wf_u32 mask) {
  return metal::simd_shuffle_xor(word, (wf_u16)mask);
}

WF_FN wf_u32 wf_shuffle_word_down(wf_u32 word, wf_u32 distance) {
  return metal::simd_shuffle_down(word, (wf_u16)distance);
}
#endif

#if WF_HAS_BALLOT
WF_FN wf_u32 wf_ballot(bool vote) {
  return (wf_u32)(metal::simd_vote::vote_t)metal::simd_ballot(vote);
}
WF_FN bool wf_vote_any(bool vote) { return metal::simd_any(vote); }
WF_FN bool wf_vote_all(bool vote) { return metal::simd_all(vote); }
#endif

#if WF_HAS_REDUX
WF_FN wf_u32 wf_redux(wf_redux_op op, wf_u32 x) {
  switch (op) {
  case WF_REDUX_SUM: return metal::simd_sum(x);
  case WF_REDUX_MIN: return metal::simd_min(x);
  case WF_REDUX_MAX: return metal::simd_max(x);
  case WF_REDUX_SIGNED_MIN: return (wf_u32)metal::simd_min((wf_i32)x);
  case WF_REDUX_SIGNED_MAX: return (wf_u32)metal::simd_max((wf_i32)x);
  case WF_REDUX_AND: return metal::simd_and(x);
  case WF_REDUX_OR: return metal::simd_or(x);
  default: return metal::simd_xor(x);
  }
}
#endif

#endif
