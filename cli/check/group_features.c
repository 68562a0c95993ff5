// Several results, users' folds, segments, plans, repeatability, partial states and exact mode.
#include "check/groups.h"

static void add_several(suite *s) {
  static const struct {
    level level;
    wf_dtype dtype;
    layout where;
    request requests[MAX_REQUESTS];
  } lists[] = {
      {SMOKE, WF_F32, C_ORDER, {{.op = WF_MIN}, {.op = WF_ARGMAX}, {.op = WF_VAR}}},
      {STANDARD, WF_F16, ABSENT, {{.op = WF_MIN}, {.op = WF_MAX}, {.op = WF_MEAN}, {.op = WF_VAR}}},
      {FULL, WF_I16, ABSENT, {{.op = WF_MAX}, {.op = WF_ARGMAX, .output = STEPPED}}},
      {FULL, WF_F32, ABSENT, {{.op = WF_LOGSUMEXP}, {.op = WF_SOFTMAX}, {.op = WF_ARGMAX}}},
      {FULL, WF_F32, ABSENT, {{.op = WF_SUM, .exact = true}, {.op = WF_NORM}, {.op = WF_MEAN}}},
      {FULL,
       WF_F32,
       PER_POSITION,
       {{.op = WF_SUM, .skip_nan = true}, {.op = WF_SUM}, {.op = WF_MAX, .unmasked = true}}},
      {FULL,
       WF_F32,
       ABSENT,
       {{.op = WF_VAR, .correction = 1, .output = KEEPDIMS},
        {.op = WF_VAR, .dtype = WF_F16},
        {.op = WF_MAX, .has_initial = true, .initial = 14},
        {.op = WF_LOGSUMEXP, .scale = 0.5}}},
      {FULL,
       WF_U8,
       ABSENT,
       {{.op = WF_SUM},
        {.op = WF_MIN},
        {.op = WF_MAX},
        {.op = WF_ARGMIN, .last = true},
        {.op = WF_ANY},
        {.op = WF_ALL},
        {.op = WF_COUNT_NONZERO},
        {.op = WF_BITWISE_XOR},
        {.op = WF_PROD},
        {.op = WF_MEAN, .dtype = WF_F32}}},
  };
  for (int i = 0; i < COUNT_OF(lists); i++) {
    for (probe p = 0; p < PROBES; p++) {
      check_case c = probing(WF_SUM, lists[i].dtype, p);
      for (int r = 0; r < MAX_REQUESTS; r++) c.requests[r] = lists[i].requests[r];
      c.where = lists[i].where;
      level first =
          p == PROBE_ROWS || i == 0 ? lists[i].level : one_in(3, i * PROBES + (int)p, FULL);
      if (p > PROBE_COLUMNS) first = at_least(first, STANDARD);
      submit(s, "several", first, c);
      c.fill = FILL_SPECIAL;
      submit(s, "several", first, c);
    }
  }
}

static check_case segmented(check_case c, segmenting kind, wf_dtype offsets) {
  c.segments = kind;
  c.offsets_dtype = offsets;
  return c;
}

static void add_segment_shapes(suite *s, pairing p) {
  const check_case shapes[] = {
      reduction(p.op, p.dtype, DENSE(5003), A0),
      reduction(p.op, p.dtype, DENSE(1500, 12), A0),
      reduction(p.op, p.dtype, DENSE(3, 2100), A1),
      reduction(p.op, p.dtype, misaligned(DENSE(150001), 1), A0),
      reduction(p.op, p.dtype, reversed(DENSE(2, 700, 5), A1), A1),
      reduction(p.op, p.dtype, DENSE(300, 130), A0),
      reduction(p.op, p.dtype, DENSE(20000, 2), A0),
      reduction(p.op, p.dtype, DENSE(0, 4), A0),
      reduction(p.op, p.dtype, DENSE(1), A0),
  };
  for (int i = 0; i < COUNT_OF(shapes); i++) {
    for (segmenting kind = SEGMENTS_SHORT; kind <= SEGMENTS_NEGATIVE; kind++) {
      if (kind >= SEGMENTS_DECREASING && shapes[i].input.shape[0] == 0) continue;
      level first = at_least(p.level, i == 0 ? SMOKE : i < 3 ? STANDARD : FULL);
      submit(s, "segments", first, segmented(shapes[i], kind, i % 2 ? WF_I32 : WF_I64));
    }
  }
}

static void add_segment_operations(suite *s, wf_op op) {
  const wf_dtype types[] = {usual_dtype(op), WF_F16, WF_I8, WF_F64, WF_C64, WF_E5M2};
  for (int i = 0; i < COUNT_OF(types); i++) {
    if (!takes_input(op, types[i])) continue;
    check_case c = segmented(reduction(op, types[i], DENSE(6007), A0), SEGMENTS_POWER_LAW, WF_I64);
    level first = i == 0 ? FULL : one_in(8, (int)op * 8 + i, FULL);
    submit(s, "segments", first, c);
    c.segments = SEGMENTS_SHORT;
    submit(s, "segments", first, c);
    c.input = DENSE(2500, 3);
    c.segments = SEGMENTS_INNER;
    c.where = C_ORDER;
    c.fill = is_backward(op) ? FILL_PLAIN : FILL_SPECIAL;
    c.requests[0].skip_nan = !is_integral(c.dtype) && !is_backward(op);
    c.requests[0].has_initial = takes_initial(op);
    c.requests[0].initial = takes_initial(op) ? 3 : 0;
    c.scales = takes_scale(op) ? C_ORDER : ABSENT;
    submit(s, "segments", i == 0 && op % 2 == 0 ? FULL : EXHAUSTIVE, c);
  }
}

// Gives the case the options that a run may change, and that a finish applies.
static check_case with_arguments(check_case c) {
  request *r = c.requests;
  r->has_initial = takes_initial(r->op);
  r->initial = r->has_initial ? 3 : 0;
  r->correction = is_spread(r->op);
  r->scale = takes_scale(r->op) ? 0.75 : 0;
  return c;
}

static void add_plans_and_repeats(suite *s) {
  static const pairing pairings[] = {{WF_SUM, WF_F32, SMOKE},       {WF_SOFTMAX, WF_F32, STANDARD},
                                     {WF_VAR, WF_F16, FULL},        {WF_ARGMAX, WF_BF16, FULL},
                                     {WF_MEAN, WF_F64, EXHAUSTIVE}, {WF_MAX, WF_F32, EXHAUSTIVE}};
  for (int i = 0; i < COUNT_OF(pairings); i++) {
    pairing p = pairings[i];
    for (int kind = 0; kind < PROBES + 3; kind++) {
      check_case c = kind < PROBES ? probing(p.op, p.dtype, (probe)kind)
                                   : reduction(p.op, p.dtype, DENSE(5, 120001), A0 << kind % 2);
      if (kind == PROBES + 2)
        c = segmented(probing(p.op, p.dtype, PROBE_SPLIT_ROW), SEGMENTS_ONE_HUGE, WF_I64);
      level first = at_least(p.level, kind == PROBE_SPLIT_ROW ? SMOKE
                                      : kind < PROBES         ? STANDARD
                                                              : FULL);
      c = with_arguments(c);
      c.route = BY_REPEATS;
      c.fill = p.op == WF_MAX ? FILL_SUBNORMAL : FILL_PLAIN;
      submit(s, "repeats", first, c);
      c.route = BY_PLAN;
      submit(s, "plans", first, c);
      c.input.misalignment = 1;
      c.requests[0].output = kind % 2 ? MISALIGNED : ABSENT;
      submit(s, "plans", first, c);
    }
  }
}

static void add_states(suite *s, wf_op op) {
  const wf_dtype types[] = {usual_dtype(op), WF_BF16, WF_I64, WF_C128, WF_E4M3FN};
  for (int i = 0; i < COUNT_OF(types); i++) {
    for (probe p = 0; p < PROBES && takes_input(op, types[i]); p++) {
      check_case c = with_arguments(probing(op, types[i], p));
      c.route = BY_STATES;
      bool is_common = op == WF_ARGMAX || op == WF_VAR || op == WF_SOFTMAX;
      level first = i > 0 || (p != PROBE_ROWS && !(is_common && p == PROBE_SCATTERED)) ? EXHAUSTIVE
                    : is_common && p == PROBE_ROWS                                     ? STANDARD
                    : op % 2 || is_common                                              ? FULL
                                                                                       : EXHAUSTIVE;
      if (i > 0 && (p == PROBE_SPLIT_ROW || p == PROBE_SPLIT_COLUMNS)) continue;
      submit(s, "states", first, c);
      c.fill = p % 2 && op != WF_PROD ? FILL_TIES : FILL_SPECIAL;
      submit(s, "states", first, c);
      c.where = C_ORDER;
      c.scales = takes_scale(op) ? C_ORDER : ABSENT;
      c.requests[0].scale = 0;
      submit(s, "states", EXHAUSTIVE, c);
    }
  }
}

static void add_exact_variants(suite *s, level first, check_case c) {
  check_case masked = c, sharded = c;
  masked.where = C_ORDER;
  masked.fill = FILL_SPECIAL;
  masked.requests[0].skip_nan = !is_integral(c.dtype);
  submit(s, "exact", first, with_arguments(masked));
  sharded.route = BY_STATES;
  if (has_states(c.requests[0].op)) submit(s, "exact", first, sharded);
  if (c.input.rank <= 2) submit(s, "exact", first, segmented(c, SEGMENTS_POWER_LAW, WF_I64));
}

static void add_exact(suite *s, wf_op op) {
  static const wf_dtype types[] = {WF_F32,  WF_BF16, WF_F16,    WF_F64, WF_C64,
                                   WF_C128, WF_I64,  WF_E4M3FN, WF_E5M2};
  static const filling rounded_fills[] = {FILL_PLAIN,   FILL_SPECIAL,   FILL_CANCELLING,
                                          FILL_HALFWAY, FILL_SUBNORMAL, FILL_HUGE,
                                          FILL_TIES};
  static const filling bounded_fills[] = {FILL_PLAIN, FILL_SPECIAL, FILL_OFFSET, FILL_CONSTANT};
  bool rounds_once = op == WF_SUM || op == WF_MEAN || op == WF_SUM_SQUARES;
  for (int i = 0; i < COUNT_OF(types); i++) {
    for (probe p = 0; p < PROBES && takes_input(op, types[i]); p++) {
      if (i > 0 && p != PROBE_ROWS && p != 1 + (op + (unsigned)i) % (PROBES - 1)) continue;
      check_case c = probing(op, types[i], p);
      c.requests[0].exact = true;
      level first = i == 0 && (op == WF_SUM || op == WF_ENTROPY || op == WF_LAYER_NORM_BACKWARD)
                        ? (p == PROBE_ROWS ? SMOKE : STANDARD)
                    : i == 0 && p == PROBE_ROWS
                        ? STANDARD
                        : one_in(3, ((int)op * 8 + i) * PROBES + (int)p, FULL);
      if (p == PROBE_ROWS || i == 0)
        add_exact_variants(s, i == 0 && p == PROBE_ROWS ? FULL : EXHAUSTIVE, c);
      int fills = is_integral(c.dtype) ? 2
                  : rounds_once        ? COUNT_OF(rounded_fills)
                                       : COUNT_OF(bounded_fills);
      for (int f = 0; f < fills; f++) {
        c.fill = rounds_once ? rounded_fills[f] : bounded_fills[f];
        submit(s, "exact", first, c);
      }
      static const filling ranges[] = {FILL_HUGE, FILL_TINY, FILL_OUTLIER, FILL_ANYTHING};
      for (int f = 0; f < COUNT_OF(ranges) && is_norm(op) && i < 4 && types[i] != WF_F16; f++) {
        c.fill = ranges[f];
        submit(s, "exact", at_least(first, STANDARD), c);
      }
    }
  }
}

static void add_users_fold(suite *s) {
  for (probe p = 0; p < PROBES; p++) {
    check_case c = probing(WF_FOLD, WF_I32, p);
    level first = p == PROBE_ROWS ? SMOKE : STANDARD;
    submit(s, "fold", first, c);
    c.route = p % 2 ? BY_PLAN : BY_STATES;
    submit(s, "fold", FULL, c);
    c.route = BY_CALL;
    c.where = C_ORDER;
    c.second = p % 2 ? PER_POSITION : FORTRAN_ORDER;
    submit(s, "fold", FULL, c);
    if (p != PROBE_SCATTERED) submit(s, "fold", FULL, segmented(c, SEGMENTS_POWER_LAW, WF_I32));
  }
}

void add_feature_cases(suite *s) {
  static const pairing segment_pairings[] = {{WF_SUM, WF_I32, SMOKE},
                                             {WF_SOFTMAX, WF_F32, STANDARD},
                                             {WF_ARGMAX, WF_BF16, FULL},
                                             {WF_MEAN, WF_F32, FULL}};
  add_several(s);
  add_users_fold(s);
  add_plans_and_repeats(s);
  for (int i = 0; i < COUNT_OF(segment_pairings); i++) add_segment_shapes(s, segment_pairings[i]);
  for (wf_op op = WF_SUM; op <= LAST_FOLDING_OP; op++) {
    if (is_builtin(op)) add_segment_operations(s, op);
    if (is_builtin(op) && has_states(op)) add_states(s, op);
    if (has_exact_mode(op)) add_exact(s, op);
  }
}
