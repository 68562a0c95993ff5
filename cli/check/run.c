// Runs the chosen cases on several threads, and reports.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/kept.h"
#include "base/thread.h"
#include "check/groups.h"
#include "check/suite.h"
#include "check/trial.h"
#include "embedded.h"
#include "progress.h"
#include "random.h"

#define STACK_BYTES (8 << 20) // the drivers' compilers need more than some systems' default
#define GRACE_SECONDS 0.5     // for the cases under way, after an interrupt

static atomic_bool interrupted;
static atomic_int busy_workers;
static _Atomic int64_t next; // entry, or call of the combined group
static double deadline;

static void interrupt(int number) {
  (void)number;
  interrupted = true;
}

static void report_failure(const trial *t) {
  char plan[4000];
  describe_plan(t, plan, sizeof plan);
  lock_stream(stdout);
  progress_clear();
  printf("FAILED %s\n  %s\n", t->c->name, t->failure);
  for (char *rest = plan, *line; (line = next_field(&rest, '\n'));)
    if (*line) printf("  | %s\n", line);
  fflush(stdout);
  unlock_stream(stdout);
}

static bool is_users_fold(wf_op op) { return op == WF_FOLD; }

static void run_entry(suite *s, const entry *e) {
  if (!WF_KEEPS(fold) && has_request(e->c, is_users_fold)) {
    s->skipped[LEFT_OUT]++;
    return;
  }
  if (s->verbose) {
    printf("%s\n", e->c->name);
    fflush(stdout);
  }
  trial *t = allocate_zeros(1, sizeof *t);
  t->c = e->c;
  t->device = s->device;
  t->info = &s->info;
  t->device_flushes = s->device_flushes;
  t->cpu = s->cpu;
  t->fold = s->fold;
  t->seed = t->random = hash_bytes(e->hash, &s->seed, sizeof s->seed);
  if (run_trial(t) && !t->failure[0]) {
    s->passed++;
  } else if (!WF_KEEPS_ALL && strstr(t->failure, "this build of warpfold leaves out")) {
    s->skipped[LEFT_OUT]++;
  } else {
    s->failed++;
    wf_device_wait(s->device, NULL); // its buffers may still be in use
    report_failure(t);
  }
  release_trial(t);
  free(t);
}

static void run_or_skip(suite *s, const entry *e) {
  const check_case *c = e->c;
  if (c->is_unknown)
    s->skipped[UNKNOWN_TO_ORACLE]++;
  else if (needs_f64(c) && !s->info.has_f64)
    s->skipped[LACKS_F64]++;
  else if (c->requests[0].op == WF_FOLD && s->no_compiler[0])
    s->skipped[NO_COMPILER]++;
  else if (c->is_huge && !s->huge)
    s->skipped[TOO_HUGE]++;
  else
    run_entry(s, e);
}

static bool may_go_on(const suite *s) { return !interrupted && s->failed < s->max_failures; }

static void run_listed(suite *s) {
  for (int64_t i; may_go_on(s) && (i = next++) < s->count; progress_add(1))
    if (!s->entries[i].c->is_huge) run_or_skip(s, &s->entries[i]);
}

static void run_huge(suite *s) {
  for (int i = 0; i < s->count && may_go_on(s); i++)
    if (s->entries[i].c->is_huge) run_or_skip(s, &s->entries[i]);
}

// The draws of one call go to one thread, so that the others compile other kernels meanwhile.
static void run_drawn(suite *s) {
  while (may_go_on(s) && seconds_now() < deadline) {
    int64_t first = next++ * DRAWS_OF_A_CALL;
    for (int64_t draw = first; draw < first + DRAWS_OF_A_CALL && may_go_on(s); draw++) {
      check_case c = combined_case(s->seed, draw);
      entry e = {.c = &c};
      if (select_case(s, "combined", &e)) run_or_skip(s, &e);
    }
  }
}

static void print_summary(const suite *s) {
  const atomic_int *by_reason = s->skipped;
  int skipped = 0;
  for (skip reason = 0; reason < SKIPS; reason++) skipped += by_reason[reason];
  int unreached = s->seconds ? 0 : s->count - s->passed - s->failed - skipped;
  progress_stop();
  if (by_reason[LACKS_F64])
    printf("skipped %d cases: %s has no f64\n", by_reason[LACKS_F64], s->info.name);
  if (by_reason[TOO_HUGE])
    printf("skipped %d cases past 2^32 elements or bytes: --huge runs them\n", by_reason[TOO_HUGE]);
  if (by_reason[LEFT_OUT])
    printf("skipped %d cases: this build leaves out what they need\n", by_reason[LEFT_OUT]);
  if (by_reason[NO_COMPILER])
    printf("skipped %d cases of a user's fold: %s\n", by_reason[NO_COMPILER], s->no_compiler);
  for (int i = 0; i < s->count; i++)
    if (s->entries[i].c->is_unknown)
      printf("skipped %s: the oracle does not know it\n", s->entries[i].c->name);
  if (unreached)
    printf("skipped %d cases: %s\n", unreached,
           interrupted ? "interrupted" : "stopped at --max-failures");
  printf("%d passed, %d failed, %d skipped\n", s->passed, s->failed, skipped + unreached);
}

typedef struct worker_task {
  suite *suite;
  void (*run)(suite *s);
} worker_task;

static void work(void *argument) {
  const worker_task *task = argument;
  task->run(task->suite);
  busy_workers--;
}

// A case may spend many seconds in a compiler, which an interrupt does not wait for.
static void await_workers(const suite *s) {
  double last_calm = seconds_now();
  while (busy_workers > 0) {
    wf_sleep(10000);
    if (!interrupted) last_calm = seconds_now();
    if (seconds_now() < last_calm + GRACE_SECONDS) continue;
    lock_stream(stdout);
    print_summary(s);
    fflush(stdout);
    _Exit(EXIT_FAILURE);
  }
}

static void run_on_threads(suite *s, int64_t count, void (*run)(suite *s)) {
  worker_task task = {s, run};
  wf_thread threads[MAX_JOBS];
  int started = 0;
  while (started < count && wf_thread_start(&threads[started], work, &task, STACK_BYTES)) started++;
  if (started == 0) die("cannot start a thread: memory, or the limit on threads, has run out");
  busy_workers += started;
  await_workers(s);
  while (started > 0) wf_thread_join(&threads[--started]);
}

// The CPU compiles a user's fold with the system's C compiler, which a machine need not have.
static void create_fold(suite *s) {
  if (!WF_KEEPS(fold)) return;
  wf_fold_source source = {.size = sizeof source,
                           .name = "checksum.fold",
                           .text = embedded_file("check/checksum.fold"),
                           .inputs = 2};
  require_ok(wf_fold_create(&source, &s->fold));
  bool is_used = s->seconds > 0;
  for (int i = 0; i < s->count; i++) is_used |= s->entries[i].c->requests[0].op == WF_FOLD;
  if (!is_used || strcmp(s->info.name, "cpu") != 0) return;
  uint64_t weight = 0;
  wf_tensor input = {.dtype = WF_I32}, output = {.dtype = WF_I64};
  wf_options options = {
      .size = sizeof options, .fold = s->fold, .params = &weight, .second = &input};
  wf_plan *plan;
  wf_status status =
      wf_plan_create(s->device, &input, 0, &(wf_result){WF_FOLD, &output, &options}, 1, &plan);
  if (status == WF_OK) wf_plan_destroy(plan);
  if (status == WF_UNAVAILABLE)
    snprintf(s->no_compiler, sizeof s->no_compiler, "%s", wf_last_error());
}

// The contract lets a GPU flush subnormals in arithmetic, which the oracle then allows for.
static void detect_flushing(suite *s) {
  bool matters = s->seconds > 0;
  for (int i = 0; i < s->count; i++) matters |= s->entries[i].c->fill >= FILL_ANY_SIZE;
  if (!matters || strcmp(s->info.name, "cpu") == 0) return;
  float values[4] = {0x1p-140F, 0x1p-140F, 0x1p-140F, 0};
  void *data;
  require_ok(wf_device_allocate(s->device, sizeof values, &data));
  require_ok(wf_device_write(s->device, data, 0, values, sizeof values));
  wf_tensor input = {data, 0, WF_F32, 1, (int64_t[]){3}, NULL};
  wf_tensor sum = {data, 3 * sizeof *values, .dtype = WF_F32};
  require_ok(wf_reduce(s->device, WF_SUM, &input, WF_ALL_AXES, &sum, NULL, NULL));
  require_ok(wf_device_read(s->device, data, 0, values, sizeof values));
  wf_device_free(s->device, data);
  s->device_flushes = values[3] == 0;
  if (s->device_flushes) printf("%s flushes f32 subnormals in arithmetic\n", s->info.name);
}

static void prepare_device(suite *s) {
  create_fold(s);
  detect_flushing(s);
}

static int by_hash(const void *a, const void *b) {
  uint64_t first = ((const entry *)a)->hash, second = ((const entry *)b)->hash;
  return (first > second) - (first < second);
}

bool run_cases(suite *s) {
  if (signal(SIGINT, interrupt) == SIG_IGN) signal(SIGINT, SIG_IGN);
  progress_start("checking", s->count);
  run_on_threads(s, 1, prepare_device);
  if (s->seconds) {
    deadline = seconds_now() + (double)s->seconds;
    run_on_threads(s, s->jobs, run_drawn);
  } else {
    // Neighbours by name need the same kernel, and threads should compile different ones.
    if (s->jobs > 1) qsort(s->entries, (size_t)s->count, sizeof *s->entries, by_hash);
    run_on_threads(s, s->jobs, run_listed);
    run_on_threads(s, 1, run_huge); // one at a time, so that their memory does not add up
  }
  print_summary(s);
  if (s->seconds && !interrupted && s->passed + s->failed == 0)
    die("no case that was drawn could run");
  return !s->failed && !interrupted;
}
