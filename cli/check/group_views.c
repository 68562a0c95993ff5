// Every way that a tensor can lie in memory.
#include "check/groups.h"

static const pairing pairings[] = {
    {WF_SUM, WF_F32, SMOKE},     {WF_ARGMAX, WF_BF16, FULL},    {WF_SOFTMAX, WF_F32, FULL},
    {WF_SUM, WF_U8, EXHAUSTIVE}, {WF_ARGMIN, WF_I64, STANDARD}, {WF_MEAN, WF_C64, EXHAUSTIVE},
};

// Ties make an index depend on the order in which the caller counts positions.
static check_case viewing(pairing p, view v, wf_axes axes) {
  check_case c = reduction(p.op, p.dtype, v, axes);
  if (p.op == WF_ARGMIN) c.fill = FILL_TIES;
  return c;
}

static void add_all_axes(suite *s, const char *group, level first, pairing p, view v) {
  for (wf_axes axes = 0; axes < WF_AXIS(v.rank); axes++)
    submit(s, group, at_least(first, p.level), viewing(p, v, axes));
}

static void add_transpositions(suite *s, pairing p) {
  int order[WF_MAX_RANK];
  for (int i = 0; nth_order(3, i, order); i++) {
    add_all_axes(s, "transposed", SMOKE, p, transposed(DENSE(5, 7, 37), order));
    add_all_axes(s, "transposed", FULL, p, transposed(DENSE(24, 16, 32), order));
    add_all_axes(s, "transposed", FULL, p, transposed(DENSE(1, 65, 33), order));
  }
  for (int i = 0; nth_order(4, i, order); i++)
    add_all_axes(s, "transposed", STANDARD, p, transposed(DENSE(3, 4, 5, 9), order));
}

static void add_strided(suite *s, pairing p) {
  view base = DENSE(6, 9, 40);
  for (wf_axes axes = 1; axes < 8; axes++) {
    add_all_axes(s, "reversed", axes == 5 ? SMOKE : STANDARD, p, reversed(base, axes));
    add_all_axes(s, "broadcast", axes == 2 ? STANDARD : FULL, p, broadcast(base, axes));
  }
  for (int axis = 0; axis < 3; axis++) {
    add_all_axes(s, "sliced", STANDARD, p, sliced(base, axis, base.shape[axis] - 1, 1));
    add_all_axes(s, "sliced", STANDARD, p, sliced(base, axis, base.shape[axis] / 3, 3));
  }
  const view others[] = {
      {2, 0, {300, 70}, {1, 1}},                 // sliding windows
      {2, 0, {50, 64}, {16, 1}},                 // overlapping rows
      {3, 0, {9, 8, 7}, {2, -3, 2}},             // overlapping in every way
      {3, 0, {1, 70, 1}, {-7, 1, 999999999999}}, // strides that mean nothing
      {2, 0, {3, 20000}, {1, 3}},
      sliced(DENSE(2, 90000), 1, 30000, 3),
      reversed(DENSE(2, 30001), A1),
      broadcast(DENSE(2, 30001), A1),
      broadcast(DENSE(9001, 5), A0),
  };
  for (int i = 0; i < COUNT_OF(others); i++)
    add_all_axes(s, i < 3 ? "overlapping" : "strided", i < 4 ? STANDARD : FULL, p, others[i]);
}

static void add_misaligned(suite *s, pairing p) {
  const view views[] = {DENSE(5, 1024), DENSE(130, 4), DENSE(1, 20000),
                        sliced(DENSE(40, 257), 1, 256, 1), DENSE(3, 2)};
  int scalars = 16 / dtypes[dtypes[p.dtype].part].bytes;
  for (int by = 1; by < scalars; by += by < 3 ? 1 : 4)
    for (int i = 0; i < COUNT_OF(views); i++)
      for (wf_axes axes = A0; axes <= A1; axes++)
        submit(s, "misaligned", at_least(p.level, by == 1 && i == 0 ? SMOKE : STANDARD),
               viewing(p, misaligned(views[i], by), axes));
}

static void add_ranks(suite *s, pairing p) {
  int64_t shape[WF_MAX_RANK] = {0};
  add_all_axes(s, "ranks", STANDARD, p, dense_view(0, shape));
  add_all_axes(s, "ranks", STANDARD, p, DENSE(1, 1));
  for (int axis = 0; axis < WF_MAX_RANK; axis++) shape[axis] = axis % 9 == 0 ? 2 + axis % 2 : 1;
  const wf_axes sets[] = {0x5555555555555555, 0xaaaaaaaaaaaaaaaa, WF_ALL_AXES};
  for (int i = 0; i < COUNT_OF(sets); i++)
    submit(s, "ranks", at_least(p.level, STANDARD),
           viewing(p, fortran_view(WF_MAX_RANK, shape), sets[i]));
  // No two of these axes can be merged.
  for (int axis = 0; axis < WF_MAX_RANK; axis++) shape[axis] = 2;
  for (int rank = 6; rank <= 16; rank += 5) {
    view v = dense_view(rank, shape);
    for (int axis = 0; axis < rank; axis++) v.strides[axis] += rank - axis - 1;
    for (int i = 0; i < COUNT_OF(sets); i++)
      submit(s, "ranks", at_least(p.level, rank == 11 && i == 0 ? STANDARD : FULL),
             viewing(p, v, sets[i] & (WF_AXIS(rank) - 1)));
  }
}

static void add_outputs(suite *s, pairing p) {
  static const layout layouts[] = {FORTRAN_ORDER, STEPPED,  REVERSED,
                                   MISALIGNED,    KEEPDIMS, IN_PLACE};
  for (int i = 0; i < COUNT_OF(layouts); i++) {
    if (layouts[i] == IN_PLACE && !keeps_shape(p.op)) continue;
    for (int kind = 0; kind < PROBES + 3; kind++) {
      check_case c = kind < PROBES
                         ? probing(p.op, p.dtype, (probe)kind)
                         : reduction(p.op, p.dtype, DENSE(12, 16, 24), WF_AXIS(kind - PROBES));
      c.requests[0].output = layouts[i];
      submit(s, "outputs", at_least(p.level, kind == 0 ? SMOKE : STANDARD), c);
    }
  }
  for (int64_t n = 1000; n < 600000 && keeps_shape(p.op); n = n * 4 + 1) {
    check_case c = reduction(p.op, p.dtype, misaligned(DENSE(2, n), 1), A1);
    c.requests[0].output = IN_PLACE;
    submit(s, "outputs", FULL, c);
  }
}

void add_view_cases(suite *s) {
  for (int i = 0; i < COUNT_OF(pairings); i++) {
    add_transpositions(s, pairings[i]);
    add_strided(s, pairings[i]);
    add_misaligned(s, pairings[i]);
    add_ranks(s, pairings[i]);
    add_outputs(s, pairings[i]);
  }
}
