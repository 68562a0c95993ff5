#include "table.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

void must(wf_status status) {
  if (status == WF_OK) return;
  fprintf(stderr, "%s\n", wf_last_error());
  exit(1);
}

static void *zeros(size_t bytes) {
  void *memory = calloc(1, bytes);
  if (!memory) must(wf_set_last_error(WF_OUT_OF_MEMORY, "out of memory"));
  return memory;
}

FILE *open_table(void) {
  char heading[64];
  FILE *table = fopen(HASHES_FILE, "r");
  if (!table || !fgets(heading, sizeof heading, table))
    must(wf_set_last_error(WF_INVALID, "cannot read " HASHES_FILE));
  return table;
}

bool read_case(FILE *table, table_case *c) {
  char op[16], options[40], input[8], result[8], hash[20];
  if (fscanf(table, "%15s %39s %7s %7s %19s", op, options, input, result, hash) != 5) return false;
  *c = (table_case){.op = wf_op_from_name(op),
                    .input = wf_dtype_from_name(input),
                    .result = wf_dtype_from_name(result),
                    .options = {.exact = true,
                                .skip_nan = strstr(options, "skip_nan") != NULL,
                                .correction = strstr(options, "correction") ? 1 : 0,
                                .ord = strstr(options, "ord1")     ? 1
                                       : strstr(options, "ordinf") ? INFINITY
                                                                   : 0,
                                .scale = strstr(options, "scale") ? 0.37 : 0},
                    .biased = strstr(options, "bias") != NULL,
                    .masked = strstr(options, "where") != NULL,
                    .hash = strtoull(hash, NULL, 16)};
  c->normalises = c->op == WF_SOFTMAX || c->op == WF_LOG_SOFTMAX;
  snprintf(c->name, sizeof c->name, "%s\t%s\t%s\t%s", op, options, input, result);
  return true;
}

static wf_dtype dtype_of(const table_case *c, role which) {
  return which == MASK ? WF_BOOL : c->input;
}

static size_t output_bytes(const table_case *c) {
  return (size_t)ROWS * (c->normalises ? COLUMNS : 1) * wf_dtype_size(c->result);
}

static void *upload(wf_device *device, void *values, size_t bytes) {
  void *data;
  must(wf_device_allocate(device, bytes, &data));
  must(wf_device_write(device, data, 0, values, bytes));
  free(values);
  return data;
}

matrix make_matrix(wf_device *device, const table_case *c, bool transposed) {
  matrix m = {c, device, {transposed ? 1 : COLUMNS, transposed ? ROWS : 1}, {NULL}, NULL};
  for (role which = INPUT; which <= MASK; which++) {
    if ((which == BIAS && !c->biased) || (which == MASK && !c->masked)) continue;
    size_t size = wf_dtype_size(dtype_of(c, which));
    char *values = zeros(size * ROWS * COLUMNS);
    for (int row = 0; row < ROWS; row++)
      for (int column = 0; column < COLUMNS; column++)
        make_element(which, dtype_of(c, which), row, column,
                     values + (size_t)(row * m.strides[0] + column * m.strides[1]) * size);
    m.memory[which] = upload(device, values, size * ROWS * COLUMNS);
  }
  m.output = upload(device, zeros(output_bytes(c)), output_bytes(c));
  return m;
}

void free_matrix(matrix *m) {
  for (role which = INPUT; which <= MASK; which++)
    if (m->memory[which]) wf_device_free(m->device, m->memory[which]);
  wf_device_free(m->device, m->output);
}

uint8_t *read_output(const matrix *m, size_t *bytes) {
  size_t size = wf_dtype_size(m->c->result);
  *bytes = output_bytes(m->c);
  uint8_t *stored = zeros(*bytes);
  must(wf_device_read(m->device, m->output, 0, stored, *bytes));
  if (!m->c->normalises) return stored;
  uint8_t *ordered = zeros(*bytes), *to = ordered;
  for (int row = 0; row < ROWS; row++)
    for (int column = 0; column < COLUMNS; column++, to += size)
      memcpy(to, stored + (size_t)(row * m->strides[0] + column * m->strides[1]) * size, size);
  free(stored);
  return ordered;
}

// FNV-1a
uint64_t hash_of(const uint8_t *bytes, size_t count) {
  uint64_t hash = 0xcbf29ce484222325u;
  for (size_t i = 0; i < count; i++) hash = (hash ^ bytes[i]) * 0x100000001b3u;
  return hash;
}

void make_window(const matrix *m, int first_row, int rows, int first_column, int columns,
                 window *w) {
  const table_case *c = m->c;
  uint64_t first = (uint64_t)(first_row * m->strides[0] + first_column * m->strides[1]);
  *w = (window){.shape = {rows, columns}, .options = c->options};
  for (role which = INPUT; which <= MASK; which++) {
    wf_dtype dtype = dtype_of(c, which);
    w->tensors[which] =
        (wf_tensor){m->memory[which], first * wf_dtype_size(dtype), dtype, 2, w->shape, m->strides};
  }
  if (c->biased) w->options.bias = &w->tensors[BIAS];
  if (c->masked) w->options.where = &w->tensors[MASK];
  size_t size = wf_dtype_size(c->result);
  w->output =
      c->normalises
          ? (wf_tensor){m->output, first * size, c->result, 2, w->shape, m->strides}
          : (wf_tensor){m->output, (uint64_t)first_row * size, c->result, 1, w->shape, NULL};
}

int shard_start(int index, int count) {
  static const int starts[4][4] = {{0}, {0, 1}, {0, 400, 400}, {0, 0, 257, 900}};
  return index < count ? starts[count - 1][index] : COLUMNS;
}

void make_shard(const matrix *m, int index, int count, window *w) {
  int start = shard_start(index, count);
  make_window(m, 0, ROWS, start, shard_start(index + 1, count) - start, w);
}

void make_state(const matrix *m, const window *shard, wf_state *state) {
  wf_op op = m->c->normalises ? WF_LOGSUMEXP : m->c->op;
  const wf_tensor *input = &shard->tensors[INPUT];
  wf_result_info info = {.size = sizeof info};
  must(wf_query(m->device, op, input, WF_AXIS(1), m->c->result, &shard->options, &info));
  *state = (wf_state){.payload_bytes = info.payload_bytes};
  must(wf_device_allocate(m->device, info.payload_bytes, &state->payload));
  must(wf_partial(m->device, op, input, WF_AXIS(1), m->c->result, &shard->options, NULL, state,
                  NULL));
}

void finish_state(const matrix *m, window *shard, const wf_state *state) {
  shard->options.state = state;
  must(m->c->normalises ? wf_reduce(m->device, m->c->op, &shard->tensors[INPUT], WF_AXIS(1),
                                    &shard->output, &shard->options, NULL)
                        : wf_finish(m->device, state, NULL, &shard->output, NULL));
}
