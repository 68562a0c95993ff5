// scan.h with maps x -> scale * x + shift, whose composition does not commute. Part of kernel.h.

typedef struct {
  wf_u32 scale, shift;
} affine;

WF_FN affine affine_of(wf_u32 scale, wf_u32 shift) {
  affine map = {scale, shift};
  return map;
}

#define WF_SCAN_NAME(name) affine_##name
#define WF_SCAN_TYPE affine
#define WF_SCAN_CONTEXT wf_u32
#define WF_SCAN(a, b, one) affine_of((a).scale *(b).scale *(one), (a).shift *(b).scale + (b).shift)
#define WF_SCAN_IDENTITY(one) affine_of(one, 0)
#include "../../include/warpfold/scan.h"

// Gives the shifts of the inclusive scan, of both exclusive ones and of the total.
WF_FN slot run_SCAN(wf_group g, job j, const WF_GLOBAL slot *in) {
  slot x = in[g.thread_id];
  affine own = affine_of(x.word[0], x.word[1]), total;
  x.word[0] = affine_inclusive(g, own, j.width, 1).shift;
  x.word[1] = affine_exclusive(g, own, j.width, 1).shift;
  x.word[2] = affine_exclusive_with_total(g, own, j.width, &total, 1).shift;
  x.word[3] = total.shift;
  return x;
}
