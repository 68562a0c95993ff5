// A caller posts a job in a free slot, and idle workers join it. Workers spin for a short
// while after a job, since calls come in bursts, and then sleep.
#include "cpu/pool.h"

#include <stdatomic.h>

#include "base/process.h"
#include "base/thread.h"

enum {
  SLOTS = 16,            // callers beyond this many work alone
  SPIN_NANOS = 100000,   // about twice the cost of waking a thread
  NAP_MICROS = 20000,    // between calls of a caller's `waiting`
  STACK_BYTES = 4 << 20, // ample for a user's fold, whatever the C library's default
  // A slot's `helpers` holds two counts, so that a worker moves from one to the other atomically.
  WANTED = 1,
  WORKING = 1 << 16,
};

typedef struct {
  _Alignas(64) atomic_uint helpers;
  atomic_bool owned;
  atomic_int arrivals;
  void (*work)(void *, int32_t);
  void *argument;
} job_slot;

static job_slot slots[SLOTS];
static _Alignas(64) atomic_uint postings;
static atomic_int sleeping_workers, sleeping_callers, worker_count;
static atomic_bool stopping;

static wf_mutex workers_lock = WF_MUTEX_INIT; // guards `workers` and `holders`
static wf_thread workers[WF_CPU_MAX_THREADS];
static int holders;

static wf_mutex sleep_lock = WF_MUTEX_INIT;
static wf_condition posted = WF_CONDITION_INIT, finished = WF_CONDITION_INIT;

// Returns whether `word` stopped being `value` within the time for spinning.
static bool spin_while(atomic_uint *word, unsigned value) {
  int64_t deadline = 0;
  for (;;) {
    for (int i = 0; i < 64; i++) {
      if (atomic_load(word) != value) return true;
#if defined(__x86_64__)
      __builtin_ia32_pause();
#elif defined(__aarch64__)
      __asm__ volatile("isb");
#endif
    }
    int64_t now = wf_nanoseconds();
    if (!deadline) deadline = now + SPIN_NANOS;
    if (now > deadline) return false;
  }
}

// If `briefly`, it may return before `word` has changed.
static void wait_while(atomic_uint *word, unsigned value, wf_condition *changed,
                       atomic_int *sleepers, bool briefly) {
  if (spin_while(word, value)) return;
  wf_lock(&sleep_lock);
  atomic_fetch_add(sleepers, 1);
  if (!briefly)
    while (atomic_load(word) == value) wf_condition_wait(changed, &sleep_lock);
  else if (atomic_load(word) == value)
    wf_condition_wait_for(changed, &sleep_lock, NAP_MICROS);
  atomic_fetch_sub(sleepers, 1);
  wf_unlock(&sleep_lock);
}

static void wake(wf_condition *changed, atomic_int *sleepers, int most) {
  int asleep = atomic_load(sleepers);
  if (asleep == 0 || most <= 0) return;
  // Passing through the lock ensures that those who are counted have begun to wait.
  wf_lock(&sleep_lock);
  wf_unlock(&sleep_lock);
  if (most >= asleep)
    wf_condition_broadcast(changed);
  else
    while (most--) wf_condition_signal(changed);
}

static void help_with(job_slot *slot) {
  unsigned counts = atomic_load(&slot->helpers);
  do {
    if (counts % WORKING == 0) return;
  } while (!atomic_compare_exchange_weak(&slot->helpers, &counts, counts - WANTED + WORKING));
  slot->work(slot->argument, atomic_fetch_add(&slot->arrivals, 1) + 1);
  atomic_fetch_sub(&slot->helpers, WORKING);
  wake(&finished, &sleeping_callers, WF_CPU_MAX_THREADS);
}

static void serve(void *unused) {
  for (;;) {
    unsigned seen = atomic_load(&postings);
    if (atomic_load(&stopping)) return;
    for (int i = 0; i < SLOTS; i++) help_with(&slots[i]);
    wait_while(&postings, seen, &posted, &sleeping_workers, false);
  }
}

static void before_fork(void) { wf_lock(&workers_lock); }
static void after_fork_in_parent(void) { wf_unlock(&workers_lock); }

// Only the forking thread lives on. The next threaded call starts new workers.
static void after_fork_in_child(void) {
  for (int i = 0; i < SLOTS; i++) {
    slots[i].helpers = 0;
    slots[i].owned = false;
  }
  sleeping_workers = sleeping_callers = worker_count = 0;
  wf_mutex_init(&sleep_lock);
  wf_condition_init(&posted);
  wf_condition_init(&finished);
  wf_unlock(&workers_lock);
}

static void watch_forks(void) {
  wf_on_fork(before_fork, after_fork_in_parent, after_fork_in_child);
}

void wf_cpu_pool_hold(void) {
  static wf_once once = WF_ONCE_INIT;
  wf_call_once(&once, watch_forks);
  wf_lock(&workers_lock);
  holders++;
  wf_unlock(&workers_lock);
}

void wf_cpu_pool_release(void) {
  wf_lock(&workers_lock);
  if (--holders == 0) {
    stopping = true;
    postings++;
    wake(&posted, &sleeping_workers, WF_CPU_MAX_THREADS);
    while (worker_count > 0) wf_thread_join(&workers[--worker_count]);
    stopping = false;
  }
  wf_unlock(&workers_lock);
}

void wf_cpu_pool_grow(int helpers) {
  if (helpers > WF_CPU_MAX_THREADS) helpers = WF_CPU_MAX_THREADS;
  if (atomic_load(&worker_count) >= helpers) return;
  wf_lock(&workers_lock);
  while (worker_count < helpers &&
         wf_thread_start(&workers[worker_count], serve, NULL, STACK_BYTES))
    worker_count++;
  wf_unlock(&workers_lock);
}

void wf_cpu_pool_run(void (*work)(void *, int32_t), void *argument, int helpers,
                     void (*waiting)(void *)) {
  wf_cpu_pool_grow(helpers);
  job_slot *slot = slots;
  while (slot < slots + SLOTS && atomic_exchange(&slot->owned, true)) slot++;
  if (slot == slots + SLOTS) {
    work(argument, 0);
    return;
  }
  slot->work = work;
  slot->argument = argument;
  slot->arrivals = 0;
  slot->helpers = (unsigned)helpers * WANTED;
  postings++;
  wake(&posted, &sleeping_workers, helpers - (worker_count - sleeping_workers));
  work(argument, 0);
  atomic_fetch_and(&slot->helpers, ~(unsigned)(WORKING - 1));
  for (unsigned counts; (counts = atomic_load(&slot->helpers)) != 0;) {
    wait_while(&slot->helpers, counts, &finished, &sleeping_callers, waiting != NULL);
    if (waiting) waiting(argument);
  }
  slot->owned = false;
}
