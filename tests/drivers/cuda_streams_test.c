// Stream order and graph replay, on a real GPU.
#include <cuda.h>
#include <dlfcn.h>
#include <unistd.h>

#include "harness.h"

// libcuda is not linked, so that the test can start, and skip, where there is none.
static void *libcuda;
#define SPELL(name) #name
#define CU(function, ...) \
  CHECK(((__typeof__(function) *)dlsym(libcuda, SPELL(function)))(__VA_ARGS__) == CUDA_SUCCESS)

enum { COUNT = 1 << 24 }; // long enough to be split over blocks, with scratch

typedef struct {
  CUstream stream;
  CUdeviceptr input, output;
} job;

static job create_job(void) {
  job j;
  CU(cuStreamCreate, &j.stream, CU_STREAM_NON_BLOCKING);
  CU(cuMemAlloc, &j.input, COUNT * sizeof(int32_t));
  CU(cuMemAlloc, &j.output, sizeof(int64_t));
  return j;
}

static void fill(job j, unsigned value) { CU(cuMemsetD32Async, j.input, value, COUNT, j.stream); }

static void sum(wf_device *device, job j) {
  // NOLINTBEGIN(performance-no-int-to-ptr): the driver's addresses are integers
  wf_tensor x = {.data = (void *)j.input, .dtype = WF_I32, .rank = 1, .shape = (int64_t[]){COUNT}};
  wf_tensor y = {.data = (void *)j.output, .dtype = WF_I64};
  // NOLINTEND(performance-no-int-to-ptr)
  CHECK_OK(wf_reduce(device, WF_SUM, &x, WF_ALL_AXES, &y, NULL, &(wf_launch){.stream = j.stream}));
}

// Waits for this stream alone.
static int64_t result(job j) {
  int64_t total = -1;
  CU(cuMemcpyDtoHAsync, &total, j.output, sizeof total, j.stream);
  CU(cuStreamSynchronize, j.stream);
  return total;
}

static void stall(void *unused) { usleep(100000); }

static void test_stream_order(wf_device *device) {
  job j = create_job();
  for (int value = 1; value <= 3; value++) {
    CU(cuLaunchHostFunc, j.stream, stall, NULL);
    fill(j, (unsigned)value);
    sum(device, j);
    CHECK(result(j) == (int64_t)value * COUNT);
  }
}

static void test_two_streams(wf_device *device) {
  job a = create_job(), b = create_job();
  fill(a, 5);
  fill(b, 9);
  for (int round = 0; round < 50; round++) {
    for (int i = 0; i < 4; i++) sum(device, a), sum(device, b);
    CHECK(result(a) == 5LL * COUNT && result(b) == 9LL * COUNT);
  }
}

// The device is new, so that compiling, loading and the first scratch all fall within the capture.
static void test_graph_replay(wf_device *device) {
  job j = create_job();
  CUgraph graph = NULL;
  CUgraphExec replay = NULL;
  CU(cuStreamBeginCapture, j.stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
  sum(device, j);
  sum(device, j);
  CU(cuStreamEndCapture, j.stream, &graph);
  CU(cuGraphInstantiate, &replay, graph, 0);
  for (int launch = 0; launch < 4; launch++) {
    fill(j, 3 + (unsigned)launch / 2);
    CU(cuMemsetD32Async, j.output, 0, 2, j.stream);
    CU(cuGraphLaunch, replay, j.stream);
    CHECK(result(j) == (3LL + launch / 2) * COUNT);
  }
  CU(cuGraphExecDestroy, replay);
  CU(cuGraphDestroy, graph);
}

static void run_tests(wf_device *device) {
  test_graph_replay(device);
  test_stream_order(device);
  test_two_streams(device);
  wf_device_close(device);
}

int main(void) {
  wf_device *device = NULL;
  if (wf_device_open("cuda:0", &device) != WF_OK)
    return printf("skipped: %s\n", wf_last_error()), SKIPPED;
  libcuda = dlopen("libcuda.so.1", RTLD_NOW);
  use_fresh_cache();
  CUcontext context = NULL;
  CU(cuDevicePrimaryCtxRetain, &context, 0);
  CU(cuCtxSetCurrent, context);
  run_tests(device);

#if CUDA_VERSION >= 13000
  CU(cuCtxCreate, &context, NULL, 0, 0);
#else
  CU(cuCtxCreate, &context, 0, 0);
#endif
  CHECK_OK(wf_device_wrap_cuda(context, &device));
  run_tests(device);
  return 0;
}
