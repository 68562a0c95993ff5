// Folds that `warpfold fold` wrote as C run with no compiler and no cache.
#define _DEFAULT_SOURCE
#include "../api/harness.h"

extern const void *const top_two_cpu, *const weighted_mean_cpu;

static wf_fold *create(const char *path, int inputs, const void *precompiled) {
  size_t size;
  char *text = read_file(path, &size);
  wf_fold *fold;
  OK(wf_fold_create(
      &(wf_fold_source){.name = path, .text = text, .inputs = inputs, .precompiled = precompiled},
      &fold));
  free(text);
  return fold;
}

static wf_status top_two(const wf_fold *fold, void *x, wf_dtype dtype, int64_t length,
                         int64_t at[2]) {
  uint64_t top[2];
  wf_tensor outputs[] = {SCALAR(&top[0], dtype), SCALAR(&at[0], WF_I64), SCALAR(&top[1], dtype),
                         SCALAR(&at[1], WF_I64)};
  return wf_reduce(device, WF_FOLD, &TENSOR(x, dtype, length), 1, outputs,
                   &(wf_options){.fold = fold}, NULL);
}

int main(int argc, char **argv) {
  setenv("WARPFOLD_CC", "no-such-compiler", 1);
  setenv("WARPFOLD_CACHE", "empty-cache", 1);
  open_device(1, argv);
  enum { LENGTH = 1000 };
  static float floats[LENGTH], weights[LENGTH];
  static int8_t bytes[LENGTH];
  static double doubles[LENGTH];
  floats[700] = 9, floats[31] = 5, weights[700] = 1, weights[31] = 3, bytes[999] = 2, bytes[5] = 1;

  int64_t at[2];
  wf_fold *fold = create("examples/folds/top_two.fold", 1, top_two_cpu);
  OK(top_two(fold, floats, WF_F32, LENGTH, at));
  CHECK(at[0] == 700 && at[1] == 31);
  OK(top_two(fold, bytes, WF_I8, LENGTH, at));
  CHECK(at[0] == 999 && at[1] == 5);
  FAILS(WF_UNAVAILABLE, "compiled ahead for f64", top_two(fold, doubles, WF_F64, LENGTH, at));

  char *source = NULL;
  REFUSED("C identifier", wf_fold_cpu_source(fold, "a b", (wf_dtype[]){WF_F32}, 1, &source));
  REFUSED("no wf_dtype", wf_fold_cpu_source(fold, "name", (wf_dtype[]){WF_NO_DTYPE}, 1, &source));
  CHECK(source == NULL);
  wf_fold_destroy(fold);

  fold = create("examples/folds/weighted_mean.fold", 2, weighted_mean_cpu);
  wf_options options = {.fold = fold, .second = &TENSOR(weights, WF_F32, LENGTH)};
  float narrow = 0;
  double wide = 0;
  OK(wf_reduce(device, WF_FOLD, &TENSOR(floats, WF_F32, LENGTH), 1, &SCALAR(&narrow, WF_F32),
               &options, NULL));
  OK(wf_reduce(device, WF_FOLD, &TENSOR(floats, WF_F32, LENGTH), 1, &SCALAR(&wide, WF_F64),
               &options, NULL));
  CHECK(narrow == 6 && wide == 6);
  wf_fold_destroy(fold);

  fold = create("examples/folds/top_two.fold", 1, weighted_mean_cpu);
  REFUSED("other text", top_two(fold, floats, WF_F32, 77, at));
  wf_fold_destroy(fold);
  close_device();
}
