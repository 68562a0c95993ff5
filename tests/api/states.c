// Partial states on any device: global indices, empty shards, options, and what does not match.
#include "harness.h"

enum { ROWS = 6, COLUMNS = 10, STATE_ROOM = 4096 };
static float host[ROWS][COLUMNS];
static void *matrix;

static void partial(wf_state *state, wf_op op, wf_tensor input, wf_axes axes, wf_options options,
                    const wf_shard *shard) {
  wf_result_info info = {0};
  OK(wf_query(device, op, &input, axes, WF_NO_DTYPE, &options, &info));
  *state = (wf_state){.payload = upload(NULL, STATE_ROOM),
                      .payload_offset = 8,
                      .payload_bytes = info.payload_bytes};
  OK(wf_partial(device, op, &input, axes, WF_NO_DTYPE, &options, shard, state, NULL));
}

static wf_tensor block(int row, int column, const int64_t *shape) {
  static const int64_t strides[] = {COLUMNS, 1};
  return (wf_tensor){matrix, sizeof(float) * (size_t)(row * COLUMNS + column), WF_F32, 2, shape,
                     strides};
}

static void finish(const wf_state *state, wf_options options, wf_tensor output, void *to,
                   size_t bytes) {
  output.data = upload(NULL, bytes);
  OK(wf_finish(device, state, &options, &output, NULL));
  download(to, output.data, bytes);
}

static void test_indices_on_a_grid(void) {
  static const int64_t starts[][2] = {{4, 3}, {0, 0}, {4, 3}, {0, 3}, {4, 0}};
  static const int64_t shapes[][2] = {{2, 7}, {4, 3}, {0, 7}, {4, 7}, {2, 3}};
  for (int last = 0; last < 2; last++) {
    wf_state states[5];
    for (int i = 0; i < 5; i++)
      partial(&states[i], WF_ARGMAX, block((int)starts[i][0], (int)starts[i][1], shapes[i]),
              WF_ALL_AXES, (wf_options){.last = last}, &(wf_shard){starts[i], LIST(ROWS, COLUMNS)});
    OK(wf_merge(device, states, 5, NULL, &states[0], NULL));
    int64_t index = 0;
    finish(&states[0], (wf_options){0}, SCALAR(NULL, WF_I64), &index, sizeof index);
    CHECK(index == (last ? 51 : 28));
  }

  wf_state far;
  int64_t start = (int64_t)5 << 32, indices[ROWS];
  partial(&far, WF_ARGMAX, block(0, 0, LIST(ROWS, COLUMNS)), WF_AXIS(1), (wf_options){0},
          &(wf_shard){LIST(99, start), NULL});
  finish(&far, (wf_options){0}, TENSOR(NULL, WF_I64, ROWS, 1), indices, sizeof indices);
  CHECK(indices[2] == start + 8 && indices[5] == start + 1);
}

static void test_options_are_remembered(void) {
  wf_state states[2], merged;
  float got[ROWS];
  for (int i = 0; i < 2; i++)
    partial(&states[i], WF_VAR, block(0, i, LIST(ROWS, 1)), WF_AXIS(1),
            (wf_options){.correction = 1}, NULL);
  merged = (wf_state){.payload = upload(NULL, STATE_ROOM), .payload_bytes = states->payload_bytes};
  OK(wf_merge(device, states, 2, NULL, &merged, NULL));
  finish(&merged, (wf_options){0}, TENSOR(NULL, WF_F32, ROWS), got, sizeof got);
  CHECK(got[0] == 0.5f);
  finish(&merged, (wf_options){.correction = 1.5}, TENSOR(NULL, WF_F32, ROWS), got, sizeof got);
  CHECK(got[0] == 1);

  for (int i = 0; i < 2; i++)
    partial(&states[i], WF_SUM, block(0, i, LIST(ROWS, 1)), WF_AXIS(1),
            (wf_options){.initial = {WF_I64, .as.i64 = 100}}, NULL);
  OK(wf_merge(device, states, 2, NULL, &states[0], NULL));
  finish(&states[0], (wf_options){0}, TENSOR(NULL, WF_F32, ROWS), got, sizeof got);
  CHECK(got[0] == 101);
}

static void test_nothing_but_empty_shards(void) {
  wf_state state;
  float got[ROWS];
  partial(&state, WF_MAX, block(0, 0, LIST(ROWS, 0)), WF_AXIS(1), (wf_options){0}, NULL);
  REFUSED("give initial",
          wf_finish(device, &state, NULL, &TENSOR(upload(NULL, sizeof got), WF_F32, ROWS), NULL));
  finish(&state, (wf_options){.initial = {WF_F64, .as.f64 = -3}}, TENSOR(NULL, WF_F32, ROWS), got,
         sizeof got);
  CHECK(got[0] == -3 && got[ROWS - 1] == -3);
}

static void test_sharded_softmax(void) {
  wf_state states[2];
  wf_tensor left = block(0, 0, LIST(ROWS, 4)), right = block(0, 4, LIST(ROWS, 6));
  partial(&states[0], WF_LOGSUMEXP, left, WF_AXIS(1), (wf_options){.scale = 0.5}, NULL);
  partial(&states[1], WF_LOGSUMEXP, right, WF_AXIS(1), (wf_options){.scale = 0.5}, NULL);
  OK(wf_merge(device, states, 2, NULL, &states[0], NULL));
  float got[ROWS][6];
  wf_tensor output = TENSOR(upload(NULL, sizeof got), WF_F32, ROWS, 6);
  OK(wf_reduce(device, WF_SOFTMAX, &right, WF_AXIS(1), &output, &(wf_options){.state = states},
               NULL));
  download(got, output.data, sizeof got);
  for (int row = 0; row < ROWS; row++) {
    double sum = 0;
    for (int i = 0; i < COLUMNS; i++) sum += exp(0.5 * host[row][i]);
    for (int i = 0; i < 6; i++) CLOSE(got[row][i], exp(0.5 * host[row][4 + i]) / sum, 2e-5);
  }
  REFUSED("state was made with 0.5", wf_reduce(device, WF_SOFTMAX, &right, WF_AXIS(1), &output,
                                               &(wf_options){.state = states, .scale = 2}, NULL));
  REFUSED("state was made without",
          wf_reduce(device, WF_SOFTMAX, &right, WF_AXIS(1), &output,
                    &(wf_options){.state = states, .bias = &right}, NULL));
  REFUSED("state has shape (6,)",
          wf_reduce(device, WF_SOFTMAX, &left, WF_AXIS(0), &TENSOR(output.data, WF_F32, ROWS, 4),
                    &(wf_options){.state = states}, NULL));
}

static void test_mismatches(void) {
  wf_state states[3];
  wf_tensor all = block(0, 0, LIST(ROWS, COLUMNS));
  for (int i = 0; i < 2; i++)
    partial(&states[i], WF_LOGSUMEXP, all, WF_AXIS(1), (wf_options){0}, NULL);
  uint8_t before[8 + ROWS * 8], after[sizeof before];
  download(before, states[0].payload, sizeof before);

  partial(&states[2], WF_SUM, all, WF_AXIS(1), (wf_options){0}, NULL);
  REFUSED("state 2 is sum of f32", wf_merge(device, states, 3, NULL, states, NULL));
  partial(&states[2], WF_LOGSUMEXP, block(0, 0, LIST(2, COLUMNS)), WF_AXIS(1), (wf_options){0},
          NULL);
  REFUSED("state 2 has (2,)", wf_merge(device, states, 3, NULL, states, NULL));
  partial(&states[2], WF_LOGSUMEXP, all, WF_AXIS(1), (wf_options){.scale = 2}, NULL);
  REFUSED("differ in scale", wf_merge(device, states, 3, NULL, states, NULL));
  wf_state_invalidate(&states[2], "ranks disagree");
  REFUSED("state 2 is marked invalid: ranks disagree",
          wf_merge(device, states, 3, NULL, states, NULL));
  REFUSED("ranks disagree", wf_finish(device, &states[2], NULL, &all, NULL));
  states[2] = states[0];
  REFUSED("merged overlaps state 2", wf_merge(device, states, 3, NULL, states, NULL));
  download(after, states[0].payload, sizeof after);
  CHECK(memcmp(before, after, sizeof before) == 0);

  REFUSED("must be f32", wf_finish(device, states, NULL, &TENSOR(matrix, WF_F16, ROWS), NULL));
  REFUSED("must hold 6 states of 4 bytes",
          wf_partial(device, WF_SUM, &all, WF_AXIS(1), 0, NULL, NULL, states, NULL));
  REFUSED("softmax has no partial state",
          wf_partial(device, WF_SOFTMAX, &all, WF_AXIS(1), 0, NULL, NULL, states, NULL));
  REFUSED("shard.whole must be given", wf_partial(device, WF_ARGMAX, &all, 3, 0, NULL,
                                                  &(wf_shard){LIST(0, 1), NULL}, states, NULL));
  REFUSED("not within 0 to 10", wf_partial(device, WF_ARGMAX, &all, 3, 0, NULL,
                                           &(wf_shard){LIST(0, 1), LIST(6, 10)}, states, NULL));
  for (int i = 0; i < 2; i++)
    partial(&states[i], WF_ARGMAX, all, WF_ALL_AXES, (wf_options){0},
            &(wf_shard){LIST(0, 0), LIST(6, 10 + i)});
  REFUSED("differ in shard.whole", wf_merge(device, states, 2, NULL, states, NULL));
}

int main(int argc, char **argv) {
  open_device(argc, argv);
  for (int i = 0; i < ROWS * COLUMNS; i++) host[i / COLUMNS][i % COLUMNS] = (float)(i % 7);
  host[2][8] = host[3][1] = host[5][1] = 9;
  matrix = upload(host, sizeof host);
  test_indices_on_a_grid();
  test_options_are_remembered();
  test_nothing_but_empty_shards();
  test_sharded_softmax();
  test_mismatches();
  close_device();
}
