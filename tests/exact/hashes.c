// Holds a device to the table of result hashes, in every way of laying out and cutting the data.
//
//   exact_hashes DEVICE [EVERY [FIRST]]   of all pairs of a case and a way, one in EVERY
//   exact_hashes --print                  the table as the CPU computes it now
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "table.h"

typedef enum { WHOLE, TRANSPOSED, BATCHES, SEGMENTS, SHARDS, TRANSPOSED_SHARDS, WAYS } way;

static const char *const way_names[] = {"whole",    "transposed", "batches",
                                        "segments", "shards",     "transposed shards"};

static void reduce_rows(const matrix *m, int first, int count) {
  window w;
  make_window(m, first, count, 0, COLUMNS, &w);
  must(wf_reduce(m->device, m->c->op, &w.tensors[INPUT], WF_AXIS(1), &w.output, &w.options, NULL));
}

static void reduce_segments(const matrix *m) {
  int32_t starts[ROWS + 1];
  for (int row = 0; row <= ROWS; row++) starts[row] = row * COLUMNS;
  wf_tensor offsets = {.dtype = WF_I32, .rank = 1, .shape = (int64_t[]){ROWS + 1}};
  must(wf_device_allocate(m->device, sizeof starts, &offsets.data));
  must(wf_device_write(m->device, offsets.data, 0, starts, sizeof starts));
  window w;
  make_window(m, 0, 1, 0, ROWS * COLUMNS, &w);
  w.options.offsets = &offsets;
  const int64_t segments[] = {1, ROWS};
  if (!m->c->normalises) w.output = (wf_tensor){m->output, 0, m->c->result, 2, segments, NULL};
  must(wf_reduce(m->device, m->c->op, &w.tensors[INPUT], WF_AXIS(1), &w.output, &w.options, NULL));
  must(wf_device_wait(m->device, NULL));
  wf_device_free(m->device, offsets.data);
}

static void reduce_shards(const matrix *m, int count) {
  window shards[4];
  wf_state states[4];
  for (int i = 0; i < count; i++) {
    make_shard(m, i, count, &shards[i]);
    make_state(m, &shards[i], &states[i]);
  }
  must(wf_merge(m->device, states, count, NULL, &states[0], NULL));
  for (int i = 0; i < (m->c->normalises ? count : 1); i++) finish_state(m, &shards[i], &states[0]);
  must(wf_device_wait(m->device, NULL));
  for (int i = 0; i < count; i++) wf_device_free(m->device, states[i].payload);
}

static uint64_t compute(wf_device *device, const table_case *c, way how) {
  matrix m = make_matrix(device, c, how == TRANSPOSED || how == TRANSPOSED_SHARDS);
  if (how == WHOLE || how == TRANSPOSED) reduce_rows(&m, 0, ROWS);
  for (int first = 0, count = 1; how == BATCHES && first < ROWS; first += count++)
    reduce_rows(&m, first, count);
  if (how == SEGMENTS) reduce_segments(&m);
  if (how == SHARDS || how == TRANSPOSED_SHARDS) reduce_shards(&m, how == SHARDS ? 4 : 3);
  size_t bytes;
  uint8_t *output = read_output(&m, &bytes);
  uint64_t hash = hash_of(output, bytes);
  free(output);
  free_matrix(&m);
  return hash;
}

static bool needs_f64(wf_dtype dtype) { return dtype == WF_F64 || dtype == WF_C128; }

static int check(wf_device *device, FILE *table, long every, long first) {
  wf_device_info info = {.size = sizeof info};
  must(wf_device_describe(device, &info));
  int matched = 0, failed = 0, skipped = 0;
  table_case c;
  // Counting one more than WAYS to a case lets an EVERY of WAYS take each case in another way.
  for (long number = 0; read_case(table, &c); number += WAYS + 1) {
    for (way how = WHOLE; how < WAYS; how++) {
      if ((number + (int)how) % every != first % every) continue;
      if (!info.has_f64 && (needs_f64(c.input) || needs_f64(c.result))) {
        skipped++;
        continue;
      }
      uint64_t hash = compute(device, &c, how);
      *(hash == c.hash ? &matched : &failed) += 1;
      if (hash != c.hash) printf("%s\t%s: got %016" PRIx64 "\n", c.name, way_names[how], hash);
      if (hash == c.hash && every > 1) printf("%s\t%s: ok\n", c.name, way_names[how]);
    }
  }
  printf("%s: %d matched, %d did not, %d skipped for lack of f64\n", info.description, matched,
         failed, skipped);
  return failed > 0 || matched == 0;
}

static int print(wf_device *device, FILE *table) {
  puts("op\toptions\tinput\tresult\thash");
  for (table_case c; read_case(table, &c);)
    printf("%s\t%016" PRIx64 "\n", c.name, compute(device, &c, WHOLE));
  return 0;
}

int main(int count, char **arguments) {
  long every = count > 2 ? strtol(arguments[2], NULL, 10) : 1;
  long first = count > 3 ? strtol(arguments[3], NULL, 10) : 0;
  if (count < 2 || every < 1 || first < 0) {
    fputs("usage: exact_hashes DEVICE [EVERY [FIRST]] | --print\n", stderr);
    return 2;
  }
  setvbuf(stdout, NULL, _IOLBF, 0);
  bool printing = strcmp(arguments[1], "--print") == 0;
  wf_device *device;
  must(wf_device_open(printing ? "cpu" : arguments[1], &device));
  FILE *table = open_table();
  int failed = printing ? print(device, table) : check(device, table, every, first);
  fclose(table);
  wf_device_close(device);
  return failed;
}
