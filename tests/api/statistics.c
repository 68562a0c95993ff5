// The norms' `rstd` and `mean`, in each layout that has its own way to a slice's state.
#include "harness.h"

static const double eps = 1e-3;

typedef struct {
  int64_t outer, length, inner; // the middle axis is reduced
  bool masked, exact;
} problem;

static int64_t at(problem p, int64_t slice, int64_t i) {
  return (slice / p.inner * p.length + i) * p.inner + slice % p.inner;
}

static void check(wf_op op, problem p) {
  const int64_t slices = p.outer * p.inner, count = slices * p.length;
  const size_t bytes = (size_t)count * sizeof(float), slice_bytes = (size_t)slices * sizeof(float);
  float *values = malloc(bytes), *rstds = malloc(slice_bytes), *means = malloc(slice_bytes);
  bool *counts = malloc((size_t)count);
  for (int64_t slice = 0; slice < slices; slice++)
    for (int64_t i = 0; i < p.length; i++) {
      // Every fifth slice is constant.
      const int64_t noise = slice % 5 == 4 ? 0 : random_between(-1000, 1000);
      values[at(p, slice, i)] = (float)(1000 + slice) + (float)(noise * (1 + slice % 3)) / 256;
      counts[at(p, slice, i)] = !p.masked || (slice != 1 && i % 3 != 1);
    }
  const wf_tensor x = TENSOR(upload(values, bytes), WF_F32, p.outer, p.length, p.inner);
  const wf_tensor mask = TENSOR(upload(counts, (size_t)count), WF_BOOL, p.outer, p.length, p.inner);
  const wf_tensor rstd = TENSOR(upload(NULL, slice_bytes), WF_F32, p.outer, 1, p.inner);
  const wf_tensor mean = TENSOR(upload(NULL, slice_bytes), WF_F32, p.outer, p.inner);
  const bool centres = op == WF_LAYER_NORM;
  const wf_options options = {.eps = {WF_F64, .as.f64 = eps},
                              .where = p.masked ? &mask : NULL,
                              .exact = p.exact,
                              .rstd = &rstd,
                              .mean = centres ? &mean : NULL};
  OK(wf_reduce(device, op, &x, WF_AXIS(1), &x, &options, NULL));
  download(rstds, rstd.data, slice_bytes);
  download(means, mean.data, slice_bytes);
  for (int64_t slice = 0; slice < slices; slice++) {
    double sum = 0, squares = 0, n = 0;
    for (int64_t i = 0; i < p.length; i++)
      if (counts[at(p, slice, i)]) sum += values[at(p, slice, i)], n++;
    if (n == 0) {
      CHECK(isnan(rstds[slice]) && (!centres || isnan(means[slice])));
      continue;
    }
    for (int64_t i = 0; i < p.length; i++)
      if (counts[at(p, slice, i)])
        squares += pow(values[at(p, slice, i)] - (centres ? sum / n : 0), 2);
    CLOSE(rstds[slice], 1 / sqrt(squares / n + eps), 2e-5);
    if (centres) CLOSE(means[slice], sum / n, 1e-6);
  }
  free(values), free(rstds), free(means), free(counts);
}

static void test_refusals(void) {
  void *data = upload(NULL, 64), *other = upload(NULL, 64);
  const wf_tensor x = TENSOR(data, WF_F32, 2, 3), fits = TENSOR(other, WF_F32, 2);
  const wf_tensor column = TENSOR(data, WF_F32, 2, 1), nothing = TENSOR(data, WF_F32, 2, 0);
#define NORM(op, input, ...) \
  wf_reduce(device, op, input, WF_AXIS(1), input, &(wf_options){__VA_ARGS__}, NULL)
  REFUSED("rms_norm does not take", NORM(WF_RMS_NORM, &x, .mean = &fits));
  REFUSED("rstd has shape", NORM(WF_RMS_NORM, &x, .rstd = &TENSOR(other, WF_F32, 1)));
  REFUSED("rstd overlaps itself",
          NORM(WF_RMS_NORM, &x, .rstd = &(wf_tensor){other, 0, WF_F32, 1, LIST(2), LIST(0)}));
  REFUSED("rstd overlaps input", NORM(WF_RMS_NORM, &column, .rstd = &column));
  REFUSED("mean overlaps rstd", NORM(WF_LAYER_NORM, &x, .rstd = &fits, .mean = &fits));
  REFUSED("an empty axis", NORM(WF_RMS_NORM, &nothing, .rstd = &fits));
  REFUSED("segments", NORM(WF_RMS_NORM, &x, .rstd = &fits, .offsets = &TENSOR(other, WF_I32, 2)));
}

int main(int argc, char **argv) {
  open_device(argc, argv);
  const problem problems[] = {
      {37, 768, 1, false, false}, {2, 300000, 1, false, false}, {301, 5, 1, false, false},
      {3, 24, 64, false, false},  {1, 20000, 8, false, false},  {2, 700, 3, false, false},
      {19, 100, 1, true, false},  {19, 100, 1, false, true},    {1, 40, 8, true, true}};
  for (int i = 0; i < COUNT(problems); i++) check(WF_LAYER_NORM, problems[i]);
  check(WF_RMS_NORM, problems[0]);
  check(WF_RMS_NORM, problems[COUNT(problems) - 1]);
  test_refusals();
  close_device();
  return 0;
}
