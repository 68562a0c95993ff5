// The variants and run-time parameters of top_k, the quantiles and sample.
#ifndef WF_OPS_SELECT_PARAMS_H
#define WF_OPS_SELECT_PARAMS_H

#include "fold/number.h"

// Bits of a variant. Each says that an option is given.
#define WF_SELECT_SMALLEST 1
#define WF_SELECT_TOP_K 2
#define WF_SELECT_TOP_P 4
#define WF_SELECT_MIN_P 8

// The numbers of sample's per-slice arguments.
#define WF_ARGUMENT_TEMPERATURE 0
#define WF_ARGUMENT_TOP_K 1
#define WF_ARGUMENT_TOP_P 2
#define WF_ARGUMENT_MIN_P 3
#define WF_ARGUMENT_SEED 4
#define WF_ARGUMENT_STEP 5

// The values of wf_quantile_method.
#define WF_METHOD_LINEAR 0
#define WF_METHOD_LOWER 1
#define WF_METHOD_HIGHER 2
#define WF_METHOD_NEAREST 3
#define WF_METHOD_MIDPOINT 4

typedef struct {
  wf_u64 q;     // the bits of an f64
  wf_u64 empty; // of the output's type: the value where there is nothing to pick
  wf_u64 top_k; // 0 for off
  wf_u64 seed, step;
  wf_u32 temperature, top_p, min_p; // the bits of an f32
  wf_u32 method;
} wf_selection_params;

// `p` with one slice's own value of an argument.
WF_FN wf_selection_params wf_with_selection_argument(wf_selection_params p, int argument,
                                                     wf_number value) {
  bool is_negative = value.kind == WF_T_I64 && (wf_i64)value.real < 0;
  if (argument == WF_ARGUMENT_TEMPERATURE) p.temperature = wf_bits_f32(wf_number_to_f32(value));
  if (argument == WF_ARGUMENT_TOP_K) p.top_k = is_negative ? 0 : value.real;
  if (argument == WF_ARGUMENT_TOP_P) p.top_p = wf_bits_f32(wf_number_to_f32(value));
  if (argument == WF_ARGUMENT_MIN_P) p.min_p = wf_bits_f32(wf_number_to_f32(value));
  if (argument == WF_ARGUMENT_SEED) p.seed = value.real;
  if (argument == WF_ARGUMENT_STEP) p.step = value.real;
  return p;
}

#endif
