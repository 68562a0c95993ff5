// Devices that have no f64, or that round towards zero.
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

static void test_fold_with_f64_field(void) {
  wf_fold *fold = NULL;
  OK(wf_fold_create(
      &(wf_fold_source){.text = "#define STATE(FIELD, ARRAY) FIELD(wf_f64, sum)\n"
                                "#define RESULTS(FIELD) FIELD(wf_f32, sum)\n"
                                "state identity(); state step(); state merge(); results finish();"},
      &fold));
  wf_result_info info = {0};
  wf_options options = {.fold = fold};
  OK(wf_query(cpu, WF_FOLD, &TENSOR(NULL, WF_F32, 4), 1, 0, &options, &info));
  FAILS(WF_UNSUPPORTED, "field sum is f64",
        wf_query(device, WF_FOLD, &TENSOR(NULL, WF_F32, 4), 1, 0, &options, &info));
  wf_fold_destroy(fold);
}

static void test_exact_mode_needs_rounding_to_nearest(void) {
  float values[] = {1, 2}, sum = 0;
  wf_tensor input = TENSOR(values, WF_F32, 2), output = SCALAR(&sum, WF_F32);
  wf_options exact = {.exact = true};
  wf_result_info info = {0};
  FAILS(WF_UNSUPPORTED, "round to nearest",
        wf_reduce(device, WF_SUM, &input, 1, &output, &exact, NULL));
  FAILS(WF_UNSUPPORTED, "round to nearest", wf_query(device, WF_VAR, &input, 1, 0, &exact, &info));
  CHECK(sum == 0);
  OK(wf_reduce(device, WF_SUM, &input, 1, &output, NULL, NULL));
  CHECK(sum == 3);
}

int main(void) {
  OK(wf_device_open("cpu", &cpu));
  setenv("WARPFOLD_RUNNER_F64", "0", 1);
  OK(wf_device_open("runner", &device));
  test_spread_of_wide_integers();
  test_fold_with_f64_field();
  close_device();

  setenv("WARPFOLD_RUNNER_TRUNCATES", "1", 1);
  OK(wf_device_open("runner", &device));
  test_exact_mode_needs_rounding_to_nearest();
  close_device();
  wf_device_close(cpu);
}
