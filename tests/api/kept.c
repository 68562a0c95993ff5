// Whatever fold a call chooses, a build that keeps only that operation has it.
#include "harness.h"
#include "plan/choice.h"

#define DECLARE(NAME, file) int variants_of_##file(const char *kept, int t);
#define LIST_FOLD(NAME, file) [WF_FOLD_##NAME] = variants_of_##file,
WF_BUILT_IN_FOLDS(DECLARE)
static int (*const variants_of[WF_FOLD_KIND_COUNT])(const char *,
                                                    int) = {WF_BUILT_IN_FOLDS(LIST_FOLD)};

static int try_options(wf_op op, wf_dtype input, wf_dtype result) {
  const wf_option_set takes = wf_op_options(op);
  int tried = 0;
  for (int bits = 0; bits < 3 << 6; bits++) {
    const wf_request request = {.op = op,
                                .input = input,
                                .result = result,
                                .ord = takes & WF_OPT(ORD) ? (wf_ord)(bits >> 6) : WF_ORD_2,
                                .exact = bits & 1 && takes & WF_OPT(EXACT),
                                .last = bits & 2 && takes & WF_OPT(LAST),
                                .biased = bits & 4 && takes & WF_OPT(BIAS),
                                .capped = bits & 8 && takes & WF_OPT(SOFTCAP),
                                .smoothed = bits & 16 && takes & WF_OPT(LABEL_SMOOTHING),
                                .second =
                                    bits & 32 && takes & WF_OPT(RESIDUAL) ? input : WF_NO_DTYPE};
    wf_fold_use use;
    if (wf_choose_fold(&request, &use) != WF_OK || !variants_of[use.kind]) continue;
    if (!(variants_of[use.kind](wf_op_name(op), (int)use.accumulator) >> use.variant & 1))
      fail(wf_fold_path(use.kind), use.variant, wf_op_name(op));
    tried++;
  }
  return tried;
}

int main(void) {
  for (wf_op op = WF_SUM; wf_op_name(op); op++) {
    if (wf_op_is_users(op) || !wf_op_folds(op)) continue;
    int tried = 0;
    for (wf_dtype input = WF_BOOL; wf_dtype_name(input); input++)
      for (wf_dtype result = WF_BOOL; wf_dtype_name(result); result++)
        if (wf_dtype_in(result, wf_op_result_dtypes(op, input)))
          tried += try_options(op, input, result);
    CHECK(tried > 0);
  }
  CHECK(variants_of_arg("sum", WF_F32) == 0 && variants_of_extremum("max", WF_F64) == 1);
  return 0;
}
