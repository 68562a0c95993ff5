// sum, mean, var and std with weights. The items are those whose weight, `second`, is not 0.
#include <float.h>
#include <math.h>

#include "check/oracle.h"

static double part_of(const item *it, int part) { return part ? it->x.imaginary : it->x.real; }

static void add_product(wide_sum *sum, double a, double b) {
  wide_add(sum, a * b);
  if (isfinite(a * b)) wide_add(sum, fma(a, b, -(a * b)));
}

typedef struct {
  wide_sum weight, sum[2];
  double mass, magnitude; // of the weights, and of the products
  bool is_finite, is_moderate;
} totals;

// The contract's bounds hold while products stay in range. Cubes of these do, in any accumulator.
static bool is_moderate(const slice *s, double x) {
  bool is_f32 =
      !is_wide(s) && !s->request->exact && (s->request->op == WF_SUM || s->device_lacks_f64);
  double limit = is_f32 ? 0x1p30 : 0x1p250;
  return x == 0 || !isfinite(x) || (fabs(x) < limit && fabs(x) > 1 / limit);
}

static totals totals_of(const slice *s) {
  totals t = {.sum = {{initial_of(s), 0}},
              .magnitude = fabs(initial_of(s)),
              .is_finite = true,
              .is_moderate = true};
  for (const item *it = s->items; it < s->items + s->count; it++) {
    wide_add(&t.weight, it->second);
    t.mass += fabs(it->second);
    t.is_moderate &= is_moderate(s, it->second);
    for (int part = 0; part <= is_complex(s->dtype); part++) {
      double size = fabs(it->second * part_of(it, part));
      add_product(&t.sum[part], it->second, part_of(it, part));
      t.magnitude += isfinite(size) ? size : 0;
      t.is_finite &= isfinite(size);
      t.is_moderate &= is_moderate(s, part_of(it, part));
    }
  }
  return t;
}

static expectation expect_spread(const slice *s, const totals *t, double bound) {
  const double weight = wide_value(t->weight), freedom = weight - s->request->correction;
  if (!t->is_finite || s->count == 0) return near(s, NAN, 0);
  if (fmin(fabs(weight), fabs(freedom)) < 1e-3 * t->mass)
    return (expectation){.kind = EXPECT_ANYTHING};
  if (weight < 0 || freedom < 0) return near(s, NAN, 0);
  wide_sum squares = {0};
  double magnitude = 0;
  const item *heaviest = s->items;
  for (const item *it = s->items; it < s->items + s->count; it++)
    if (fabs(it->second) > fabs(heaviest->second)) heaviest = it;
  for (int part = 0; part <= is_complex(s->dtype); part++) {
    wide_sum sum = {0};
    for (const item *it = s->items; it < s->items + s->count; it++)
      add_product(&sum, it->second, part_of(it, part) - part_of(heaviest, part));
    for (const item *it = s->items; it < s->items + s->count; it++) {
      double gap = part_of(it, part) - part_of(heaviest, part) - wide_value(sum) / weight;
      wide_add(&squares, it->second * gap * gap);
      magnitude += fabs(it->second) * gap * gap;
    }
  }
  double variance = wide_value(squares) / freedom;
  double tolerance = bound * magnitude / freedom * (t->mass / fmin(weight, freedom));
  if (s->request->op == WF_VAR) return near(s, variance, tolerance);
  if (magnitude > 0 && fabs(variance) <= 2 * tolerance)
    return (expectation){.kind = EXPECT_ANYTHING};
  return near(s, sqrt(variance), variance > 0 ? tolerance / sqrt(variance) : 0);
}

expectation expect_weighted(const slice *s) {
  const totals t = totals_of(s);
  if (!t.is_moderate) return (expectation){.kind = EXPECT_ANYTHING};
  // Exact mode's bounds are those of this oracle, which works in f64.
  const bool is_sharp = is_wide(s) || s->request->exact;
  if (is_spread(s->request->op)) return expect_spread(s, &t, is_sharp ? 1e-12 : 1e-4);
  const bool divides = s->request->op == WF_MEAN;
  const double divisor = divides ? wide_value(t.weight) : 1;
  if (divides && (s->count == 0 || !isfinite(t.mass))) return (expectation){.kind = EXPECT_A_NAN};
  if (divides && fabs(divisor) < 1e-3 * t.mass) return (expectation){.kind = EXPECT_ANYTHING};
  const double bound = s->request->exact ? 2 * DBL_EPSILON : is_wide(s) ? 1e-14 : 4e-6;
  expectation e =
      near(s, wide_value(t.sum[0]) / divisor,
           bound * t.magnitude / fabs(divisor) * (divides ? 1 + t.mass / fabs(divisor) : 1));
  e.value.imaginary = wide_value(t.sum[1]) / divisor;
  return e;
}
