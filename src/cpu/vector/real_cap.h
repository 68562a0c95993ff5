// The soft cap of a row, for the softmaxes and the losses. Included once for each accumulator.
#include "cpu/vector/logits.h"

#define FOLD capped
#define FOLD_FILE "ops/entropy.h"
#define FOLD_VARIANT (WF_SOFTMAX_BIASED | WF_SOFTMAX_CAPPED)
#define FOLD_FIELDS 3
#include "cpu/vector/fold_block.h"

WF_FN void cap_lanes(real *restrict values, real *restrict slopes, int width, real scale,
                     real cap) {
  for (int first = 0; first < width; first += WF_CPU_LANES) {
    WF_CPU_EACH_LANE
    for (int at = first; at < first + WF_CPU_LANES; at++) {
      capped_capped own = capped_soft_cap(values[at], scale, cap);
      values[at] = own.value;
      if (slopes) slopes[at] = own.slope;
    }
  }
}

void REAL_NAME(cap_row)(real *values, real *slopes, const real *bias, int width, real scale,
                        real cap) {
  slopes ? cap_lanes(values, slopes, width, scale, cap)
         : cap_lanes(values, NULL, width, scale, cap);
  for (int at = 0; bias && at < width; at += REALS)
    put(values, at, get(values, at) + get(bias, at));
}
