// What the drivers' tests share.
#ifndef WF_TESTS_DRIVERS_HARNESS_H
#define WF_TESTS_DRIVERS_HARNESS_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "gpu/drivers.h"

enum { SKIPPED = 77, SAMPLE_THREADS = 64, SAMPLE_WORDS = SAMPLE_THREADS * SAMPLE_THREADS };

#define CHECK(condition) ((condition) ? (void)0 : fail_check(#condition, __FILE__, __LINE__))
#define CHECK_OK(call) CHECK((call) == WF_OK)
#define CHECK_FAILS(call, status, words) CHECK((call) == (status) && strstr(wf_last_error(), words))

__attribute__((noreturn)) void fail_check(const char *condition, const char *file, int line);

// Points WARPFOLD_CACHE at a new, empty folder, which is removed at exit.
const char *use_fresh_cache(void);
// Runs `body` in a child process, and gives its id; then waits for it to succeed.
int start_child(void (*body)(void));
void expect_success(int child);

// The sample kernel on an open device, with buffers for two passes: `words` to `partials` to
// `total`.
typedef struct sample {
  const wf_gpu_driver *driver;
  void *device, *words, *partials, *total;
  wf_gpu_kernel kernel;
} sample;

wf_text sample_source(const wf_gpu_driver *driver, void *device);
sample sample_create(const wf_gpu_driver *driver, void *device);
// Enqueues both passes. The second is right only if it runs after the first.
wf_status sample_launch(const sample *s, uint64_t addend, const wf_launch *launch);
uint32_t sample_expected(uint64_t addend);
uint32_t sample_result(const sample *s);
// Closes the device too.
void sample_destroy(sample *s);

// A call whose input, output or workspace leaves its buffer is refused.
void check_buffer_bounds(const char *device_name);

typedef struct fault_source {
  // Makes the call fail that comes after so many others, and gives what was left of the last count:
  // negative once that failure has happened.
  long (*fail_after)(long calls);
  long (*live_objects)(void);
  bool runs_kernels;
} fault_source;

// Makes every call of a whole session fail in turn: it gives an error or makes do, the same step
// works when tried again, and nothing leaks.
void fail_every_call(const wf_gpu_driver *driver, const fault_source *faults);

#endif
