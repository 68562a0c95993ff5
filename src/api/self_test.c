#include "api/self_test.h"

#include <math.h>

#include "api/device.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/process.h"
#include "base/text.h"
#include "gpu/driver.h"

enum { UNTESTED, PASSED, SOFTMAX_IS_WRONG, ARGMAX_IS_WRONG };

// Rows of this length have vectors and edges, and take several blocks each.
enum { ROWS = 3, LENGTH = 1025, PERIOD = 7 };

// On the host, and laid out alike on the device.
typedef struct {
  _Alignas(16) float x[ROWS][LENGTH];
  _Alignas(16) float softmax[ROWS][LENGTH];
  _Alignas(16) int32_t argmax[LENGTH];
} arrays;

// The logits are multiples of log(2), so that a row's softmax is its weights over their sum.
static int doublings(int row, int column) { return (row * LENGTH + column) % PERIOD; }

static int judge(const arrays *got) {
  for (int row = 0; row < ROWS; row++) {
    double sum = 0;
    for (int i = 0; i < LENGTH; i++) sum += 1 << doublings(row, i);
    for (int i = 0; i < LENGTH; i++)
      if (!(fabs(got->softmax[row][i] * sum / (1 << doublings(row, i)) - 1) < 1e-4))
        return SOFTMAX_IS_WRONG;
  }
  for (int i = 0; i < LENGTH; i++) {
    int best = 0;
    for (int row = 1; row < ROWS; row++)
      if (doublings(row, i) > doublings(best, i)) best = row;
    if (got->argmax[i] != best) return ARGMAX_IS_WRONG;
  }
  return PASSED;
}

static wf_status run_calls(wf_device *device, arrays *host, void *data) {
  for (int row = 0; row < ROWS; row++)
    for (int i = 0; i < LENGTH; i++) host->x[row][i] = (float)doublings(row, i) * 0.69314718f;
  const int64_t shape[] = {ROWS, LENGTH};
  wf_tensor x = {data, offsetof(arrays, x), WF_F32, 2, shape, NULL};
  wf_tensor softmax = {data, offsetof(arrays, softmax), WF_F32, 2, shape, NULL};
  wf_tensor argmax = {data, offsetof(arrays, argmax), WF_I32, 1, shape + 1, NULL};
  WF_TRY(wf_device_write(device, data, 0, host, sizeof *host));
  WF_TRY(wf_reduce(device, WF_SOFTMAX, &x, WF_AXIS(1), &softmax, NULL, NULL));
  WF_TRY(wf_reduce(device, WF_ARGMAX, &x, WF_AXIS(0), &argmax, NULL, NULL));
  return wf_device_read(device, data, 0, host, sizeof *host);
}

// A call that fails gives no verdict, so the next plan tries again.
static wf_status test(wf_device *device) {
  arrays *host = wf_calloc(1, sizeof *host);
  if (!host) return wf_fail(WF_OUT_OF_MEMORY, "no memory to test a device");
  void *data = NULL;
  wf_status status = wf_device_allocate(device, sizeof *host, &data);
  if (status == WF_OK) status = run_calls(device, host, data);
  if (status == WF_OK) device->self_test = judge(host);
  wf_device_free(device, data);
  wf_free(host);
  return status;
}

// Two threads may both test, which costs only time.
wf_status wf_self_test(wf_device *device) {
  static _Thread_local bool is_testing; // the test's own calls come here too
  if (!device->driver || !device->driver->needs_self_test || is_testing) return WF_OK;
  if (device->self_test == UNTESTED) {
    const char *setting = wf_setting("WARPFOLD_SELF_TEST");
    if (setting && wf_same_name(setting, "off")) return WF_OK;
    is_testing = true;
    wf_status status = test(device);
    is_testing = false;
    WF_TRY(status);
  }
  if (device->self_test == PASSED) return WF_OK;
  wf_device_info info = {.size = sizeof info};
  WF_TRY(wf_device_describe(device, &info));
  return wf_fail(WF_UNAVAILABLE,
                 "%s (%s) is refused, since its self-test gave a wrong %s: update its driver, or "
                 "use another device",
                 info.name, info.description,
                 device->self_test == SOFTMAX_IS_WRONG ? "softmax" : "argmax");
}
