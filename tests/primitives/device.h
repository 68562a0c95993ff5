// Somewhere to run the test kernel: the host runner, or a GPU through the library's drivers.
#ifndef WF_TESTS_PRIMITIVES_DEVICE_H
#define WF_TESTS_PRIMITIVES_DEVICE_H

#include <stdbool.h>

#include "protocol.h"

typedef struct {
  unsigned warp_size, max_threads;
  bool has_f64, flushes_subnormals;
  bool fixes_count;       // see FIXED_COUNT
  bool is_slow_to_launch; // each new block size costs a compile, so try fewer
} device_traits;

// False, having said why, if there is no such device.
bool device_open(const char *name, device_traits *traits);
// Readies the cases from `first` up to `end`. Several threads may call it at once.
void device_prepare(int first, int end);
// Runs one block of `threads` for each job. Exits if the kernel faults.
void device_run(int which, unsigned threads, unsigned blocks, const job *jobs, const slot *in,
                slot *out);
void device_close(void);

#endif
