// Every allocation fails in turn; runs allocate nothing; changing shapes take bounded memory.
// The device must use host memory.
#include "harness.h"
#include "heap.h"

enum { LENGTH = 1 << 18 };
static _Alignas(16) float ones[LENGTH], values[4];
static const char *device_name;
static char *fold_text;
static int failures;

// A call may fail for the one allocation that does. It must say so, and then work.
static bool ran_out(wf_status status) {
  if (status == WF_OK) return false;
  // The runner's own memory stands for a GPU's insides.
  bool in_runner = status == WF_DEVICE_FAULT && strstr(wf_last_error(), "of the runner");
  CHECK((status == WF_OUT_OF_MEMORY || in_runner) && heap_failing >= 0 &&
        heap_requests > heap_failing);
  CHECK(strstr(wf_last_error(), "memory") || strstr(wf_last_error(), "bytes"));
  failures++;
  return true;
}
#define SURVIVES(...) (ran_out(__VA_ARGS__) ? OK(__VA_ARGS__) : (void)0)

static void use_everything(void) {
  // The runner is slow, and splits at shorter lengths.
  int length = strcmp(device_name, "cpu") == 0 ? LENGTH : LENGTH / 16;
  wf_tensor input = TENSOR(ones, WF_F32, length), total = SCALAR(values, WF_F32);
  wf_result result = {WF_SUM, &total, NULL};
  wf_result_info info = {0};
  wf_plan *plan = NULL;
  wf_fold *fold = NULL;
  wf_launch launch = {0};
  SURVIVES(wf_device_open(device_name, &device));
  SURVIVES(wf_query(device, WF_SUM, &input, 1, WF_NO_DTYPE, NULL, &info));

  SURVIVES(wf_plan_create(device, &input, 1, &result, 1, &plan));
  launch.workspace_bytes = wf_plan_workspace_size(plan);
  SURVIVES(wf_device_allocate(device, launch.workspace_bytes, &launch.workspace));
  values[0] = 0;
  SURVIVES(wf_plan_run(plan, &input, &result, &launch));
  CHECK(values[0] == (float)length);

  SURVIVES(wf_fold_create(&(wf_fold_source){.text = fold_text, .inputs = 2}, &fold));
  wf_tensor few = TENSOR(ones, WF_F32, 100);
  SURVIVES(wf_reduce(device, WF_FOLD, &few, 1, &total, &(wf_options){.fold = fold, .second = &few},
                     NULL));
  CHECK(values[0] == 1);

  _Alignas(16) uint8_t payload[4];
  wf_state state = {.payload = payload, .payload_bytes = sizeof payload};
  SURVIVES(wf_partial(device, WF_SUM, &input, 1, WF_NO_DTYPE, NULL, NULL, &state, NULL));
  SURVIVES(wf_finish(device, &state, NULL, &total, NULL));
  CHECK(values[0] == (float)length);

  wf_fold_destroy(fold);
  wf_plan_destroy(plan);
  wf_device_free(device, launch.workspace);
  wf_device_close(device);
}

static void test_failing_allocations(void) {
  use_everything(); // for what the process sets up once
  long live = heap_live_bytes;
  for (heap_failing = 0;; heap_failing++) {
    heap_requests = 0;
    use_everything();
    CHECK(heap_live_bytes == live);
    if (heap_requests <= heap_failing) break;
  }
  printf("%ld allocations failed in turn, and %d calls with them\n", (long)heap_failing, failures);
  CHECK(failures >= 20);
  heap_failing = -1;
}

static void test_runs_allocate_nothing(void) {
  wf_tensor input = TENSOR(ones, WF_F32, LENGTH), few = TENSOR(ones, WF_F32, 100);
  wf_result result = {WF_VAR, &SCALAR(values, WF_F32), NULL};
  wf_plan *plan = NULL;
  OK(wf_plan_create(device, &input, 1, &result, 1, &plan));
  wf_launch launch = {.workspace_bytes = wf_plan_workspace_size(plan)};
  launch.workspace = upload(NULL, launch.workspace_bytes);
  OK(wf_reduce_many(device, &few, 1, &result, 1, NULL));
  long requests = heap_requests;
  OK(wf_plan_run(plan, &input, &result, &launch));
  OK(wf_reduce_many(device, &few, 1, &result, 1, NULL));
  CHECK(heap_requests == requests);
  wf_plan_destroy(plan);
}

static void test_a_million_shapes(void) {
  long live = heap_live_bytes, most = 0;
  for (int64_t i = 0; i < 1000000; i++) {
    int64_t rows = 2 + i % 3, length = 2 + i / 3 % 10;
    wf_tensor input = TENSOR(ones, WF_F32, rows, length);
    input.strides = LIST(i / 30, 1);
    OK(wf_reduce(device, WF_SUM, &input, WF_AXIS(1), &TENSOR(values, WF_F32, rows), NULL, NULL));
    CHECK(values[rows - 1] == (float)length);
    if (heap_live_bytes - live > most) most = heap_live_bytes - live;
  }
  printf("a million shapes took %ld KB at most\n", most >> 10);
  CHECK(most < 32 << 20);
}

int main(int argc, char **argv) {
  device_name = argc > 1 ? argv[1] : "cpu";
  fold_text = read_file("examples/folds/weighted_mean.fold", NULL);
  for (int i = 0; i < LENGTH; i++) ones[i] = 1;
  test_failing_allocations();
  free(fold_text);
  if (strcmp(device_name, "cpu") != 0) return 0;
  open_device(argc, argv);
  test_runs_allocate_nothing();
  test_a_million_shapes();
  close_device();
}
