// The arithmetic and logical reductions.
#include "check/oracle.h"

#include <float.h>
#include <math.h>

static double sum_bound(const slice *s) { return is_wide(s) ? 1e-14 : 4e-6; }
// The contract names the f32 figure. That of f64 is the one it gives for its other operations.
static double variance_bound(const slice *s) { return is_wide(s) ? 1e-12 : 1e-4; }

static bool fits_accumulator(const slice *s, double magnitude) {
  return magnitude <= (is_wide(s) ? DBL_MAX : FLT_MAX);
}

static double modulus(double real, double imaginary) {
  return imaginary == 0 ? fabs(real) : hypot(real, imaginary);
}

// What is known of a slice before any sum. Sums run on values times `shrink`, a power of two that
// brings the largest near 1, so that nothing overflows or underflows.
typedef struct survey {
  double shrink;
  bool finite, has_nan;
} survey;

static survey survey_of(const slice *s) {
  survey found = {.finite = true};
  double largest = s->request->has_initial ? fabs(s->request->initial) : 0;
  for (int64_t i = 0; i < s->count; i++) {
    double parts[] = {fabs(s->items[i].x.real), fabs(s->items[i].x.imaginary)};
    for (int p = 0; p < 2; p++) {
      if (parts[p] <= largest) continue;
      if (isfinite(parts[p]))
        largest = parts[p];
      else
        found.finite = false;
      found.has_nan |= isnan(parts[p]) != 0;
    }
  }
  found.shrink = largest > 0x1p200 ? 0x1p-600 : largest < 0x1p-200 ? 0x1p600 : 1;
  return found;
}

static expectation integer(uint64_t bits, bool is_signed) {
  return (expectation){EXPECT_INTEGER, integer_number(bits, is_signed), 0};
}

static expectation expect_integer_fold(const slice *s) {
  wf_op op = s->request->op;
  uint64_t all_ones = s->dtype == WF_BOOL ? 1 : UINT64_MAX;
  if (dtypes[s->dtype].kind == KIND_UNSIGNED) all_ones >>= 64 - 8 * dtypes[s->dtype].bytes;
  uint64_t result = s->request->has_initial ? real_number(s->request->initial).bits
                    : op == WF_BITWISE_AND  ? all_ones
                                            : op == WF_PROD;
  for (int64_t i = 0; i < s->count; i++) {
    uint64_t x = s->items[i].x.bits;
    result = op == WF_SUM           ? result + x
             : op == WF_PROD        ? result * x
             : op == WF_BITWISE_AND ? result & x
             : op == WF_BITWISE_OR  ? result | x
                                    : result ^ x;
  }
  return integer(result, dtypes[s->dtype].kind == KIND_SIGNED);
}

static expectation expect_checksum(const slice *s) {
  uint64_t weighted = 0, seconds = 0;
  for (int64_t i = 0; i < s->count; i++) {
    weighted += s->items[i].x.bits * (uint64_t)(s->items[i].index + 1);
    seconds += real_number(s->items[i].second).bits;
  }
  return integer((weighted ^ seconds * CHECKSUM_WEIGHT) + (uint64_t)s->count * CHECKSUM_WEIGHT,
                 true);
}

static expectation expect_nonzero(const slice *s) {
  int64_t count = 0;
  for (int64_t i = 0; i < s->count; i++)
    count += s->items[i].x.real != 0 || s->items[i].x.imaginary != 0;
  wf_op op = s->request->op;
  return integer((uint64_t)(op == WF_ANY   ? count > 0
                            : op == WF_ALL ? count == s->count
                                           : count),
                 true);
}

static expectation expect_sum(const slice *s, survey found, double divisor) {
  wide_sum real = {0}, imaginary = {0};
  if (s->request->has_initial) real.high = s->request->initial * found.shrink;
  double magnitude = fabs(real.high);
  for (int64_t i = 0; i < s->count; i++) {
    double a = s->items[i].x.real * found.shrink, b = s->items[i].x.imaginary * found.shrink;
    wide_add(&real, a);
    if (b != 0) wide_add(&imaginary, b);
    a = isfinite(a) ? a : 0;
    b = isfinite(b) ? b : 0;
    magnitude += b == 0 ? fabs(a) : sqrt(a * a + b * b);
  }
  if (s->request->op == WF_SUM && !s->request->exact &&
      !fits_accumulator(s, magnitude / found.shrink))
    return (expectation){.kind = EXPECT_ANYTHING};
  expectation e = near(wide_value(real) / divisor / found.shrink,
                       sum_bound(s) * magnitude / divisor / found.shrink);
  e.value.imaginary = wide_value(imaginary) / divisor / found.shrink;
  return e;
}

// The contract sets no bound, so this is the textbook one: a few roundings for each factor that is
// not a unit. A product may overflow or underflow on the way.
static expectation expect_product(const slice *s, survey found) {
  if (found.has_nan) return (expectation){.kind = EXPECT_A_NAN};
  if (!found.finite && is_complex(s->result)) return (expectation){.kind = EXPECT_ANYTHING};
  double real = s->request->has_initial ? s->request->initial : 1, imaginary = 0, roundings = 1;
  double growth = 1, decay = 1; // the extremes that some order of the factors reaches
  for (int64_t i = 0; i < s->count; i++) {
    double a = s->items[i].x.real, b = s->items[i].x.imaginary;
    roundings += fabs(a) + fabs(b) != 1 || a * b != 0;
    double size = modulus(a, b);
    if (size > 1 && isfinite(size)) growth *= size;
    if (size < 1 && size > 0) decay *= size;
    double next = is_complex(s->dtype) ? real * a - imaginary * b : real * a;
    if (is_complex(s->dtype)) imaginary = real * b + imaginary * a;
    real = next;
  }
  if (!fits_accumulator(s, 4 * growth) || !fits_accumulator(s, 16 / decay))
    return (expectation){.kind = EXPECT_ANYTHING};
  double epsilon = is_wide(s) ? DBL_EPSILON : FLT_EPSILON;
  expectation e = near(real, 3 * roundings * epsilon * modulus(real, imaginary));
  e.value.imaginary = imaginary;
  return e;
}

// x - pivot, shrunk. The default mode first rounds a 64-bit integer, as NumPy does.
static number gap(const slice *s, double shrink, number x, number pivot) {
  if (!is_integral(s->dtype) || !s->request->exact)
    return (number){x.real * shrink - pivot.real * shrink,
                    x.imaginary * shrink - pivot.imaginary * shrink, 0};
  bool is_below = s->dtype == WF_U64 ? x.bits < pivot.bits : (int64_t)x.bits < (int64_t)pivot.bits;
  return (number){
      .real = shrink * (is_below ? -(double)(pivot.bits - x.bits) : (double)(x.bits - pivot.bits))};
}

// The sum of |gap - mean|^2.
static double squared_distance(const slice *s, double shrink, number pivot, number mean) {
  wide_sum sum = {0};
  for (int64_t i = 0; i < s->count; i++) {
    number from_pivot = gap(s, shrink, s->items[i].x, pivot);
    double a = from_pivot.real - mean.real, b = from_pivot.imaginary - mean.imaginary;
    wide_add(&sum, a * a + b * b);
  }
  return wide_value(sum);
}

static expectation expect_variance(const slice *s, survey found) {
  double count = (double)s->count;
  if (!found.finite || s->count == 0 || count <= s->request->correction) return near(NAN, 0);
  // The mean is taken around the first value, so that a shared offset leaves no rounding error.
  number pivot = s->items[0].x;
  wide_sum real = {0}, imaginary = {0};
  for (int64_t i = 0; i < s->count; i++) {
    number from_pivot = gap(s, found.shrink, s->items[i].x, pivot);
    wide_add(&real, from_pivot.real);
    wide_add(&imaginary, from_pivot.imaginary);
  }
  number mean = {wide_value(real) / count, wide_value(imaginary) / count, 0};
  double shrunk = squared_distance(s, found.shrink, pivot, mean) / (count - s->request->correction);
  double value = (s->request->op == WF_STD ? sqrt(shrunk) : shrunk / found.shrink) / found.shrink;
  return near(value, variance_bound(s) * value);
}

static expectation expect_norm(const slice *s, survey found) {
  double ord = s->request->ord, shrunk = 0;
  if (!found.finite) return near(found.has_nan ? NAN : INFINITY, 0);
  if (ord == 0 || ord == 2) {
    shrunk = squared_distance(s, found.shrink, (number){0}, (number){0});
    shrunk = s->request->op == WF_NORM ? sqrt(shrunk) : shrunk / found.shrink;
  } else {
    wide_sum sum = {0};
    for (int64_t i = 0; i < s->count; i++) {
      double size =
          modulus(s->items[i].x.real * found.shrink, s->items[i].x.imaginary * found.shrink);
      wide_add(&sum, size);
      if (size > shrunk) shrunk = size;
    }
    if (ord == 1) shrunk = wide_value(sum);
  }
  return near(shrunk / found.shrink, sum_bound(s) * shrunk / found.shrink);
}

static expectation expect_arithmetic(const slice *s) {
  wf_op op = s->request->op;
  survey found = survey_of(s);
  if (op == WF_MEAN && s->count == 0) return (expectation){.kind = EXPECT_A_NAN};
  if (s->request->exact && found.finite && (op == WF_SUM || op == WF_MEAN || op == WF_SUM_SQUARES))
    return expect_exact(s);
  switch (op) {
  case WF_SUM: return expect_sum(s, found, 1);
  case WF_MEAN: return expect_sum(s, found, (double)s->count);
  case WF_PROD: return expect_product(s, found);
  case WF_VAR:
  case WF_STD: return expect_variance(s, found);
  default: return expect_norm(s, found);
  }
}

expectation expect_reduction(const slice *s) {
  wf_op op = s->request->op;
  if (op == WF_FOLD) return expect_checksum(s);
  if (op >= WF_MIN && op <= WF_ARGMAX) return expect_selection(s);
  if (op >= WF_ANY && op <= WF_COUNT_NONZERO) return expect_nonzero(s);
  if (is_bitwise(op)) return expect_integer_fold(s);
  if (is_integral(s->result)) return expect_integer_fold(s);
  return op == WF_LOGSUMEXP ? expect_logsumexp(s) : expect_arithmetic(s);
}
