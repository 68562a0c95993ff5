// Scans and groups, over the geometries that reach each way of computing them. The group `combined`
// draws them with all other options.
#include "check/groups.h"

typedef struct geometry {
  view input;
  wf_axes axes;
  level level;
} geometry;

static const pairing pairings[] = {
    {WF_SUM, WF_F32, SMOKE},      {WF_ARGMAX, WF_F32, STANDARD}, {WF_LOGSUMEXP, WF_BF16, STANDARD},
    {WF_FOLD, WF_I32, STANDARD},  {WF_VAR, WF_F32, FULL},        {WF_SUM, WF_I8, FULL},
    {WF_SUM, WF_F64, FULL},       {WF_MAX, WF_F16, EXHAUSTIVE},  {WF_SUM, WF_C64, EXHAUSTIVE},
    {WF_SUM, WF_I32, EXHAUSTIVE}, {WF_MEAN, WF_F32, EXHAUSTIVE}, {WF_SUM, WF_BF16, EXHAUSTIVE}};

static void add_scans(suite *s, pairing p, geometry g) {
  level first = at_least(p.level, g.level),
        further = at_least(first, p.level == SMOKE ? STANDARD : EXHAUSTIVE);
  check_case c = reduction(p.op, p.dtype, g.input, g.axes);
  c.scan = SCAN;
  submit(s, "scans", first, c);
  c.fill = FILL_CONSTANT; // whose rounding errors all go one way
  c.route = BY_REPEATS;
  submit(s, "scans", at_least(first, STANDARD), c);
  c.fill = FILL_SPECIAL;
  c.route = BY_PLAN;
  c.scan = SCAN | SCAN_EXCLUSIVE | SCAN_REVERSE;
  if (result_dtype(c.requests, c.dtype) == c.dtype) c.requests[0].output = IN_PLACE;
  submit(s, "scans", further, c);
  c = reduction(p.op, p.dtype, g.input, g.axes);
  c.offsets_dtype = WF_I32;
  for (c.segments = SEGMENTS_SHORT; c.segments <= SEGMENTS_NEGATIVE; c.segments++) {
    c.scan = c.segments % 2 ? SCAN : SCAN | SCAN_REVERSE;
    if (!has_bad_offsets(&c) || view_volume(&c.input, c.axes) > 2)
      submit(s, "scans", at_least(further, c.segments == SEGMENTS_SHORT ? SMOKE : FULL), c);
  }
}

static void add_groups(suite *s, pairing p, geometry g) {
  check_case c = reduction(p.op, p.dtype, g.input, g.axes);
  c.offsets_dtype = WF_I32;
  for (c.segments = SEGMENTS_SHORT; c.segments <= SEGMENTS_NONE; c.segments++) {
    bool is_main = c.segments == SEGMENTS_SHORT || c.segments == SEGMENTS_LONG;
    level first = at_least(at_least(p.level, g.level), is_main            ? SMOKE
                                                       : p.level == SMOKE ? FULL
                                                                          : EXHAUSTIVE);
    check_case own = c;
    own.keying = KEYS;
    submit(s, "groups", first, own);
    own.fill = FILL_CONSTANT;
    own.route = BY_REPEATS;
    submit(s, "groups", at_least(first, STANDARD), own);
    own.fill = FILL_SPECIAL;
    own.route = BY_STATES;
    submit(s, "groups", at_least(first, p.level == SMOKE ? FULL : EXHAUSTIVE), own);
    own.keying = KEYS_PREPARED;
    own.route = BY_PLAN;
    submit(s, "groups", at_least(first, p.level == SMOKE ? STANDARD : FULL), own);
  }
}

void add_ordered_cases(suite *s) {
  const geometry geometries[] = {
      {DENSE(70003), A0, SMOKE},
      {DENSE(1500, 64), A0, SMOKE},
      {DENSE(21, 523), A1, STANDARD},
      {DENSE(601, 16), A1, STANDARD},
      {DENSE(9001, 3), A0, FULL},
      {DENSE(40, 3000), A0, FULL},
      {DENSE(3, 40000), A1, FULL},
      {DENSE(1200000), A0, FULL},
      {reversed(sliced(DENSE(7, 500, 27), 2, 13, 2), A1), A1, FULL},
      {misaligned(DENSE(14, 20000), 1), A1, EXHAUSTIVE},
      {DENSE(30000, 20), A0, EXHAUSTIVE},
      {DENSE(5, 1), A1, EXHAUSTIVE},
      {DENSE(0, 4), A0, FULL},
  };
  for (const geometry *g = geometries; g < geometries + COUNT_OF(geometries); g++) {
    int count = view_volume(&g->input, WF_ALL_AXES) > 200000 ? 2 : COUNT_OF(pairings);
    for (int i = 0; i < count; i++) {
      add_scans(s, pairings[i], *g);
      add_groups(s, pairings[i], *g);
    }
    add_groups(s, (pairing){WF_SOFTMAX, WF_F32, STANDARD}, *g);
  }
}
