// What a device that has no f64 does in its place.
#include "harness.h"

enum { LENGTH = 1000 };
static wf_device *cpu;

// The sum of their squares is far past the range of f32, although their variance is within it.
static void test_spread_of_wide_integers(void) {
  static _Alignas(16) int64_t values[LENGTH];
  double mean = 0, variance = 0;
  for (int i = 0; i < LENGTH; i++) mean += (double)(values[i] = (int64_t)random_bits()) / LENGTH;
  for (int i = 0; i < LENGTH; i++) variance += pow((double)values[i] - mean, 2) / LENGTH;
  wf_tensor input = TENSOR(values, WF_I64, LENGTH);
  for (wf_op op = WF_VAR; op <= WF_STD; op++) {
    float got[3] = {0};
    uint64_t payload[2];
    wf_state state = {.payload = payload, .payload_bytes = sizeof payload};
    OK(wf_reduce(cpu, op, &input, 1, &SCALAR(&got[0], WF_F32), NULL, NULL));
    OK(wf_reduce(device, op, &input, 1, &SCALAR(&got[1], WF_F32), NULL, NULL));
    OK(wf_partial(device, op, &input, 1, WF_F32, NULL, NULL, &state, NULL));
    OK(wf_finish(cpu, &state, NULL, &SCALAR(&got[2], WF_F32), NULL));
    for (int i = 0; i < 3; i++) CLOSE(got[i], op == WF_VAR ? variance : sqrt(variance), 1e-5);
  }

  float small = 0;
  input = TENSOR(LIST(1, 2, 3, 4), WF_I64, 4);
  OK(wf_reduce(device, WF_VAR, &input, 1, &SCALAR(&small, WF_F32), NULL, NULL));
  CHECK(small == 1.25f);
}

int main(void) {
  setenv("WARPFOLD_RUNNER_F64", "0", 1);
  OK(wf_device_open("runner", &device));
  OK(wf_device_open("cpu", &cpu));
  test_spread_of_wide_integers();
  wf_device_close(cpu);
  close_device();
}
