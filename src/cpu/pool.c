// A caller posts a job in a free slot, and idle workers take its seats. Workers spin for a short
// while after a job, since calls come in bursts, and then sleep.
#define _GNU_SOURCE
#include "cpu/pool.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>

enum {
  SLOTS = 16,            // callers beyond this many work alone
  SPIN_NANOS = 100000,   // about twice the cost of waking a thread
  STACK_BYTES = 4 << 20, // some C libraries' default is too small for the tiles
  FREE_SEAT = 1,         // units of slot.seats
  TAKEN_SEAT = 1 << 16,
};

typedef struct {
  _Alignas(64) atomic_uint seats;
  atomic_bool owned;
  atomic_int arrivals;
  void (*work)(void *, int32_t);
  void *argument;
} job_slot;

static job_slot slots[SLOTS];
static _Alignas(64) atomic_uint postings;
static atomic_int sleeping_workers, sleeping_callers, worker_count;
static atomic_bool stopping;

static pthread_mutex_t roster_lock = PTHREAD_MUTEX_INITIALIZER; // guards `workers` and `holders`
static pthread_t workers[WF_CPU_MAX_THREADS];
static int holders;

static pthread_mutex_t sleep_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t posted = PTHREAD_COND_INITIALIZER, finished = PTHREAD_COND_INITIALIZER;

static int64_t now_nanos(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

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
    int64_t now = now_nanos();
    if (!deadline) deadline = now + SPIN_NANOS;
    if (now > deadline) return false;
  }
}

static void wait_while(atomic_uint *word, unsigned value, pthread_cond_t *changed,
                       atomic_int *sleepers) {
  if (spin_while(word, value)) return;
  pthread_mutex_lock(&sleep_lock);
  atomic_fetch_add(sleepers, 1);
  while (atomic_load(word) == value) pthread_cond_wait(changed, &sleep_lock);
  atomic_fetch_sub(sleepers, 1);
  pthread_mutex_unlock(&sleep_lock);
}

static void wake(pthread_cond_t *changed, atomic_int *sleepers, int most) {
  int asleep = atomic_load(sleepers);
  if (asleep == 0 || most <= 0) return;
  // Passing through the lock ensures that those who are counted have begun to wait.
  pthread_mutex_lock(&sleep_lock);
  pthread_mutex_unlock(&sleep_lock);
  if (most >= asleep)
    pthread_cond_broadcast(changed);
  else
    while (most--) pthread_cond_signal(changed);
}

static void help_with(job_slot *slot) {
  unsigned seats = atomic_load(&slot->seats);
  do {
    if (seats % TAKEN_SEAT == 0) return;
  } while (!atomic_compare_exchange_weak(&slot->seats, &seats, seats - FREE_SEAT + TAKEN_SEAT));
  slot->work(slot->argument, atomic_fetch_add(&slot->arrivals, 1) + 1);
  atomic_fetch_sub(&slot->seats, TAKEN_SEAT);
  wake(&finished, &sleeping_callers, WF_CPU_MAX_THREADS);
}

static void *serve(void *unused) {
#if defined(__linux__)
  pthread_setname_np(pthread_self(), "warpfold");
#endif
  for (;;) {
    unsigned seen = atomic_load(&postings);
    if (atomic_load(&stopping)) return NULL;
    for (int i = 0; i < SLOTS; i++) help_with(&slots[i]);
    wait_while(&postings, seen, &posted, &sleeping_workers);
  }
}

static void before_fork(void) { pthread_mutex_lock(&roster_lock); }
static void after_fork_in_parent(void) { pthread_mutex_unlock(&roster_lock); }

// Only the forking thread lives on. The next threaded call starts new workers.
static void after_fork_in_child(void) {
  for (int i = 0; i < SLOTS; i++) {
    slots[i].seats = 0;
    slots[i].owned = false;
  }
  sleeping_workers = sleeping_callers = worker_count = 0;
  pthread_mutex_init(&sleep_lock, NULL);
  pthread_cond_init(&posted, NULL);
  pthread_cond_init(&finished, NULL);
  pthread_mutex_unlock(&roster_lock);
}

static void watch_forks(void) {
  pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

void wf_cpu_pool_hold(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, watch_forks);
  pthread_mutex_lock(&roster_lock);
  holders++;
  pthread_mutex_unlock(&roster_lock);
}

void wf_cpu_pool_release(void) {
  pthread_mutex_lock(&roster_lock);
  if (--holders == 0) {
    stopping = true;
    postings++;
    wake(&posted, &sleeping_workers, WF_CPU_MAX_THREADS);
    while (worker_count > 0) pthread_join(workers[--worker_count], NULL);
    stopping = false;
  }
  pthread_mutex_unlock(&roster_lock);
}

void wf_cpu_pool_grow(int helpers) {
  if (helpers > WF_CPU_MAX_THREADS) helpers = WF_CPU_MAX_THREADS;
  if (atomic_load(&worker_count) >= helpers) return;
  pthread_attr_t attributes;
  if (pthread_attr_init(&attributes)) return;
  pthread_attr_setstacksize(&attributes, STACK_BYTES);
  // Workers inherit a mask that leaves the program's signals to its own threads.
  sigset_t blocked, previous;
  sigfillset(&blocked);
  const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
  for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) sigdelset(&blocked, faults[i]);
  pthread_sigmask(SIG_SETMASK, &blocked, &previous);
  pthread_mutex_lock(&roster_lock);
  while (worker_count < helpers &&
         !pthread_create(&workers[worker_count], &attributes, serve, NULL))
    worker_count++;
  pthread_mutex_unlock(&roster_lock);
  pthread_sigmask(SIG_SETMASK, &previous, NULL);
  pthread_attr_destroy(&attributes);
}

void wf_cpu_pool_run(void (*work)(void *, int32_t), void *argument, int helpers) {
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
  slot->seats = (unsigned)helpers * FREE_SEAT;
  postings++;
  wake(&posted, &sleeping_workers, helpers - (worker_count - sleeping_workers));
  work(argument, 0);
  atomic_fetch_and(&slot->seats, ~(unsigned)(TAKEN_SEAT - 1));
  for (unsigned seats; (seats = atomic_load(&slot->seats)) != 0;)
    wait_while(&slot->seats, seats, &finished, &sleeping_callers);
  slot->owned = false;
}
