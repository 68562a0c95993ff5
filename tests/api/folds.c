// Users' folds and several results from one read, on any device and through several skeletons.
#include "harness.h"

enum { ELEMENTS = 60000, MAX_SLICES = 600, BINS = 75 };

// The first axis counts the slices.
typedef struct {
  int64_t shape[2], strides[2];
} layout;

static const layout layouts[] = {
    {{60, 1000}, {1000, 1}}, {{600, 100}, {1, 600}}, {{1, ELEMENTS}, {0, 1}}};

static float xs[ELEMENTS];
static int16_t weights[ELEMENTS];
static uint8_t mask[ELEMENTS];
static void *x_data, *weight_data, *mask_data;

static wf_tensor view(const layout *l, void *data, wf_dtype dtype) {
  return (wf_tensor){
      .data = data, .dtype = dtype, .rank = 2, .shape = l->shape, .strides = l->strides};
}

static wf_tensor per_slice(const layout *l, wf_dtype dtype) {
  return (wf_tensor){
      .data = upload(NULL, (size_t)MAX_SLICES * 8), .dtype = dtype, .rank = 1, .shape = l->shape};
}

static int64_t at(const layout *l, int64_t slice, int64_t i) {
  return slice * l->strides[0] + i * l->strides[1];
}

static double result(const wf_tensor *output, int64_t slice) {
  union {
    float f32;
    int64_t i64;
  } value;
  size_t size = wf_dtype_size(output->dtype);
  OK(wf_device_read(device, output->data, (uint64_t)slice * size, &value, size));
  return output->dtype == WF_F32 ? value.f32 : (double)value.i64;
}

static int64_t best_but(const layout *l, int64_t slice, int64_t taken, const uint8_t *valid) {
  int64_t best = -1;
  for (int64_t i = 0; i < l->shape[1]; i++)
    if (i != taken && (!valid || valid[at(l, slice, i)]) &&
        (best < 0 || xs[at(l, slice, i)] > xs[at(l, slice, best)]))
      best = i;
  return best;
}

static void test_masked_min_argmax_var(const layout *l) {
  wf_tensor x = view(l, x_data, WF_F32), where = view(l, mask_data, WF_BOOL);
  wf_tensor outputs[] = {per_slice(l, WF_F32), per_slice(l, WF_I64), per_slice(l, WF_F32)};
  wf_options masked = {.where = &where};
  wf_result results[] = {{WF_MIN, &outputs[0], &masked},
                         {WF_ARGMAX, &outputs[1], &masked},
                         {WF_VAR, &outputs[2], &masked}};
  OK(wf_reduce_many(device, &x, WF_AXIS(1), results, 3, NULL));
  for (int64_t s = 0; s < l->shape[0]; s++) {
    double least = INFINITY, count = 0, sum = 0, squares = 0;
    for (int64_t i = 0; i < l->shape[1]; i++) {
      double value = xs[at(l, s, i)];
      if (!mask[at(l, s, i)]) continue;
      least = fmin(least, value);
      count++, sum += value, squares += value * value;
    }
    CHECK(result(&outputs[0], s) == least);
    CHECK(result(&outputs[1], s) == best_but(l, s, -1, mask));
    CLOSE(result(&outputs[2], s), squares / count - sum * sum / count / count, 1e-4);
  }
}

static void check_top_two(const layout *l, const wf_tensor *outputs) {
  for (int64_t s = 0; s < l->shape[0]; s++) {
    int64_t first = best_but(l, s, -1, NULL), second = best_but(l, s, first, NULL);
    CHECK(result(&outputs[0], s) == xs[at(l, s, first)] && result(&outputs[1], s) == first);
    CHECK(result(&outputs[2], s) == xs[at(l, s, second)] && result(&outputs[3], s) == second);
  }
}

// Two folds, one of them twice, and a built-in one share a kernel.
static void test_top_two_and_entropy(const layout *l, const wf_fold *top_two,
                                     const wf_fold *entropy) {
  wf_tensor x = view(l, x_data, WF_F32), outputs[7];
  for (int i = 0; i < 7; i++) outputs[i] = per_slice(l, i == 1 || i == 3 ? WF_I64 : WF_F32);
  float scales[] = {1, 0.25f};
  wf_result results[] = {
      {WF_FOLD, &outputs[4], &(wf_options){.fold = entropy, .params = &scales[0]}},
      {WF_FOLD, outputs, &(wf_options){.fold = top_two}},
      {WF_MAX, &outputs[6], NULL},
      {WF_FOLD, &outputs[5], &(wf_options){.fold = entropy, .params = &scales[1]}}};
  OK(wf_reduce_many(device, &x, WF_AXIS(1), results, 4, NULL));
  check_top_two(l, outputs);
  CHECK(result(&outputs[6], 0) == result(&outputs[0], 0));
  for (int k = 0; k < 2; k++)
    for (int64_t s = 0; s < l->shape[0]; s++) {
      double sum = 0, wanted = 0;
      for (int64_t i = 0; i < l->shape[1]; i++) sum += exp((double)scales[k] * xs[at(l, s, i)]);
      for (int64_t i = 0; i < l->shape[1]; i++) {
        double p = exp((double)scales[k] * xs[at(l, s, i)]) / sum;
        wanted -= p * log(p);
      }
      CLOSE(result(&outputs[4 + k], s), wanted, 2e-5);
    }
}

static void test_weighted_mean(const layout *l, const wf_fold *fold) {
  wf_tensor x = view(l, x_data, WF_F32), output = per_slice(l, WF_F32);
  wf_options options = {.fold = fold, .second = &TENSOR(weight_data, WF_I16, l->shape[1])};
  OK(wf_reduce(device, WF_FOLD, &x, WF_AXIS(1), &output, &options, NULL));
  for (int64_t s = 0; s < l->shape[0]; s++) {
    double total = 0, weight = 0;
    for (int64_t i = 0; i < l->shape[1]; i++)
      total += (double)xs[at(l, s, i)] * weights[i], weight += weights[i];
    CLOSE(result(&output, s), total / weight, 1e-5);
  }
}

static void test_300_byte_state(const layout *l, const wf_fold *histogram) {
  wf_tensor x = view(l, x_data, WF_F32), outputs[] = {per_slice(l, WF_I64), per_slice(l, WF_I64)};
  wf_options options = {.fold = histogram, .params = &(float){8}};
  wf_result_info info = {0};
  OK(wf_query(device, WF_FOLD, &x, WF_AXIS(1), WF_NO_DTYPE, &options, &info));
  CHECK(info.state_bytes == 300);
  OK(wf_reduce(device, WF_FOLD, &x, WF_AXIS(1), outputs, &options, NULL));
  for (int64_t s = 0; s < l->shape[0]; s++) {
    int64_t counts[BINS] = {0}, fullest = 0, checksum = 0;
    for (int64_t i = 0; i < l->shape[1]; i++) counts[(int)(xs[at(l, s, i)] * 8)]++;
    for (int64_t bin = 0; bin < BINS; bin++) {
      if (counts[bin] > counts[fullest]) fullest = bin;
      checksum += counts[bin] * (bin * bin + 1);
    }
    CHECK(result(&outputs[0], s) == fullest && result(&outputs[1], s) == checksum);
  }
}

static void test_shards(const wf_fold *top_two, const wf_fold *other) {
  const layout *l = &layouts[0];
  wf_options options = {.fold = top_two};
  wf_state states[2];
  const size_t bytes = (size_t)l->shape[0] * 24;
  for (int64_t i = 0; i < 2; i++) {
    wf_tensor half = view(l, x_data, WF_F32);
    half.shape = LIST(l->shape[0], 500);
    half.byte_offset = (uint64_t)i * 500 * sizeof(float);
    states[i] = (wf_state){.payload = upload(NULL, bytes), .payload_bytes = bytes};
    OK(wf_partial(device, WF_FOLD, &half, WF_AXIS(1), 0, &options,
                  &(wf_shard){LIST(0, i * 500), NULL}, &states[i], NULL));
  }
  REFUSED("other source", wf_merge(device, states, 2, &(wf_options){.fold = other}, states, NULL));
  OK(wf_merge(device, states, 2, &options, states, NULL));
  wf_tensor outputs[] = {per_slice(l, WF_F32), per_slice(l, WF_I64), per_slice(l, WF_F32),
                         per_slice(l, WF_I64)};
  OK(wf_finish(device, states, &options, outputs, NULL));
  check_top_two(l, outputs);
}

static void test_compile_error(void) {
  char *text = read_file("examples/folds/weighted_mean.fold", NULL),
       *use = strstr(text, "s.weight +="), place[32];
  CHECK(use);
  use[2] = 'h';
  int line = 1;
  for (const char *c = text; c < use; c++) line += *c == '\n';
  wf_fold *fold = NULL;
  OK(wf_fold_create(&(wf_fold_source){.name = "mine.fold", .text = text}, &fold));
  wf_tensor x = view(layouts, x_data, WF_F32), output = per_slice(layouts, WF_F32);
  FAILS(WF_COMPILE_ERROR, "height",
        wf_reduce(device, WF_FOLD, &x, WF_AXIS(1), &output, &(wf_options){.fold = fold}, NULL));
  snprintf(place, sizeof place,
           strstr(wf_last_error(), "mine.fold(") ? "mine.fold(%d)" : "mine.fold:%d:", line);
  CHECK(strstr(wf_last_error(), place));
  wf_fold_destroy(fold);
  free(text);
}

int main(int argc, char **argv) {
  open_device(argc, argv);
  for (int i = 0; i < ELEMENTS; i++) {
    xs[i] = (float)random_between(0, BINS * 8 - 1) / 64;
    weights[i] = (int16_t)random_between(1, 300);
    mask[i] = (uint8_t)random_between(0, 2);
  }
  x_data = upload(xs, sizeof xs);
  weight_data = upload(weights, sizeof weights);
  mask_data = upload(mask, sizeof mask);

  wf_fold *top_two = example_fold("top_two", 1), *entropy = example_fold("softmax_entropy", 1);
  wf_fold *weighted_mean = example_fold("weighted_mean", 2), *histogram = NULL;
  char *text = read_file("tests/api/data/large_state.fold", NULL);
  OK(wf_fold_create(&(wf_fold_source){.text = text,
                                      .constants = &(wf_constant){"BINS", "75"},
                                      .constant_count = 1},
                    &histogram));
  free(text);

  for (const layout *l = layouts; l < layouts + COUNT(layouts); l++) {
    test_masked_min_argmax_var(l);
    test_top_two_and_entropy(l, top_two, entropy);
    test_weighted_mean(l, weighted_mean);
    test_300_byte_state(l, histogram);
  }
  test_shards(top_two, weighted_mean);
  test_compile_error();
  wf_fold_destroy(top_two);
  wf_fold_destroy(entropy);
  wf_fold_destroy(weighted_mean);
  wf_fold_destroy(histogram);
  close_device();
}
