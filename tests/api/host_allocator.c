// A caller's host allocator gets every request, and all of them back with their sizes.
#include <stdatomic.h>

#include "harness.h"

typedef struct {
  atomic_llong requests, live_bytes;
  bool is_full;
} tally;

// One byte on, since any alignment must do.
static void *allocate(void *context, size_t bytes) {
  tally *t = context;
  char *data = t->is_full ? NULL : malloc(bytes + 1);
  if (!data) return NULL;
  t->requests++;
  t->live_bytes += (long long)bytes;
  return (char *)memset(data, 0xa5, bytes + 1) + 1;
}

static void release(void *context, void *data, size_t bytes) {
  ((tally *)context)->live_bytes -= (long long)bytes;
  free((char *)data - 1);
}

static wf_status add_up(wf_device *cpu, int64_t length) {
  static float ones[1 << 20];
  float total = 0;
  for (int64_t i = 0; i < length; i++) ones[i] = 1;
  wf_status status = wf_reduce(cpu, WF_SUM, &TENSOR(ones, WF_F32, length), WF_ALL_AXES,
                               &SCALAR(&total, WF_F32), NULL, NULL);
  CHECK(total == (status == WF_OK ? (float)length : 0));
  return status;
}

int main(void) {
  static tally first, second;
  static const wf_host_allocator one = {&first, allocate, release},
                                 other = {&second, allocate, release};
  REFUSED("release", wf_set_host_allocator(&(wf_host_allocator){.allocate = allocate}));
  OK(wf_set_host_allocator(&one));
  wf_device *cpu;
  OK(wf_device_open("cpu", &cpu));
  OK(add_up(cpu, 1 << 20));
  CHECK(first.live_bytes > 0);

  first.is_full = true;
  FAILS(WF_OUT_OF_MEMORY, "memory", add_up(cpu, 1000));

  // What the first gave still goes back to it.
  OK(wf_set_host_allocator(&other));
  OK(add_up(cpu, 1000));
  CHECK(second.requests > 0);
  wf_fold *fold = example_fold("top_two", 1);
  char *source;
  OK(wf_fold_cpu_source(fold, "ahead", (wf_dtype[]){WF_F32}, 1, &source));
  free(source);
  wf_fold_destroy(fold);

  OK(wf_set_host_allocator(NULL));
  long long before = second.requests;
  OK(add_up(cpu, 2000));
  wf_device_close(cpu);
  CHECK(second.requests == before && first.live_bytes == 0 && second.live_bytes == 0);
  return 0;
}
