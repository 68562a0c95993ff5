// The gradients of the plain reductions and of logsumexp.
#include "check/groups.h"

static void add_values(suite *s, level first, check_case c) {
  const filling fills[] = {FILL_PLAIN,    FILL_TIES, FILL_SPECIAL, FILL_OFFSET,
                           FILL_CONSTANT, FILL_HUGE, FILL_ANYTHING};
  for (int i = 0; i < COUNT_OF(fills); i++) {
    c.fill = fills[i];
    submit(s, "gradients", first, c);
  }
}

// Each number below VARIATIONS gives a case other options.
enum { VARIATIONS = 6 };
static check_case varied(check_case c, int number) {
  request *r = c.requests;
  if (number == 0) c.where = C_ORDER;
  if (number == 1) r->skip_nan = true;
  if (number == 2) r->output = IN_PLACE;
  if (number == 3) r->dtype = WF_F64;
  if (number < 4) return c;
  c.segments = number == 4 ? SEGMENTS_INNER : SEGMENTS_POWER_LAW;
  c.offsets_dtype = WF_I32;
  c.keying = number == 4 ? BY_OFFSETS : KEYS;
  return c;
}

static void add_request(suite *s, request r, int key) {
  const wf_dtype types[] = {WF_F32, WF_BF16, WF_F16, WF_F64};
  for (int t = 0; t < COUNT_OF(types); t++) {
    for (probe p = 0; p < PROBES; p++) {
      check_case c = probing(r.op, types[t], p);
      c.requests[0] = r;
      if (r.weighted) c.second = p % 2 ? PER_POSITION : C_ORDER, c.second_dtype = types[t];
      const int own = (key * COUNT_OF(types) + t) * PROBES + (int)p;
      const bool is_first = t == 0 && p == PROBE_ROWS;
      add_values(s,
                 is_first                    ? STANDARD
                 : t == 0 || p == PROBE_ROWS ? FULL
                                             : one_in(6, own, FULL),
                 c);
      if (p <= PROBE_COLUMNS && t < 2)
        for (int number = 0; number < VARIATIONS; number++)
          add_values(s, one_in(12, own * VARIATIONS + number, FULL), varied(c, number));
    }
  }
}

void add_gradient_cases(suite *s) {
  const request others[] = {
      {.op = WF_MAX_BACKWARD, .has_initial = true, .initial = 1},
      {.op = WF_ABSMIN_BACKWARD, .has_initial = true, .initial = -0.5},
      {.op = WF_VAR_BACKWARD, .correction = 1},
      {.op = WF_STD_BACKWARD, .correction = 5},
      {.op = WF_NORM_BACKWARD, .ord = 1},
      {.op = WF_NORM_BACKWARD, .ord = INFINITY},
      {.op = WF_LOGSUMEXP_BACKWARD, .scale = 0.75, .softcap = 3},
      {.op = WF_LOGSUMEXP_BACKWARD, .exact = true},
      {.op = WF_MEAN_BACKWARD, .exact = true},
      {.op = WF_SUM_SQUARES_BACKWARD, .exact = true},
      {.op = WF_ABSMAX_BACKWARD, .exact = true},
      {.op = WF_VAR_BACKWARD, .exact = true, .correction = 1},
      {.op = WF_STD_BACKWARD, .exact = true},
      {.op = WF_NORM_BACKWARD, .exact = true},
      {.op = WF_PROD_BACKWARD, .has_initial = true, .initial = -3},
      {.op = WF_SUM_BACKWARD, .weighted = true},
      {.op = WF_MEAN_BACKWARD, .weighted = true},
      {.op = WF_VAR_BACKWARD, .weighted = true, .correction = 0.5},
      {.op = WF_STD_BACKWARD, .weighted = true},
  };
  for (wf_op op = WF_SUM_BACKWARD; op <= WF_PROD_BACKWARD; op++)
    add_request(s, (request){.op = op}, (int)op);
  for (int i = 0; i < COUNT_OF(others); i++) add_request(s, others[i], i);
}
