#include "cpu/vector/declared.h"

static void find_shortcut(wf_cpu_fold *fold, wf_dtype input, wf_dtype output) {}

const wf_cpu_routines WF_ISA_NAME(routines) = {
    .vector_bytes = 16,
    .convert = WF_ISA_NAME(convert),
    .drop_nans = WF_ISA_NAME(drop_nans),
    .gather = WF_ISA_NAME(gather),
    .scatter = WF_ISA_NAME(scatter),
    .find_shortcut = find_shortcut,
};
