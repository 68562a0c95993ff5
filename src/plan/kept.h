// Refusals of what this build leaves out.
#ifndef WF_PLAN_KEPT_H
#define WF_PLAN_KEPT_H

#include "ops/table/descriptor.h"

// Of the operation, exact mode, the input's type and a float result's.
wf_status wf_check_kept(const wf_request *request);

#endif
