// Plans, workspaces, and how results share reads, on any device.
#include "harness.h"

// Long enough to be split, and so to need a workspace.
enum { LENGTH = 1 << 20 };
static wf_tensor ones;

static float read_float(const wf_tensor *tensor) {
  float value;
  OK(wf_device_read(device, tensor->data, tensor->byte_offset, &value, sizeof value));
  return value;
}

static void test_arguments_of_a_run(void) {
  wf_tensor total = SCALAR(NULL, WF_F32), input = ones;
  wf_options options = {.initial = {WF_I64, .as.i64 = 0}};
  wf_result result = {WF_SUM, &total, &options};
  wf_plan *plan = NULL;
  input.data = NULL;
  OK(wf_plan_create(device, &input, WF_ALL_AXES, &result, 1, &plan));
  CHECK(strstr(wf_plan_describe(plan), "sum in f32"));
  size_t bytes = wf_plan_workspace_size(plan);
  wf_launch launch = {.workspace = upload(NULL, bytes + 16), .workspace_bytes = bytes};
  total.data = upload(NULL, 4);
  input.data = ones.data;
  input.strides = LIST(1);
  for (int i = 0; i < 2; i++) {
    options.initial.as.i64 = 5 + i;
    input.byte_offset = 4 * (uint64_t)i;
    OK(wf_plan_run(plan, &input, &result, &launch));
    CHECK(read_float(&total) == (float)(LENGTH + 5 + i));
  }

  REFUSED("input does not have",
          wf_plan_run(plan, &TENSOR(ones.data, WF_F32, 7), &result, &launch));
  REFUSED("output does not have",
          wf_plan_run(plan, &input, &(wf_result){WF_SUM, &SCALAR(total.data, WF_F16), &options},
                      &launch));
  REFUSED("options of result 0",
          wf_plan_run(plan, &input, &(wf_result){WF_MAX, &total, &options}, &launch));
  if (bytes > 0) {
    REFUSED("the plan needs", wf_plan_run(plan, &input, &result, NULL));
    launch.workspace_offset = 8;
    REFUSED("aligned to 16", wf_plan_run(plan, &input, &result, &launch));
  }
  wf_plan_destroy(plan);
}

typedef struct {
  bool exhausted;
  int taken, returned;
} ledger;

static void *take(void *context, size_t bytes, void *stream) {
  ledger *l = context;
  l->taken += !l->exhausted;
  return l->exhausted ? NULL : upload(NULL, bytes);
}

static void give_back(void *context, void *data, void *stream) { ((ledger *)context)->returned++; }

static void test_allocator(void) {
  wf_tensor total = SCALAR(upload(NULL, 4), WF_F32);
  ledger l = {0};
  wf_launch launch = {.allocator = &(wf_allocator){&l, take, give_back}};
  OK(wf_reduce(device, WF_SUM, &ones, WF_ALL_AXES, &total, NULL, &launch));
  CHECK(read_float(&total) == LENGTH && l.taken == 1 && l.returned == 1);
  l.exhausted = true;
  FAILS(WF_OUT_OF_MEMORY, "allocator",
        wf_reduce(device, WF_SUM, &ones, WF_ALL_AXES, &total, NULL, &launch));
  CHECK(l.returned == 1);
}

static void test_sharing(void) {
  enum { RESULTS = 12 };
  float values[] = {4, 1, 7, 2}, got[RESULTS];
  wf_tensor input = TENSOR(upload(values, sizeof values), WF_F32, 4), outputs[RESULTS];
  wf_options masked = {.where = &TENSOR(upload((uint8_t[]){1, 0, 0, 1}, 4), WF_BOOL, 4)};
  wf_result results[RESULTS];
  void *memory = upload(NULL, sizeof got);
  for (int i = 0; i < RESULTS; i++) {
    outputs[i] = (wf_tensor){.data = memory, .byte_offset = 4 * (uint64_t)i, .dtype = WF_F32};
    results[i] =
        (wf_result){i % 2 ? WF_MIN : WF_MAX, &outputs[i], i == 1 || i == 4 ? &masked : NULL};
  }
  OK(wf_reduce_many(device, &input, 1, results, RESULTS, NULL));
  download(got, memory, sizeof got);
  for (int i = 0; i < RESULTS; i++) CHECK(got[i] == (i == 1 ? 2 : i == 4 ? 4 : i % 2 ? 1 : 7));

  // Ten plain results fill two reads, and the masked two share a third.
  wf_plan *plan = NULL;
  OK(wf_plan_create(device, &input, 1, results, RESULTS, &plan));
  CHECK(strstr(wf_plan_describe(plan), "read 3 of 3"));
  wf_plan_destroy(plan);
}

// The signature of this call outgrows the stack's buffer.
static void test_greatest_rank(void) {
  int64_t shape[WF_MAX_RANK];
  for (int i = 0; i < WF_MAX_RANK; i++) shape[i] = i % 21 == 0 ? 2 : 1;
  wf_tensor input = {.data = ones.data, .dtype = WF_F32, .rank = WF_MAX_RANK, .shape = shape},
            output = input;
  output.data = upload(NULL, 16 * sizeof(float));
  for (int i = 0; i < 2; i++)
    OK(wf_reduce(device, WF_SOFTMAX, &input, WF_AXIS(0) | WF_AXIS(63), &output, NULL, NULL));
  CHECK(read_float(&output) == 0.25f);
}

// Every other slice has a scale that a number could not have.
static void test_bad_scales_spoil_only_their_slices(void) {
  enum { SIDE = 9 };
  float scales[SIDE] = {1, 0, 1, -1, 1, NAN, 1, INFINITY, 1}, got[SIDE][SIDE];
  wf_tensor input = TENSOR(ones.data, WF_F32, SIDE, SIDE), output = input;
  output.data = upload(NULL, sizeof got);
  for (int axis = 0; axis < 2; axis++) {
    wf_options options = {
        .scales = &TENSOR(upload(scales, sizeof scales), WF_F32, axis ? SIDE : 1, axis ? 1 : SIDE)};
    OK(wf_reduce(device, WF_SOFTMAX, &input, WF_AXIS(axis), &output, &options, NULL));
    download(got, output.data, sizeof got);
    for (int slice = 0; slice < SIDE; slice += 2)
      for (int i = 0; i < SIDE; i++) CLOSE(axis ? got[slice][i] : got[i][slice], 1.0 / SIDE, 2e-5);
  }
}

int main(int argc, char **argv) {
  open_device(argc, argv);
  static float host[LENGTH + 1];
  for (int i = 0; i <= LENGTH; i++) host[i] = 1;
  ones = TENSOR(upload(host, sizeof host), WF_F32, LENGTH);
  test_arguments_of_a_run();
  test_allocator();
  test_sharing();
  test_greatest_rank();
  test_bad_scales_spoil_only_their_slices();
  close_device();
}
