// cross_entropy, entropy, kl_div and their gradients.
#include "check/oracle.h"

#include <math.h>

#define RELATIVE_BOUND 1e-4 // of a small cross-entropy

static const expectation anything = {.kind = EXPECT_ANYTHING};

static slice of_q(const slice *s) {
  slice q = *s;
  q.reads_q = true;
  return q;
}

// Whether a finite logit is so far below the peak that the library may take it for -inf.
static bool is_out_of_reach(const slice *s, const item *it, double peak) {
  double x = s->reads_q ? it->q : it->x.real, exponent = exponent_at(s, it, peak);
  double reach = fabs(exponent) * (s->has_bias || s->scale > 1 ? 1 : 1 / s->scale);
  return x != -INFINITY && it->second != -INFINITY && !fits_accumulator(s, 4 * reach);
}

static void total_cross_entropy(const slice *s, loss_total *total) {
  wide_sum others = {0}, mean = {0};
  bool is_seen = false, is_smoothed = s->request->smoothing != 0;
  total->own = -INFINITY;
  for (const item *it = s->items; it < s->items + s->count; it++) {
    double t = exponent_at(s, it, total->p.peak), share = s->request->smoothing / (double)s->count;
    bool is_label = it->index == s->label;
    is_seen |= is_label;
    if (is_label) total->own = t;
    wide_add(&others, is_label ? 0 : exp(t));
    wide_add(&mean, t / (double)s->count);
    if (!is_label && !is_smoothed) continue;
    total->error += logit_error(s, it) * (is_label ? 1 : share);
    total->is_unchecked |= is_out_of_reach(s, it, total->p.peak) && is_loss(s->request->op);
  }
  total->others = wide_value(others);
  total->mean = wide_value(mean);
  total->is_undefined |= !is_seen && !(s->label >= 0 && s->label < s->label_end);
}

// Exact mode keeps the terms of a few bins, and the default mode all that do not underflow.
static double least_kept_probability(const slice *s) {
  return !s->request->exact ? NEGLIGIBLE : is_wide(s) ? 0x1p-94 : 0x1p-62;
}

static void total_by_probability(const slice *s, loss_total *total) {
  const slice q = of_q(s);
  const bool has_q = takes_q(s->request->op);
  wide_sum mean = {0};
  for (const item *it = s->items; it < s->items + s->count; it++) {
    double t = exponent_at(s, it, total->p.peak),
           u = has_q ? exponent_at(&q, it, total->q.peak) : 0;
    double p = exp(t) / total->p.sum, size = fabs(t) + fabs(u);
    bool is_possible = it->x.real != -INFINITY && it->second != -INFINITY;
    if (has_q && is_possible) {
      total->is_unchecked |=
          is_out_of_reach(&q, it, total->q.peak) || isinf(logit_error(&q, it) + logit_error(s, it));
      if (u == -INFINITY) wide_add(&mean, INFINITY);
    }
    if (p == 0 || u == -INFINITY) continue;
    wide_add(&mean, p * (t - u));
    total->magnitude += p * size;
    total->error +=
        p * (has_q ? logit_error(&q, it) : 0) + (p < least_kept_probability(s) ? p * size : 0);
  }
  total->mean = wide_value(mean);
  total->error += 4 * (total->p.logit_error + total->q.logit_error) * (1 + total->magnitude);
}

loss_total loss_total_of(const slice *s) {
  const slice q = of_q(s);
  loss_total total = {.p = total_of(s),
                      .q = takes_q(s->request->op) ? total_of(&q) : (slice_total){0}};
  total.is_undefined = !isfinite(total.p.peak) || !isfinite(total.q.peak);
  // Past this, the rounding of the logits changes the probabilities by more than a little.
  total.is_unchecked = !(total.p.logit_error + total.q.logit_error < 0.01);
  if (total.is_undefined) return total;
  (takes_labels(s->request->op) ? total_cross_entropy : total_by_probability)(s, &total);
  return total;
}

static expectation near_loss(const slice *s, double value, double error) {
  expectation e = near(s, value, isinf(value) ? 0 : logit_bound(s) * fmax(value, 1) + error);
  e.is_unsigned = true;
  return e;
}

static expectation expect_cross_entropy(const slice *s, const loss_total *total) {
  double smoothing = round_to(accumulator_of(s), s->request->smoothing);
  double error = 2 * total->p.logit_error + total->error;
  if (total->own == -INFINITY) return near(s, INFINITY, 0);
  double log_sum = total->own == 0 ? log1p(total->others) : total->p.log_sum;
  if (smoothing != 0)
    return near_loss(s, log_sum - (1 - smoothing) * total->own - smoothing * total->mean, error);
  expectation e = near_loss(s, log_sum - total->own, error);
  e.tolerance = fmin(e.tolerance, (RELATIVE_BOUND + expm1(error)) * fmax(e.value.real, NEGLIGIBLE));
  return e;
}

expectation expect_loss(const slice *s) {
  if (s->is_ignored) return exactly(real_number(0));
  loss_total total = loss_total_of(s);
  if (total.is_unchecked) return anything;
  if (total.is_undefined) return near(s, NAN, 0);
  if (s->request->op == WF_CROSS_ENTROPY) return expect_cross_entropy(s, &total);
  if (s->request->op == WF_ENTROPY) return near_loss(s, total.p.log_sum - total.mean, total.error);
  return near_loss(s, total.mean - total.p.log_sum + total.q.log_sum, total.error);
}

// A derivative by a logit, and the size of its terms before they cancel.
typedef struct derivative {
  double value, terms, error;
} derivative;

static derivative derivative_at(const slice *s, const loss_total *total, const item *it) {
  const slice q = of_q(s);
  const wf_op op = s->request->op;
  double t = exponent_at(s, it, total->p.peak), p = exp(t) / total->p.sum;
  double u = takes_q(op) ? exponent_at(&q, it, total->q.peak) : 0;
  double drift = 2 * total->p.logit_error + logit_error(s, it); // of t
  double p_error =
      t == -INFINITY ? 0 : exp(fmin(t + drift, 0)) / total->p.sum - p + p * fmin(drift, 1);
  if (op == WF_LOGSUMEXP_BACKWARD) return (derivative){p, p, p_error};
  if (op == WF_CROSS_ENTROPY_BACKWARD) {
    double each = round_to(accumulator_of(s), s->request->smoothing) / (double)s->count;
    if (it->index != s->label) return (derivative){p - each, p + each, p_error};
    double others = total->others / total->p.sum, spread = each * (double)(s->count - 1);
    return (derivative){spread - others, spread + others,
                        others * expm1(fmin(drift, 1)) + p_error * others};
  }
  double q_drift = takes_q(op) ? 2 * total->q.logit_error + logit_error(&q, it) : 0;
  if (op == WF_KL_DIV_BACKWARD_Q) {
    double own = exp(u) / total->q.sum;
    double q_error = u == -INFINITY
                         ? 0
                         : exp(fmin(u + q_drift, 0)) / total->q.sum - own + own * fmin(q_drift, 1);
    return (derivative){own - p, own + p, p_error + q_error};
  }
  if (isinf(total->mean)) return (derivative){NAN, 0, 0};
  if (t == -INFINITY) return (derivative){0};
  double factor = (t - u - total->mean) * (op == WF_ENTROPY_BACKWARD ? -1 : 1);
  double size = 1 + fabs(t) + fabs(u) + total->magnitude;
  return (derivative){p * factor, p * size,
                      (p_error + (p < NEGLIGIBLE ? p : 0)) * size +
                          p * (total->error + drift + q_drift)};
}

// The contract bounds a gradient by the largest term of its slice. Its own terms are no larger.
expectation expect_loss_gradient(const slice *s, const loss_total *total, const item *position) {
  if (!position || s->is_ignored) return near(s, 0, 0);
  if (total->is_unchecked || !fits_accumulator(s, 2 * fabs(s->gradient) * s->scale))
    return anything;
  const bool has_no_mass = total->p.peak == -INFINITY && !total->p.has_nan;
  if (s->request->op == WF_LOGSUMEXP_BACKWARD && has_no_mass) return near(s, 0, 0);
  if (total->is_undefined) return near(s, NAN, 0);
  const slice q = of_q(s);
  derivative d = derivative_at(s, total, position);
  if (!isfinite(d.error) || !fits_accumulator(s, d.terms)) return anything;
  const slice *own = s->request->op == WF_KL_DIV_BACKWARD_Q ? &q : s;
  double factor = s->gradient * s->scale, slope = cap_slope(own, position);
  double slope_error =
      s->request->softcap != 0 ? 2 * logit_error(own, position) / s->request->softcap : 0;
  double error = ((is_wide(s) ? 1e-9 : 1e-4) * d.terms + d.error) * slope +
                 (NEGLIGIBLE + fmin(slope_error, 1)) * d.terms + NEGLIGIBLE;
  double underflow = 4 * least_normal(accumulator_of(s)) * (1 + fabs(s->gradient)) * (1 + d.terms);
  if (isinf(factor * error)) return anything; // the bound itself is out of range
  return near(s, factor * slope * d.value, fabs(factor) * error + underflow);
}
