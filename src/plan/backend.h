// What the API asks of a back end. The CPU fills one table and all GPUs share another.
#ifndef WF_PLAN_BACKEND_H
#define WF_PLAN_BACKEND_H

#include "plan/memory.h"
#include "base/text.h"
#include "plan/problem.h"

// A problem made ready to run. A back end's own struct starts with this one.
typedef struct wf_program {
  size_t workspace_bytes;
} wf_program;

// Which addresses a program must serve.
typedef enum wf_alignment {
  WF_ALIGNED_16, // `data` + `byte_offset` of every operand but offsets and states is a multiple of
                 // 16
  WF_ALIGNED_ANY,
} wf_alignment;

typedef struct wf_backend {
  // Whether programs differ by alignment. If not, all are prepared for WF_ALIGNED_ANY.
  bool minds_alignment;

  void (*describe)(const void *self, wf_device_info *info);
  void (*close)(void *self);

  // Refuses what the device cannot do, without compiling.
  wf_status (*supports)(const void *self, const wf_problem *problem);
  // How many parts wf_problem.sums should have, or 0 if no program can write them. The problem has
  // one reduced axis, along which X and SUMS are dense. Only aligned programs are asked for.
  int64_t (*count_sum_parts)(void *self, const wf_problem *problem);
  // Plans and compiles. The program keeps no pointer to `problem`.
  wf_status (*prepare)(void *self, const wf_problem *problem, wf_alignment alignment,
                       wf_program **program);
  void (*explain)(const wf_program *program, wf_text *text);
  // `launch` is never NULL, has this release's size, and holds enough workspace.
  wf_status (*run)(void *self, const wf_program *program, const wf_arguments *arguments,
                   const wf_launch *launch);
  void (*destroy)(wf_program *program);

} wf_backend;

extern const wf_backend wf_cpu_backend;
extern const wf_memory wf_cpu_memory;
wf_status wf_cpu_open(void **self);

struct wf_gpu_driver;
extern const wf_backend wf_gpu_backend;
// Opens a driver's device by its ordinal, or around the caller's handles if `native` is not NULL.
wf_status wf_gpu_open(const struct wf_gpu_driver *driver, int ordinal, void *native,
                      void *native_device, void **self);
// The `self` of the driver's own functions.
void *wf_gpu_driver_device(void *self);

#endif
