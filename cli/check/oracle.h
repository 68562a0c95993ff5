// What a result must be, worked out from one slice by the plainest means and with far more
// precision than the contract asks of the library.
#ifndef CHECK_ORACLE_H
#define CHECK_ORACLE_H

#include "check/case.h"

// A position that `where` and `skip_nan` have left in.
typedef struct item {
  number x;
  double second; // the bias or the gradient
  int64_t index;
} item;

typedef struct slice {
  wf_dtype dtype, result;
  const request *request;
  double scale;
  item *items;
  int64_t count;
} slice;

typedef enum expectation_kind {
  EXPECT_INTEGER, // `value.bits`, converted to the result type
  EXPECT_SAME,    // `value` rounded to the result type, with its sign of zero and the one NaN
  EXPECT_NEAR,    // some number within `tolerance` of `value`, rounded to the result type
  EXPECT_A_NAN,   // in either part
  EXPECT_ANYTHING,
} expectation_kind;

typedef struct expectation {
  expectation_kind kind;
  number value;
  double tolerance;
} expectation;

// The sum of the softmaxes: of exp(logit - peak), or of the gradient's terms.
typedef struct slice_total {
  double peak, sum, log_sum, magnitude;
} slice_total;

expectation expect_reduction(const slice *s);
expectation expect_selection(const slice *s); // min, max, their kin and their indices
expectation expect_exact(const slice *s);     // of finite values: sum, mean and sum_squares
expectation expect_logsumexp(const slice *s);

slice_total total_of(const slice *s);
// `position` is NULL for one that is left out.
expectation expect_normalised(const slice *s, const slice_total *total, const item *position);

bool meets(const expectation *e, wf_dtype dtype, const void *element);
void describe_expectation(const expectation *e, wf_dtype dtype, char *text, size_t size);

// Whether the f64 bounds apply: the accumulator is as wide as the input and as the result.
static inline bool is_wide(const slice *s) { return is_double(s->dtype) || is_double(s->result); }

static inline expectation near(double value, double tolerance) {
  return (expectation){EXPECT_NEAR, {.real = value}, tolerance};
}

// A sum that carries its own rounding errors, which doubles its precision.
typedef struct wide_sum {
  double high, low;
} wide_sum;

static inline void wide_add(wide_sum *sum, double term) {
  double high = sum->high + term, taken = high - sum->high;
  sum->low += (sum->high - (high - taken)) + (term - taken);
  sum->high = high;
}

static inline double wide_value(wide_sum sum) {
  return sum.high - sum.high == 0 ? sum.high + sum.low : sum.high;
}

#endif
