// The gradients of the plain reductions. That of logsumexp is among the losses'.
#include "check/oracle.h"

#include <math.h>

static const expectation anything = {.kind = EXPECT_ANYTHING};

static bool picks(const request *r) {
  return (r->op >= WF_MIN_BACKWARD && r->op <= WF_ABSMAX_BACKWARD) || r->ord > 2;
}

static bool takes_magnitudes(const request *r) {
  return r->op != WF_MIN_BACKWARD && r->op != WF_MAX_BACKWARD;
}

// The extremum is of the greatest.
static double measure(const request *r, double x) {
  if (takes_magnitudes(r)) x = fabs(x);
  return r->op == WF_MIN_BACKWARD || r->op == WF_ABSMIN_BACKWARD ? -x : x;
}

static bool ties(double a, double b) { return a == b || (isnan(a) && isnan(b)); }
static double greatest(double a, double b) { return isnan(a) || a > b ? a : b; }
static double sign(double x) { return (x > 0) - (x < 0); }

// The value less the mean, in the slice's unit.
static double distance(const gradient_total *total, const item *it) {
  return (ldexp(it->x.real, -total->exponent) - total->mean[0]) - total->mean[1];
}

// `times` is 1, or -1 to take a factor out again.
static void multiply(gradient_total *total, double factor, int times) {
  total->zeros += times * (factor == 0);
  total->infinities += times * (isinf(factor) != 0);
  total->nans += times * (isnan(factor) != 0);
  if (factor == 0 || !isfinite(factor)) factor = factor < 0 ? -1 : 1;
  int own, carried;
  const double significand = frexp(factor, &own);
  total->significand = frexp(
      times > 0 ? total->significand * significand : total->significand / significand, &carried);
  total->power += times * own + carried;
}

static gradient_total product_of(const slice *s) {
  gradient_total total = {.significand = 1};
  multiply(&total, s->gradient, 1);
  multiply(&total, s->request->has_initial ? initial_of(s) : 1, 1);
  for (const item *it = s->items; it < s->items + s->count; it++) {
    multiply(&total, it->x.real, 1);
    if (may_flush(s) && it->x.real != 0 && fabs(it->x.real) < least_normal(WF_F32))
      total.peak = NAN;
  }
  return total;
}

// `length` is here the weighted sum of the squared distances, and `widest` the largest term.
static gradient_total weighted_total_of(const slice *s) {
  const item *end = s->items + s->count;
  gradient_total total = {0};
  for (const item *it = s->items; it < end; it++) {
    total.weight += it->second;
    total.mass += fabs(it->second);
    total.peak = greatest(total.peak, greatest(fabs(it->x.real), fabs(it->second)));
  }
  for (int i = 0; i < 2; i++) {
    wide_sum sum = {0};
    for (const item *it = s->items; it < end; it++)
      wide_add(&sum, it->second * distance(&total, it));
    total.mean[i] = wide_value(sum) / total.weight;
  }
  for (const item *it = s->items; it < end; it++) {
    total.length += it->second * distance(&total, it) * distance(&total, it);
    total.widest = fmax(total.widest, fabs(it->second * distance(&total, it)));
  }
  return total;
}

gradient_total gradient_total_of(const slice *s) {
  const request *r = s->request;
  if (r->op == WF_PROD_BACKWARD) return product_of(s);
  if (r->weighted) return weighted_total_of(s);
  const item *end = s->items + s->count;
  gradient_total total = {.best = r->has_initial ? measure(r, initial_of(s)) : -INFINITY};
  for (const item *it = s->items; it < end; it++) {
    total.best = greatest(total.best, measure(r, it->x.real));
    total.peak = greatest(total.peak, fabs(it->x.real));
  }
  for (const item *it = s->items; it < end; it++)
    total.ties += ties(measure(r, it->x.real), total.best);
  if (!isfinite(total.peak)) return total;
  frexp(total.peak, &total.exponent);
  // The second mean undoes the first's rounding.
  for (int i = 0; i < 2 && r->op != WF_NORM_BACKWARD; i++) {
    wide_sum sum = {0};
    for (const item *it = s->items; it < end; it++) wide_add(&sum, distance(&total, it));
    total.mean[i] = wide_value(sum) / (double)s->count;
  }
  wide_sum squares = {0};
  bool is_constant = r->op != WF_NORM_BACKWARD;
  for (const item *it = s->items; it < end; it++) {
    wide_add(&squares, distance(&total, it) * distance(&total, it));
    total.widest = fmax(total.widest, fabs(distance(&total, it)));
    is_constant &= it->x.real == s->items->x.real;
  }
  total.length = is_constant ? 0 : sqrt(wide_value(squares));
  return total;
}

// `largest` is the slice's largest term.
static expectation within_bound(const slice *s, double value, double largest) {
  if (isfinite(value) && !fits_accumulator(s, 2 * largest)) return anything;
  const double bound = is_wide(s) ? 1e-9 : 1e-4;
  return near(s, value,
              isfinite(value) ? bound * largest + 8 * underflow_of(s) * (1 + fabs(s->gradient))
                              : 0);
}

// Of var, std and norm with `ord` 2.
static expectation expect_of_distance(const slice *s, const gradient_total *total, const item *it) {
  const wf_op op = s->request->op;
  const double freedom = op == WF_NORM_BACKWARD ? 1 : (double)s->count - s->request->correction;
  if (op == WF_NORM_BACKWARD && isinf(total->peak)) return near(s, it->x.real / INFINITY, 0);
  if (!isfinite(total->peak) || !(freedom > 0)) return near(s, NAN, 0);
  if (may_flush(s) && ldexp(total->widest, total->exponent) < 1e6 * underflow_of(s))
    return anything;
  if (total->length == 0) return near(s, 0, 0);
  const int exponent = op == WF_VAR_BACKWARD ? total->exponent : 0;
  const double factor =
      s->gradient * (op == WF_VAR_BACKWARD ? 2 / freedom : 1 / (total->length * sqrt(freedom)));
  const double largest = ldexp(total->widest * fabs(factor), exponent);
  return isinf(largest) ? anything
                        : within_bound(s, ldexp(distance(total, it) * factor, exponent), largest);
}

static expectation expect_of_product(const slice *s, gradient_total others, double x) {
  if (isnan(others.peak)) return anything;
  multiply(&others, x, -1);
  if (others.nans || (others.zeros && others.infinities)) return near(s, NAN, 0);
  if (others.zeros || others.infinities)
    return near(s, others.zeros ? 0 : others.significand * INFINITY, 0);
  const double product =
      ldexp(others.significand, (int)fmax(fmin((double)others.power, 5000), -5000));
  return isinf(product) ? anything : within_bound(s, product, fabs(product));
}

static expectation expect_of_weighted(const slice *s, const gradient_total *total, const item *it) {
  const wf_op op = s->request->op;
  const double by_sum = it->second * s->gradient, freedom = total->weight - s->request->correction;
  if (op == WF_SUM_BACKWARD) return within_bound(s, by_sum, fabs(by_sum));
  // The bounds hold while products stay in range, and the weights do not cancel.
  if (!(total->peak < 0x1p30) || fmin(fabs(total->weight), fabs(freedom)) < 0.1 * total->mass)
    return anything;
  if (op == WF_MEAN_BACKWARD)
    return within_bound(s, by_sum / total->weight, fabs(by_sum / total->weight));
  if (total->weight < 0 || freedom < 0) return near(s, NAN, 0);
  if (total->widest < 0x1p-30 || (op == WF_STD_BACKWARD && total->weight != total->mass))
    return anything;
  const double factor =
      s->gradient / freedom * (op == WF_VAR_BACKWARD ? 2 : sqrt(freedom / total->length));
  return within_bound(s, it->second * distance(total, it) * factor, fabs(total->widest * factor));
}

expectation expect_reduction_gradient(const slice *s, const gradient_total *total,
                                      const item *position) {
  if (!position) return near(s, 0, 0);
  const request *r = s->request;
  const double x = position->x.real;
  if (r->op == WF_PROD_BACKWARD) return expect_of_product(s, *total, x);
  if (r->weighted) return expect_of_weighted(s, total, position);
  double derivative;
  if (picks(r))
    derivative =
        ties(measure(r, x), total->best) ? (takes_magnitudes(r) ? sign(x) : 1) / total->ties : 0;
  else if (r->op == WF_SUM_BACKWARD || r->op == WF_MEAN_BACKWARD)
    derivative = r->op == WF_SUM_BACKWARD ? 1 : 1 / (double)s->count;
  else if (r->op == WF_SUM_SQUARES_BACKWARD)
    return isfinite(x) && isinf(2 * x * s->gradient)
               ? anything
               : within_bound(s, x * s->gradient * 2, fabs(x * s->gradient * 2));
  else if (r->ord == 1)
    derivative = sign(x);
  else
    return expect_of_distance(s, total, position);
  return within_bound(s, derivative * s->gradient, fabs(derivative * s->gradient));
}
