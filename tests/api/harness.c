#include "harness.h"

#define SKIPPED 77

wf_device *device;
static void *buffers[4096];
static int buffer_count;

void fail(const char *file, int line, const char *check) {
  fprintf(stderr, "%s:%d: failed: %s\nthe last error was: %s\n", file, line, check,
          wf_last_error());
  _Exit(1);
}

void open_device(int argc, char **argv) {
  wf_status status = wf_device_open(argc > 1 ? argv[1] : "cpu", &device);
  if (status == WF_UNAVAILABLE) {
    printf("skipped: %s\n", wf_last_error());
    exit(SKIPPED);
  }
  OK(status);
}

void close_device(void) {
  OK(wf_device_wait(device, NULL));
  while (buffer_count > 0) wf_device_free(device, buffers[--buffer_count]);
  wf_device_close(device);
}

void *upload(const void *host, size_t bytes) {
  CHECK(buffer_count < COUNT(buffers));
  OK(wf_device_allocate(device, bytes, &buffers[buffer_count]));
  void *filler = malloc(bytes + 1);
  CHECK(filler);
  memset(filler, 0xa5, bytes);
  OK(wf_device_write(device, buffers[buffer_count], 0, host ? host : filler, bytes));
  free(filler);
  return buffers[buffer_count++];
}

void download(void *host, void *data, size_t bytes) {
  OK(wf_device_read(device, data, 0, host, bytes));
}

uint64_t random_bits(void) {
  static uint64_t state;
  uint64_t bits = state += UINT64_C(0x9e3779b97f4a7c15);
  bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
  bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
  return bits ^ bits >> 31;
}

int64_t random_between(int64_t least, int64_t most) {
  return least + (int64_t)(random_bits() % (uint64_t)(most - least + 1));
}

char *read_file(const char *path, size_t *size) {
  enum { MOST = 1 << 20 };
  char whole[1024], *bytes = calloc(MOST + 1, 1);
  snprintf(whole, sizeof whole, "%s/%s", SOURCE_DIR, path);
  FILE *file = fopen(whole, "rb");
  if (!file) file = fopen(path, "rb"); // the build has moved, and runs from the tree's root
  CHECK(file && bytes);
  size_t length = fread(bytes, 1, MOST, file);
  CHECK(feof(file) && fclose(file) == 0);
  if (size) *size = length;
  return bytes;
}

wf_fold *example_fold(const char *name, int inputs) {
  char path[128];
  snprintf(path, sizeof path, "examples/folds/%s.fold", name);
  char *text = read_file(path, NULL);
  wf_fold *fold = NULL;
  OK(wf_fold_create(&(wf_fold_source){.name = name, .text = text, .inputs = inputs}, &fold));
  free(text);
  return fold;
}
