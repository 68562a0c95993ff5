// The operation that runs a user's fold. The fold's own lists give its types: see plan/user_fold.c.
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
