// The gradients of a norm's weight and bias, by the fused way and by the other.
#include "harness.h"

static const double eps = 2;

typedef struct {
  int64_t outer, length, inner; // the middle axis is reduced
  bool masked, exact;
  bool by_outer; // the parameters vary along the first axis, and not along the middle one
  bool fuses, by_rstd;
} problem;

typedef struct {
  problem p;
  int64_t count, parameters;
  float *x, *gradient, *weight;
  bool *counts;
} inputs;

static int64_t at(problem p, int64_t slice, int64_t i) {
  return (slice / p.inner * p.length + i) * p.inner + slice % p.inner;
}

static int64_t parameter_of(problem p, int64_t slice, int64_t i) {
  return p.by_outer ? slice / p.inner : i;
}

static float random_real(void) { return (float)random_between(-1000, 1000) / 256; }

static inputs make_inputs(problem p) {
  inputs in = {
      .p = p, .count = p.outer * p.length * p.inner, .parameters = p.by_outer ? p.outer : p.length};
  in.x = malloc((size_t)in.count * sizeof(float));
  in.gradient = malloc((size_t)in.count * sizeof(float));
  in.weight = malloc((size_t)in.parameters * sizeof(float));
  in.counts = malloc((size_t)in.count);
  for (int64_t i = 0; i < in.count; i++) {
    in.counts[i] = !p.masked || i % 3 != 1;
    in.x[i] = in.counts[i] ? 30000 + random_real() : NAN;
    in.gradient[i] = in.counts[i] ? random_real() : NAN;
  }
  for (int64_t i = 0; i < in.parameters; i++) in.weight[i] = random_real();
  return in;
}

// Adds a slice's terms to the sums of the weight and of the bias, and checks its input's gradient.
static void check_slice(const inputs *in, bool centres, int64_t slice, const float *of_x,
                        double *sums) {
  const problem p = in->p;
  double n = 0, mean = 0, squares = 0, level = 0, slope = 0;
  for (int64_t i = 0; i < p.length; i++)
    if (in->counts[at(p, slice, i)]) mean += centres ? in->x[at(p, slice, i)] : 0, n++;
  mean /= n;
  for (int64_t i = 0; i < p.length; i++)
    if (in->counts[at(p, slice, i)]) squares += pow(in->x[at(p, slice, i)] - mean, 2);
  const double rstd = 1 / sqrt(squares / n + eps);
  for (int pass = 0; pass < 2; pass++)
    for (int64_t i = 0; i < p.length; i++) {
      const int64_t here = at(p, slice, i), parameter = parameter_of(p, slice, i);
      if (!in->counts[here]) continue;
      const double y = (in->x[here] - mean) * rstd,
                   own = (double)in->gradient[here] * in->weight[parameter];
      if (pass == 1) {
        CHECK(fabs(of_x[here] - (own - level - slope * y) * rstd) <= 1e-4 * 16 * rstd);
        continue;
      }
      level += centres ? own / n : 0;
      slope += own * y / n;
      sums[parameter] += y * in->gradient[here];
      sums[in->parameters + parameter] += in->gradient[here];
    }
}

static void check(wf_op op, problem p) {
  const inputs in = make_inputs(p);
  const bool centres = op == WF_LAYER_NORM_BACKWARD;
  const size_t bytes = (size_t)in.count * sizeof(float),
               own_bytes = (size_t)in.parameters * sizeof(float);
  const wf_tensor x = TENSOR(upload(in.x, bytes), WF_F32, p.outer, p.length, p.inner);
  const wf_tensor gradient = TENSOR(upload(in.gradient, bytes), WF_F32, p.outer, p.length, p.inner);
  const wf_tensor mask =
      TENSOR(upload(in.counts, (size_t)in.count), WF_BOOL, p.outer, p.length, p.inner);
  const wf_tensor weight = TENSOR(upload(in.weight, own_bytes), WF_F32, p.by_outer ? p.outer : 1,
                                  p.by_outer ? 1 : p.length, 1);
  wf_tensor written[] = {weight, weight};
  for (int i = 0; i < 2; i++) written[i].data = upload(NULL, own_bytes);
  const wf_scalar given_eps = {WF_F64, .as.f64 = eps};
  const wf_tensor rstd = TENSOR(upload(NULL, bytes), WF_F32, p.outer, p.inner);
  if (p.by_rstd)
    OK(wf_reduce(device, centres ? WF_LAYER_NORM : WF_RMS_NORM, &x, WF_AXIS(1),
                 &TENSOR(upload(NULL, bytes), WF_F32, p.outer, p.length, p.inner),
                 &(wf_options){.eps = given_eps, .rstd = &rstd}, NULL));
  const wf_options options = {.eps = p.by_rstd ? (wf_scalar){0} : given_eps,
                              .saved_rstd = p.by_rstd ? &rstd : NULL,
                              .second = &gradient,
                              .weight = &weight,
                              .where = p.masked ? &mask : NULL,
                              .exact = p.exact,
                              .weight_gradient = &written[0],
                              .bias_gradient = centres ? &written[1] : NULL};
  wf_plan *plan;
  OK(wf_plan_create(device, &x, WF_AXIS(1), &(wf_result){op, &gradient, &options}, 1, &plan));
  CHECK((strstr(wf_plan_describe(plan), "parameter_gradient") == NULL) == p.fuses);
  wf_plan_destroy(plan);
  OK(wf_reduce(device, op, &x, WF_AXIS(1), &gradient, &options, NULL));

  float *of_x = malloc(bytes), *got = malloc(own_bytes);
  double *sums = calloc(2 * (size_t)in.parameters, sizeof *sums);
  download(of_x, gradient.data, bytes);
  for (int64_t slice = 0; slice < p.outer * p.inner; slice++)
    check_slice(&in, centres, slice, of_x, sums);
  for (int kind = 0; kind <= centres; kind++) {
    download(got, written[kind].data, own_bytes);
    for (int64_t i = 0; i < in.parameters; i++)
      CHECK(fabs(got[i] - sums[kind * in.parameters + i]) <= 1e-4 * 8);
  }
  free(of_x), free(got), free(sums), free(in.x), free(in.gradient), free(in.weight),
      free(in.counts);
}

#define BACKWARD(op, input, ...) \
  wf_reduce(device, op, input, WF_AXIS(1), input, &(wf_options){.second = input, __VA_ARGS__}, NULL)

static void test_no_slices(void) {
  const wf_tensor x = TENSOR(NULL, WF_F32, 0, 3), written = TENSOR(upload(NULL, 12), WF_F32, 3);
  OK(BACKWARD(WF_RMS_NORM_BACKWARD, &x, .weight_gradient = &written));
  float got[3];
  download(got, written.data, sizeof got);
  CHECK(got[0] == 0 && got[1] == 0 && got[2] == 0);
}

static void test_refusals(void) {
  void *data = upload(NULL, 64), *other = upload(NULL, 64);
  const wf_tensor x = TENSOR(data, WF_F32, 2, 3), fits = TENSOR(other, WF_F32, 3);
  REFUSED("does not take", BACKWARD(WF_RMS_NORM_BACKWARD, &x, .bias_gradient = &fits));
  REFUSED("does not broadcast",
          BACKWARD(WF_RMS_NORM_BACKWARD, &x, .weight_gradient = &TENSOR(other, WF_F32, 2)));
  REFUSED("overlaps itself",
          BACKWARD(WF_RMS_NORM_BACKWARD, &x,
                   .weight_gradient = &(wf_tensor){other, 0, WF_F32, 1, LIST(3), LIST(0)}));
  REFUSED("weight_gradient overlaps weight",
          BACKWARD(WF_RMS_NORM_BACKWARD, &x, .weight = &fits, .weight_gradient = &fits));
  REFUSED("segments", BACKWARD(WF_RMS_NORM_BACKWARD, &x, .weight_gradient = &fits,
                               .offsets = &TENSOR(other, WF_I32, 2)));
}

int main(int argc, char **argv) {
  open_device(argc, argv);
  const problem problems[] = {
      {.outer = 301, .length = 764, .inner = 1, .fuses = true},
      {.outer = 700, .length = 64, .inner = 1, .fuses = true, .by_rstd = true},
      {.outer = 3, .length = 24, .inner = 64, .by_rstd = true},
      {.outer = 19, .length = 100, .inner = 1, .exact = true, .by_rstd = true},
      {.outer = 5, .length = 40, .inner = 8, .masked = true, .by_outer = true}};
  for (int i = 0; i < COUNT(problems); i++) check(WF_LAYER_NORM_BACKWARD, problems[i]);
  check(WF_RMS_NORM_BACKWARD, problems[1]);
  check(WF_RMS_NORM_BACKWARD, problems[COUNT(problems) - 1]);
  test_no_slices();
  test_refusals();
  close_device();
  return 0;
}
