// What the microkernels of the softmaxes and of the losses share, to turn a tile into logits.
#ifndef WF_CPU_VECTOR_LOGITS_H
#define WF_CPU_VECTOR_LOGITS_H

#include "cpu/kept.h"
#include "cpu/vector/real.h"

WF_FN const void *side_row(wf_cpu_rows side, int row, int size) {
  return side.data + wf_cpu_offset(side.rows, row) * size;
}

__attribute__((unused)) static void
replace_left_out(real *restrict values, const wf_u8 *restrict valid, int count, real stand_in) {
  int i = 0;
  for (; WF_CPU_KEEPS_EXTRA_LOOPS && i + WF_CPU_LANES <= count; i += REALS)
    put(values, i,
        pick(cleared_flags((const char *)valid + i, REAL_BYTES), all(stand_in), get(values, i)));
  for (; i < count; i++) values[i] = REAL_MATH(host_pick)(valid[i] != 0, values[i], stand_in);
}

// The soft cap of a row of whole blocks, plus a bias if there is one, with the bits that the folds'
// own loops give. Unless `slopes` is NULL, it gets the cap's derivatives.
void REAL_NAME(cap_row)(real *values, real *slopes, const real *bias, int width, real scale,
                        real cap);

#endif
