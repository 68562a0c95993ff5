// top_k, the quantiles and sample, over the geometries that reach each way of selecting.
#include "check/groups.h"
#include "check/selection.h"
#include "random.h"

typedef struct geometry {
  view input;
  wf_axes axes;
  level level;
} geometry;

static void submit_selection(suite *s, level first, check_case c) {
  request *r = c.requests;
  int64_t length = view_volume(&c.input, c.axes);
  if (r->op == WF_TOP_K) r->picks = lesser(r->picks, length);
  if (r->op == WF_SAMPLE && !is_float(c.dtype)) return;
  if (r->op != WF_TOP_K && r->op != WF_SAMPLE && is_integral(c.dtype) && dtypes[c.dtype].bytes < 8)
    r->dtype = WF_F32;
  c.procedure = run_selection;
  submit(s, "selection", first, c);
}

static const request requests[] = {
    {WF_TOP_K, .picks = 8},
    {.op = WF_MEDIAN},
    {WF_SAMPLE, .temperature = 0.8, .top_p = 0.9, .min_p = 0.001, .picks = 50, .per_slice = true,
     .has_log_probability = true},
    {WF_SAMPLE, .temperature = 1, .top_p = 1},
    {WF_TOP_K, .picks = 1000000, .output = REVERSED},
    {WF_QUANTILE, .picks = 40},
    {WF_TOP_K, .picks = 1, .smallest = true},
    {WF_TOP_K, .picks = 50, .output = FORTRAN_ORDER},
    {WF_TOP_K, .picks = 700, .smallest = true},
    {WF_TOP_K, .picks = 5000, .dtype = WF_F32, .has_empty = true, .empty = 3},
    {WF_QUANTILE, .method = WF_NEAREST, .has_empty = true, .empty = 3},
    {WF_QUANTILE, .picks = 3, .method = WF_MIDPOINT, .output = FORTRAN_ORDER},
    {WF_QUANTILE, .picks = 7, .method = WF_HIGHER, .dtype = WF_BF16},
    {WF_QUANTILE, .picks = 2, .method = WF_LOWER},
    {WF_SAMPLE, .temperature = 2, .top_p = 0.3},
    {WF_SAMPLE, .temperature = 0.7, .top_p = 0.95, .has_log_probability = true},
    {WF_SAMPLE, .temperature = 1, .top_p = 1, .min_p = 0.2, .dtype = WF_I32},
    {WF_SAMPLE, .temperature = 3, .top_p = 0.8, .picks = 5000},
    {WF_SAMPLE, .temperature = 1, .top_p = 1, .picks = 20, .has_log_probability = true},
    {WF_SAMPLE, .temperature = 0, .top_p = 1},
};
enum { MAIN_REQUESTS = 3, USUAL_REQUESTS = 6 };

static check_case selecting(request r, wf_dtype dtype, geometry g, filling fill) {
  return (check_case){
      .input = g.input, .axes = g.axes, .dtype = dtype, .fill = fill, .requests = {r}};
}

static void add_random_selections(suite *s, const geometry *geometries, int count,
                                  const filling *fillings, int kinds) {
  uint64_t random = suite_seed(s);
  for (int i = 0; i < 1500; i++) {
    request r = requests[random_below(&random, COUNT_OF(requests))];
    geometry g = geometries[random_below(&random, count)];
    if (i % 2)
      g = (geometry){DENSE(1 + random_below(&random, 9),
                           1 + random_below(&random, 2 << random_below(&random, 15))),
                     A1, SMOKE};
    wf_dtype dtype = (wf_dtype)(1 + random_below(&random, LAST_KNOWN_DTYPE));
    if (is_complex(dtype) || (r.op == WF_SAMPLE && !is_float(dtype)))
      dtype = i % 3 ? WF_F32 : WF_BF16;
    if (r.op == WF_TOP_K && i % 3 == 0)
      r.picks = 1 + random_below(&random, 2 << random_below(&random, 13));
    r.skip_nan = random_below(&random, 4) == 0;
    check_case c = selecting(r, dtype, g, fillings[random_below(&random, kinds)]);
    c.where = (layout[]){ABSENT, ABSENT, C_ORDER, PER_POSITION}[random_below(&random, 4)];
    if (r.op == WF_SAMPLE && random_below(&random, 3) == 0) c.second = PER_POSITION;
    submit_selection(s, i < 12 ? STANDARD : i < 120 ? FULL : EXHAUSTIVE, c);
  }
}

void add_selection_cases(suite *s) {
  const geometry geometries[] = {
      {DENSE(150, 9), A1, SMOKE},
      {DENSE(21, 256), A1, SMOKE},
      {DENSE(1, 70003), A1, SMOKE},
      {DENSE(365, 19), A0, STANDARD},
      {DENSE(15, 4096), A1, STANDARD},
      {DENSE(32, 70), A0, FULL},
      {DENSE(9, 1023), A1, FULL},
      {DENSE(3, 50257), A1, FULL},
      {DENSE(5000, 35), A0, FULL},
      {DENSE(600000), A0, FULL},
      {reversed(sliced(DENSE(7, 5, 6, 270), 3, 130, 2), A0), A0 | A3, FULL},
      {sliced(DENSE(4, 30, 704), 2, 640, 1), A1 | A2, EXHAUSTIVE},
      {fortran_view(2, (int64_t[]){300, 70}), A0 | A1, EXHAUSTIVE},
      {broadcast(DENSE(3, 2000), A1), A1, EXHAUSTIVE},
      {misaligned(DENSE(2, 20000), 1), A1, EXHAUSTIVE},
      {DENSE(5, 1), A1, EXHAUSTIVE},
      {DENSE(5, 0), A1, FULL},
  };
  static const filling fillings[] = {
      FILL_PLAIN,   FILL_TIES,   FILL_SPECIAL, FILL_CONSTANT,  FILL_ASCENDING,  FILL_DESCENDING,
      FILL_OUTLIER, FILL_OFFSET, FILL_HUGE,    FILL_SUBNORMAL, FILL_MIXED_SIZES};
  // Other values cost a GPU no more compiling.
  for (const geometry *g = geometries; g < geometries + COUNT_OF(geometries); g++)
    for (int i = 0; i < COUNT_OF(requests); i++)
      for (int f = 0; f < (view_volume(&g->input, WF_ALL_AXES) > 200000 ? 2 : COUNT_OF(fillings));
           f++) {
        level by_request = i < MAIN_REQUESTS    ? SMOKE
                           : i < USUAL_REQUESTS ? STANDARD
                           : g->level < FULL    ? FULL
                                                : EXHAUSTIVE;
        level by_values = f == 0               ? SMOKE
                          : f < 4              ? STANDARD
                          : i < USUAL_REQUESTS ? FULL
                                               : EXHAUSTIVE;
        submit_selection(s, at_least(g->level, at_least(by_request, by_values)),
                         selecting(requests[i], WF_F32, *g, fillings[f]));
      }
  submit_selection(s, SMOKE,
                   selecting(requests[MAIN_REQUESTS + 1], WF_F32, geometries[2], FILL_PLAIN));
  add_random_selections(s, geometries, COUNT_OF(geometries), fillings, COUNT_OF(fillings));
}
