// What the parts of `warpfold bench` share.
#ifndef CLI_BENCH_H
#define CLI_BENCH_H

#include "number.h"
#include "support.h"
#include "view.h"

typedef struct bench_case {
  char name[48], group[16];
  wf_op op;
  wf_dtype dtype;
  view input;
  wf_axes axes;
} bench_case;

// A case in a device's memory. Calls take turns over enough copies that no cache holds them.
typedef struct workload {
  const bench_case *c;
  wf_device *device;
  wf_dtype result;
  view output_view;
  size_t read_bytes, written_bytes; // by one call
  int64_t copies;
  size_t input_pitch, output_pitch;
  void *input, *output;
  unsigned char *pattern; // the input's elements repeat this
} workload;

// Enqueues `count` calls, from number `first` on.
typedef void (*enqueue_calls)(const workload *w, const void *context, int64_t first, int64_t count);

// False, with the library's message, where the device cannot take the case.
bool load_workload(wf_device *device, const bench_case *c, int64_t rotated_bytes, workload *w);
void release_workload(workload *w);
// Microseconds for one call: the median of several batches, each timed to its last result.
double time_calls(const workload *w, enqueue_calls enqueue, const void *context);
// Runs one call on a cleared output, and dies unless sampled slices agree with the oracle.
void verify_calls(const workload *w, enqueue_calls enqueue, const void *context, const char *who);

// Microseconds to read the input, or to copy it into `to`, which is laid out as the input is.
double time_cpu_floor(const workload *w, void *to, int threads);
double time_gpu_floor(const workload *w, void *to);
// For sum, argmin and softmax of a float view of rank 3, over its last axis.
double time_gpu_baseline(const workload *w);

#endif
