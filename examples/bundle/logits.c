// Runs softmax, RMS norm and sampling on a model's logits, and prints a hash of each result.
//
//   make bundle && cp -r build/bundle /tmp/warpfold && cd /tmp/warpfold && cc -O2 -c *.c
//   cc -I/tmp/warpfold examples/bundle/logits.c /tmp/warpfold/*.o -lm -o logits
//   ./logits cli/demo/logits.npy [DEVICE]
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <warpfold.h>

enum { VOCABULARY = 50257, MOST_ROWS = 16 };

static wf_device *device;

static void check(wf_status status) {
  if (status == WF_OK) return;
  fprintf(stderr, "%s\n", wf_last_error());
  exit(EXIT_FAILURE);
}

// The rows of a .npy file of f16.
static int64_t read_halves(const char *path, uint16_t *halves) {
  unsigned char start[10];
  FILE *file = fopen(path, "rb");
  if (!file) return 0;
  bool has_header = fread(start, sizeof start, 1, file) == 1 &&
                    memcmp(start + 1, "NUMPY", 5) == 0 &&
                    fseek(file, start[8] + 256L * start[9], SEEK_CUR) == 0;
  size_t rows = has_header ? fread(halves, VOCABULARY * sizeof *halves, MOST_ROWS, file) : 0;
  fclose(file);
  return (int64_t)rows;
}

// Prints FNV-1a, over whole words.
static void print_hash(wf_op op, const wf_tensor *x, const wf_tensor *y) {
  static uint32_t words[MOST_ROWS * VOCABULARY];
  size_t count = (size_t)x->shape[0] * VOCABULARY;
  check(wf_reduce(device, op, x, WF_AXIS(1), y, &(wf_options){.exact = true}, NULL));
  check(wf_device_read(device, y->data, 0, words, count * sizeof *words));
  uint32_t hash = 0x811c9dc5;
  for (size_t i = 0; i < count; i++) hash = (hash ^ words[i]) * 0x01000193;
  printf("%s %08x\n", wf_op_name(op), (unsigned)hash);
}

int main(int argc, char **argv) {
  static uint16_t halves[MOST_ROWS * VOCABULARY];
  const int64_t shape[] = {argc > 1 ? read_halves(argv[1], halves) : 0, VOCABULARY};
  if (shape[0] == 0) check(wf_set_last_error(WF_INVALID, "usage: logits FILE.npy [DEVICE]"));
  check(wf_device_open(argc > 2 ? argv[2] : "cpu", &device));
  wf_tensor x = {.dtype = WF_F16, .rank = 2, .shape = shape},
            y = {.dtype = WF_F32, .rank = 2, .shape = shape};
  check(wf_device_allocate(device, sizeof halves, &x.data));
  check(wf_device_allocate(device, 2 * sizeof halves, &y.data));
  check(wf_device_write(device, x.data, 0, halves, sizeof halves));
  print_hash(WF_SOFTMAX, &x, &y);
  print_hash(WF_RMS_NORM, &x, &y);

  int64_t tokens[MOST_ROWS];
  wf_tensor drawn = {.data = y.data, .dtype = WF_I64, .rank = 1, .shape = shape};
  wf_options filters = {.seed = {WF_I64, {.i64 = 2026}},
                        .top_k = {WF_I64, {.i64 = 50}},
                        .top_p = {WF_F64, {.f64 = 0.9}}};
  check(wf_reduce(device, WF_SAMPLE, &x, WF_AXIS(1), &drawn, &filters, NULL));
  check(wf_device_read(device, drawn.data, 0, tokens, sizeof tokens));
  for (int row = 0; row < shape[0]; row++)
    printf("%s%lld", row ? ", " : "sample [", (long long)tokens[row]);
  puts("]");
  wf_device_free(device, x.data);
  wf_device_free(device, y.data);
  wf_device_close(device);
}
