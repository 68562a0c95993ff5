#include "check/groups.h"

#include "random.h"

check_case reduction(wf_op op, wf_dtype dtype, view input, wf_axes axes) {
  return (check_case){.dtype = dtype,
                      .input = input,
                      .axes = axes,
                      .requests = {{.op = op}},
                      .second = takes_second(op) ? C_ORDER : ABSENT};
}

check_case probing(wf_op op, wf_dtype dtype, probe p) {
  switch (p) {
  case PROBE_ROWS: return reduction(op, dtype, DENSE(21, 523), A1);
  case PROBE_COLUMNS: return reduction(op, dtype, DENSE(131, 80), A0);
  case PROBE_SHORT_ROWS: return reduction(op, dtype, DENSE(601, 5), A1);
  case PROBE_SPLIT_ROW: return reduction(op, dtype, DENSE(40003), A0);
  case PROBE_SPLIT_COLUMNS: return reduction(op, dtype, DENSE(9001, 3), A0);
  default: return reduction(op, dtype, reversed(sliced(DENSE(7, 5, 6, 27), 3, 13, 2), A0), A0 | A2);
  }
}

wf_dtype usual_dtype(wf_op op) { return takes_input(op, WF_F32) ? WF_F32 : WF_I32; }

level one_in(int n, int key, level chosen) {
  uint64_t state = (uint64_t)key;
  return random_below(&state, n) == 0 ? chosen : EXHAUSTIVE;
}

bool nth_order(int rank, int index, int *order) {
  for (int axis = 0; axis < rank; axis++) order[axis] = axis;
  for (int axis = 0; axis < rank; axis++) {
    int other = axis + index % (rank - axis), moved = order[axis];
    index /= rank - axis;
    order[axis] = order[other];
    order[other] = moved;
  }
  return index == 0;
}
