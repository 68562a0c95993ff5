// The steps of a checked call. Each is one canonical problem, and they run in order. A step may
// leave a temporary in the workspace for a later one.
//
// Most calls have one step for each read of the input. A reduction with `empty` has more: a count
// of each slice's positions joins its read and goes to a temporary, and a last step maps the
// output in place with that as its mask. In a partial state the count is stored instead. The
// gradients of a norm's weight and bias have steps too: see api/parameter_gradients.c.
#ifndef WF_API_STEPS_H
#define WF_API_STEPS_H

#include "api/call.h"

// What a fold does for its result.
typedef enum wf_purpose {
  WF_PURPOSE_RESULT,
  WF_PURPOSE_COUNT,
  WF_PURPOSE_FILL,
  WF_PURPOSE_FACTORS,  // those that normalise each slice
  WF_PURPOSE_GRADIENT, // of a parameter, from those
  WF_PURPOSE_TOTAL,    // the same, from wf_problem.sums
} wf_purpose;

typedef struct wf_step_fold {
  uint8_t purpose; // a wf_purpose
  uint8_t result;
  uint8_t output, part; // WF_PURPOSE_FILL: which of the result's outputs; 1 for imaginary parts
  uint8_t option;       // the tensor that gets a parameter's gradient
} wf_step_fold;

typedef struct wf_step_folds {
  int count;
  wf_step_fold at[WF_MAX_OUTPUTS];
  bool skips[2];     // by wf_alignment: another step takes this one's place
  int64_t sum_parts; // of wf_problem.sums, if the step writes or reads those
} wf_step_folds;

// A result's own read, that of its count, and a fill for each part of each output.
#define WF_MAX_STEPS (WF_MAX_RESULTS * (2 + 2 * WF_MAX_FOLD_OUTPUTS))

// Too large for a stack.
typedef struct wf_steps {
  // From wf_check_call.
  wf_request requests[WF_MAX_RESULTS];
  wf_fold_use uses[WF_MAX_RESULTS];

  wf_options options[WF_MAX_RESULTS]; // whole

  int count;
  wf_step_folds at[WF_MAX_STEPS];
  size_t temporary_at[WF_MAX_RESULTS]; // in the workspace, for each result that has one
  size_t temporary_bytes;              // a multiple of 16
} wf_steps;

// Checks the call, and lists its steps. Results with an empty output are in none, and
// wf_add_parameter_steps lists those with the gradient of a parameter.
wf_status wf_list_steps(const wf_device *device, const wf_call *call, wf_steps *steps);

// Which fold that is, without its place among the others.
wf_status wf_step_fold_use(const wf_call *call, const wf_steps *steps, wf_step_fold fold,
                           wf_fold_use *use);
// An input of the result, if this fold reads it; else NULL.
const wf_tensor *wf_step_input(const wf_call *call, wf_step_fold fold, int role);
bool wf_skips_nan(const wf_call *call, int result);

#endif
