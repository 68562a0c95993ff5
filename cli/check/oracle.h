// What a result must be, worked out from one slice by the plainest means and with far more
// precision than the contract asks of the library.
#ifndef CHECK_ORACLE_H
#define CHECK_ORACLE_H

#include "check/case.h"

// A position that `where` and `skip_nan` have left in.
typedef struct item {
  number x;
  double second;         // the bias or the gradient
  double q;              // kl_div's other logit
  double weight, addend; // of a norm: what it multiplies by, and what it adds last
  int64_t index, place;  // the second counts along the axis, in sorted order if there are keys
} item;

typedef struct slice {
  wf_dtype dtype, result;
  const request *request;
  double scale;
  bool has_sink; // other than -inf
  double sink;
  item *items;
  int64_t count;
  bool has_bias;            // or a soft cap
  bool reads_q;             // in place of x
  int64_t label, label_end; // one that no item has is left out if it is below the second
  bool is_ignored;
  bool skipped_q;  // some position is left out for a NaN in q alone
  double gradient; // of the result
  bool by_states;
  bool device_flushes; // f32 subnormals, in arithmetic
  bool device_lacks_f64;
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
  bool is_unsigned;  // -0 is wrong too
  bool may_overflow; // infinity is right too, which only a type that saturates tells apart
} expectation;

// The sum of the softmaxes and the losses: of exp(logit - peak), or of the gradient's terms.
typedef struct slice_total {
  double peak, sum, log_sum;
  double logit_error;                 // of the logits near the peak, from rounding scale * x + bias
  double magnitude, factor_magnitude; // of the terms, and of the factors that make them
  bool has_nan;
} slice_total;

expectation expect_reduction(const slice *s);
expectation expect_selection(const slice *s);  // min, max, their kin and their indices
expectation expect_arithmetic(const slice *s); // float sums, products, moments and norms
expectation expect_exact(const slice *s); // the same but products, of finite values, rounded once
expectation expect_weighted(const slice *s);
expectation expect_logsumexp(const slice *s);

// scale * (logit - peak), and what the library's may be off by, which is inf where it may overflow.
double exponent_at(const slice *s, const item *it, double peak);
double logit_error(const slice *s, const item *it);
// Of the soft cap at an item, or 1.
double cap_slope(const slice *s, const item *it);
slice_total total_of(const slice *s);
// `position` is NULL for one that is left out.
expectation expect_normalised(const slice *s, const slice_total *total, const item *position);

// What the losses and their gradients need to know of a slice. t and u are the exponents of p and
// q.
typedef struct loss_total {
  slice_total p, q;
  double others, own; // cross_entropy: the sum of exp(t) without the label's, and its t
  double mean;        // of t, or t - u: by p, or for cross_entropy over all positions alike
  double magnitude;   // of that mean's terms
  double error;       // that the logits' rounding and negligible terms add to it
  bool is_undefined, is_unchecked;
} loss_total;

loss_total loss_total_of(const slice *s);
expectation expect_loss(const slice *s);
expectation expect_loss_gradient(const slice *s, const loss_total *total, const item *position);

// What the norms and their gradients need to know of a slice, in units of 2^exponent.
typedef struct norm_total {
  int exponent;
  double mean[2], divisor;
  double spread;       // the divisor over the peak, or over the least normal number
  double peak, ties;   // the largest magnitude, as it is, and how many have it
  double level, slope; // what a gradient loses, alone and for each unit of the divisor's derivative
  double largest;      // result, or term of a gradient
  double widest, drift; // of the normalised values
  bool has_nan, is_clamped, is_unchecked;
} norm_total;

norm_total norm_total_of(const slice *s);
expectation expect_norm_element(const slice *s, const norm_total *total, const item *position);

// What the gradient of a plain reduction needs to know of a slice.
typedef struct gradient_total {
  double best, ties;                           // of an extremum
  double peak;                                 // the largest magnitude, or NaN
  int exponent;                                // the rest is in units of 2^exponent
  double mean[2], widest, length;              // the last two are of the distances from the mean
  double significand, zeros, infinities, nans; // of a product, whose exponent is `power`
  int64_t power;
  double weight, mass; // the sums of the weights, and of their magnitudes
} gradient_total;

gradient_total gradient_total_of(const slice *s);
expectation expect_reduction_gradient(const slice *s, const gradient_total *total,
                                      const item *position);

// A double that rounds to any narrower float as the integer itself would.
double roundable(number x, wf_dtype dtype);
bool meets(const expectation *e, wf_dtype dtype, const void *element);
void describe_expectation(const expectation *e, wf_dtype dtype, char *text, size_t size);

// Whether the f64 bounds apply: the accumulator is as wide as the input and as the result.
static inline bool is_wide(const slice *s) { return is_double(s->dtype) || is_double(s->result); }

// Of logsumexp and its kin.
static inline double logit_bound(const slice *s) { return is_wide(s) ? 1e-12 : 2e-5; }
#define NEGLIGIBLE 1e-30

static inline wf_dtype accumulator_of(const slice *s) { return is_wide(s) ? WF_F64 : WF_F32; }

static inline bool fits_accumulator(const slice *s, double magnitude) {
  return magnitude <= dtypes[accumulator_of(s)].largest;
}

static inline bool may_flush(const slice *s) {
  return s->device_flushes && !is_wide(s) && !s->request->exact;
}

// The most that one step of arithmetic loses to underflow.
static inline double underflow_of(const slice *s) {
  const wf_op op = s->request->op;
  if (s->request->exact && (is_norm(op) || is_backward(op) || is_plain_gradient(op)))
    return 2 * least_normal(accumulator_of(s));
  return may_flush(s) ? least_normal(WF_F32) : least_subnormal(accumulator_of(s));
}

// `initial`, `correction` and `scale` are first rounded to the accumulator's type.
static inline double initial_of(const slice *s) {
  return round_to(accumulator_of(s), s->request->initial);
}

static inline expectation near(const slice *s, double value, double tolerance) {
  return (expectation){EXPECT_NEAR,
                       {.real = value},
                       tolerance,
                       .may_overflow = !fits_accumulator(s, fabs(value) + tolerance)};
}

static inline expectation exactly(number value) {
  return (expectation){EXPECT_SAME, .value = value};
}

static inline expectation integer(uint64_t bits, bool is_signed) {
  return (expectation){EXPECT_INTEGER, .value = integer_number(bits, is_signed)};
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
