// Groups in OpenCL C. Included by group.h.
//
// A WF_WARP_SIZE above 1 must be the kernel's real sub-group size. It needs cl_intel_subgroups, or
// cl_khr_subgroups with cl_khr_subgroup_shuffle, or WF_OPENCL_PTX.
#ifndef WARPFOLD_GROUP_OPENCL_H
#define WARPFOLD_GROUP_OPENCL_H

#define WF_GROUP_PARAMETERS
#define WF_GROUP(scratch) \
  wf_make_group(wf_opencl_thread_id(), (wf_u32)get_local_size(0), (wf_u32)get_group_id(0), scratch)
#define WF_SHARED_ARRAY(type, name, count) __local type name[count] __attribute__((aligned(16)))

WF_FN void wf_barrier(wf_group g) {
  (void)g;
  barrier(CLK_LOCAL_MEM_FENCE);
}

WF_FN void wf_device_barrier(wf_group g) {
  (void)g;
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

#if WF_OPENCL_PTX
WF_FN void wf_warp_barrier(wf_group g) {
  (void)g;
  WF_ASM volatile("bar.warp.sync 0xffffffff;" ::: "memory");
}
#endif

WF_FN wf_u32 wf_shared_add_u32(__local wf_u32 *to, wf_u32 x) { return atomic_add(to, x); }
WF_FN wf_u32 wf_global_add_u32(__global wf_u32 *to, wf_u32 x) { return atomic_add(to, x); }
WF_FN void wf_global_max_u32(__global wf_u32 *to, wf_u32 x) { atomic_max(to, x); }

WF_FN wf_bytes16 wf_bytes16_from_vector(uint4 v) {
  wf_bytes16 bytes = {{v.x, v.y, v.z, v.w}};
  return bytes;
}

WF_FN uint4 wf_vector_from_bytes16(wf_bytes16 bytes) {
  return (uint4)(bytes.word[0], bytes.word[1], bytes.word[2], bytes.word[3]);
}

WF_FN wf_bytes16 wf_load16(const __global wf_u8 *from) {
  return wf_bytes16_from_vector(*(const __global uint4 *)from);
}

WF_FN void wf_store16(__global wf_u8 *to, wf_bytes16 bytes) {
  *(__global uint4 *)to = wf_vector_from_bytes16(bytes);
}

WF_FN wf_bytes16 wf_load16_shared(const __local wf_u8 *from) {
  return wf_bytes16_from_vector(*(const __local uint4 *)from);
}

WF_FN void wf_store16_shared(__local wf_u8 *to, wf_bytes16 bytes) {
  *(__local uint4 *)to = wf_vector_from_bytes16(bytes);
}

#if WF_OPENCL_PTX
#define WF_NATIVE_STREAMING 1
WF_FN wf_u32 wf_load4_once(const __global wf_u8 *from) {
  wf_u32 word;
  WF_ASM volatile("ld.global.cs.b32 %0, [%1];" : "=r"(word) : "l"((wf_u64)from));
  return word;
}

WF_FN wf_bytes16 wf_load16_once(const __global wf_u8 *from) {
  wf_bytes16 b;
  WF_ASM volatile("ld.global.cs.v4.b32 {%0, %1, %2, %3}, [%4];"
                  : "=r"(b.word[0]), "=r"(b.word[1]), "=r"(b.word[2]), "=r"(b.word[3])
                  : "l"((wf_u64)from));
  return b;
}

WF_FN void wf_store16_once(__global wf_u8 *to, wf_bytes16 b) {
  WF_ASM volatile("st.global.cs.v4.b32 [%4], {%0, %1, %2, %3};" ::"r"(b.word[0]), "r"(b.word[1]),
                  "r"(b.word[2]), "r"(b.word[3]), "l"((wf_u64)to)
                  : "memory");
}

#if WF_HAS_ASYNC_COPY
#define WF_NATIVE_ASYNC_COPY 1
WF_FN void wf_copy16_begin(__local wf_u8 *to, const __global wf_u8 *from) {
  WF_ASM volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"((wf_u32)(size_t)to),
                  "l"((wf_u64)from)
                  : "memory");
}
WF_FN void wf_copy_commit(void) { WF_ASM volatile("cp.async.commit_group;" ::: "memory"); }
WF_FN void wf_copy_wait(void) { WF_ASM volatile("cp.async.wait_group 0;" ::: "memory"); }
#endif
#endif

#if WF_WARP_SIZE == 1 || WF_OPENCL_PTX
WF_FN wf_u32 wf_opencl_thread_id(void) { return (wf_u32)get_local_id(0); }
#else
#ifdef cl_khr_subgroups
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#endif

// OpenCL does not promise that a sub-group holds consecutive local ids.
WF_FN wf_u32 wf_opencl_thread_id(void) {
  return get_sub_group_id() * WF_WARP_SIZE + get_sub_group_local_id();
}

WF_FN wf_u32 wf_shuffle_word(wf_u32 word, wf_u32 lane) {
#if defined(cl_intel_subgroups) && !defined(cl_khr_subgroup_shuffle)
  return intel_sub_group_shuffle(word, lane % WF_WARP_SIZE);
#else
  return sub_group_shuffle(word, lane % WF_WARP_SIZE);
#endif
}

WF_FN wf_u32 wf_shuffle_word_xor(wf_u32 word, wf_u32 mask) {
  return wf_shuffle_word(word, get_sub_group_local_id() ^ mask);
}

WF_FN wf_u32 wf_shuffle_word_down(wf_u32 word, wf_u32 distance) {
  wf_u32 lane = get_sub_group_local_id();
  return wf_shuffle_word(word, lane + distance < WF_WARP_SIZE ? lane + distance : lane);
}

#if WF_HAS_REDUX
WF_FN wf_u32 wf_redux(wf_redux_op op, wf_u32 x) {
  if (op == WF_REDUX_SUM) return sub_group_reduce_add(x);
  if (op == WF_REDUX_MIN) return sub_group_reduce_min(x);
  if (op == WF_REDUX_MAX) return sub_group_reduce_max(x);
  if (op == WF_REDUX_SIGNED_MIN) return (wf_u32)sub_group_reduce_min((wf_i32)x);
  if (op == WF_REDUX_SIGNED_MAX) return (wf_u32)sub_group_reduce_max((wf_i32)x);
#ifdef cl_khr_subgroup_non_uniform_arithmetic
  if (op == WF_REDUX_AND) return sub_group_non_uniform_reduce_and(x);
  if (op == WF_REDUX_OR) return sub_group_non_uniform_reduce_or(x);
  return sub_group_non_uniform_reduce_xor(x);
#else
  WF_UNROLL
  for (wf_u32 mask = 1; mask < WF_WARP_SIZE; mask *= 2)
    x = wf_combine_u32(op, x, wf_shuffle_word_xor(x, mask));
  return x;
#endif
}
#endif
#endif

#endif
