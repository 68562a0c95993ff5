// Groups on the host runner, a test tool that runs kernel source with one fiber a thread.
// Included by group.h when WF_HOST_RUNNER is defined.
#ifndef RUNNER_GROUP_H
#define RUNNER_GROUP_H

#ifdef __cplusplus
extern "C" {
#endif
wf_u32 wf_runner_thread(void);
wf_u32 wf_runner_threads(void);
wf_u32 wf_runner_block(void);
wf_u32 wf_runner_cluster_rank(void);
void wf_runner_barrier(void);
void wf_runner_cluster_arrive(void);
void wf_runner_cluster_wait(void);
// Every lane of a 32-lane warp deposits a word and gets all of them.
const wf_u32 *wf_runner_exchange(wf_u32 word);
void *wf_runner_shared(wf_u32 site, size_t bytes);
void *wf_runner_peer(const void *shared, wf_u32 rank);
#ifdef __cplusplus
}
#endif

#define WF_GROUP_PARAMETERS
#define WF_GROUP(scratch) \
  wf_make_group(wf_runner_thread(), wf_runner_threads(), wf_runner_block(), scratch)
// NOLINTBEGIN(bugprone-macro-parentheses): a declaration's type and name take none
#define WF_SHARED_ARRAY(type, name, count) \
  type *const name = (type *)wf_runner_shared(__COUNTER__, sizeof(type) * (count))
// NOLINTEND(bugprone-macro-parentheses)

WF_FN void wf_barrier(wf_group g) {
  (void)g;
  wf_runner_barrier();
}

WF_FN void wf_device_barrier(wf_group g) { wf_barrier(g); }

WF_FN void wf_warp_barrier(wf_group g) {
  (void)g;
  wf_runner_exchange(0);
}

// A block's fibers share one thread.
WF_FN wf_u32 wf_shared_add_u32(wf_u32 *to, wf_u32 x) { return (*to += x) - x; }
// NOLINTNEXTLINE(readability-non-const-parameter): the builtin writes through it
WF_FN void wf_global_max_u32(wf_u32 *to, wf_u32 x) {
  wf_u32 seen = __atomic_load_n(to, __ATOMIC_RELAXED);
  while (seen < x &&
         !__atomic_compare_exchange_n(to, &seen, x, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
    continue;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the builtin writes through it
WF_FN wf_u32 wf_global_add_u32(wf_u32 *to, wf_u32 x) {
  return __atomic_fetch_add(to, x, __ATOMIC_RELAXED);
}

// A misaligned access faults here, as it does on a GPU.
WF_FN wf_bytes16 wf_load16(const wf_u8 *from) {
  wf_bytes16 bytes;
  if ((uintptr_t)from % sizeof bytes) __builtin_trap();
  memcpy(&bytes, from, sizeof bytes);
  return bytes;
}

WF_FN void wf_store16(wf_u8 *to, wf_bytes16 bytes) {
  if ((uintptr_t)to % sizeof bytes) __builtin_trap();
  memcpy(to, &bytes, sizeof bytes);
}

WF_FN wf_bytes16 wf_load16_shared(const wf_u8 *from) { return wf_load16(from); }
WF_FN void wf_store16_shared(wf_u8 *to, wf_bytes16 bytes) { wf_store16(to, bytes); }

#if WF_WARP_SIZE > 32
#error "The host runner's warps have at most 32 lanes"
#elif WF_WARP_SIZE > 1
// Narrower warps are parts of the runner's, so those that share one must move in step.
WF_FN const wf_u32 *wf_host_exchange(wf_u32 word) {
  wf_u32 first = wf_runner_thread() % 32 / WF_WARP_SIZE * WF_WARP_SIZE;
  return wf_runner_exchange(word) + first;
}

// The last warp of a block may be short.
WF_FN wf_u32 wf_host_lanes(void) {
  wf_u32 rest = wf_runner_threads() - wf_runner_thread() / WF_WARP_SIZE * WF_WARP_SIZE;
  return rest < WF_WARP_SIZE ? rest : WF_WARP_SIZE;
}

WF_FN wf_u32 wf_shuffle_word(wf_u32 word, wf_u32 lane) {
  const wf_u32 *words = wf_host_exchange(word);
  return lane % WF_WARP_SIZE < wf_host_lanes() ? words[lane % WF_WARP_SIZE] : 0xdeadbeefu;
}

WF_FN wf_u32 wf_shuffle_word_xor(wf_u32 word, wf_u32 mask) {
  return wf_shuffle_word(word, wf_runner_thread() ^ mask);
}

WF_FN wf_u32 wf_shuffle_word_down(wf_u32 word, wf_u32 distance) {
  wf_u32 lane = wf_runner_thread() % WF_WARP_SIZE;
  return wf_shuffle_word(word, lane + distance < WF_WARP_SIZE ? lane + distance : lane);
}

WF_FN wf_u32 wf_redux(wf_redux_op op, wf_u32 x) {
  const wf_u32 *words = wf_host_exchange(x);
  wf_u32 result = words[0];
  for (wf_u32 lane = 1, lanes = wf_host_lanes(); lane < lanes; lane++)
    result = wf_combine_u32(op, result, words[lane]);
  return result;
}

WF_FN wf_u32 wf_ballot(bool vote) {
  return wf_redux(WF_REDUX_OR, (wf_u32)vote << wf_runner_thread() % WF_WARP_SIZE);
}
WF_FN bool wf_vote_any(bool vote) { return wf_ballot(vote) != 0; }
WF_FN bool wf_vote_all(bool vote) { return wf_ballot(!vote) == 0; }
#endif

#if WF_HAS_CLUSTERS
WF_FN wf_u32 wf_cluster_rank(void) { return wf_runner_cluster_rank(); }
WF_FN void wf_cluster_arrive(void) { wf_runner_cluster_arrive(); }
WF_FN void wf_cluster_arrive_relaxed(void) { wf_runner_cluster_arrive(); }
WF_FN void wf_cluster_wait(void) { wf_runner_cluster_wait(); }

WF_FN void wf_cluster_barrier(void) {
  wf_cluster_arrive();
  wf_cluster_wait();
}

WF_FN void wf_cluster_write_u32(wf_u32 *shared, wf_u32 rank, wf_u32 value) {
  *(wf_u32 *)wf_runner_peer(shared, rank) = value;
}
#endif

#endif
