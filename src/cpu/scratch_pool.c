// An arena is one allocation, of which only the pages that a run touches ever take memory. A plan
// that needs larger slots adds an arena, since older plans may be running in the last one. Sizes
// are powers of two, so all of them together take less than twice the largest.
#include "cpu/scratch_pool.h"

#include <stdint.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/thread.h"

enum {
  LEAST_SLOT_BYTES = 128 << 10,
  PAUSE_MICROS = 200, // between two looks for a free slot
};

struct wf_cpu_arena {
  wf_cpu_arena *older;
  size_t slot_bytes;
  unsigned count;
  wf_cpu_slot slots[];
};

// A slot is taken while its holder equals `generation`. A fork starts the next generation, which
// frees the slots of the threads that it left behind.
static unsigned generation = 1;
static atomic_int waiting;

static void after_fork_in_child(void) {
  generation++;
  waiting = 0;
}

static void watch_forks(void) { wf_on_fork(NULL, NULL, after_fork_in_child); }

static wf_cpu_arena *new_arena(unsigned count, size_t slot_bytes) {
  size_t header_bytes = sizeof(wf_cpu_arena) + count * sizeof(wf_cpu_slot);
  wf_cpu_arena *arena = wf_aligned_alloc(64, header_bytes + count * slot_bytes);
  if (!arena) return NULL;
  arena->slot_bytes = slot_bytes;
  arena->count = count;
  for (unsigned i = 0; i < count; i++) {
    atomic_init(&arena->slots[i].holder, 0);
    arena->slots[i].memory = (char *)arena + header_bytes + i * slot_bytes;
  }
  return arena;
}

wf_status wf_cpu_reserve_scratch(wf_cpu_scratch_pool *pool, size_t bytes, wf_cpu_arena **arena) {
  static wf_once once = WF_ONCE_INIT;
  wf_call_once(&once, watch_forks);
  const unsigned count = WF_CPU_CALLER_SLOTS + (unsigned)pool->shared_slots;
  size_t slot_bytes = LEAST_SLOT_BYTES;
  while (slot_bytes < bytes) slot_bytes *= 2;
  for (;;) {
    *arena = atomic_load(&pool->newest);
    if (*arena && (*arena)->slot_bytes >= bytes) return WF_OK;
    wf_cpu_arena *larger = new_arena(count, slot_bytes);
    if (!larger)
      return wf_fail(WF_OUT_OF_MEMORY,
                     "no host memory to reserve %zu KB of scratch for each of %u threads",
                     slot_bytes >> 10, count);
    larger->older = *arena;
    if (!atomic_compare_exchange_strong(&pool->newest, arena, larger)) wf_free(larger);
  }
}

void wf_cpu_free_scratch(wf_cpu_scratch_pool *pool) {
  for (wf_cpu_arena *older, *arena = atomic_exchange(&pool->newest, NULL); arena; arena = older) {
    older = arena->older;
    wf_free(arena);
  }
}

// Takes one of `count` slots. The search starts at a hash of the stack's address, so a thread
// usually gets the slot that it had last, which is still in its cache, and no other thread looks.
static inline wf_cpu_slot *take_one_of(wf_cpu_slot *slots, unsigned count) {
  uint32_t hash = (uint32_t)((uintptr_t)__builtin_frame_address(0) >> 16) * 0x9e3779b1u;
  unsigned at = (unsigned)((uint64_t)hash * count >> 32);
  for (unsigned tried = 0; tried < count; tried++, at = at + 1 < count ? at + 1 : 0) {
    atomic_uint *holder = &slots[at].holder;
    if (atomic_load_explicit(holder, memory_order_relaxed) != generation &&
        atomic_exchange_explicit(holder, generation, memory_order_acquire) != generation)
      return &slots[at];
  }
  return NULL;
}

static bool others_wait(void) { return atomic_load_explicit(&waiting, memory_order_relaxed) > 0; }

wf_cpu_slot *wf_cpu_take_slot(wf_cpu_arena *arena) {
  // Without this pause, threads that call in a loop would take their slots back before those who
  // wait had looked.
  if (others_wait()) wf_sleep(PAUSE_MICROS);
  wf_cpu_slot *slot = take_one_of(arena->slots, arena->count);
  if (slot) return slot;
  waiting++;
  while (!(slot = take_one_of(arena->slots, arena->count))) wf_sleep(PAUSE_MICROS);
  waiting--;
  return slot;
}

wf_cpu_slot *wf_cpu_try_slot(wf_cpu_arena *arena) {
  if (others_wait()) return NULL;
  return take_one_of(arena->slots + WF_CPU_CALLER_SLOTS, arena->count - WF_CPU_CALLER_SLOTS);
}
