// The examples of docs/reference/c.md. The comment above each names the functions that show it.
#undef NDEBUG
#include <assert.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <warpfold.h>

// Every example may use these:
static wf_device *cpu; // from wf_device_open("cpu", &cpu)
static float values[2][3] = {{1, 5, 3}, {9, 2, 4}}, results[2];
static const wf_tensor x = {.data = values, .dtype = WF_F32, .rank = 2, .shape = (int64_t[]){2, 3}};
static const wf_tensor y = {.data = results, .dtype = WF_F32, .rank = 1, .shape = (int64_t[]){2}};
static void check(wf_status status) {
  if (status == WF_OK) return;
  fprintf(stderr, "%s\n", wf_last_error());
  exit(1);
}

// wf_version
static void version(void) {
  printf("compiled with %d.%d, running %s\n", WF_VERSION_MAJOR, WF_VERSION_MINOR, wf_version());
}

// wf_last_error, wf_status_name
static void errors(void) {
  wf_status status = wf_reduce(cpu, WF_SUM, &x, WF_AXIS(5), &y, NULL, NULL);
  assert(status == WF_INVALID);
  printf("%s: %s\n", wf_status_name(status), wf_last_error());
}

// wf_set_last_error
static void own_error(void) {
  wf_status status = wf_set_last_error(WF_UNSUPPORTED, "this layer has no sparse tensors");
  assert(status == WF_UNSUPPORTED && strstr(wf_last_error(), "sparse"));
}

// wf_dtype_name, wf_dtype_size, wf_dtype_from_name
static void dtypes(void) {
  wf_dtype dtype = wf_dtype_from_name("bfloat16");
  assert(strcmp(wf_dtype_name(dtype), "bf16") == 0 && wf_dtype_size(dtype) == 2);
}

// wf_dtype_describe
static void dtype_info(void) {
  wf_dtype_info info = {.size = sizeof info};
  check(wf_dtype_describe(WF_F16, &info));
  assert(info.kind == WF_KIND_FLOAT && strcmp(info.long_name, "float16") == 0);
}

// wf_device_open, wf_device_close, wf_device_describe
static void open_device(void) {
  wf_device *device = NULL;
  wf_device_info info = {.size = sizeof info};
  check(wf_device_open("auto", &device));
  check(wf_device_describe(device, &info));
  printf("%s has %d processors\n", info.name, info.processors);
  wf_device_close(device);
}

// wf_device_wrap_cuda
static void wrap_cuda(void *context) {
  wf_device *gpu = NULL; // `context` is from cuCtxGetCurrent
  if (wf_device_wrap_cuda(context, &gpu)) puts(wf_last_error());
  wf_device_close(gpu);
}

// wf_device_wrap_opencl
static void wrap_opencl(void *context, void *id) {
  wf_device *gpu = NULL; // examples/backends/opencl.c is a whole program
  if (wf_device_wrap_opencl(context, id, &gpu)) puts(wf_last_error());
  wf_device_close(gpu);
}

// wf_device_wrap_metal
static void wrap_metal(void *metal_device) {
  wf_device *gpu = NULL; // examples/backends/metal.c is a whole program
  if (wf_device_wrap_metal(metal_device, &gpu)) puts(wf_last_error());
  wf_device_close(gpu);
}

// wf_device_count, wf_device_at
static void list_devices(void) {
  for (int i = 0; i < wf_device_count(); i++) {
    wf_device_info info = {.size = sizeof info};
    check(wf_device_at(i, &info));
    printf("%s: %s\n", info.name, info.description);
  }
}

// wf_device_allocate, wf_device_free, wf_device_write, wf_device_read, wf_device_wait
static void device_memory(wf_device *device) {
  wf_tensor input = x, output = y; // `device` may be any
  check(wf_device_allocate(device, sizeof values, &input.data));
  check(wf_device_allocate(device, sizeof results, &output.data));
  check(wf_device_write(device, input.data, 0, values, sizeof values));
  check(wf_reduce(device, WF_MAX, &input, WF_AXIS(1), &output, NULL, NULL));
  check(wf_device_wait(device, NULL));
  check(wf_device_read(device, output.data, 0, results, sizeof results));
  assert(results[0] == 5 && results[1] == 9);
  wf_device_free(device, input.data);
  wf_device_free(device, output.data);
}

// wf_op_name, wf_op_from_name, wf_op_describe
static void operations(void) {
  wf_op_info info = {.size = sizeof info};
  check(wf_op_describe(wf_op_from_name("softmax"), &info));
  assert(info.job == WF_MAPS && strcmp(wf_op_name(info.backward), "softmax_backward") == 0);
}

// wf_op_result_dtype, wf_op_result_dtypes
static void result_types(void) {
  assert(wf_op_result_dtype(WF_MEAN, WF_I32) == WF_F64);
  assert(wf_op_result_dtypes(WF_MEAN, WF_I32) >> WF_F32 & 1);
}

// wf_option_count, wf_option_at
static void options(void) {
  for (int i = 0; i < wf_option_count(); i++) {
    wf_option_info option = {.size = sizeof option};
    check(wf_option_at(i, &option));
    if (option.offset == offsetof(wf_options, exact)) printf("exact: %s\n", option.summary);
  }
}

static void *take(void *context, size_t bytes) {
  (void)context;
  return malloc(bytes);
}

static void give_back(void *context, void *data, size_t bytes) {
  (void)context, (void)bytes;
  free(data);
}

// wf_set_host_allocator
static void host_allocator(void) {
  // Yours: void *take(context, bytes), and void give_back(context, data, bytes).
  static const wf_host_allocator allocator = {.allocate = take, .release = give_back};
  check(wf_set_host_allocator(&allocator));
}

// wf_reduce
static void reduce(void) {
  check(wf_reduce(cpu, WF_VAR, &x, WF_AXIS(1), &y, &(wf_options){.correction = 1}, NULL));
  assert(results[0] == 4 && results[1] == 13);
}

// wf_reduce_many
static void reduce_many(void) {
  int64_t places[2];
  wf_tensor at = {.data = places, .dtype = WF_I64, .rank = 1, .shape = (int64_t[]){2}};
  wf_result both[] = {{WF_MAX, &y, NULL}, {WF_ARGMAX, &at, NULL}};
  check(wf_reduce_many(cpu, &x, WF_AXIS(1), both, 2, NULL));
  assert(results[0] == 5 && places[0] == 1);
}

// wf_query
static void query(void) {
  wf_result_info info = {.size = sizeof info};
  check(wf_query(cpu, WF_ARGMAX, &x, WF_AXIS(0), WF_NO_DTYPE, NULL, &info));
  assert(info.dtype == WF_I64 && info.rank == 1 && info.shape[0] == 3);
}

// wf_plan_create, wf_plan_workspace_size, wf_plan_run, wf_plan_describe, wf_plan_destroy
static void plans(void) {
  wf_plan *plan = NULL;
  wf_result sum = {WF_SUM, &y, NULL};
  check(wf_plan_create(cpu, &x, WF_AXIS(1), &sum, 1, &plan));
  fputs(wf_plan_describe(plan), stdout);
  wf_launch launch = {.workspace_bytes = wf_plan_workspace_size(plan)};
  check(wf_device_allocate(cpu, launch.workspace_bytes, &launch.workspace));
  check(wf_plan_run(plan, &x, &sum, &launch));
  assert(results[0] == 9 && results[1] == 15);
  wf_device_free(cpu, launch.workspace);
  wf_plan_destroy(plan);
}

// wf_fold_create, wf_fold_destroy, wf_fold_op, wf_fold_cpu_source, wf_fold_result_name,
// wf_fold_result_length, wf_fold_parameter
static void folds(void) {
  const char *text = //
      "#define STATE(FIELD, ARRAY) FIELD(wf_f32, n)\n"
      "#define RESULTS(FIELD) FIELD(wf_f32, above)\n"
      "#define PARAMS(FIELD) FIELD(wf_f32, limit)\n"
      "WF_FN state identity(params p) { state s = {0}; return s; }\n"
      "WF_FN state step(state s, item e, params p) { s.n += e.x > p.limit; return s; }\n"
      "WF_FN state merge(state a, state b, params p) { a.n += b.n; return a; }\n"
      "WF_FN results finish(state s, params p) { results r = {s.n}; return r; }\n";
  wf_fold *fold = NULL;
  check(wf_fold_create(&(wf_fold_source){.name = "above.fold", .text = text}, &fold));

  float limit = 3;
  wf_options with_fold = {.fold = fold, .params = &limit};
  check(wf_reduce(cpu, wf_fold_op(fold), &x, WF_AXIS(1), &y, &with_fold, NULL));
  assert(results[0] == 1 && results[1] == 2);

  wf_dtype dtype;
  size_t offset;
  const char *parameter = wf_fold_parameter(fold, 0, &dtype, &offset);
  assert(strcmp(parameter, "limit") == 0 && dtype == WF_F32 && offset == 0);
  assert(strcmp(wf_fold_result_name(fold, 0), "above") == 0 && !wf_fold_result_length(fold, 0));

  char *source = NULL; // to compile into a program that may not run a compiler
  check(wf_fold_cpu_source(fold, "above_cpu", (wf_dtype[]){WF_F32}, 1, &source));
  free(source);
  wf_fold_destroy(fold);
}

// wf_partial, wf_merge, wf_finish
static void states(void) {
  wf_result_info info = {.size = sizeof info};
  check(wf_query(cpu, WF_SUM, &x, WF_AXIS(1), WF_NO_DTYPE, NULL, &info));
  wf_state parts[2];
  for (int i = 0; i < 2; i++) { // here both shards are x
    parts[i] =
        (wf_state){.payload = malloc(info.payload_bytes), .payload_bytes = info.payload_bytes};
    check(wf_partial(cpu, WF_SUM, &x, WF_AXIS(1), WF_NO_DTYPE, NULL, NULL, &parts[i], NULL));
  }
  check(wf_merge(cpu, parts, 2, NULL, &parts[0], NULL));
  check(wf_finish(cpu, &parts[0], NULL, &y, NULL));
  assert(results[0] == 18 && results[1] == 30);
  for (int i = 0; i < 2; i++) free(parts[i].payload);
}

// wf_state_invalidate
static void invalid_state(void) {
  wf_state state = {0};
  wf_state_invalidate(&state, "rank 3 had no shard");
  wf_status status = wf_finish(cpu, &state, NULL, &y, NULL);
  assert(status == WF_INVALID && strstr(wf_last_error(), "rank 3"));
}

// wf_state_saved_size, wf_state_save, wf_state_load, wf_state_query
static void saved_state(void) {
  wf_result_info info = {.size = sizeof info};
  check(wf_query(cpu, WF_MEAN, &x, WF_AXIS(1), WF_NO_DTYPE, NULL, &info));
  wf_state state = {.payload = malloc(info.payload_bytes), .payload_bytes = info.payload_bytes};
  check(wf_partial(cpu, WF_MEAN, &x, WF_AXIS(1), WF_NO_DTYPE, NULL, NULL, &state, NULL));
  size_t size = wf_state_saved_size(&state);
  void *bytes = malloc(size);
  check(wf_state_save(&state, bytes, size));
  free(state.payload);

  wf_state loaded;
  wf_op op;
  check(wf_state_load(bytes, size, &loaded));
  check(wf_state_query(&loaded, &op, &info));
  assert(op == WF_MEAN && info.shape[0] == 2);
  free(bytes);
}

int main(void) {
  check(wf_device_open("cpu", &cpu));
  void (*examples[])(void) = {version,        errors,       own_error,     dtypes,       dtype_info,
                              open_device,    list_devices, operations,    result_types, options,
                              host_allocator, reduce,       reduce_many,   query,        plans,
                              folds,          states,       invalid_state, saved_state};
  for (size_t i = 0; i < sizeof examples / sizeof *examples; i++) examples[i]();
  device_memory(cpu);
  // This program has no GPU handles, so these show their errors.
  wrap_cuda(NULL);
  wrap_opencl(NULL, NULL);
  wrap_metal(NULL);
  wf_device_close(cpu);
}
