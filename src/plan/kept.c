#include "plan/kept.h"

#include "base/error.h"

#define KEPT_OP(NAME, name) [WF_##NAME] = WF_KEEPS(name),
static const bool kept_ops[] = {WF_OPERATIONS(KEPT_OP)};

static wf_status check_dtype(wf_dtype dtype) {
  return WF_KEEPS_T(dtype) ? WF_OK : wf_refuse_left_out(wf_dtype_name(dtype), "WARPFOLD_DTYPES");
}

wf_status wf_check_kept(const wf_request *request) {
  if (!kept_ops[request->op])
    return wf_refuse_left_out(wf_op_sorts(request->op)      ? "group"
                              : wf_op_is_users(request->op) ? "fold"
                                                            : wf_op_name(request->op),
                              "WARPFOLD_OPS");
  if (!WF_KEEPS_EXACT && request->exact) return wf_refuse_left_out("exact mode", "WARPFOLD_EXACT");
  if (!WF_KEEPS(weights) && wf_is_weighted(request))
    return wf_refuse_left_out("weights", "WARPFOLD_OPS");
  if (wf_op_sorts(request->op)) return WF_OK; // its input is keys
  WF_TRY(check_dtype(request->input));
  if (request->second) WF_TRY(check_dtype(request->second));
  return wf_is_integer(request->result) ? WF_OK : check_dtype(request->result);
}
