// Every operation, type, option and route drawn together, on values from the whole range.
#include <math.h>

#include "check/draw.h"
#include "check/fill.h"

#define LISTED_DRAWS 4000
#define MOST_RESULTS 4

static wf_dtype any_dtype(uint64_t *random) {
  return (wf_dtype)(WF_BOOL + random_below(random, LAST_KNOWN_DTYPE));
}

static wf_dtype any_float(uint64_t *random) {
  for (;;) {
    wf_dtype dtype = any_dtype(random);
    if (is_float(dtype)) return dtype;
  }
}

// Most of the library's paths belong to the operations that round, so those get half of the draws.
static wf_op any_operation(uint64_t *random, wf_dtype dtype) {
  for (bool must_round = chance(random, 2);;) {
    wf_op op = random_operation(random, dtype, LAST_FOLDING_OP);
    if (!must_round || has_exact_mode(op) || !has_states(op)) return op;
  }
}

static void choose_geometry(uint64_t *random, check_case *c) {
  if (chance(random, 8)) { // long enough to be split
    int64_t length = 4000 + random_below(random, 40000), others = 1 + random_below(random, 3);
    c->axes = WF_AXIS(random_below(random, 2));
    c->input = misaligned(c->axes == A0 ? DENSE(length, others) : DENSE(others, length),
                          (int)random_below(random, 4));
  } else if (chance(random, 30)) {
    c->input.shape[random_below(random, c->input.rank)] = 0;
  }
  if (!chance(random, 4)) return;
  c->axes = WF_AXIS(c->axes ? __builtin_ctzll(c->axes) : 0);
  c->segments = chance(random, 3)
                    ? SEGMENTS_PADDED
                    : (segmenting)(SEGMENTS_SHORT + random_below(random, SEGMENTS_NONE));
  c->offsets_dtype = chance(random, 2) ? WF_I32 : WF_I64;
}

static void choose_tensors(uint64_t *random, check_case *c) {
  if (chance(random, 3)) c->where = random_layout(random, ONE_VALUE);
  if (has_request(c, takes_scale) && chance(random, 3))
    c->scales = random_layout(random, ONE_VALUE);
  if (has_request(c, takes_second) || (has_request(c, takes_bias) && chance(random, 3)))
    c->second = random_layout(random, ONE_VALUE);
  if (has_request(c, takes_sink) && chance(random, 3))
    c->sinks = chance(random, 2) ? C_ORDER : STEPPED;
  if (has_request(c, takes_sink) && c->second && chance(random, 3)) c->bias_scales = C_ORDER;
  if ((c->second || c->scales || c->sinks) && is_float(c->dtype) && chance(random, 2))
    c->second_dtype = any_float(random);
}

// A value of an integer type that a double holds too.
static double any_whole_number(uint64_t *random, wf_dtype dtype) {
  bool is_signed = dtypes[dtype].kind == KIND_SIGNED;
  int most = dtype == WF_BOOL ? 1 : 8 * dtypes[dtype].bytes - is_signed;
  uint64_t value = random_bits(random) >> (63 - random_below(random, most < 53 ? most : 53));
  return (double)(is_signed && chance(random, 2) ? -(int64_t)value : (int64_t)value);
}

// Seldom a value of the dtype, though in its range.
static double any_real(uint64_t *random, wf_dtype dtype) {
  static const double specials[] = {0, -0.0, INFINITY, -INFINITY, NAN};
  if (chance(random, 8)) return specials[random_below(random, COUNT_OF(specials))];
  return ldexp(random_between(random, -1, 1), chance(random, 2) ? 2 : any_exponent(random, dtype));
}

static void choose_numbers(uint64_t *random, const check_case *c, request *r) {
  wf_dtype result = result_dtype(r, c->dtype);
  wf_dtype accumulator = is_double(c->dtype) || is_double(result) ? WF_F64 : WF_F32;
  bool compares_integers = is_integral(c->dtype) && r->op != WF_SUM && r->op != WF_PROD;
  r->has_initial = takes_initial(r->op) && chance(random, 2);
  if (r->has_initial)
    r->initial = compares_integers || is_integral(result) ? any_whole_number(random, c->dtype)
                                                          : any_real(random, accumulator);
  r->has_empty = !keeps_shape(r->op) && chance(random, 4);
  if (r->has_empty)
    r->empty = is_integral(result) ? any_whole_number(random, result) : any_real(random, result);
  if (is_spread(r->op) && chance(random, 2)) r->correction = (double)random_below(random, 25) / 8;
  if ((r->op == WF_NORM || is_normalize(r->op)) && chance(random, 2))
    r->ord = chance(random, 2) ? 1 : INFINITY;
  r->has_eps = is_norm(r->op) && chance(random, 2);
  if (r->has_eps && chance(random, 2)) r->eps = exp2((double)random_below(random, 250) - 125);
  if ((r->op == WF_RMS_NORM || r->op == WF_RMS_NORM_BACKWARD) && chance(random, 3))
    r->weight_offset = 1;
  if (takes_bias(r->op) && chance(random, 4))
    r->softcap =
        chance(random, 4) ? exp2(random_between(random, -60, 60)) : random_between(random, 1, 60);
  r->has_sink = takes_sink(r->op) && chance(random, 4);
  if (r->has_sink) r->sink = random_between(random, -20, 20);
  if (takes_sink(r->op) && chance(random, 4)) r->bias_scale = random_between(random, -2, 2);
  if (takes_labels(r->op) && chance(random, 3))
    r->smoothing = chance(random, 8) ? 1 : random_between(random, 0, 0.5);
  r->ignores_one = takes_labels(r->op) && chance(random, 4);
  if (!takes_scale(r->op) || c->scales || chance(random, 3)) return;
  r->scale = chance(random, 2) ? random_between(random, 0.05, 4)
                               : any_scale(random, accumulator, accumulator);
  if (chance(random, 16))
    r->scale = least_normal(accumulator) / (double)(1 + random_below(random, 64));
}

static void choose_options(uint64_t *random, const check_case *c, request *r) {
  for (int tries = chance(random, 2) && r->op != WF_FOLD ? 4 : 0; tries > 0 && !r->dtype; tries--) {
    wf_dtype result = any_dtype(random);
    if (rule_on_result(r->op, c->dtype, result) == MUST_WORK) r->dtype = result;
  }
  bool is_float_product = r->op == WF_PROD && !is_integral(result_dtype(r, c->dtype));
  r->exact = (!takes_second(r->op) || is_norm(r->op)) && !is_float_product &&
             chance(random, has_exact_mode(r->op) ? 2 : 8);
  r->skip_nan = chance(random, 3);
  r->last = is_arg(r->op) && chance(random, 2);
  r->unmasked = c->where && r != c->requests && chance(random, 4);
  r->output = chance(random, 2) ? ABSENT : random_layout(random, MISALIGNED);
  choose_numbers(random, c, r);
}

static bool reads_index(wf_op op) { return is_arg(op) || op == WF_FOLD || takes_labels(op); }

static void choose_order(uint64_t *random, check_case *c) {
  bool has_one_axis = __builtin_popcountll(c->axes & (WF_AXIS(c->input.rank) - 1)) == 1;
  if (has_one_axis && !has_request(c, keeps_shape) && chance(random, 3))
    c->scan = SCAN | 2 * (int)random_below(random, 4);
  else if (c->segments && chance(random, 2))
    c->keying = chance(random, 3) ? KEYS_PREPARED : KEYS_OF_ANY_TYPE;
}

static void choose_route(uint64_t *random, check_case *c) {
  request *r = c->requests;
  c->route = chance(random, 3) ? BY_CALL : (route)random_below(random, BY_STATES + 1);
  bool can_shard = !(c->segments && !c->keying && has_request(c, reads_index)) && !c->scan &&
                   c->keying != KEYS_PREPARED;
  for (int i = 0; i < request_count(c); i++) can_shard &= has_states(r[i].op);
  if (c->route == BY_STATES && !can_shard) c->route = BY_CALL;
  if (fills_shape(c, r->op) && !is_backward(r->op) && request_count(c) == 1 &&
      result_dtype(r, c->dtype) == c->dtype && !may_alias(&c->input) && chance(random, 3))
    r->output = IN_PLACE;
  if (c->segments || c->scan || view_volume(&c->input, c->axes) ||
      !view_volume(&c->input, ~c->axes))
    return;
  for (int i = 0; i < request_count(c); i++) c->refused |= fails_over_nothing(&r[i]);
}

check_case combined_case(uint64_t seed, int64_t draw) {
  int64_t call = draw / DRAWS_OF_A_CALL;
  uint64_t random = hash_bytes(random_bits(&seed), &call, sizeof call);
  wf_dtype dtype = chance(&random, 2) ? any_float(&random) : any_dtype(&random);
  wf_op op = dtype == WF_I32 && chance(&random, 3) ? WF_FOLD : any_operation(&random, dtype);
  check_case c = random_reduction(&random, op, dtype, chance(&random, 12) ? 100000 : 3000);
  c.second = ABSENT;
  int count = chance(&random, 4) ? 2 + (int)random_below(&random, MOST_RESULTS - 1) : 1;
  for (int i = 1; i < count; i++) c.requests[i].op = any_operation(&random, dtype);
  choose_geometry(&random, &c);
  choose_tensors(&random, &c);
  for (int i = 0; i < count; i++) choose_options(&random, &c, &c.requests[i]);
  choose_order(&random, &c);
  choose_route(&random, &c);
  c.fill = (filling)(FILL_ANY_SIZE + draw % DRAWS_OF_A_CALL);
  append(c.name, sizeof c.name, "%lld/", (long long)draw);
  return c;
}

void add_combined_cases(suite *s) {
  for (int64_t i = 0; i < LISTED_DRAWS; i++) {
    int64_t draw = i * DRAWS_OF_A_CALL + i % DRAWS_OF_A_CALL;
    submit(s, "combined", i < 60 ? FULL : EXHAUSTIVE, combined_case(suite_seed(s), draw));
  }
}
