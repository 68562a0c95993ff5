// The operations that pick elements of a slice by their rank. Their arithmetic is in select/.
#include "ops/select/params.h"
#include "ops/table/descriptor.h"

const wf_descriptor wf_descriptor_top_k = {
    .summary = "the k greatest values, best first, and their indices",
    .job = WF_SELECTS,
    .inputs = WF_REALS,
    .typing = WF_TYPING_KEEP,
    .options = WF_OPT(EXACT) | WF_OPT(EMPTY) | WF_OPT(K) | WF_OPT(SMALLEST),
    .required = WF_OPT(K),
    .second_output = {WF_SECOND_INDICES, WF_OPT(K)},
    .last_axis = true,
    .fold = {WF_FOLD_TOP_K, 0},
};

const wf_descriptor wf_descriptor_median = {
    .summary = "the middle value, or the mean of the middle two",
    .job = WF_SELECTS,
    .inputs = WF_REALS,
    .typing = WF_TYPING_AVERAGE,
    .identity = WF_IDENTITY_NAN,
    .options = WF_OPT(EXACT) | WF_OPT(EMPTY),
    .fold = {WF_FOLD_QUANTILE, 0},
};

const wf_descriptor wf_descriptor_quantile = {
    .summary = "the value below which a share q of the others lies",
    .job = WF_SELECTS,
    .inputs = WF_REALS,
    .typing = WF_TYPING_AVERAGE,
    .identity = WF_IDENTITY_NAN,
    .options = WF_OPT(EXACT) | WF_OPT(EMPTY) | WF_OPT(Q) | WF_OPT(METHOD),
    .tensors = {{WF_OPT_QS, WF_OPERAND_QS, .dtypes = WF_FLOATS, .read_as_bits = true}},
    .fold = {WF_FOLD_QUANTILE, 0},
};

#define ARGUMENT(NAME, types) \
  { WF_OPT_##NAME##S, WF_OPERAND_SLICE + WF_ARGUMENT_##NAME, .dtypes = (types) }

const wf_descriptor wf_descriptor_sample = {
    .summary = "an index drawn from the softmax, the same on every device",
    .job = WF_SELECTS,
    .inputs = WF_FLOATS,
    .typing = WF_TYPING_INDEX,
    .options = WF_OPT(EXACT) | WF_OPT(TEMPERATURE) | WF_OPT(TOP_K) | WF_OPT(TOP_P) | WF_OPT(MIN_P) |
               WF_OPT(SEED) | WF_OPT(STEP) | WF_OPT(RETURN_LOG_PROB) | WF_OPT(SHARD),
    .tensors = {WF_BIAS_USE, ARGUMENT(TEMPERATURE, WF_FLOATS), ARGUMENT(TOP_K, WF_INTEGERS),
                ARGUMENT(TOP_P, WF_FLOATS), ARGUMENT(MIN_P, WF_FLOATS), ARGUMENT(SEED, WF_INTEGERS),
                ARGUMENT(STEP, WF_INTEGERS)},
    .second_output = {WF_SECOND_LOG_PROBABILITY, WF_OPT(RETURN_LOG_PROB)},
    .last_axis = true,
    .fold = {WF_FOLD_SAMPLE, 0},
};
