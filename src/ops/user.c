// The operations that run a user's fold. The fold's own lists give its types: see plan/user_fold.c.
#include "ops/table/descriptor.h"

const wf_descriptor wf_descriptor_fold = {
    .summary = "a fold of your own",
    .job = WF_REDUCES,
    .inputs = WF_ALL_DTYPES,
    .typing = WF_TYPING_SPREAD,
    .options = WF_OPT(FOLD) | WF_OPT(PARAMS),
    .required = WF_OPT(FOLD),
    .tensors = {{.option = WF_OPT_SECOND, .operand = WF_OPERAND_Y, .dtypes = WF_ALL_DTYPES},
                {.option = WF_OPT_THIRD, .operand = WF_OPERAND_Z, .dtypes = WF_ALL_DTYPES}},
    .fold = {WF_FOLD_USER, 0},
};

const wf_descriptor wf_descriptor_fold_map = {
    .summary = "a normalisation of your own",
    .job = WF_MAPS,
    .inputs = WF_FLOATS,
    .typing = WF_TYPING_FLOAT,
    .options = WF_OPT(FOLD) | WF_OPT(PARAMS),
    .required = WF_OPT(FOLD),
    .tensors = {{.option = WF_OPT_SECOND, .operand = WF_OPERAND_Y, .dtypes = WF_FLOATS},
                {.option = WF_OPT_THIRD, .operand = WF_OPERAND_Z, .dtypes = WF_FLOATS}},
    .in_place = true,
    .last_axis = true,
    .fold = {WF_FOLD_USER, 0},
};
