// Row maxima on the caller's own Metal device and buffer, encoded into the caller's concurrent
// encoder. It is plain C, so it sends Objective-C messages by hand. From Objective-C,
// pass the same objects as (__bridge void *).
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <warpfold.h>

void *MTLCreateSystemDefaultDevice(void);
void *sel_registerName(const char *name);
void *objc_msgSend(void *receiver, void *selector, size_t first, size_t second);
void *objc_autoreleasePoolPush(void);
void objc_autoreleasePoolPop(void *pool);

enum { STORAGE_MODE_SHARED = 0, DISPATCH_TYPE_CONCURRENT = 1 };

// Sends a message of up to two integer arguments.
static void *message(void *receiver, const char *selector, size_t first, size_t second) {
  return objc_msgSend(receiver, sel_registerName(selector), first, second);
}

static void check(wf_status status) {
  if (status == WF_OK) return;
  fprintf(stderr, "%s\n", wf_last_error());
  exit(1);
}

int main(void) {
  void *pool = objc_autoreleasePoolPush();
  void *gpu = MTLCreateSystemDefaultDevice();
  wf_device *device;
  check(wf_device_wrap_metal(gpu, &device));

  // Two rows of three, then room for their maxima.
  const float values[8] = {1, 3, 2, 30, 20, 10};
  void *buffer = message(gpu, "newBufferWithLength:options:", sizeof values, STORAGE_MODE_SHARED);
  float *contents = memcpy(message(buffer, "contents", 0, 0), values, sizeof values);
  wf_tensor x = {.data = buffer, .dtype = WF_F32, .rank = 2, .shape = (int64_t[]){2, 3}};
  wf_tensor maxima = {.data = buffer,
                      .byte_offset = 6 * sizeof(float),
                      .dtype = WF_F32,
                      .rank = 1,
                      .shape = (int64_t[]){2}};

  void *queue = message(gpu, "newCommandQueue", 0, 0);
  void *commands = message(queue, "commandBuffer", 0, 0);
  void *encoder =
      message(commands, "computeCommandEncoderWithDispatchType:", DISPATCH_TYPE_CONCURRENT, 0);
  check(wf_reduce(device, WF_MAX, &x, WF_AXIS(1), &maxima, NULL,
                  &(wf_launch){.stream = commands, .encoder = encoder}));
  message(encoder, "endEncoding", 0, 0);
  message(commands, "commit", 0, 0);
  check(wf_device_wait(device, commands));
  printf("maxima: %g %g\n", contents[6], contents[7]);

  wf_device_close(device);
  message(queue, "release", 0, 0);
  message(buffer, "release", 0, 0);
  message(gpu, "release", 0, 0);
  objc_autoreleasePoolPop(pool);
  return 0;
}
