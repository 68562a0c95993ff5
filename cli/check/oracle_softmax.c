// logsumexp, the softmaxes and their gradients.
#include "check/oracle.h"

#include <float.h>
#include <math.h>

#define NEGLIGIBLE_EXPONENT (-80)
#define ORDINARY_LOGIT 48 // up to here, the bounds cover the rounding of scale * x + bias
#define ORDINARY_CAP 16   // and likewise that of the soft cap

static double input_of(const slice *s, const item *it) { return s->reads_q ? it->q : it->x.real; }

static double cap_of(const slice *s) { return round_to(accumulator_of(s), s->request->softcap); }

// scale * x, capped.
static double scaled(const slice *s, const item *it) {
  double x = input_of(s, it), z = s->scale * x, cap = cap_of(s);
  return cap == 0 || x == -INFINITY || fabs(z) < 1e-20 * cap ? z : cap * tanh(z / cap);
}

double cap_slope(const slice *s, const item *it) {
  return cap_of(s) == 0 ? 1 : pow(cosh(s->scale * input_of(s, it) / cap_of(s)), -2);
}

// Without a bias it is not scaled yet, so that an offset which the inputs share cancels exactly.
static double logit(const slice *s, const item *it) {
  return s->has_bias ? scaled(s, it) + it->second : input_of(s, it);
}

double logit_error(const slice *s, const item *it) {
  if (may_flush(s) && s->scale < FLT_MIN) return INFINITY;
  double x = input_of(s, it), least = least_normal(accumulator_of(s));
  double error = may_flush(s) && fabs(x) < 0x1p24 * FLT_MIN ? s->scale * FLT_MIN : 0;
  if (s->request->exact && state_op_of(s->request->op) != WF_LOGSUMEXP && fabs(x) < 2 * least)
    error += s->scale * fabs(x); // the exact losses take it for 0
  double epsilon = is_wide(s) ? DBL_EPSILON : FLT_EPSILON;
  if (s->reads_q && !is_wide(s) && x != round_to(WF_F32, x) && !isnan(x)) // q is wider than p
    error += fits_accumulator(s, fabs(x)) ? s->scale * fabs(x - round_to(WF_F32, x)) : INFINITY;
  if (!s->has_bias) return error;
  double own = isfinite(x) || (cap_of(s) != 0 && x > 0) ? fabs(scaled(s, it)) : 0;
  double size = own + (isfinite(it->second) ? fabs(it->second) : 0);
  if (!fits_accumulator(s, size)) return INFINITY;
  if (cap_of(s) != 0) error += fmax(own - ORDINARY_CAP, 0) * 4 * epsilon;
  return error + fmax(size - ORDINARY_LOGIT, 0) * 2 * epsilon;
}

// Unless the scale is tiny, an element further below the peak than the accumulator can hold counts
// as -inf.
double exponent_at(const slice *s, const item *it, double peak) {
  double gap = logit(s, it) - peak, scale = s->has_bias ? 1 : s->scale;
  if (!isinf(round_to(accumulator_of(s), gap))) return scale * gap;
  return scale < 0x1p-64 ? 2 * scale * (logit(s, it) / 2 - peak / 2) : -INFINITY;
}

static slice_total backward_total(const slice *s) {
  slice_total total = {0};
  wide_sum sum = {0};
  for (const item *it = s->items; it < s->items + s->count; it++) {
    double factor = s->request->op == WF_SOFTMAX_BACKWARD ? it->x.real : 1;
    wide_add(&sum, factor * it->second);
    total.magnitude += fabs(factor * it->second);
    total.factor_magnitude += fabs(factor) + fabs(it->second);
    total.has_nan |= isnan(factor) || isnan(it->second);
  }
  total.sum = wide_value(sum);
  return total;
}

slice_total total_of(const slice *s) {
  if (is_backward(s->request->op)) return backward_total(s);
  slice_total total = {.peak = -INFINITY};
  double peak_error = 0;
  for (const item *it = s->items; it < s->items + s->count; it++) {
    double value = logit(s, it);
    if (!(value > total.peak || isnan(value))) continue;
    total.peak = value;
    peak_error = logit_error(s, it);
  }
  wide_sum sum = {0};
  for (const item *it = s->items; it < s->items + s->count; it++) {
    double exponent = exponent_at(s, it, total.peak), error = logit_error(s, it);
    wide_add(&sum, exp(exponent));
    bool may_count = isinf(error) || exponent + error + peak_error > NEGLIGIBLE_EXPONENT;
    if (may_count && error > total.logit_error) total.logit_error = error;
  }
  total.sum = wide_value(sum);
  total.log_sum = log(total.sum);
  return total;
}

static expectation near_logarithm(const slice *s, double value, double error) {
  return near(s, value, logit_bound(s) * (fabs(value) > 1 ? fabs(value) : 1) + error);
}

// How far the sink lies above the greatest logit.
static double lead_of_sink(const slice *s, const slice_total *total) {
  return fma(-total->peak, s->has_bias ? 1 : s->scale, s->sink);
}

static double log_of_both(double a, double b) { return fmax(a, b) + log1p(exp(-fabs(a - b))); }

// NaN or +inf if the sink or a logit is, and otherwise 0.
static double spoiling_logit(const slice *s, const slice_total *total) {
  if (isnan(s->sink) || isnan(total->peak)) return NAN;
  return s->sink == INFINITY || total->peak == INFINITY ? INFINITY : 0;
}

static expectation expect_logsumexp_with_sink(const slice *s, const slice_total *total) {
  if (spoiling_logit(s, total) != 0) return near(s, spoiling_logit(s, total), 0);
  double own = total->peak == -INFINITY
                   ? -INFINITY
                   : (s->has_bias ? 1 : s->scale) * total->peak + total->log_sum;
  return near_logarithm(s, log_of_both(own, s->sink), total->logit_error);
}

expectation expect_logsumexp(const slice *s) {
  slice_total total = total_of(s);
  if (isinf(total.logit_error)) return (expectation){.kind = EXPECT_ANYTHING};
  if (s->has_sink) return expect_logsumexp_with_sink(s, &total);
  if (!isfinite(total.peak)) return near(s, total.peak, 0);
  double peak = s->has_bias ? total.peak : s->scale * total.peak;
  return near_logarithm(s, peak + total.log_sum, total.logit_error);
}

// The softmax's bound, relative to the size of the terms before they cancel, while those fit the
// accumulator.
static expectation expect_gradient(const slice *s, const slice_total *total, const item *it) {
  bool is_log = s->request->op == WF_LOG_SOFTMAX_BACKWARD;
  double gradient = it->second, probability = is_log ? exp(it->x.real) : it->x.real;
  if (total->has_nan || isnan(probability)) return near(s, NAN, 0);
  double reach = (1 + s->scale) * (1 + fabs(probability)) * (1 + fabs(gradient) + total->magnitude);
  if (!fits_accumulator(s, reach + total->factor_magnitude) || (may_flush(s) && s->scale < FLT_MIN))
    return (expectation){.kind = EXPECT_ANYTHING};
  double underflow = underflow_of(s) * (1 + s->scale) * (1 + fabs(probability)) *
                     (2 + (double)s->count + 2 * total->factor_magnitude);
  double value =
      is_log ? gradient - probability * total->sum : probability * (gradient - total->sum);
  double terms = is_log ? fabs(gradient) + fmax(probability, NEGLIGIBLE) * total->magnitude
                        : fabs(probability) * (fabs(gradient) + total->magnitude);
  return near(s, s->scale * value, logit_bound(s) * (s->scale * terms) + underflow);
}

expectation expect_normalised(const slice *s, const slice_total *total, const item *position) {
  wf_op op = s->request->op;
  if (!position) return near(s, op == WF_LOG_SOFTMAX ? -INFINITY : 0, 0);
  if (is_backward(op)) return expect_gradient(s, total, position);
  if (isinf(total->logit_error)) return (expectation){.kind = EXPECT_ANYTHING};
  if (s->has_sink && total->peak == -INFINITY && isfinite(s->sink))
    return near(s, op == WF_LOG_SOFTMAX ? -INFINITY : 0, 0);
  if (!isfinite(total->peak) || (s->has_sink && !isfinite(s->sink))) return near(s, NAN, 0);
  double exponent = exponent_at(s, position, total->peak);
  exponent -= s->has_sink ? log_of_both(total->log_sum, lead_of_sink(s, total)) : total->log_sum;
  double error = total->logit_error + logit_error(s, position);
  if (op == WF_LOG_SOFTMAX) return near_logarithm(s, exponent, error);
  if (isinf(exponent)) return near(s, 0, 0);
  double value = exp(exponent);
  double most = error > 0 ? fmin(exp(exponent + error), 1 + value) : value;
  return near(s, value, fmax(logit_bound(s) * value + (most - value), NEGLIGIBLE));
}
