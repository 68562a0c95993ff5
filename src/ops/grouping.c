// The operation that prepares keys. Its sort is the one that a call with `keys` makes for itself.
#include "ops/table/descriptor.h"

const wf_descriptor wf_descriptor_grouping = {
    .summary = "keys sorted once, for many calls that take them as their grouping",
    .job = WF_SORTS,
    .inputs = WF_INTEGERS,
    .typing = WF_TYPING_INDEX,
    .options = WF_OPT(GROUPS),
    .required = WF_OPT(GROUPS),
};
