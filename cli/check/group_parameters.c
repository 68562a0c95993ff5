// The gradients of a norm's weight and bias, which come with that of its input. A case's input is
// (rows, length, columns) in C order, and is normalised along the middle axis.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "check/groups.h"
#include "check/trial.h"
#include "random.h"

#define EPS 1e-3

enum { OF_INPUT, OF_WEIGHT, OF_BIAS, GRADIENTS };

// A sum, and the sum of its terms' magnitudes, which its error is measured against.
typedef struct {
  double value, size;
} sum;

static void add_term(sum *s, double term) { s->value += term, s->size += fabs(term); }

static double value_in(const operand *o, const unsigned char *memory, int64_t at) {
  const wf_dtype dtype = o->tensor.dtype;
  return load_number(dtype, memory + o->tensor.byte_offset + at * dtypes[dtype].bytes).real;
}

static double given(const operand *o, int64_t at) { return value_in(o, o->buffer->before, at); }

static bool add_random(trial *t, operand *o, const char *role, view v, double mean) {
  const wf_dtype dtype = t->c->dtype;
  if (!add_operand(t, o, role, dtype, v, false)) return false;
  for (int64_t i = 0; i < view_span(&v); i++)
    store_number(dtype, o->buffer->before + o->tensor.byte_offset + i * dtypes[dtype].bytes,
                 real_number(mean + random_between(&t->random, -2, 2)));
  return true;
}

// The slice whose elements lie `step` apart from `first` on.
static void expect_slice(const trial *t, int64_t first, int64_t step,
                         sum *const wanted[GRADIENTS]) {
  const int64_t length = t->c->input.shape[1];
  const double count = (double)length, centres = t->c->requests[0].op == WF_LAYER_NORM_BACKWARD;
  double mean = 0, squares = 0;
  for (int64_t i = 0; i < length; i++) mean += centres * given(&t->input, first + i * step) / count;
  for (int64_t i = 0; i < length; i++) squares += pow(given(&t->input, first + i * step) - mean, 2);
  const double inverse = 1 / sqrt(squares / count + EPS);
  double level = 0, slope = 0, largest = 0;
  for (int64_t i = 0, at = first; i < length; i++, at += step) {
    const double normalised = (given(&t->input, at) - mean) * inverse,
                 gradient = given(&t->second, at);
    const double weighted = gradient * given(&t->weight, i);
    level += centres * weighted / count;
    slope += weighted * normalised / count;
    largest = fmax(largest, fabs(weighted) * inverse);
    add_term(&wanted[OF_WEIGHT][i], gradient * normalised);
    add_term(&wanted[OF_BIAS][i], gradient);
  }
  for (int64_t i = 0, at = first; i < length; i++, at += step) {
    const double own = given(&t->second, at) * given(&t->weight, i) - level;
    wanted[OF_INPUT][at] =
        (sum){(own - slope * (given(&t->input, at) - mean) * inverse) * inverse, largest};
  }
}

static bool matches(trial *t, const operand *o, const sum *wanted) {
  const wf_dtype dtype = o->tensor.dtype;
  const double rounding = dtype == WF_BF16  ? 0x1p-8
                          : dtype == WF_F16 ? 0x1p-11
                                            : 0,
               bound = dtype == WF_F64 ? 1e-9 : 1e-4;
  for (int64_t i = 0; i < view_span(&o->view); i++) {
    const double got = value_in(o, o->buffer->after, i);
    if (!(fabs(got - wanted[i].value) <= bound * wanted[i].size + rounding * fabs(wanted[i].value)))
      return fail(t, "value %lld of %s is %.17g, expected %.17g", (long long)i, o->buffer->role,
                  got, wanted[i].value);
  }
  return true;
}

static wf_tensor placed(const operand *o, bool on_host) {
  wf_tensor tensor = o->tensor;
  if (on_host) tensor.data = o->buffer->before;
  return tensor;
}

static bool call(trial *t, int gradients, bool on_host) {
  const request *r = t->c->requests;
  const wf_tensor x = placed(&t->input, on_host), second = placed(&t->second, on_host),
                  weight = placed(&t->weight, on_host);
  wf_tensor out[GRADIENTS];
  for (int i = 0; i < gradients; i++) out[i] = placed(&t->outputs[i], on_host);
  const wf_options options = {.size = sizeof options,
                              .exact = r->exact,
                              .eps = {WF_F64, {.f64 = EPS}},
                              .second = &second,
                              .weight = &weight,
                              .weight_gradient = &out[OF_WEIGHT],
                              .bias_gradient = gradients > OF_BIAS ? &out[OF_BIAS] : NULL};
  return succeeded(t, wf_reduce(on_host ? t->cpu : t->device, r->op, &x, A1, out, &options, NULL),
                   "wf_reduce");
}

static bool run_parameters(trial *t) {
  const check_case *c = t->c;
  const int64_t rows = c->input.shape[0], length = c->input.shape[1], columns = c->input.shape[2];
  const int gradients = c->requests[0].op == WF_LAYER_NORM_BACKWARD ? GRADIENTS : OF_BIAS;
  const view parameter = DENSE(length, 1);
  const char *const roles[] = {"the input's gradient", "the weight's gradient",
                               "the bias's gradient"};
  bool ok = add_random(t, &t->input, "the input", c->input, 3) &&
            add_random(t, &t->second, "the result's gradient", c->input, 0.25) &&
            add_random(t, &t->weight, "the weight", parameter, 1);
  for (int i = 0; ok && i < gradients; i++)
    ok = add_operand(t, &t->outputs[i], roles[i], c->dtype,
                     i ? parameter : dense_view(3, c->input.shape), true);
  if (!ok || !upload(t) || !call(t, gradients, false) || !download(t)) return false;

  sum *const all = allocate_zeros((size_t)((rows * columns + 2) * length), sizeof *all);
  sum *const wanted[] = {all + 2 * length, all, all + length};
  for (int64_t slice = 0; slice < rows * columns; slice++)
    expect_slice(t, slice / columns * length * columns + slice % columns, columns, wanted);
  for (int i = 0; ok && i < gradients; i++) ok = matches(t, &t->outputs[i], wanted[i]);
  free(all);
  // The CPU's results go where the device's were before it ran.
  ok = ok && (!c->requests[0].exact || call(t, gradients, true));
  for (int i = 0; ok && i < gradients; i++) {
    buffer *b = t->outputs[i].buffer;
    b->first_free = t->outputs[i].tensor.byte_offset;
    b->free_bytes = (size_t)(view_span(&t->outputs[i].view) * dtypes[c->dtype].bytes);
    if (c->requests[0].exact &&
        memcmp(b->before + b->first_free, b->after + b->first_free, b->free_bytes) != 0)
      return fail(t, "%s has other bits than on the CPU", roles[i]);
  }
  return ok && nothing_else_written(t);
}

void add_parameter_cases(suite *s) {
  const view inputs[] = {DENSE(301, 256, 1),
                         DENSE(2000, 64, 1),
                         DENSE(45, 1000, 1),
                         DENSE(5, 40, 48),
                         misaligned(DENSE(90, 128, 1), 1),
                         DENSE(33, 523, 1),
                         DENSE(3, 40000, 1),
                         DENSE(700, 4096, 1),
                         DENSE(300, 8192, 1),
                         DENSE(20000, 96, 1)};
  const wf_dtype types[] = {WF_F32, WF_BF16, WF_F16, WF_F64};
  for (int i = 0; i < COUNT_OF(inputs); i++) {
    for (int number = 0; number < 4 * COUNT_OF(types); number++) {
      const request r = {.op = number % 2 ? WF_RMS_NORM_BACKWARD : WF_LAYER_NORM_BACKWARD,
                         .exact = number / 2 % 2};
      check_case c = {.dtype = types[number / 4], .input = inputs[i], .axes = A1, .requests = {r}};
      c.procedure = run_parameters;
      submit(s, "parameters",
             i == 0 && number == 0 ? SMOKE
             : i < 4 && number < 4 ? STANDARD
             : number < 8          ? FULL
                                   : one_in(3, i * 16 + number, FULL),
             c);
    }
  }
}
