// fp8 has so few values that every one is tried: as an input, and as a result from either side.
#include "check/groups.h"

static void submit_in_both_modes(suite *s, level first, check_case c) {
  submit(s, "fp8", first, c);
  c.requests[0].exact = true;
  if (has_exact_mode(c.requests[0].op)) submit(s, "fp8", at_least(first, FULL), c);
}

static void add_inputs(suite *s, wf_op op, wf_dtype dtype) {
  const check_case cases[] = {
      reduction(op, dtype, DENSE(256, 1), A1),
      reduction(op, dtype, DENSE(256, 17), A1),
      reduction(op, dtype, DENSE(17, 256), A0),
      reduction(op, dtype, DENSE(5, 4099), A1),
  };
  for (int i = 0; i < COUNT_OF(cases); i++) {
    check_case c = cases[i];
    c.fill = FILL_EVERY_VALUE;
    c.requests[0].skip_nan = i == 3;
    bool is_common = op == WF_SUM || op == WF_ABSMAX;
    submit_in_both_modes(s, is_common ? STANDARD : one_in(8, (int)op * 4 + i, FULL), c);
  }
}

static void add_results(suite *s, wf_op op, wf_dtype result) {
  for (wf_dtype dtype = WF_BOOL; dtype <= LAST_KNOWN_DTYPE; dtype++) {
    int bytes = dtypes[dtype].bytes;
    if (rule_on_result(op, dtype, result) != MUST_WORK || (bytes > 2 && !is_float(dtype))) continue;
    check_case c = reduction(op, dtype, DENSE(bytes > 2 ? 3 * 256 : 1 << 8 * bytes, 1), A1);
    c.fill = bytes > 2 ? FILL_RESULT_TIES : FILL_EVERY_VALUE;
    c.requests[0].dtype = result;
    submit_in_both_modes(s,
                         op == WF_SUM && dtype == WF_F32 ? STANDARD
                         : op == WF_MAX                  ? FULL
                                                         : EXHAUSTIVE,
                         c);
  }
}

static void add_companions(suite *s, wf_op op, wf_dtype companion) {
  for (probe p = 0; p < PROBES; p++) {
    check_case c = probing(op, p % 2 ? WF_BF16 : WF_F32, p);
    c.second = p % 3 ? C_ORDER : PER_POSITION;
    c.scales = C_ORDER;
    c.second_dtype = companion;
    submit_in_both_modes(s, op == WF_SOFTMAX && p <= PROBE_COLUMNS ? FULL : EXHAUSTIVE, c);
  }
}

// Lengths around the vectors of the two reductions that quantisation needs most.
static void add_lengths(suite *s, wf_dtype dtype) {
  for (int64_t n = 15; n < 300000; n = 2 * n + 1 + n % 3) {
    for (int i = 0; i < 4; i++) {
      wf_op op = i & 1 ? WF_ABSMAX : WF_SUM;
      view v = misaligned(i & 2 ? DENSE(n / 8 + 1, 48) : DENSE(3, n), (int)(n % 5));
      submit(s, "fp8", FULL, reduction(op, dtype, v, i & 2 ? A0 : A1));
    }
  }
}

void add_fp8_cases(suite *s) {
  static const wf_op converting[] = {WF_MAX, WF_SUM, WF_MEAN, WF_NORM};
  for (wf_dtype dtype = WF_E4M3FN; dtype <= WF_E5M2; dtype++) {
    for (wf_op op = WF_SUM; op <= LAST_FOLDING_OP; op++) {
      if (is_builtin(op) && takes_input(op, dtype)) add_inputs(s, op, dtype);
      if (takes_scale(op)) add_companions(s, op, dtype);
    }
    for (int i = 0; i < COUNT_OF(converting); i++) add_results(s, converting[i], dtype);
    add_lengths(s, dtype);
  }
}
