// top_k and the quantiles, by a sort.
#include <stdlib.h>

#include "check/selection.h"

static int order_of_reals(const candidate *a, const candidate *b) {
  double x = a->value.real, y = b->value.real;
  return isnan(x) || isnan(y) ? !!isnan(y) - !!isnan(x) : (x < y) - (x > y);
}

// Integers that round to the same double still differ in their bits, where the sign is the same.
static int order_of_integers(const candidate *a, const candidate *b) {
  int order = order_of_reals(a, b);
  return order ? order : (a->value.bits < b->value.bits) - (a->value.bits > b->value.bits);
}

#define COMPARISON(name, order)                                           \
  static int name(const void *first, const void *second) {                \
    const candidate *a = first, *b = second;                              \
    int found = order;                                                    \
    return found ? found : (a->index > b->index) - (a->index < b->index); \
  }
COMPARISON(greatest_real, order_of_reals(a, b))
COMPARISON(least_real, order_of_reals(b, a))
COMPARISON(greatest_integer, order_of_integers(a, b))
COMPARISON(least_integer, order_of_integers(b, a))

void sort_candidates(candidate *all, int64_t count, wf_dtype dtype, bool smallest) {
  qsort(all, (size_t)count, sizeof *all,
        is_integral(dtype) ? (smallest ? least_integer : greatest_integer)
                           : (smallest ? least_real : greatest_real));
}

static long double whole_value(number x, wf_dtype dtype) {
  return !is_integral(dtype) ? x.real
         : dtype == WF_U64   ? (long double)x.bits
                             : (long double)(int64_t)x.bits;
}

long double quantile_of(const candidate *sorted, int64_t count, wf_dtype dtype, double q,
                        wf_quantile_method method, double *scale) {
  *scale = 0;
  if (isnan(sorted[0].value.real) || !(q >= 0 && q <= 1)) return NAN;
  double rank = q * (double)(count - 1);
  if (method == WF_LOWER) rank = floor(rank);
  if (method == WF_HIGHER) rank = ceil(rank);
  if (method == WF_NEAREST) rank = nearbyint(rank);
  double share = rank == floor(rank) ? 0 : method == WF_MIDPOINT ? 0.5 : rank - floor(rank);
  const candidate *lower = sorted + (count - 1 - (int64_t)rank);
  long double a = whole_value(lower->value, dtype);
  if (share == 0) return a;
  long double b = whole_value(lower[-1].value, dtype);
  if (isinf(a) || isinf(b)) return a + b;
  *scale = fmax(fabs((double)a), fabs((double)b));
  return a * (1 - (long double)share) + b * share;
}
