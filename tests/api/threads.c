// Many threads on one device and one plan, and forks among them. Run under ThreadSanitizer too.
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness.h"

// The sanitizers' own locks do not survive a fork among threads.
#ifdef SANITIZED
#define FORKS false
#else
#define FORKS true
#endif

enum { THREADS = 8, LENGTH = 1 << 20, SHAPES = 1500 };
static float ones[LENGTH];
static wf_plan *plan;
static atomic_int finished;

static float sum_of(int64_t length) {
  float total = -1;
  OK(wf_reduce(device, WF_SUM, &TENSOR(ones, WF_F32, length), 1, &SCALAR(&total, WF_F32), NULL,
               NULL));
  return total;
}

static void *work(void *argument) {
  int id = *(int *)argument;
  wf_launch launch = {.workspace_bytes = wf_plan_workspace_size(plan)};
  OK(wf_device_allocate(device, launch.workspace_bytes, &launch.workspace));
  // More shapes than the cache holds, so that plans are evicted while others run them.
  for (int i = 0; i < SHAPES; i++) {
    int length = (i * (id / 2 + 1)) % SHAPES;
    CHECK(sum_of(length) == (float)length);
    if (i % 200 != 0) continue;
    float total = -1;
    wf_result result = {WF_SUM, &SCALAR(&total, WF_F32),
                        &(wf_options){.initial = {WF_I64, .as.i64 = id}}};
    OK(wf_plan_run(plan, &TENSOR(ones, WF_F32, LENGTH), &result, &launch));
    CHECK(total == (float)(LENGTH + id) && sum_of(LENGTH) == LENGTH);

    char mine[32];
    snprintf(mine, sizeof mine, "op is %d;", 100 + id);
    REFUSED(mine, wf_reduce(device, 100 + id, NULL, 0, result.output, NULL, NULL));
  }
  wf_device_free(device, launch.workspace);
  finished++;
  return NULL;
}

static void fork_and_sum(void) {
  pid_t child = fork();
  CHECK(child >= 0);
  if (child == 0) {
    alarm(60);
    _exit(sum_of(LENGTH) == LENGTH && sum_of(7777) == 7777 ? 0 : 1);
  }
  int status = 0;
  CHECK(waitpid(child, &status, 0) == child && status == 0);
}

int main(int argc, char **argv) {
  open_device(1, argv);
  for (int i = 0; i < LENGTH; i++) ones[i] = 1;
  wf_result result = {WF_SUM, &SCALAR(NULL, WF_F32), &(wf_options){.initial.dtype = WF_I64}};
  OK(wf_plan_create(device, &TENSOR(NULL, WF_F32, LENGTH), 1, &result, 1, &plan));

  pthread_t threads[THREADS];
  int ids[THREADS];
  for (int i = 0; i < THREADS; i++) {
    ids[i] = i;
    CHECK(pthread_create(&threads[i], NULL, work, &ids[i]) == 0);
  }
  for (int forks = 0; FORKS && (forks < 5 || finished < THREADS); forks++) fork_and_sum();
  for (int i = 0; i < THREADS; i++) CHECK(pthread_join(threads[i], NULL) == 0);
  close_device();
  wf_plan_destroy(plan); // a plan may outlive its device
}
