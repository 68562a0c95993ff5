// Every operation, type and layout on threads with the stack that docs/cpu.md asks for. The stacks
// and the memory below them are filled with a pattern, which shows how deep the calls went.
#define _DEFAULT_SOURCE
#include <pthread.h>
#include <sys/mman.h>

#include "../api/harness.h"

enum {
  // Some systems start no thread on less than 128 KB, so the stack is larger than a call may use.
  STACK = (128 << 10) * STACK_FACTOR,
  MOST_USED = (48 << 10) * STACK_FACTOR,
  BELOW = 1 << 20,
  PATTERN = 0x5a,
  THREADS = 3, // the caller, and those of an executor
  ELEMENTS = 1 << 18,
  BYTES = 16 * ELEMENTS,
};

typedef struct {
  unsigned char *memory; // BELOW, then the stack
  uintptr_t top;         // of the part that calls use
  void (*body)(void *, int32_t);
  void *argument;
  int32_t index;
  pthread_t thread;
} small_thread;

static small_thread threads[THREADS];

static void *enter(void *given) {
  small_thread *t = given;
  t->top = (uintptr_t)__builtin_frame_address(0);
  t->body(t->argument, t->index);
  return NULL;
}

static void start(small_thread *t, void (*body)(void *, int32_t), void *argument, int32_t index) {
  pthread_attr_t attributes;
  t->body = body, t->argument = argument, t->index = index;
  CHECK(pthread_attr_init(&attributes) == 0);
  CHECK(pthread_attr_setstack(&attributes, t->memory + BELOW, STACK) == 0);
  CHECK(pthread_create(&t->thread, &attributes, enter, t) == 0);
  pthread_attr_destroy(&attributes);
}

static void execute(void *context, void (*task)(void *, int32_t), void *argument, int32_t count) {
  CHECK(count < THREADS);
  for (int i = 0; i < count; i++) start(&threads[1 + i], task, argument, i);
  for (int i = 0; i < count; i++) CHECK(pthread_join(threads[1 + i].thread, NULL) == 0);
}

static const wf_launch by_executor = {.executor = &(const wf_executor){NULL, THREADS - 1, execute}};

static void measure(const char *name, void (*body)(void *, int32_t)) {
  for (int i = 0; i < THREADS; i++) {
    memset(threads[i].memory, PATTERN, BELOW + STACK);
    threads[i].top = 0;
  }
  start(&threads[0], body, NULL, 0);
  CHECK(pthread_join(threads[0].thread, NULL) == 0);
  for (int i = 0; i < THREADS; i++) {
    const unsigned char *lowest = threads[i].memory;
    CHECK(threads[i].top != 0);
    while (*lowest == PATTERN) lowest++;
    size_t used = threads[i].top - (uintptr_t)lowest;
    printf("%s: %zu bytes of stack on %s\n", name, used, i ? "an executor's thread" : "the caller");
    fflush(stdout);
    CHECK(used <= MOST_USED);
  }
}

// ---- The calls ----

typedef struct {
  int64_t shape[3], strides[3];
  wf_axes axes;
  bool segmented;
} layout;

static const layout layouts[] = {
    {{1, 8, 1000}, {0, 1000, 1}, 4, false},   // rows
    {{1, 2, 32000}, {0, 32000, 1}, 4, false}, // the longest that a softmax reads once
    {{1, 1, 100000}, {0, 0, 1}, 4, false},    // split among threads
    {{1, 700, 5}, {0, 5, 1}, 4, false},       // transposed
    {{1, 9, 4096}, {0, 4096, 1}, 2, false},   // the widest columns
    {{1, 300, 70}, {0, 70, 1}, 2, false},     // columns of several panels
    {{1, 9000, 3}, {0, 3, 1}, 2, false},      // interleaved columns
    {{20, 7, 33}, {700, 100, 3}, 5, false},   // gathered
    {{1, 1, 20000}, {0, 0, 1}, 4, true},      // short and long segments
};

static char *input, *output, *mask;
static int64_t offsets[300];

// With values far apart and some that are not finite, which take the rarer paths.
static void fill_input(bool tame) {
  for (size_t i = 0; i < BYTES; i++) input[i] = (char)(random_bits() & (tame ? 0x3b : 0xff));
}

typedef enum { WHOLE, SCANNED, IN_FEW_GROUPS, IN_MANY_GROUPS } way;

// Returns whether the operation takes the type and the options.
static bool call(wf_op op, wf_dtype dtype, const layout *l, bool exact, bool masked, way how) {
  wf_tensor x = {
      .data = input, .dtype = dtype, .rank = 3, .shape = l->shape, .strides = l->strides};
  wf_tensor where = {.data = mask, .dtype = WF_BOOL, .rank = 3, .shape = l->shape};
  wf_tensor cuts = TENSOR(offsets, WF_I64, COUNT(offsets));
  bool backward = op == WF_SOFTMAX_BACKWARD || op == WF_LOG_SOFTMAX_BACKWARD ||
                  (op >= WF_RMS_NORM_BACKWARD && op <= WF_NORMALIZE_BACKWARD);
  wf_options options = {.exact = exact,
                        .where = masked ? &where : NULL,
                        .offsets = l->segmented ? &cuts : NULL,
                        .second = backward ? &x : NULL};
  wf_tensor label = {.data = offsets, .dtype = WF_I64}, seed = {.data = input, .dtype = dtype};
  if (op == WF_CROSS_ENTROPY || op == WF_CROSS_ENTROPY_BACKWARD) options.labels = &label;
  if (op == WF_KL_DIV || op == WF_KL_DIV_BACKWARD || op == WF_KL_DIV_BACKWARD_Q)
    options.q_logits = &x;
  if ((op >= WF_CROSS_ENTROPY_BACKWARD && op <= WF_KL_DIV_BACKWARD_Q) || op >= WF_SUM_BACKWARD)
    options.result_gradient = &seed;
  wf_scalar three = {WF_I64, .as.i64 = 3}, share = {WF_F64, .as.f64 = 0.9};
  if (op >= WF_TOP_K && op <= WF_SAMPLE) options.exact = false;
  if (op == WF_TOP_K) options.k = three;
  if (op == WF_QUANTILE) options.q = share;
  if (op == WF_SAMPLE) options.seeds = &label;
  if (op == WF_SAMPLE && exact) options.top_k = three, options.top_p = share;
  wf_tensor keys = {.data = mask, .dtype = WF_U8, .rank = 1, .shape = l->shape};
  while (keys.shape < l->shape + 2 && !(l->axes & WF_AXIS(keys.shape - l->shape))) keys.shape++;
  options.scan = how == SCANNED;
  if (how >= IN_FEW_GROUPS) {
    options.keys = &keys;
    options.groups = (wf_scalar){WF_I64, .as.i64 = how == IN_FEW_GROUPS ? 2 : *keys.shape};
  }
  wf_result_info info = {.size = sizeof info};
  if (wf_query(device, op, &x, l->axes, WF_NO_DTYPE, &options, &info) != WF_OK) return false;
  wf_tensor y[2];
  for (int i = 0; i < info.output_count; i++)
    y[i] = (wf_tensor){
        output + i * (BYTES / 2), 0, info.output_dtypes[i], info.rank, info.shape, NULL};
  OK(wf_reduce(device, op, &x, l->axes, y, &options, &by_executor));
  return true;
}

static void call_every_operation(void *unused, int32_t index) {
  for (wf_op op = 1; wf_op_name(op); op++) {
    int made = 0;
    for (wf_dtype dtype = 1; wf_dtype_name(dtype); dtype++)
      for (int i = 0; i < COUNT(layouts); i++)
        for (int mode = 0; mode < 4; mode++)
          made += call(op, dtype, &layouts[i], mode & 1, mode & 2, WHOLE);
    CHECK(made >= 4 * COUNT(layouts) || op == WF_FOLD || op == WF_FOLD_MAP ||
          op == WF_GROUPING); // the sort runs below
    for (way how = SCANNED; how <= IN_MANY_GROUPS; how++) {
      made = 0;
      for (int i = 0; i < 2 * COUNT(layouts); i++)
        made += call(op, WF_F32, &layouts[i / 2], i % 2 && op == WF_SUM, i % 2, how);
      CHECK(made > 0 || op != WF_SUM);
    }
  }
}

static void call_with_most_results(void *unused, int32_t index) {
  static const wf_op ops[] = {WF_SUM, WF_VAR, WF_MAX, WF_NORM, WF_LOGSUMEXP, WF_MEAN, WF_STD};
  static const wf_options options[] = {{.exact = false}, {.exact = true}};
  static const int64_t shape[] = {64, 1024};
  static wf_tensor outputs[WF_MAX_RESULTS];
  static wf_result results[WF_MAX_RESULTS];
  wf_tensor x = {.data = input, .dtype = WF_F64, .rank = 2, .shape = shape};
  for (int axis = 0; axis < 2; axis++) {
    for (int i = 0; i < WF_MAX_RESULTS; i++) {
      outputs[i] = (wf_tensor){
          .data = output + (ptrdiff_t)i * 8192, .dtype = WF_F64, .rank = 1, .shape = &shape[!axis]};
      results[i] = (wf_result){ops[i % COUNT(ops)], &outputs[i], &options[i % 2]};
    }
    OK(wf_reduce_many(device, &x, WF_AXIS(axis), results, WF_MAX_RESULTS, &by_executor));
  }
}

// The fold is compiled on the small stack too.
static void call_with_largest_state(void *unused, int32_t index) {
  enum { ROWS = 100, COLUMNS = 1100, BINS = 512 };
  char *text = read_file("tests/api/data/large_state.fold", NULL);
  wf_fold *fold;
  OK(wf_fold_create(&(wf_fold_source){.text = text,
                                      .constants = &(wf_constant){"BINS", "512"},
                                      .constant_count = 1},
                    &fold));
  float *x = (float *)input, bins_per_unit = 1;
  static int32_t fullest[COLUMNS];
  static uint64_t checksums[COLUMNS], wanted[2][COLUMNS];
  for (int i = 0; i < ROWS * COLUMNS; i++) {
    uint64_t bin = random_bits() % BINS;
    x[i] = (float)bin;
    wanted[0][i % COLUMNS] += mask[i] ? bin * bin + 1 : 0;
    wanted[1][i / COLUMNS] += mask[i] ? bin * bin + 1 : 0;
  }
  for (int i = 0; i < 4; i++) {
    int axis = i % 2, count = axis ? ROWS : COLUMNS;
    wf_tensor outputs[] = {TENSOR(fullest, WF_I32, count), TENSOR(checksums, WF_U64, count)};
    wf_options options = {
        .fold = fold, .params = &bins_per_unit, .where = &TENSOR(mask, WF_BOOL, ROWS, COLUMNS)};
    OK(wf_reduce(device, WF_FOLD, &TENSOR(x, WF_F32, ROWS, COLUMNS), WF_AXIS(axis), outputs,
                 &options, i < 2 ? &by_executor : &(wf_launch){.threads = 1}));
    CHECK(memcmp(checksums, wanted[axis], (size_t)count * sizeof *checksums) == 0);
  }
  wf_fold_destroy(fold);
  free(text);
}

static void call_with_states(void *unused, int32_t index) {
  wf_tensor x = TENSOR(input, WF_C128, 100, 1000), y = TENSOR(output, WF_F64, 100);
  wf_options exact = {.exact = true};
  wf_result_info info = {.size = sizeof info};
  OK(wf_query(device, WF_VAR, &x, WF_AXIS(1), WF_F64, &exact, &info));
  static wf_state states[2];
  for (int i = 0; i < 2; i++) {
    states[i] = (wf_state){.payload = output + (ptrdiff_t)(i + 1) * BYTES / 4,
                           .payload_bytes = info.payload_bytes};
    wf_shard shard = {.start = LIST(0, (int64_t)i * 1000)};
    OK(wf_partial(device, WF_VAR, &x, WF_AXIS(1), WF_F64, &exact, &shard, &states[i],
                  &by_executor));
  }
  OK(wf_merge(device, states, 2, NULL, states, &by_executor));
  OK(wf_finish(device, states, NULL, &y, &by_executor));
}

int main(int argc, char **argv) {
  open_device(1, argv);
  input = malloc(BYTES), output = malloc(BYTES), mask = malloc(ELEMENTS);
  CHECK(input && output && mask);
  for (int i = 0; i < ELEMENTS; i++) mask[i] = (char)(random_bits() % 4 != 0);
  for (int i = 1; i < COUNT(offsets); i++)
    offsets[i] = offsets[i - 1] + (i < 200 ? i % 7 : i < 299 ? 100 : 9000);
  for (int i = 0; i < THREADS; i++) {
    threads[i].memory =
        mmap(NULL, BELOW + STACK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(threads[i].memory != MAP_FAILED);
  }
  fill_input(true);
  measure("every operation", call_every_operation);
  fill_input(false);
  measure("every operation, on any bits", call_every_operation);
  measure("the most results", call_with_most_results);
  measure("partial states", call_with_states);
  measure("a fold with the largest state", call_with_largest_state);
  free(input), free(output), free(mask);
  close_device();
}
