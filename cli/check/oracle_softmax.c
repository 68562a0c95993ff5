// logsumexp, the softmaxes and their gradients.
#include "check/oracle.h"

#include <math.h>

#define NEGLIGIBLE 1e-30

static double relative_bound(const slice *s) { return is_wide(s) ? 1e-12 : 2e-5; }

// In units of the scale, so that an offset which the inputs share cancels exactly.
static double logit(const slice *s, const item *it) {
  return it->second == 0 ? it->x.real : it->x.real + it->second / s->scale;
}

static slice_total gradient_total(const slice *s) {
  slice_total total = {0};
  wide_sum sum = {0};
  for (int64_t i = 0; i < s->count; i++) {
    double term = s->items[i].second;
    if (s->request->op == WF_SOFTMAX_BACKWARD) term *= s->items[i].x.real;
    wide_add(&sum, term);
    total.magnitude += fabs(term);
  }
  total.sum = wide_value(sum);
  return total;
}

slice_total total_of(const slice *s) {
  if (is_backward(s->request->op)) return gradient_total(s);
  slice_total total = {.peak = -INFINITY};
  for (int64_t i = 0; i < s->count; i++) {
    double value = logit(s, &s->items[i]);
    if (value > total.peak || isnan(value)) total.peak = value;
  }
  wide_sum sum = {0};
  for (int64_t i = 0; i < s->count; i++)
    wide_add(&sum, exp(s->scale * (logit(s, &s->items[i]) - total.peak)));
  total.sum = wide_value(sum);
  total.log_sum = log(total.sum);
  return total;
}

static expectation near_logarithm(const slice *s, double value) {
  return near(value, relative_bound(s) * (fabs(value) > 1 ? fabs(value) : 1));
}

expectation expect_logsumexp(const slice *s) {
  slice_total total = total_of(s);
  if (!isfinite(total.peak)) return near(total.peak, 0);
  return near_logarithm(s, s->scale * total.peak + total.log_sum);
}

// The softmax's bound, relative to the size of the terms before they cancel.
static expectation expect_gradient(const slice *s, const slice_total *total, const item *it) {
  double x = it->x.real, gradient = it->second, bound = relative_bound(s) * s->scale;
  if (s->request->op == WF_SOFTMAX_BACKWARD)
    return near(s->scale * x * (gradient - total->sum),
                bound * fabs(x) * (fabs(gradient) + total->magnitude));
  return near(s->scale * (gradient - exp(x) * total->sum),
              bound * (fabs(gradient) + exp(x) * total->magnitude));
}

expectation expect_normalised(const slice *s, const slice_total *total, const item *position) {
  wf_op op = s->request->op;
  if (!position) return near(op == WF_LOG_SOFTMAX ? -INFINITY : 0, 0);
  if (is_backward(op)) return expect_gradient(s, total, position);
  if (!isfinite(total->peak)) return near(NAN, 0);
  double exponent = s->scale * (logit(s, position) - total->peak);
  if (op == WF_LOG_SOFTMAX) return near_logarithm(s, exponent - total->log_sum);
  if (isinf(logit(s, position))) return near(0, 0);
  double value = exp(exponent) / total->sum, tolerance = relative_bound(s) * value;
  return near(value, tolerance > NEGLIGIBLE ? tolerance : NEGLIGIBLE);
}
