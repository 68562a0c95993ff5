// What every entry point that computes comes down to.
#ifndef WF_API_CALL_H
#define WF_API_CALL_H

#include "fold/dtype.h"
#include "plan/user_fold.h"

typedef enum wf_phase {
  WF_PHASE_WHOLE,   // from an input to results
  WF_PHASE_QUERY,   // the same, never to be run
  WF_PHASE_PARTIAL, // from an input to states
  WF_PHASE_MERGE,   // from states to states
  WF_PHASE_FINISH,  // from states to results
} wf_phase;

// Every phase but the first has one result, whose request is known beforehand. Where states are
// written, its output is their payload. Where they are read, the input is only a shape and a dtype.
typedef struct wf_subcall {
  wf_phase phase;
  wf_request request;
  const int64_t *index_strides; // for each axis, if not those of the input's own reduced axes
  int64_t index_base;
  int64_t index_end;                      // of the states that are read: above every index
  const wf_tensor *states, *other_states; // payloads
} wf_subcall;

typedef struct wf_call {
  const wf_tensor *input;
  wf_axes axes;
  const wf_result *results;
  int count;
  const wf_subcall *subcall; // NULL for WF_PHASE_WHOLE
  wf_tensor *normalisers;    // room for the payload of each result's options.state
  size_t zero_size;          // what a `size` of 0 means in the results' options
} wf_call;

// What a tensor is to a result.
typedef enum wf_role {
  WF_ROLE_INPUT,
  WF_ROLE_OPTION, // plus its wf_option
  WF_ROLE_STATES = WF_ROLE_OPTION + WF_OPT_COUNT,
  WF_ROLE_OTHER_STATES,
  WF_ROLE_OUTPUT, // and one more for each further output
} wf_role;

static inline bool wf_is_written(int role) {
  const bool is_option = role >= WF_ROLE_OPTION && role < WF_ROLE_STATES;
  return is_option ? wf_is_written_option((wf_option)(role - WF_ROLE_OPTION))
                   : role >= WF_ROLE_OUTPUT;
}

static inline wf_phase wf_phase_of(const wf_call *call) {
  return call->subcall ? call->subcall->phase : WF_PHASE_WHOLE;
}

static inline bool wf_combines(const wf_call *call) { return wf_phase_of(call) >= WF_PHASE_MERGE; }

static inline bool wf_writes_states(const wf_call *call) {
  return wf_phase_of(call) == WF_PHASE_PARTIAL || wf_phase_of(call) == WF_PHASE_MERGE;
}

// These are the caller's own, and may end after the fields of release 1.0.
static inline const wf_options *wf_options_of(const wf_result *result) {
  return result->options ? result->options : &wf_no_options;
}

static inline size_t wf_options_size(const wf_call *call, const wf_options *options) {
  return options->size ? options->size : call->zero_size;
}

static inline int wf_output_count(const wf_call *call, const wf_result *result) {
  const wf_options *options = wf_options_of(result);
  if (result->op == WF_FOLD)
    return options->fold && !wf_writes_states(call) ? options->fold->results.count : 1;
  wf_option_set cause = wf_ops[result->op]->second_output.given;
  return cause && wf_given_options(options, wf_options_size(call, options)) & cause ? 2 : 1;
}

// Borrows the state's count of bytes as its shape.
static inline wf_tensor wf_payload_of(const wf_state *state) {
  return (wf_tensor){state->payload,
                     state->payload_offset,
                     WF_U8,
                     1,
                     (const int64_t *)&state->payload_bytes,
                     NULL};
}

// NULL for a tensor that is not given.
static inline const wf_tensor *wf_tensor_of(const wf_call *call, int result, int role) {
  const wf_options *options = wf_options_of(&call->results[result]);
  switch (role) {
  case WF_ROLE_INPUT: return wf_combines(call) ? NULL : call->input;
  case WF_ROLE_STATES:
    if (!options->state) return call->subcall ? call->subcall->states : NULL;
    call->normalisers[result] = wf_payload_of(options->state);
    return &call->normalisers[result];
  case WF_ROLE_OTHER_STATES: return call->subcall ? call->subcall->other_states : NULL;
  default:
    if (role >= WF_ROLE_OUTPUT) return call->results[result].output + (role - WF_ROLE_OUTPUT);
    return wf_option_tensor(options, wf_options_size(call, options),
                            (wf_option)(role - WF_ROLE_OPTION));
  }
}

// "where", "output", "output 1 of result 2"
wf_phrase wf_role_phrase(const wf_call *call, int result, int role);

// Of a result that is an array; else 0.
static inline int wf_array_length(const wf_request *request, int output) {
  return request->op == WF_FOLD ? wf_fold_result_length(request->fold, output) : 0;
}

// What follows takes arguments that have been checked.

static inline wf_axes wf_axes_within(wf_axes axes, int rank) {
  return rank == 64 ? axes : axes & (WF_AXIS(rank) - 1);
}

typedef struct wf_shape {
  int rank;
  int64_t at[WF_MAX_RANK];
  wf_axes dropped; // axes of length 1 that an output may leave out
} wf_shape;

// These take whole options.
int64_t wf_segment_count(const wf_options *options); // or that of the groups
// The input's shape with one element for each slice: 1 on reduced axes, or the count of segments.
wf_shape wf_slices_shape(const wf_tensor *input, wf_axes axes, const wf_options *options);
wf_shape wf_output_shape(wf_op op, const wf_tensor *input, wf_axes axes, const wf_options *options);
// Gives `shape` the last axis of a result that is an array, if this one is.
wf_status wf_add_array_axis(const wf_request *request, int output, wf_shape *shape);
wf_shape wf_squeeze(const wf_shape *shape);
bool wf_has_shape(const wf_shape *shape, int rank, const int64_t *lengths);
int64_t wf_shape_volume(const wf_shape *shape);
// The input's axes that the tensor of an option does not have, beside leading ones.
wf_axes wf_skipped_axes(wf_option option, const wf_tensor *tensor, const wf_shape *slices);
// How many positions the reduced axes span.
int64_t wf_reduced_volume(const wf_tensor *input, wf_axes axes);

#endif
