// What a language model's sampler and loss ask of warpfold, on real logits of distilgpt2: the
// greedy token at each position, its probability, the log-likelihood of the text, and a drawn
// token. Usage: warpfold_demo [DEVICE]
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "staging.h"
#include "support.h"

#define SPELLING_BYTES 64
#define TIMED_SECONDS 0.2

// The token as quoted text, or its number.
static const char *spell(int64_t token, char text[static SPELLING_BYTES]) {
  FILE *file = fopen(DEMO_FOLDER "/spellings.tsv", "r");
  if (!file) die("cannot open " DEMO_FOLDER "/spellings.tsv");
  snprintf(text, SPELLING_BYTES, "#%lld", (long long)token);
  for (char line[SPELLING_BYTES], *tab; fgets(line, sizeof line, file);)
    if (strtoll(line, &tab, 10) == token)
      snprintf(text, SPELLING_BYTES, "%.*s", (int)strcspn(tab + 1, "\n"), tab + 1);
  fclose(file);
  return text;
}

static wf_tensor new_tensor(wf_device *device, wf_dtype dtype, int rank, const int64_t *shape) {
  wf_tensor tensor = {.dtype = dtype, .rank = rank, .shape = shape};
  size_t count = (size_t)(rank == 1 ? shape[0] : shape[0] * shape[1]);
  require_ok(wf_device_allocate(device, count * wf_dtype_size(dtype), &tensor.data));
  return tensor;
}

static void read_element(wf_device *device, const wf_tensor *tensor, int64_t at, void *to) {
  size_t size = wf_dtype_size(tensor->dtype);
  require_ok(wf_device_read(device, tensor->data, (uint64_t)at * size, to, size));
}

static void print_speed(wf_device *device, const wf_tensor *logits, const wf_result *result) {
  double started = seconds_now(), elapsed;
  int64_t calls = 0;
  do {
    for (int i = 0; i < 20; i++, calls++)
      require_ok(wf_reduce_many(device, logits, WF_AXIS(1), result, 1, NULL));
    require_ok(wf_device_wait(device, NULL));
    elapsed = seconds_now() - started;
  } while (elapsed < TIMED_SECONDS);
  double logit_count = (double)(logits->shape[0] * logits->shape[1]);
  printf("%-12s %8.1f microseconds a call, %.1f billion logits a second\n", wf_op_name(result->op),
         elapsed / (double)calls * 1e6, logit_count * (double)calls / elapsed * 1e-9);
}

// Each position is a request with a seed of its own. Its token is the same alone as in the batch.
static void print_draws(wf_device *device, const wf_tensor *logits, array *text) {
  int64_t positions = logits->shape[0], vocabulary = logits->shape[1];
  const int64_t one[] = {1};
  wf_tensor seeds = new_tensor(device, WF_I64, 1, logits->shape);
  wf_tensor tokens = new_tensor(device, WF_I64, 1, logits->shape);
  wf_tensor token = new_tensor(device, WF_I64, 1, one);
  for (int64_t at = 0; at < positions; at++)
    require_ok(wf_device_write(device, seeds.data, (uint64_t)at * sizeof at, &at, sizeof at));
  wf_options alone = {.temperature = {WF_F64, {.f64 = 0.8}},
                      .top_k = {WF_I64, {.i64 = 50}},
                      .top_p = {WF_F64, {.f64 = 0.9}}};
  wf_options batched = alone;
  batched.seeds = &seeds;
  require_ok(wf_reduce(device, WF_SAMPLE, logits, WF_AXIS(1), &tokens, &batched, NULL));

  printf("at temperature 0.8, with top_k 50 and top_p 0.9\n%-14s %-14s %8s %6s\n", "after",
         "drawn token", "in batch", "alone");
  for (int64_t at = 0; at < positions; at++) {
    wf_tensor row = {logits->data,  (uint64_t)(at * vocabulary) * wf_dtype_size(logits->dtype),
                     logits->dtype, 1,
                     &vocabulary,   NULL};
    alone.seed = (wf_scalar){WF_I64, {.i64 = at}};
    require_ok(wf_reduce(device, WF_SAMPLE, &row, WF_AXIS(0), &token, &alone, NULL));
    char given[SPELLING_BYTES], chosen[SPELLING_BYTES];
    int64_t drawn[2];
    read_element(device, &tokens, at, &drawn[0]);
    read_element(device, &token, 0, &drawn[1]);
    printf("%-14s %-14s %8lld %6lld\n", spell(integer_at(text, at), given), spell(drawn[0], chosen),
           (long long)drawn[0], (long long)drawn[1]);
  }
  putchar('\n');
  print_speed(device, logits, &(wf_result){WF_SAMPLE, &tokens, &batched});
  wf_device_free(device, seeds.data);
  wf_device_free(device, tokens.data);
  wf_device_free(device, token.data);
}

int main(int argc, char **argv) {
  wf_device_info info;
  wf_device *device = open_device(argc > 1 ? argv[1] : "auto", &info);
  array file, text;
  load_array(DEMO_FOLDER "/logits.npy", WF_NO_DTYPE, &file);
  load_array(DEMO_FOLDER "/tokens.npy", WF_NO_DTYPE, &text);
  staged on_device = {0};
  box whole = whole_box(&file.layout);
  stage(device, &file, &whole, &on_device);
  const wf_tensor *logits = &on_device.tensor;
  int64_t positions = logits->shape[0], vocabulary = logits->shape[1];

  wf_tensor greedy = new_tensor(device, WF_I64, 1, logits->shape);
  wf_tensor log_probabilities = new_tensor(device, WF_F32, 2, logits->shape);
  wf_result results[] = {{WF_ARGMAX, &greedy, NULL}, {WF_LOG_SOFTMAX, &log_probabilities, NULL}};
  require_ok(wf_reduce_many(device, logits, WF_AXIS(1), results, COUNT_OF(results), NULL));

  printf("distilgpt2's next-token logits, %lld x %lld in %s, on %s (%s)\n\n", (long long)positions,
         (long long)vocabulary, wf_dtype_name(logits->dtype), info.name, info.description);
  printf("%-14s %-14s %6s %12s\n", "after", "greedy token", "id", "probability");
  double log_likelihood = 0;
  for (int64_t at = 0; at < positions; at++) {
    char given[SPELLING_BYTES], chosen[SPELLING_BYTES];
    int64_t best;
    float log_probability;
    read_element(device, &greedy, at, &best);
    read_element(device, &log_probabilities, at * vocabulary + best, &log_probability);
    printf("%-14s %-14s %6lld %12.6f\n", spell(integer_at(&text, at), given), spell(best, chosen),
           (long long)best, expf(log_probability));
    if (at + 1 == positions) break;
    int64_t next = integer_at(&text, at + 1);
    read_element(device, &log_probabilities, at * vocabulary + next, &log_probability);
    log_likelihood += log_probability;
  }
  printf("\nlog-likelihood of the text: %.5f\n\n", log_likelihood);
  print_draws(device, logits, &text);
  for (int i = 0; i < COUNT_OF(results); i++) print_speed(device, logits, &results[i]);

  wf_device_free(device, greedy.data);
  wf_device_free(device, log_probabilities.data);
  unstage(device, &on_device);
  release_array(&file);
  release_array(&text);
  wf_device_close(device);
  return EXIT_SUCCESS;
}
