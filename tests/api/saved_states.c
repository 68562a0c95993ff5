// Saved states: damage is refused, and those of every release stay readable.
//
// Each file of `fixtures` holds a state of each kind that its release added, each after its length
// as 8 bytes and padded to a multiple of 8. `test_saved_states FILE` writes the latest release's.
#include "harness.h"
#include "base/hash.h"

enum { ROWS = 2, LENGTH = 5, GROUPS = 2, ROOM = 16384 };

typedef struct {
  wf_op op;
  wf_dtype input;
  wf_options options;
} kind;

static void fill(void *data, wf_dtype dtype) {
  for (int i = 0; i < ROWS * LENGTH; i++) {
    int value = i * 5 % 11 - 4;
    if (dtype == WF_E4M3FN || dtype == WF_E5M2) ((uint8_t *)data)[i] = (uint8_t)(0x38 + value);
    if (dtype == WF_I32) ((int32_t *)data)[i] = value;
    if (dtype == WF_F32) ((float *)data)[i] = (float)value / 4;
    if (dtype == WF_F64) ((double *)data)[i] = (double)value / 4;
    if (dtype == WF_C64)
      memcpy((float *)data + (ptrdiff_t)2 * i, (float[]){(float)value, (float)i}, 8);
  }
}

static bool is_valid(const kind *k) {
  wf_result_info info = {0};
  return !wf_query(device, k->op, &TENSOR(NULL, k->input, ROWS, LENGTH), 2, 0, &k->options, &info);
}

// Every operation that has a state, on four input types, in both modes.
static bool next_kind_of_1_0(int *position, kind *k) {
  static const wf_dtype inputs[] = {WF_I32, WF_F32, WF_F64, WF_C64};
  while (*position < WF_LOGSUMEXP * 8) {
    int n = (*position)++;
    *k = (kind){n / 8 + 1, inputs[n % 4], {.exact = n / 4 % 2}};
    if (k->options.exact && k->op != WF_SUM && k->op < WF_MEAN) continue;
    if (is_valid(k)) return true;
  }
  return false;
}

static const wf_tensor numbers = {(float[]){1, 0.5F, 0, 2, 3}, 0,   WF_F32, 1,
                                  (int64_t[]){LENGTH},         NULL};
static const wf_tensor keys = {(int32_t[]){1, 0, 1, 7, 0}, 0, WF_I32, 1, (int64_t[]){LENGTH}, NULL};
static const wf_tensor labels = {(int32_t[]){3, 0}, 0, WF_I32, 1, (int64_t[]){ROWS}, NULL};
static const wf_tensor per_row = {(float[]){0.5F, 2}, 0, WF_F32, 1, (int64_t[]){ROWS}, NULL};

// A kind with no input type stands for f32 and f64. Each is saved in both modes.
static const kind added_in_1_1[] = {
    {WF_COUNT, WF_I32, {0}},
    {WF_SUM, WF_E4M3FN, {0}},
    {WF_MAX, WF_E5M2, {0}},
    {WF_MIN, 0, {.empty = {WF_I64, {.i64 = -1}}}},
    {WF_MEAN, 0, {.empty = {WF_I64, {.i64 = -1}}}},
    {WF_SUM, 0, {.weights = &numbers}},
    {WF_MEAN, 0, {.weights = &numbers}},
    {WF_VAR, 0, {.weights = &numbers}},
    {WF_STD, WF_C64, {.weights = &numbers}},
    {WF_LOGSUMEXP, 0, {.softcap = 2}},
    {WF_LOGSUMEXP, 0, {.sink = {WF_I64, {.i64 = 1}}}},
    {WF_LOGSUMEXP, 0, {.sinks = &per_row}},
    {WF_LOGSUMEXP, 0, {.bias = &numbers, .bias_scale = {WF_I64, {.i64 = 3}}}},
    {WF_LOGSUMEXP, 0, {.bias = &numbers, .bias_scales = &per_row}},
    {WF_CROSS_ENTROPY, 0, {.labels = &labels}},
    {WF_CROSS_ENTROPY, 0, {.labels = &labels, .label_smoothing = 0.25}},
    {WF_ENTROPY, 0, {0}},
    {WF_KL_DIV, 0, {.q_logits = &numbers}},
    {WF_VAR, 0, {.keys = &keys, .groups = {WF_I64, {.i64 = GROUPS}}}},
    {WF_SUM, 0, {.scan = true}},
};

static bool next_kind_of_1_1(int *position, kind *k) {
  while (*position < (int)COUNT(added_in_1_1) * 4) {
    int n = (*position)++;
    *k = added_in_1_1[n / 4];
    if (k->input && n % 2) continue;
    if (!k->input) k->input = n % 2 ? WF_F64 : WF_F32;
    k->options.exact = n / 2 % 2;
    return true;
  }
  return false;
}

typedef struct {
  const char *path;
  bool (*next_kind)(int *position, kind *k);
} fixture;

static const fixture fixtures[] = {{"tests/api/data/format1.states", next_kind_of_1_0},
                                   {"tests/api/data/format2.states", next_kind_of_1_1}};

static size_t save(const kind *k, void *bytes) {
  double data[ROWS * LENGTH];
  uint64_t payload[ROOM / 8];
  fill(data, k->input);
  wf_tensor input = TENSOR(data, k->input, ROWS, LENGTH);
  wf_result_info info = {0};
  OK(wf_query(device, k->op, &input, 2, 0, &k->options, &info));
  wf_state state = {.payload = payload, .payload_bytes = info.payload_bytes};
  OK(wf_partial(device, k->op, &input, 2, 0, &k->options, NULL, &state, NULL));
  OK(wf_state_save(&state, bytes, ROOM));
  return wf_state_saved_size(&state);
}

static void write_fixture(const char *path) {
  FILE *file = fopen(path, "wb");
  CHECK(file);
  kind k;
  for (int position = 0; fixtures[COUNT(fixtures) - 1].next_kind(&position, &k);) {
    uint64_t record[1 + ROOM / 8] = {0};
    record[0] = save(&k, record + 1);
    CHECK(fwrite(record, 8 + (record[0] + 7) / 8 * 8, 1, file) == 1);
  }
  CHECK(fclose(file) == 0);
}

static void check_result(const kind *k, const wf_state *state) {
  double data[ROWS * LENGTH];
  union {
    uint8_t bytes[ROWS * GROUPS * 8];
    float f32[ROWS * GROUPS * 2];
    double f64[ROWS * GROUPS];
  } got = {0}, wanted = {0};
  wf_op op = 0;
  wf_result_info info = {0};
  OK(wf_state_query(state, &op, &info));
  CHECK(op == k->op && info.rank == (k->options.keys ? 2 : 1) && info.shape[0] == ROWS);
  fill(data, k->input);
  wf_options whole = k->options;
  whole.scan = false; // a scan's state stands for its last result
  wf_tensor output = {&wanted, 0, info.dtype, info.rank, info.shape, NULL};
  OK(wf_reduce(device, op, &TENSOR(data, k->input, ROWS, LENGTH), 2, &output, &whole, NULL));
  wf_options again = {
      .labels = whole.labels, .sinks = whole.sinks, .bias_scales = whole.bias_scales};
  output.data = &got;
  OK(wf_finish(device, state, &again, &output, NULL));
  if (k->options.exact || info.dtype < WF_F32 || wf_dtype_size(info.dtype) == 1)
    CHECK(memcmp(got.bytes, wanted.bytes, sizeof got.bytes) == 0);
  else if (info.dtype == WF_F64)
    for (size_t i = 0; i < COUNT(got.f64); i++) CLOSE(got.f64[i], wanted.f64[i], 1e-14);
  else
    for (size_t i = 0; i < COUNT(got.f32); i++) CLOSE(got.f32[i], wanted.f32[i], 1e-6);
}

static void test_fixture(const fixture *f) {
  size_t size = 0, at = 0;
  char *bytes = read_file(f->path, &size);
  kind k;
  for (int position = 0; f->next_kind(&position, &k);) {
    uint64_t length;
    CHECK(at + 8 < size);
    memcpy(&length, bytes + at, 8);
    wf_state loaded, copy; // which must not point into the original
    OK(wf_state_load(bytes + at + 8, length, &loaded));
    copy = loaded;
    memset(&loaded, 0xff, sizeof loaded);
    check_result(&k, &copy);
    at += 8 + (length + 7) / 8 * 8;
  }
  CHECK(at == size);
  free(bytes);
}

static void reseal(uint8_t *bytes, size_t size) {
  const size_t ends[] = {WF_STATE_HEADER_BYTES - 4, size - 4};
  for (int i = 0; i < 2; i++) memcpy(bytes + ends[i], &(uint32_t){wf_crc32(bytes, ends[i])}, 4);
}

static void test_damage(void) {
  static uint8_t bytes[ROOM];
  size_t size = save(&(kind){.op = WF_VAR, .input = WF_F32}, bytes);
  wf_state state;
  for (size_t bit = 0; bit < 8 * size; bit++) {
    bytes[bit / 8] ^= 1 << bit % 8;
    CHECK(wf_state_load(bytes, size, &state) == WF_INVALID);
    bytes[bit / 8] ^= 1 << bit % 8;
  }
  for (size_t cut = 0; cut < size; cut++) REFUSED("cut off", wf_state_load(bytes, cut, &state));
  REFUSED("too long", wf_state_load(bytes, size + 1, &state));
  OK(wf_state_load(bytes, size, &state));
  REFUSED("the state takes", wf_state_save(&state, bytes, size - 1));

  // The offsets are those of docs/states.md.
  bytes[32] += 4;
  reseal(bytes, size);
  REFUSED("describes no state", wf_state_load(bytes, size, &state));
  bytes[8] = 3;
  reseal(bytes, size);
  FAILS(WF_UNSUPPORTED, "has format 3", wf_state_load(bytes, size, &state));
}

int main(int argc, char **argv) {
  open_device(1, argv);
  if (argc > 1) write_fixture(argv[1]);
  for (size_t i = 0; i < COUNT(fixtures); i++) test_fixture(&fixtures[i]);
  test_damage();
  close_device();
}
