// Groups in CUDA. Included by group.h.
#ifndef WARPFOLD_GROUP_CUDA_H
#define WARPFOLD_GROUP_CUDA_H

#define WF_GROUP_PARAMETERS
#define WF_GROUP(scratch) wf_make_group(threadIdx.x, blockDim.x, blockIdx.x, scratch)
#define WF_SHARED_ARRAY(type, name, count) __shared__ __attribute__((aligned(16))) type name[count]

WF_FN void wf_barrier(wf_group) { __syncthreads(); }

WF_FN void wf_device_barrier(wf_group) { __syncthreads(); }
WF_FN void wf_warp_barrier(wf_group) { __syncwarp(); }

WF_FN wf_u32 wf_shared_add_u32(wf_u32 *to, wf_u32 x) { return atomicAdd(to, x); }
WF_FN wf_u32 wf_global_add_u32(wf_u32 *to, wf_u32 x) { return atomicAdd(to, x); }
WF_FN void wf_global_max_u32(wf_u32 *to, wf_u32 x) { atomicMax(to, x); }

WF_FN bool wf_barrier_any(wf_group, bool vote) { return __syncthreads_or(vote); }

WF_FN wf_bytes16 wf_bytes16_from_vector(uint4 v) {
  wf_bytes16 bytes = {{v.x, v.y, v.z, v.w}};
  return bytes;
}

WF_FN uint4 wf_vector_from_bytes16(wf_bytes16 bytes) {
  uint4 v = {bytes.word[0], bytes.word[1], bytes.word[2], bytes.word[3]};
  return v;
}

WF_FN wf_bytes16 wf_load16(const wf_u8 *from) {
  return wf_bytes16_from_vector(*(const uint4 *)from);
}
WF_FN void wf_store16(wf_u8 *to, wf_bytes16 bytes) { *(uint4 *)to = wf_vector_from_bytes16(bytes); }
WF_FN wf_bytes16 wf_load16_shared(const wf_u8 *from) { return wf_load16(from); }
WF_FN void wf_store16_shared(wf_u8 *to, wf_bytes16 bytes) { wf_store16(to, bytes); }

#define WF_NATIVE_STREAMING 1
WF_FN wf_u32 wf_load4_once(const wf_u8 *from) { return __ldcs((const wf_u32 *)from); }

WF_FN wf_bytes16 wf_load16_once(const wf_u8 *from) {
  return wf_bytes16_from_vector(__ldcs((const uint4 *)from));
}

WF_FN void wf_store16_once(wf_u8 *to, wf_bytes16 bytes) {
  __stcs((uint4 *)to, wf_vector_from_bytes16(bytes));
}

WF_FN wf_u32 wf_shared_address(const void *shared) {
  return (wf_u32)__cvta_generic_to_shared(shared);
}

#if WF_HAS_ASYNC_COPY
#define WF_NATIVE_ASYNC_COPY 1
WF_FN void wf_copy16_begin(wf_u8 *to, const wf_u8 *from) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(wf_shared_address(to)),
               "l"(__cvta_generic_to_global(from))
               : "memory");
}
WF_FN void wf_copy_commit(void) { asm volatile("cp.async.commit_group;" ::: "memory"); }
WF_FN void wf_copy_wait(void) { asm volatile("cp.async.wait_group 0;" ::: "memory"); }
#endif

#if WF_HAS_DEPENDENT_LAUNCH
#define WF_NATIVE_DEPENDENT_LAUNCH 1
WF_FN void wf_await_inputs(void) { asm volatile("griddepcontrol.wait;" ::: "memory"); }
WF_FN void wf_release_dependents(void) { asm volatile("griddepcontrol.launch_dependents;"); }
#endif

#if WF_HAS_CLUSTERS
WF_FN wf_u32 wf_cluster_rank(void) {
  wf_u32 rank;
  asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
  return rank;
}

WF_FN void wf_cluster_arrive(void) { asm volatile("barrier.cluster.arrive;" ::: "memory"); }
WF_FN void wf_cluster_wait(void) { asm volatile("barrier.cluster.wait;" ::: "memory"); }

// Publishes no writes, so it needs no fence: enough to say that a block has started or is done.
WF_FN void wf_cluster_arrive_relaxed(void) {
  asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory");
}

WF_FN void wf_cluster_barrier(void) {
  wf_cluster_arrive();
  wf_cluster_wait();
}

WF_FN wf_u32 wf_cluster_address(const wf_u32 *shared, wf_u32 rank) {
  wf_u32 address = wf_shared_address(shared);
  asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(rank));
  return address;
}

WF_FN void wf_cluster_write_u32(wf_u32 *shared, wf_u32 rank, wf_u32 value) {
  asm volatile("st.shared::cluster.u32 [%0], %1;" ::"r"(wf_cluster_address(shared, rank)),
               "r"(value)
               : "memory");
}
#endif

#endif
