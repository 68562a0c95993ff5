// One cluster runs at a time, on the calling thread.
#include "runner.h"

#include <fenv.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fiber.h"

// Kernels in shared objects call these.
#define WF_HOST_RUNNER 1
#pragma GCC visibility push(default)
#include <warpfold/dialect.h>
#pragma GCC visibility pop

enum { LANES = 32, MAX_THREADS = 1024, MAX_CLUSTER = 16, MAX_ARRAYS = 64 };

// A meeting that opens each time all who are expected have arrived.
typedef struct {
  uint32_t expected, arrived;
  uint64_t openings;
  const char *name;
} gate;

typedef struct {
  gate gate;
  uint32_t words[2][LANES]; // a lane may start the next exchange while others read the last
} warp;

typedef struct {
  gate gate;
  uint32_t running;
  bool has_started;
  warp warps[MAX_THREADS / LANES];
  char *arrays[MAX_ARRAYS];
} block;

typedef struct {
  void *position;
  const gate *waits_at; // NULL when it has returned
  uint64_t waits_for;   // that many openings
  uint64_t cluster_arrivals;
  uint32_t thread, rank;
} fiber;

static struct {
  wf_runner_grid grid;
  void (*kernel)(void *);
  void *argument;
  uint32_t first_block;
  gate cluster_gate;
  block blocks[MAX_CLUSTER];
  fiber fibers[WF_MAX_FIBERS], *current;
  void *scheduler;
  struct {
    uint32_t site;
    size_t bytes;
  } arrays[MAX_ARRAYS];
  int array_count;
  size_t shared_bytes;
  const char *fault;
} run;

static void yield(void) { wf_fiber_switch(&run.current->position, run.scheduler); }

static void blame(const fiber *f, const char *what, const char *detail) {
  static _Thread_local char message[160];
  snprintf(message, sizeof message, "thread %u of block %u %s%s", f->thread,
           run.first_block + f->rank, what, detail);
  run.fault = message;
}

// The fiber is never resumed.
static void fail(const char *what) {
  blame(run.current, what, "");
  yield();
}

// Gives the opening that this arrival belongs to.
static uint64_t arrive(gate *g) {
  uint64_t opening = g->openings + 1;
  if (++g->arrived == g->expected) g->arrived = 0, g->openings++;
  return opening;
}

static void await(const gate *g, uint64_t opening) {
  run.current->waits_at = g;
  run.current->waits_for = opening;
  yield();
}

static block *own_block(void) { return &run.blocks[run.current->rank]; }

uint32_t wf_runner_thread(void) { return run.current->thread; }
uint32_t wf_runner_threads(void) { return run.grid.threads; }
uint32_t wf_runner_block(void) { return run.first_block + run.current->rank; }
uint32_t wf_runner_cluster_rank(void) { return run.current->rank; }
void wf_runner_barrier(void) { await(&own_block()->gate, arrive(&own_block()->gate)); }

void wf_runner_cluster_arrive(void) {
  if (run.current->cluster_arrivals) fail("arrives at the cluster barrier twice without waiting");
  run.current->cluster_arrivals = arrive(&run.cluster_gate);
}

void wf_runner_cluster_wait(void) {
  if (!run.current->cluster_arrivals) fail("waits at the cluster barrier without arriving");
  await(&run.cluster_gate, run.current->cluster_arrivals);
  run.current->cluster_arrivals = 0;
}

const uint32_t *wf_runner_exchange(uint32_t word) {
  warp *w = &own_block()->warps[run.current->thread / LANES];
  uint32_t *words = w->words[w->gate.openings % 2];
  words[run.current->thread % LANES] = word;
  await(&w->gate, arrive(&w->gate));
  return words;
}

// Block memory starts as NaNs and huge integers, so that reading it unwritten shows.
static void spoil(char *array, size_t bytes) { memset(array, 0xff, bytes); }

void *wf_runner_shared(uint32_t site, size_t bytes) {
  for (int i = 0; i < run.array_count; i++)
    if (run.arrays[i].site == site) return own_block()->arrays[i];
  run.shared_bytes += (bytes + 15) / 16 * 16;
  if (run.array_count == MAX_ARRAYS ||
      (run.grid.shared_bytes && run.shared_bytes > run.grid.shared_bytes))
    fail("declares more block memory than the device has");
  int index = run.array_count++;
  run.arrays[index].site = site;
  run.arrays[index].bytes = bytes;
  // Each has its own allocation of the exact size, for AddressSanitizer.
  for (uint32_t rank = 0; rank < run.grid.cluster; rank++) {
    void *array = NULL;
    if (posix_memalign(&array, 16, bytes) != 0) fail("finds no memory for a block's array");
    spoil(run.blocks[rank].arrays[index] = array, bytes);
  }
  return own_block()->arrays[index];
}

void *wf_runner_peer(const void *shared, uint32_t rank) {
  if (rank >= run.grid.cluster) fail("reaches a block outside its cluster");
  if (!run.blocks[rank].has_started) fail("reaches the memory of a block that has not started");
  if (!run.blocks[rank].running) fail("reaches the memory of a block that has ended");
  for (int i = 0; i < run.array_count; i++) {
    size_t offset = (uintptr_t)shared - (uintptr_t)own_block()->arrays[i];
    if (offset < run.arrays[i].bytes) return run.blocks[rank].arrays[i] + offset;
  }
  fail("maps an address that is not in block memory");
  return NULL;
}

static void fiber_main(void) {
  own_block()->has_started = true;
  run.kernel(run.argument);
  own_block()->running--;
  await(NULL, 0);
}

static uint32_t in_order(uint32_t i, uint32_t count) {
  return run.grid.reversed ? count - 1 - i : i;
}
static uint32_t warp_count(void) { return (run.grid.threads + LANES - 1) / LANES; }

// Each of the three gives whether any thread moved.
static bool advance_warp(uint32_t rank, uint32_t index) {
  fiber *lanes = &run.fibers[rank * run.grid.threads + index * LANES];
  uint32_t count = run.blocks[rank].warps[index].gate.expected;
  bool moved = false;
  for (uint32_t i = 0; i < count && !run.fault; i++) {
    fiber *f = &lanes[in_order(i, count)];
    if (!f->waits_at || f->waits_at->openings < f->waits_for) continue;
    run.current = f;
    wf_fiber_switch(&run.scheduler, f->position);
    moved = true;
  }
  return moved;
}

static bool advance_block(uint32_t rank) {
  bool moved = false;
  for (uint32_t i = 0; i < warp_count(); i++)
    while (advance_warp(rank, in_order(i, warp_count()))) moved = true;
  return moved;
}

static bool advance_cluster(void) {
  bool moved = false;
  for (uint32_t i = 0; i < run.grid.cluster; i++)
    while (advance_block(in_order(i, run.grid.cluster))) moved = true;
  return moved;
}

static void reset_block(block *b) {
  b->gate = (gate){.expected = run.grid.threads, .name = "a barrier"};
  b->running = run.grid.threads;
  b->has_started = false;
  for (uint32_t i = 0; i < warp_count(); i++) {
    uint32_t rest = run.grid.threads - i * LANES;
    b->warps[i].gate = (gate){.expected = rest < LANES ? rest : LANES, .name = "a warp exchange"};
  }
  for (int i = 0; i < run.array_count; i++) spoil(b->arrays[i], run.arrays[i].bytes);
}

static void run_cluster(void) {
  uint32_t threads = run.grid.threads, count = threads * run.grid.cluster;
  run.cluster_gate = (gate){.expected = count, .name = "the cluster barrier"};
  for (uint32_t rank = 0; rank < run.grid.cluster; rank++) reset_block(&run.blocks[rank]);
  for (uint32_t i = 0; i < count; i++) {
    run.fibers[i] = (fiber){wf_fiber_start(i, fiber_main), &run.cluster_gate, .thread = i % threads,
                            .rank = i / threads};
    if (run.fibers[i].position) continue;
    blame(&run.fibers[i], "finds no memory for its stack", "");
    return;
  }
  while (advance_cluster()) continue;
  for (uint32_t i = 0; i < count; i++) {
    const fiber *f = &run.fibers[i];
    if (!f->waits_at) continue;
    if (!run.fault) blame(f, "is in a deadlock: not all threads reach ", f->waits_at->name);
    wf_fiber_abandon(i, f->position);
  }
}

// A GPU does not share the floating-point mode of the thread that launches.
static void set_floating_point_mode(bool flushes) {
  fesetenv(FE_DFL_ENV);
#ifdef __x86_64__
  __builtin_ia32_ldmxcsr(flushes ? 0x9fc0 : 0x1f80);
#else
  __asm__ volatile("msr fpcr, %0" ::"r"((uint64_t)flushes << 24));
#endif
}

const char *wf_runner_run(const wf_runner_grid *grid, void (*kernel)(void *), void *argument) {
  uint32_t cluster = grid->cluster ? grid->cluster : 1, clusters = grid->blocks / cluster;
  if (grid->threads < 1 || grid->threads > MAX_THREADS) return "a block has 1 to 1024 threads";
  if (cluster > MAX_CLUSTER) return "a cluster has at most 16 blocks";
  if (clusters == 0 || grid->blocks % cluster) return "a grid holds whole clusters, at least one";

  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&lock);
  run.grid = *grid;
  run.grid.cluster = cluster;
  run.kernel = kernel;
  run.argument = argument;
  run.fault = NULL;
  fenv_t callers_mode;
  fegetenv(&callers_mode);
  set_floating_point_mode(grid->flushes_subnormals);
  if (grid->truncates) fesetround(FE_TOWARDZERO);
  for (uint32_t i = 0; i < clusters && !run.fault; i++) {
    run.first_block = in_order(i, clusters) * cluster;
    run_cluster();
  }
  for (uint32_t rank = 0; rank < cluster; rank++)
    for (int i = 0; i < run.array_count; i++) {
      free(run.blocks[rank].arrays[i]);
      run.blocks[rank].arrays[i] = NULL;
    }
  fesetenv(&callers_mode);
  run.array_count = 0;
  run.shared_bytes = 0;
  const char *fault = run.fault;
  pthread_mutex_unlock(&lock);
  return fault;
}
