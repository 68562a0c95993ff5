// Brings a problem's axes into the form that plan/problem.h describes.
#ifndef WF_PLAN_CANONICAL_H
#define WF_PLAN_CANONICAL_H

#include "plan/problem.h"

// Sets `kept` and `reduced` from the caller's axes, and adds to `base` what flipping them moves.
// The job, the folds and the dtypes must be set. No kept axis may have length 0, and the lengths
// that are not 0 may multiply to WF_MAX_ELEMENTS at most.
void wf_canonicalise(wf_problem *problem, const wf_axis *axes, int rank, wf_axes reduced);

#endif
