// top_k, the quantiles and sample on the CPU. A thread takes whole slices. If they are few and
// long, the calling thread takes one after another, and all threads share each sweep over it. The
// loops are in cpu/vector/select/. No result depends on who does what.
#ifndef WF_CPU_SELECT_SELECTION_H
#define WF_CPU_SELECT_SELECTION_H

#include "base/text.h"
#include "cpu/device.h"
#include "cpu/run/worker.h"
#include "ops/select/params.h"

#define WF_CPU_SELECT_TILE 8192    // elements that are read at a time
#define WF_CPU_HELD_KEYS 16384     // that scratch holds
#define WF_CPU_STREAMED_PICKS 4096 // the largest k of a top_k that reads its input once
#define WF_CPU_HELD_CHUNKS 2048    // whose summaries scratch holds
#define WF_CPU_SUMMARY_BYTES 16

typedef struct wf_cpu_slice wf_cpu_slice;

// The loops for one width of keys and of positions.
typedef struct wf_cpu_selector {
  size_t scratch_bytes, entry_bytes;
  void (*top_k)(const wf_cpu_slice *slice);
  void (*quantiles)(const wf_cpu_slice *slice);
  void (*sample)(const wf_cpu_slice *slice);
} wf_cpu_selector;

typedef struct wf_cpu_selection {
  wf_problem problem;
  const wf_cpu_isa *isa;
  const wf_cpu_selector *selector;
  int size[WF_OPERANDS]; // of an element
  wf_dtype value_type;   // that the loops see
  int64_t slices, length;
  int64_t parts, part_length; // of a sweep that threads share; else 1
  int64_t task_slices;
  int batch;          // slices that are transposed into scratch together, or 0
  size_t batch_bytes; // that they take there, behind the selector's own
  size_t slice_bytes; // of the workspace for each slice in progress
  size_t workspace_bytes;
} wf_cpu_selection;

struct wf_cpu_slice {
  const wf_cpu_selection *plan;
  const wf_cpu_run *run;
  wf_cpu_worker *worker; // NULL on the calling thread, while it directs the others
  int64_t offset[WF_OPERANDS];
  const char *staged; // its elements side by side, if they were copied so
  char *scratch, *workspace;
};

// ---- program.c ----

void wf_cpu_plan_selection(const wf_problem *problem, const wf_cpu_device *device,
                           wf_cpu_selection *plan);
void wf_cpu_explain_selection(const wf_cpu_selection *plan, wf_text *text);
void wf_cpu_run_selection(wf_cpu_run *run, const wf_cpu_selection *plan);

// Gets a part of the slice, on any thread and in any order.
typedef void wf_cpu_visitor(const wf_cpu_slice *slice, void *context, int64_t first, int64_t end);
// False if the call was interrupted, and some part was not visited.
bool wf_cpu_sweep(const wf_cpu_slice *slice, wf_cpu_visitor *visit, void *context);
// A visitor asks this before each tile.
bool wf_cpu_stops_before(const wf_cpu_slice *slice, int64_t elements);

// ---- elements.c ----

char *wf_cpu_element_at(const wf_cpu_slice *slice, wf_operand operand, int64_t position);
// Some elements side by side, as `type`: in place if they lie so, and else in `room`. `raw` is
// scratch for as many.
const void *wf_cpu_read_elements(const wf_cpu_slice *slice, wf_operand operand, int64_t first,
                                 int count, wf_dtype type, void *raw, void *room);
wf_number wf_cpu_read_number(const char *from, wf_dtype type);
void wf_cpu_write_bits(const wf_cpu_slice *slice, int output, int64_t pick, uint64_t bits);
void wf_cpu_write_number(const wf_cpu_slice *slice, int output, int64_t pick, wf_number number);
// A top_k's value and index. A negative position stands for no element.
void wf_cpu_write_picks(const wf_cpu_slice *slice, int64_t first_pick, const int64_t *positions,
                        int count);
// The call's, with the slice's own arguments.
wf_selection_params wf_cpu_selection_params(const wf_cpu_slice *slice);

#endif
