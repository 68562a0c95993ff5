// A stand-in libcuda.so.1 with one device. It runs no kernel, but it counts what is held, can make
// any call fail, and aborts at a call that the real driver would refuse.
#ifndef WF_TESTS_CUDA_STAND_IN_H
#define WF_TESTS_CUDA_STAND_IN_H

#include <stdbool.h>

#include "gpu/cuda/types.h"

typedef struct cuda_stand_in_state {
  int architecture, version;
  long calls_until_failure, live_objects;
  CUcontext stack[8]; // the thread's contexts; the current one is at `depth`
  int depth, pushes;
  bool is_capturing;
  int capture_mode;
  bool loaded_ptx, allows_large_clusters;
  struct {
    CUstream stream;
    unsigned cluster;
    bool overlaps;
    void *second_buffer;
  } launched;
} cuda_stand_in_state;

__attribute__((visibility("default"))) extern cuda_stand_in_state cuda_stand_in;

#endif
