// Exact sums, means and sums of squares, in one fixed-point number that holds any of them.
#include "check/oracle.h"

#include <math.h>

#define DIGIT_BITS 32
#define DIGIT_MASK 0xffffffffu
#define POINT 2304 // bits below the binary point: the square of the least f64, and a quotient's
#define DIGITS 144

// Carries wait in the spare bits of each digit, which is safe for slices below 2^27 items.
typedef struct fixed_point {
  int64_t digit[DIGITS];
} fixed_point;

// sign * magnitude * 2^exponent
typedef struct term {
  int sign, exponent;
  uint64_t magnitude;
} term;

static term real_term(double value) {
  term t = {.sign = value < 0 ? -1 : 1};
  t.magnitude = (uint64_t)(frexp(fabs(value), &t.exponent) * 0x1p53);
  t.exponent -= 53;
  return t;
}

static term part_of(const slice *s, number x, int part) {
  if (!is_integral(s->dtype)) return real_term(part ? x.imaginary : x.real);
  if (part) return real_term(0);
  return x.real < 0 ? (term){-1, 0, 0 - x.bits} : (term){1, 0, x.bits};
}

static void add_term(fixed_point *sum, term t) {
  for (int half = 0; half < 2; half++) {
    int position = POINT + t.exponent + half * DIGIT_BITS;
    uint64_t shifted = (t.magnitude >> half * DIGIT_BITS & DIGIT_MASK) << position % DIGIT_BITS;
    sum->digit[position / DIGIT_BITS] += t.sign * (int64_t)(shifted & DIGIT_MASK);
    sum->digit[position / DIGIT_BITS + 1] += t.sign * (int64_t)(shifted >> DIGIT_BITS);
  }
}

static void add_square(fixed_point *sum, term t) {
  uint64_t low = t.magnitude & DIGIT_MASK, high = t.magnitude >> DIGIT_BITS;
  add_term(sum, (term){1, 2 * t.exponent, low * low});
  add_term(sum, (term){1, 2 * t.exponent + DIGIT_BITS + 1, low * high});
  add_term(sum, (term){1, 2 * t.exponent + 2 * DIGIT_BITS, high * high});
}

static void carry(fixed_point *sum) {
  for (int i = 0; i + 1 < DIGITS; i++) {
    int64_t rest = sum->digit[i] & DIGIT_MASK;
    sum->digit[i + 1] += (sum->digit[i] - rest) / ((int64_t)1 << DIGIT_BITS);
    sum->digit[i] = rest;
  }
}

static bool bit_of(const fixed_point *sum, int position) {
  return sum->digit[position / DIGIT_BITS] >> position % DIGIT_BITS & 1;
}

static bool has_bits_below(const fixed_point *sum, int position) {
  for (int i = 0; i < position / DIGIT_BITS; i++)
    if (sum->digit[i]) return true;
  return sum->digit[position / DIGIT_BITS] & (((int64_t)1 << position % DIGIT_BITS) - 1);
}

// sum / divisor, rounded once to nearest even.
static double rounded_quotient(fixed_point *sum, int64_t divisor, wf_dtype dtype) {
  carry(sum);
  bool negative = sum->digit[DIGITS - 1] < 0;
  if (negative) {
    for (int i = 0; i < DIGITS; i++) sum->digit[i] = -sum->digit[i];
    carry(sum);
  }
  int64_t remainder = 0;
  for (int i = DIGITS - 1; i >= 0 && divisor > 1; i--) {
    int64_t dividend = remainder << DIGIT_BITS | sum->digit[i];
    sum->digit[i] = dividend / divisor;
    remainder = dividend % divisor;
  }
  int top = DIGITS * DIGIT_BITS - 1;
  while (top >= DIGIT_BITS && !sum->digit[top / DIGIT_BITS]) top -= DIGIT_BITS;
  while (top > 0 && !bit_of(sum, top)) top--;
  int least_normal = POINT + 1 - dtypes[dtype].max_exponent;
  int last = (top > least_normal ? top : least_normal) - dtypes[dtype].precision + 1;
  uint64_t kept = 0;
  for (int position = top; position >= last; position--) kept = kept << 1 | bit_of(sum, position);
  if (bit_of(sum, last - 1) && (kept & 1 || remainder || has_bits_below(sum, last - 1))) kept++;
  double magnitude = ldexp((double)kept, last - POINT);
  return negative ? -magnitude : magnitude;
}

static double exact_part(const slice *s, int part) {
  const request *r = s->request;
  fixed_point sum = {{0}};
  if (r->has_initial && part == 0) add_term(&sum, real_term(r->initial));
  for (int64_t i = 0; i < s->count; i++) {
    if (r->op != WF_SUM_SQUARES) {
      add_term(&sum, part_of(s, s->items[i].x, part));
    } else if (part == 0) {
      add_square(&sum, part_of(s, s->items[i].x, 0));
      if (is_complex(s->dtype)) add_square(&sum, part_of(s, s->items[i].x, 1));
    }
  }
  return rounded_quotient(&sum, r->op == WF_MEAN ? s->count : 1, s->result);
}

expectation expect_exact(const slice *s) {
  number value = {exact_part(s, 0), is_complex(s->result) ? exact_part(s, 1) : 0, 0};
  return (expectation){EXPECT_SAME, value, 0};
}
