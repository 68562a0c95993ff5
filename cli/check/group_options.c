// where, skip_nan, initial, last, correction, ord, scale, scales, bias, softcap, sink, bias_scale,
// weights, label_smoothing, eps and weight_offset.
#include <math.h>

#include "check/groups.h"

// One type of each kind and width that takes its own path.
static const wf_dtype sampled_types[] = {WF_F32, WF_I32,  WF_BF16,   WF_U8,  WF_F64,
                                         WF_C64, WF_BOOL, WF_E4M3FN, WF_E5M2};

// Rows and one more probe for the usual type, and a sample of the rest.
static level level_of(const check_case *c, probe p, int salt) {
  wf_op op = c->requests[0].op;
  int key = (((int)op * 16 + (int)c->dtype) * PROBES + (int)p) * 16 + salt;
  if (c->dtype != usual_dtype(op)) return one_in(25, key, FULL);
  if (p == PROBE_ROWS) return ((int)op + salt) % 4 == 0 ? STANDARD : FULL;
  return p == 1 + (op + (unsigned)salt) % (PROBES - 1) ? FULL : EXHAUSTIVE;
}

static void submit_filled(suite *s, const char *group, level first, check_case c, filling fill) {
  c.fill = fill;
  submit(s, group, first, c);
}

static void add_left_out(suite *s, check_case plain, probe p) {
  wf_op op = plain.requests[0].op;
  check_case c = plain;
  c.where = C_ORDER;
  submit(s, "where", level_of(&c, p, 0), c);
  if (is_integral(c.dtype) || is_backward(op)) return;
  c.requests[0].skip_nan = true;
  if (p == PROBE_ROWS) submit_filled(s, "where", level_of(&c, PROBE_COLUMNS, 1), c, FILL_SPECIAL);
  c.where = ABSENT;
  submit_filled(s, "skip_nan", level_of(&c, p, 2), c, FILL_SPECIAL);
}

static void add_initial(suite *s, check_case c, probe p) {
  static const double values[] = {0, 1, 14, 100, -13};
  wf_op op = c.requests[0].op;
  bool is_signed = dtypes[c.dtype].kind == KIND_SIGNED || !is_integral(c.dtype);
  int count = c.dtype == WF_BOOL ? 2 : is_signed && op != WF_ABSMIN && op != WF_ABSMAX ? 5 : 4;
  c.requests[0].has_initial = true;
  for (int i = 0; i < count; i++) {
    c.requests[0].initial = values[i];
    c.where = i % 2 ? C_ORDER : ABSENT;
    if (p == PROBE_ROWS || i == (int)(p + op) % count) submit(s, "initial", level_of(&c, p, 0), c);
  }
}

static void add_scaling(suite *s, check_case plain, probe p) {
  bool forward = !is_backward(plain.requests[0].op);
  check_case c = plain;
  c.requests[0].scale = p % 2 ? 0.3 : 2.7;
  submit(s, "scale", level_of(&c, p, 0), c);
  if (forward) submit_filled(s, "scale", level_of(&c, p, 0), c, FILL_OFFSET);
  c.requests[0].scale = 0x1.fp126;
  if (forward && p <= PROBE_COLUMNS) submit_filled(s, "scale", level_of(&c, p, 0), c, FILL_TIES);

  c = plain;
  c.scales = p == PROBE_SHORT_ROWS ? STEPPED : p == PROBE_SPLIT_ROW ? ONE_VALUE : C_ORDER;
  c.second_dtype = forward && p % 2 && c.dtype != WF_F32 ? WF_F32 : WF_NO_DTYPE;
  submit(s, "scales", level_of(&c, p, 4), c);
  if (!forward) return;
  c.second = p % 3 ? C_ORDER : PER_POSITION;
  c.where = C_ORDER;
  submit(s, "bias", level_of(&c, p, 5), c);
  c.scales = c.where = ABSENT;
  c.requests[0].scale = 0.7;
  submit(s, "bias", level_of(&c, p, 3), c);
  submit_filled(s, "bias", level_of(&c, p, 3), c, FILL_SPECIAL);
}

static void add_softcap(suite *s, check_case c, probe p) {
  c.requests[0].softcap = p % 2 ? 30 : 2.5;
  c.requests[0].scale = 1.5;
  for (int mode = 0; mode < 2; mode++) {
    c.requests[0].exact = mode;
    c.second = (p + (unsigned)mode) % 3 ? ABSENT : PER_POSITION;
    submit(s, "softcap", level_of(&c, p, 2 + mode), c);
    submit_filled(s, "softcap", level_of(&c, p, 2 + mode), c, FILL_SPECIAL);
  }
}

static void add_sinks(suite *s, check_case plain, probe p) {
  for (int mode = 0; mode < 2; mode++) {
    check_case c = plain;
    request *r = c.requests;
    r->exact = mode;
    r->has_sink = true;
    r->sink = p % 2 ? 6 : -1;
    submit(s, "sink", level_of(&c, p, 1 + mode), c);
    r->has_sink = false;
    r->scale = 0.75;
    c.sinks = p % 2 ? STEPPED : C_ORDER;
    submit_filled(s, "sink", level_of(&c, p, 2 + mode), c, FILL_OFFSET);
    submit_filled(s, "sink", level_of(&c, p, 3 + mode), c, FILL_SPECIAL);
    c.second = PER_POSITION;
    c.where = c.bias_scales = C_ORDER;
    submit(s, "bias_scale", level_of(&c, p, 4 + mode), c);
    c.where = c.bias_scales = c.sinks = ABSENT;
    r->bias_scale = -0.3;
    r->softcap = p % 2 ? 0 : 5;
    submit(s, "bias_scale", level_of(&c, p, 5 + mode), c);
  }
}

static void add_weights(suite *s, check_case plain, probe p) {
  static const wf_dtype types[] = {WF_F32, WF_BF16, WF_U8, WF_F32, WF_I16, WF_F16, WF_BOOL};
  static const filling fills[] = {FILL_OFFSET, FILL_SPECIAL, FILL_TIES, FILL_ANYTHING};
  for (int i = 0; i < 12; i++) {
    check_case c = plain;
    request *r = c.requests;
    const int turn = i / 2 + (int)p + (int)c.dtype;
    r->weighted = true;
    r->exact = i % 2;
    if (r->exact && is_spread(r->op) && c.dtype == WF_C128) continue; // which is refused
    if (i / 2 >= 1 && i / 2 <= COUNT_OF(fills)) c.fill = fills[i / 2 - 1];
    c.second = turn % 3 ? C_ORDER : PER_POSITION;
    c.second_dtype = types[turn % COUNT_OF(types)];
    if (turn % 4 == 1 && !is_complex(c.dtype))
      c.second_dtype = turn % 8 == 1 ? WF_F64 : is_double(c.dtype) ? WF_I64 : WF_F32;
    c.where = turn % 5 == 0 ? C_ORDER : ABSENT;
    r->skip_nan = c.fill == FILL_SPECIAL && turn % 2;
    r->has_empty = turn % 3 == 1;
    r->empty = 5;
    r->has_initial = r->op == WF_SUM && turn % 4 == 2;
    r->initial = r->has_initial ? 3 : 0;
    r->correction = is_spread(r->op) && turn % 2 ? 0.5 : 0;
    c.route = i / 2 == 5 ? BY_STATES : c.route;
    submit(s, "weights", i < 4 ? level_of(&c, p, 1 + i) : FULL, c);
    if (p > PROBE_COLUMNS || c.route == BY_STATES) continue;
    check_case cut = c;
    cut.scan = i % 4 < 2 ? SCAN : 0;
    cut.segments = cut.scan ? cut.segments : SEGMENTS_SHORT;
    cut.offsets_dtype = WF_I32;
    cut.keying = !cut.scan && turn % 2 ? KEYS : cut.keying;
    submit(s, "weights", i < 4 ? level_of(&c, p, 5 + i) : FULL, cut);
  }
}

static void add_norm_numbers(suite *s, check_case c, probe p) {
  request *r = c.requests;
  r->has_eps = true;
  r->weight_offset = r->op == WF_RMS_NORM || r->op == WF_RMS_NORM_BACKWARD;
  for (int i = 0; i < 4; i++) {
    r->eps = i % 2 ? 0 : 20;
    r->ord = !is_normalize(r->op) ? 0 : i < 2 ? 1 : INFINITY;
    if (i >= 2 && r->ord == 0) return;
    for (int mode = 0; mode < 2; mode++) {
      r->exact = mode;
      submit_filled(s, "eps", level_of(&c, p, i + mode), c, FILL_TIES);
      submit_filled(s, "eps", level_of(&c, p, i + mode), c, FILL_ANYTHING);
    }
  }
}

static void add_smoothing(suite *s, check_case c, probe p) {
  c.requests[0].smoothing = 0.1;
  c.requests[0].ignores_one = p % 2;
  for (int mode = 0; mode < 2; mode++) {
    c.requests[0].exact = mode;
    c.where = (p + (unsigned)mode) % 2 ? C_ORDER : ABSENT;
    submit(s, "smoothing", level_of(&c, p, 1 + mode), c);
    submit_filled(s, "smoothing", level_of(&c, p, 1 + mode), c, FILL_OFFSET);
  }
}

static void add_own_options(suite *s, check_case c, probe p) {
  request *r = c.requests;
  if (takes_initial(r->op)) add_initial(s, c, p);
  if (takes_scale(r->op)) add_scaling(s, c, p);
  if (takes_bias(r->op)) add_softcap(s, c, p);
  if (takes_weights(r->op)) add_weights(s, c, p);
  if (takes_sink(r->op)) add_sinks(s, c, p);
  if (is_norm(r->op)) add_norm_numbers(s, c, p);
  if (takes_labels(r->op)) add_smoothing(s, c, p);
  r->last = is_arg(r->op);
  for (filling fill = FILL_TIES; r->last && fill <= FILL_SPECIAL; fill++)
    submit_filled(s, "last", level_of(&c, p, 0), c, fill);
  static const double corrections[] = {1, 0.5, 5, 7};
  for (int i = 0; (is_spread(r->op)) && i < (p == PROBE_SHORT_ROWS ? 4 : 1); i++) {
    r->correction = corrections[i];
    submit(s, "correction", level_of(&c, p, 0), c);
  }
  static const double ords[] = {1, INFINITY, 2};
  for (int i = 0; r->op == WF_NORM && i < COUNT_OF(ords); i++) {
    r->ord = ords[i];
    submit(s, "ord", level_of(&c, p, 1), c);
    if (p == PROBE_ROWS) submit_filled(s, "ord", level_of(&c, p, 1), c, FILL_SPECIAL);
  }
}

// Masks and biases that lie otherwise than the input.
static void add_side_layouts(suite *s) {
  for (layout how = C_ORDER; how <= ONE_VALUE; how++) {
    for (probe p = 0; p < PROBES; p++) {
      level first = p <= PROBE_COLUMNS && (how == C_ORDER || how == PER_POSITION) ? STANDARD : FULL;
      check_case c = probing(WF_SUM, WF_F32, p);
      c.where = how;
      submit(s, "where-layouts", p == PROBE_ROWS && how == C_ORDER ? SMOKE : first, c);
      c.requests[0].op = WF_SOFTMAX;
      submit(s, "where-layouts", FULL, c);
      c.where = ABSENT;
      c.second = how;
      submit(s, "bias-layouts", p == PROBE_ROWS && how == C_ORDER ? SMOKE : first, c);
      c.requests[0].op = WF_SOFTMAX_BACKWARD;
      if (how <= MISALIGNED) submit(s, "gradient-layouts", FULL, c);
    }
  }
  for (int64_t n = 64; n <= 300000; n *= 4) {
    check_case c = reduction(WF_SOFTMAX, WF_BF16, DENSE(2, n + (n >> 8 & 1)), A1);
    c.where = c.scales = C_ORDER;
    c.second = PER_POSITION;
    submit(s, "bias-lengths", FULL, c);
    submit(s, "gradient-lengths", FULL, reduction(WF_LOG_SOFTMAX_BACKWARD, WF_F32, c.input, A1));
  }
}

void add_option_cases(suite *s) {
  for (wf_op op = WF_SUM; op <= LAST_FOLDING_OP; op++) {
    for (int i = 0; i < COUNT_OF(sampled_types); i++) {
      wf_dtype dtype = sampled_types[i];
      for (probe p = 0; p < PROBES && is_builtin(op) && takes_input(op, dtype); p++) {
        bool is_long = p == PROBE_SPLIT_ROW || p == PROBE_SPLIT_COLUMNS;
        if (is_long && dtype != usual_dtype(op) && (op + (unsigned)i) % 4) continue;
        add_left_out(s, probing(op, dtype, p), p);
        add_own_options(s, probing(op, dtype, p), p);
      }
    }
  }
  add_side_layouts(s);
}
