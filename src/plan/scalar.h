// Numbers that a caller gives, on their way to another type. All of it is done with integers, since
// a cast would follow the caller's floating-point mode.
#ifndef WF_PLAN_SCALAR_H
#define WF_PLAN_SCALAR_H

#include "fold/convert.h"
#include "fold/dtype.h"

// magnitude * 2^exponent
typedef struct wf_binary {
  bool negative, special; // special: infinite, or NaN where the magnitude is not 0
  uint64_t magnitude;
  int exponent;
} wf_binary;

wf_binary wf_binary_of(double x);
// Refuses a dtype that a wf_scalar cannot have.
wf_status wf_split_scalar(const char *name, const wf_scalar *x, wf_binary *real,
                          wf_binary *imaginary);

static inline bool wf_binary_is_zero(wf_binary x) { return !x.special && x.magnitude == 0; }

// The bits of x, rounded once, as a float type or a part of a complex one.
uint64_t wf_round_to_float(wf_binary x, wf_dtype dtype);
// As an f32 that is rounded to odd, so that rounding it to a narrower type is as rounding x.
uint64_t wf_round_to_odd_f32(wf_binary x);
// Whether x is a value of an integer type, or with WF_NO_DTYPE any whole number of 64 bits.
bool wf_binary_to_integer(wf_binary x, wf_dtype dtype, uint64_t *bits);

int64_t wf_least_integer(wf_dtype dtype);
uint64_t wf_greatest_integer(wf_dtype dtype);

// The real part of a number as WF_F64, so that equal numbers have equal bytes. None stays none.
wf_scalar wf_as_f64(const wf_scalar *x);

// The value of an element of `dtype` whose parts have these bits.
wf_scalar wf_scalar_of_bits(const uint64_t parts[2], wf_dtype dtype);
// What an output of `dtype` holds once `n` is stored in it.
wf_scalar wf_stored_scalar(wf_number n, wf_dtype dtype);
wf_phrase wf_scalar_phrase(const wf_scalar *x);

#endif
