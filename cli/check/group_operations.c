// Every operation, on every type, into every result type, and on every awkward kind of value.
#include "check/groups.h"

static bool is_in_smoke(wf_op op, wf_dtype dtype) {
  static const pairing chosen[] = {{WF_ARGMAX, WF_BF16, SMOKE},
                                   {WF_MIN, WF_I64, SMOKE},
                                   {WF_VAR, WF_F16, SMOKE},
                                   {WF_PROD, WF_C64, SMOKE},
                                   {WF_ANY, WF_BOOL, SMOKE},
                                   {WF_NORM, WF_F32, SMOKE},
                                   {WF_MEAN, WF_F64, SMOKE},
                                   {WF_BITWISE_XOR, WF_U8, SMOKE},
                                   {WF_LOGSUMEXP, WF_F32, SMOKE},
                                   {WF_MAX, WF_F32, SMOKE},
                                   {WF_CROSS_ENTROPY, WF_BF16, SMOKE},
                                   {WF_KL_DIV_BACKWARD, WF_F32, SMOKE},
                                   {WF_RMS_NORM, WF_BF16, SMOKE},
                                   {WF_LAYER_NORM_BACKWARD, WF_F32, SMOKE}};
  for (int i = 0; i < COUNT_OF(chosen); i++)
    if (chosen[i].op == op && chosen[i].dtype == dtype) return true;
  return false;
}

// The full level runs each pair on two probes, and neighbouring pairs take the others.
static level level_of(wf_op op, wf_dtype dtype, probe p) {
  if (p == PROBE_ROWS && is_in_smoke(op, dtype)) return SMOKE;
  if (dtype == usual_dtype(op)) return p <= PROBE_COLUMNS ? STANDARD : FULL;
  if (p == PROBE_ROWS) return op == WF_SUM || (op + dtype) % 16 == 0 ? STANDARD : FULL;
  return p == 1 + (op + dtype) % (PROBES - 1) ? FULL : EXHAUSTIVE;
}

static bool suits(filling fill, wf_op op, wf_dtype dtype) {
  bool compares = op >= WF_MIN && op <= WF_COUNT_NONZERO, spreads = is_spread(op) || is_norm(op);
  bool has_range = dtypes[dtype].max_exponent >= 127;
  switch (fill) {
  case FILL_TIES: return op != WF_PROD && !is_backward(op);
  case FILL_SPECIAL: return !is_backward(op);
  case FILL_OFFSET: return !is_integral(dtype) && (spreads || takes_bias(op));
  case FILL_CONSTANT: return spreads || op == WF_SUM || op == WF_MEAN || op == WF_SUM_SQUARES;
  case FILL_HUGE:
    return op == WF_MEAN || op == WF_NORM || is_norm(op) || (op == WF_SOFTMAX && has_range);
  case FILL_TINY: return has_range && (op == WF_MEAN || op == WF_NORM || is_norm(op));
  case FILL_SUBNORMAL: return !is_integral(dtype) && (compares || (!has_range && op == WF_SUM));
  case FILL_CANCELLING:
    return has_range && (op == WF_SUM || op == WF_MEAN || op == WF_NORM || takes_bias(op));
  case FILL_OUTLIER: return !is_integral(dtype) && has_exact_mode(op);
  case FILL_ASCENDING:
  case FILL_DESCENDING: return op == WF_ARGMAX || op == WF_LOGSUMEXP || op == WF_SOFTMAX;
  default: return false;
  }
}

static void add_pair(suite *s, wf_op op, wf_dtype dtype) {
  for (probe p = 0; p < PROBES; p++) {
    check_case c = probing(op, dtype, p);
    level first = level_of(op, dtype, p);
    submit(s, "types", first, c);
    // Few slices show few of the values' scenes, so the long probes run for some types only.
    bool is_long = p == PROBE_SPLIT_ROW || p == PROBE_SPLIT_COLUMNS;
    if (dtype != usual_dtype(op) && (first == EXHAUSTIVE || (is_long && is_integral(dtype))))
      continue;
    for (c.fill = FILL_TIES; c.fill <= FILL_DESCENDING; c.fill++)
      if (suits(c.fill, op, dtype)) submit(s, "values", first, c);
  }
}

static void add_result_types(suite *s, wf_op op, wf_dtype dtype) {
  for (wf_dtype result = WF_BOOL; result <= LAST_KNOWN_DTYPE; result++) {
    ruling rule = rule_on_result(op, dtype, result);
    if (rule == MUST_WORK && result == default_result(op, dtype)) continue;
    int key = ((int)op * 16 + (int)dtype) * 16 + (int)result;
    check_case c = rule != MUST_WORK ? reduction(op, dtype, DENSE(20, 50), A0 << key % 2)
                                     : probing(op, dtype, (probe)(key % 3));
    c.requests[0].dtype = result;
    c.refused = rule == MUST_FAIL;
    c.is_optional = rule == UNSPECIFIED;

    level first = c.refused ? one_in(4, key, STANDARD) : one_in(80, key, STANDARD);
    submit(s, "result-types",
           first == STANDARD ? first : one_in(c.is_optional ? 40 : 8, key + 1, FULL), c);
  }
}

// Integers that become floats of their own size, in slices too long for a back end's tile.
static void add_conversions(suite *s, wf_op op, wf_dtype dtype) {
  for (wf_dtype result = WF_F16; result <= WF_F64 && is_integral(dtype); result++) {
    if (dtypes[result].bytes != dtypes[dtype].bytes ||
        rule_on_result(op, dtype, result) != MUST_WORK)
      continue;
    for (wf_axes axes = A0; axes <= A1; axes++) {
      check_case c = reduction(op, dtype, axes == A0 ? DENSE(70, 600) : DENSE(1, 40003), axes);
      c.requests[0].dtype = result;
      submit(s, "conversions", EXHAUSTIVE, c);
    }
  }
}

static void add_empty(suite *s, wf_op op, wf_dtype dtype) {
  const check_case cases[] = {
      reduction(op, dtype, DENSE(3, 0), A1),
      reduction(op, dtype, DENSE(0, 3), A1),
      reduction(op, dtype, DENSE(0, 0), A0),
      reduction(op, dtype, DENSE(0), A0),
      reduction(op, dtype, DENSE(4, 700, 0), A0 | A2),
      reduction(op, dtype, DENSE(5, 1), A1),
      reduction(op, dtype, DENSE(5, 7), 0),
  };
  int key = (int)op * 16 + (int)dtype;
  level first = op == WF_SUM && dtype == WF_F32 ? SMOKE
                : dtype == usual_dtype(op)      ? at_least(STANDARD, op % 3 ? FULL : STANDARD)
                                                : one_in(12, key, FULL);
  for (int i = 0; i < COUNT_OF(cases); i++) {
    check_case c = cases[i];
    bool over_nothing = !view_volume(&c.input, c.axes) && view_volume(&c.input, ~c.axes);
    c.refused = over_nothing && fails_over_nothing(c.requests);
    submit(s, "empty", first, c);
    if (!takes_initial(op) || !over_nothing) continue;
    c.refused = false;
    c.requests[0].has_initial = true;
    c.requests[0].initial = dtype == WF_BOOL ? 1 : 3;
    submit(s, "empty", first, c);
  }
}

// Long chains of additions drift, and online softmaxes rescale at every step of a rising row.
static void add_long_slices(suite *s) {
  const check_case cases[] = {
      reduction(WF_SUM, WF_F32, DENSE(3000001), A0),
      reduction(WF_SUM, WF_F32, DENSE(1000001, 2), A0),
      reduction(WF_SUM, WF_F32, broadcast(DENSE(3, 700001), A1), A1),
      reduction(WF_SUM, WF_F32, sliced(DENSE(200001, 6), 1, 5, 1), A0 | A1),
      reduction(WF_SUM, WF_F32, DENSE(30000, 64), A0),
      reduction(WF_MEAN, WF_F64, DENSE(1000001), A0),
      reduction(WF_SUM_SQUARES, WF_F32, DENSE(1000001), A0),
      reduction(WF_VAR, WF_F32, DENSE(1000001), A0),
      reduction(WF_VAR, WF_F32, DENSE(300001, 3), A0),
      reduction(WF_LOGSUMEXP, WF_F32, DENSE(1000001), A0),
      reduction(WF_SOFTMAX, WF_F32, DENSE(300001, 2), A0),
      reduction(WF_RMS_NORM, WF_F32, DENSE(300001, 2), A0),
      reduction(WF_LAYER_NORM, WF_F32, DENSE(1000001), A0),
  };
  for (int i = 0; i < COUNT_OF(cases); i++) {
    check_case c = cases[i];
    c.fill = FILL_CONSTANT;
    submit(s, "accuracy", FULL, c);
    c.fill = FILL_OUTLIER;
    submit(s, "accuracy", FULL, c);
    c.fill = takes_scale(c.requests[0].op) ? FILL_ASCENDING : FILL_OFFSET;
    submit(s, "accuracy", FULL, c);
  }
}

static void add_unknown(suite *s, const char *name) {
  check_case c = {.is_unknown = true};
  append(c.name, sizeof c.name, "%s", name);
  submit(s, "unknown", SMOKE, c);
}

void add_operation_cases(suite *s) {
  for (wf_op op = LAST_KNOWN_OP + 1; wf_op_name(op); op++) add_unknown(s, wf_op_name(op));
  for (wf_dtype dtype = LAST_KNOWN_DTYPE + 1; wf_dtype_name(dtype); dtype++)
    add_unknown(s, wf_dtype_name(dtype));
  for (wf_op op = WF_SUM; op <= LAST_FOLDING_OP; op++) {
    for (wf_dtype dtype = WF_BOOL; dtype <= LAST_KNOWN_DTYPE && is_builtin(op); dtype++) {
      add_result_types(s, op, dtype);
      if (!takes_input(op, dtype)) continue;
      add_pair(s, op, dtype);
      add_conversions(s, op, dtype);
      add_empty(s, op, dtype);
    }
  }
  add_long_slices(s);
}
