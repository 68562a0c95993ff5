// The table of the fields of wf_options.
#ifndef WF_OPS_TABLE_OPTIONS_H
#define WF_OPS_TABLE_OPTIONS_H

#include "base/sized.h"

// X(NAME, field, its wf_option_kind, summary). Rows are only ever appended.
#define WF_OPTIONS(X)                                                                          \
  X(WHERE, where, PER_ELEMENT, "leave out the positions where this is false")                  \
  X(SKIP_NAN, skip_nan, FLAG, "leave out NaNs")                                                \
  X(EXACT, exact, FLAG, "give the same bits on every device and layout")                       \
  X(LAST, last, FLAG, "of equal values, take the last")                                        \
  X(INITIAL, initial, SCALAR, "one more element, folded in once")                              \
  X(CORRECTION, correction, REAL, "divide by the count less this")                             \
  X(ORD, ord, REAL, "the norm's order: 1, 2 or inf")                                           \
  X(SCALE, scale, REAL, "multiply the input by this")                                          \
  X(SCALES, scales, PER_SLICE, "a scale for each slice")                                       \
  X(BIAS, bias, PER_ELEMENT, "add this to the scaled or normalised input")                     \
  X(STATE, state, POINTER, "the merged state of all shards")                                   \
  X(OFFSETS, offsets, VECTOR, "cut the reduced axis into segments at these positions")         \
  X(FOLD, fold, POINTER, "the user's fold")                                                    \
  X(PARAMS, params, POINTER, "the fold's run-time parameters")                                 \
  X(SECOND, second, PER_ELEMENT, "the second input")                                           \
  X(THIRD, third, PER_ELEMENT, "the third input")                                              \
  X(EMPTY, empty, SCALAR, "the result of a slice in which no position counts")                 \
  X(SOFTCAP, softcap, REAL, "cap the scaled input softly at this, by tanh")                    \
  X(LABEL_SMOOTHING, label_smoothing, REAL, "spread this share of a label over all positions") \
  X(IGNORE_INDEX, ignore_index, SCALAR, "the label whose loss is 0; by default -100")          \
  X(Q_LOGITS, q_logits, PER_ELEMENT, "the logits of the second distribution")                  \
  X(LABELS, labels, PER_SLICE, "the right position in each slice")                             \
  X(RESULT_GRADIENT, result_gradient, PER_SLICE, "the gradient of the forward call's result")  \
  X(SHARD, shard, POINTER, "where the input lies in the whole")                                \
  X(EPS, eps, SCALAR, "keeps a norm's divisor from 0")                                         \
  X(WEIGHT_OFFSET, weight_offset, REAL, "add this to the weight")                              \
  X(WEIGHT, weight, PER_ELEMENT, "multiply the normalised input by this")                      \
  X(RESIDUAL, residual, PER_ELEMENT, "add this to the input first")                            \
  X(K, k, SCALAR, "how many values to give")                                                   \
  X(SMALLEST, smallest, FLAG, "give the least values, and not the greatest")                   \
  X(RETURN_LOG_PROB, return_log_prob, FLAG, "also give the token's log-probability")           \
  X(METHOD, method, CHOICE, "what a quantile gives between two elements")                      \
  X(Q, q, SCALAR, "the share of the values that lie below the quantile")                       \
  X(QS, qs, VECTOR, "several such shares")                                                     \
  X(TEMPERATURE, temperature, SCALAR, "divide the logits by this; 0 takes the greatest")       \
  X(TOP_K, top_k, SCALAR, "keep this many of the likeliest tokens")                            \
  X(TOP_P, top_p, SCALAR, "keep the likeliest tokens that have this much probability")         \
  X(MIN_P, min_p, SCALAR, "keep the tokens with this share of the greatest probability")       \
  X(SEED, seed, SCALAR, "with the step, decides the draw")                                     \
  X(STEP, step, SCALAR, "counts a seed's draws")                                               \
  X(TEMPERATURES, temperatures, PER_SLICE, "a temperature for each slice")                     \
  X(TOP_KS, top_ks, PER_SLICE, "a top_k for each slice")                                       \
  X(TOP_PS, top_ps, PER_SLICE, "a top_p for each slice")                                       \
  X(MIN_PS, min_ps, PER_SLICE, "a min_p for each slice")                                       \
  X(SEEDS, seeds, PER_SLICE, "a seed for each slice")                                          \
  X(STEPS, steps, PER_SLICE, "a step for each slice")                                          \
  X(SCAN, scan, FLAG, "give each position the result of all up to it")                         \
  X(EXCLUSIVE, exclusive, FLAG, "scan all before each position")                               \
  X(REVERSE, reverse, FLAG, "scan from the end")                                               \
  X(KEYS, keys, VECTOR, "the group of each position on the reduced axis")                      \
  X(GROUPING, grouping, VECTOR, "keys that the operation grouping has prepared")               \
  X(GROUPS, groups, SCALAR, "how many groups there are")                                       \
  X(SINK, sink, SCALAR, "one more logit, which joins the sum and has no output")               \
  X(BIAS_SCALE, bias_scale, SCALAR, "multiply the bias by this")                               \
  X(SINKS, sinks, PER_SLICE, "a sink for each slice")                                          \
  X(BIAS_SCALES, bias_scales, PER_SLICE, "a bias_scale for each slice")                        \
  X(WEIGHTS, weights, PER_ELEMENT, "how much each position counts")                            \
  X(RSTD, rstd, STATISTIC, "gets the reciprocal of each slice's divisor")                      \
  X(MEAN, mean, STATISTIC, "gets each slice's mean")                                           \
  X(WEIGHT_GRADIENT, weight_gradient, GRADIENT, "gets the gradient of the norm's weight")      \
  X(BIAS_GRADIENT, bias_gradient, GRADIENT, "gets the gradient of the norm's bias")            \
  X(SAVED_RSTD, saved_rstd, PER_SLICE, "the forward call's rstd, in place of eps")             \
  X(BY_WEIGHTS, by_weights, FLAG, "give the gradient of the weights, and not of the input")

#define WF_OPTION_INDEX(NAME, field, kind, summary) WF_OPT_##NAME,
typedef enum wf_option { WF_OPTIONS(WF_OPTION_INDEX) WF_OPT_COUNT } wf_option;

typedef uint64_t wf_option_set;
#define WF_OPT_BIT(option) ((wf_option_set)1 << (option))
#define WF_OPT(NAME) WF_OPT_BIT(WF_OPT_##NAME)

#define WF_OPTION_IF_TENSOR(NAME, field, kind, summary)                                     \
  | ((WF_OPTION_##kind >= WF_OPTION_PER_ELEMENT && WF_OPTION_##kind <= WF_OPTION_VECTOR) || \
             WF_OPTION_##kind >= WF_OPTION_STATISTIC                                        \
         ? WF_OPT(NAME)                                                                     \
         : 0)
#define WF_TENSOR_OPTIONS (0 WF_OPTIONS(WF_OPTION_IF_TENSOR))

#define WF_SINK_OPTIONS (WF_OPT(SINK) | WF_OPT(SINKS))
#define WF_BIAS_SCALE_OPTIONS (WF_OPT(BIAS_SCALE) | WF_OPT(BIAS_SCALES))

typedef struct wf_option_row {
  const char *name, *summary;
  wf_option_kind kind;
  size_t offset;
} wf_option_row;

extern const wf_option_row wf_option_rows[WF_OPT_COUNT];
extern const wf_options wf_no_options;
// As wf_option_info.choices.
const char *const *wf_option_choices(wf_option option);

#define WF_OPTIONS_SIZE_1_0 WF_SIZE_THROUGH(wf_options, third)

static inline bool wf_is_statistic(wf_option option) {
  return wf_option_rows[option].kind == WF_OPTION_STATISTIC;
}

// Whether the call writes this tensor.
static inline bool wf_is_written_option(wf_option option) {
  return wf_option_rows[option].kind >= WF_OPTION_STATISTIC;
}

// Whether a tensor with one value a slice, and of lower rank than the input, lines up with the kept
// axes. Release 1.0 broadcast `scales` as it does the tensors with a value for each element.
static inline bool wf_skips_reduced_axes(wf_option option) {
  return wf_is_statistic(option) ||
         (wf_option_rows[option].kind == WF_OPTION_PER_SLICE && option != WF_OPT_SCALES);
}

// These take whole options.
static inline bool wf_has_groups(const wf_options *options) {
  return options->keys || options->grouping;
}
static inline bool wf_cuts_axis(const wf_options *options) {
  return options->offsets || wf_has_groups(options);
}

// The options that are set among the first `size` bytes.
wf_option_set wf_given_options(const wf_options *options, size_t size);

// NULL unless the option is a tensor, lies within `size` bytes, and is given.
static inline const wf_tensor *wf_option_tensor(const wf_options *options, size_t size,
                                                wf_option option) {
  size_t offset = wf_option_rows[option].offset;
  if (!(WF_TENSOR_OPTIONS & WF_OPT_BIT(option)) || offset >= size) return NULL;
  return *(const wf_tensor *const *)((const char *)options + offset);
}

// Copies a caller's options, which may be NULL, or from another release. A `size` of 0 in them
// stands for `zero_size`.
wf_status wf_read_options(const wf_options *given, size_t zero_size, wf_options *whole);

#endif
