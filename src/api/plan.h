// A call that has been checked, lowered and prepared. Only `references` ever changes.
#ifndef WF_API_PLAN_H
#define WF_API_PLAN_H

#include "plan/backend.h"
#include "api/lower.h"
#include "api/signature.h"
#include "plan/view.h"

#define WF_PAYLOAD_ALIGNMENT 8

// A tensor of the call that is not empty.
typedef struct wf_slot {
  int result, role;
  unsigned misaligned; // the bits that its address may not have
  wf_extent extent;
} wf_slot;

typedef struct wf_step {
  wf_program *programs[2]; // by wf_alignment
  wf_sources sources;
  wf_step_folds folds;
  struct {
    int16_t offset, bytes;
  } params[WF_MAX_OUTPUTS]; // of each fold, within wf_arguments.params
} wf_step;

typedef struct wf_planned_result {
  wf_request request;
  wf_dtype accumulator;
} wf_planned_result;

struct wf_plan {
  atomic_int references;
  wf_device *device;
  const wf_backend *backend; // outlives the device
  wf_signature signature;
  wf_axes axes;
  bool serves[2];         // by wf_alignment
  bool has_offsets;       // or a grouping
  size_t temporary_bytes; // the steps' temporaries, at the start of the workspace
  size_t workspace_bytes;
  int result_count, slot_count, first_output_slot, step_count;
  wf_planned_result *results;
  wf_slot *slots;
  wf_step *steps;
  wf_text description;
};

// Prepares programs for one alignment, or for all and with a description if `only` is NULL.
wf_status wf_plan_call(wf_device *device, const wf_call *call, const wf_alignment *only,
                       wf_plan **made);

static inline wf_alignment wf_alignment_of(const wf_backend *backend, uint64_t address_bits) {
  return backend->minds_alignment && address_bits % 16 == 0 ? WF_ALIGNED_16 : WF_ALIGNED_ANY;
}

// Runs a call through the device's cache of plans.
wf_status wf_run_call(wf_device *device, const wf_call *call, const wf_launch *launch);

#define WF_LAUNCH_SIZE_1_0 WF_SIZE_THROUGH(wf_launch, threads)
// As wf_read_options.
wf_status wf_read_launch(const wf_launch *given, size_t zero_size, wf_launch *whole);

// The public functions, for options in which a `size` of 0 means `zero_size`.
wf_status wf_reduce_many_sized(wf_device *device, const wf_tensor *input, wf_axes axes,
                               const wf_result *results, int count, size_t zero_size,
                               const wf_launch *launch);
wf_status wf_plan_create_sized(wf_device *device, const wf_tensor *input, wf_axes axes,
                               const wf_result *results, int count, size_t zero_size,
                               wf_plan **plan);
wf_status wf_plan_run_sized(const wf_plan *plan, const wf_tensor *input, const wf_result *results,
                            size_t zero_size, const wf_launch *launch);

#endif
