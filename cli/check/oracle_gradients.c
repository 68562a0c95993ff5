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

gradient_total gradient_total_of(const slice *s) {
  const request *r = s->request;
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

expectation expect_reduction_gradient(const slice *s, const gradient_total *total,
                                      const item *position) {
  if (!position) return near(s, 0, 0);
  const request *r = s->request;
  const double x = position->x.real;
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
