// Elements of every dtype as plain numbers. The oracle stands on this, so it shares nothing with
// the library's own conversions.
#ifndef CLI_NUMBER_H
#define CLI_NUMBER_H

#include <warpfold.h>

typedef enum number_kind {
  KIND_BOOL,
  KIND_SIGNED,
  KIND_UNSIGNED,
  KIND_FLOAT,
  KIND_COMPLEX
} number_kind;

typedef struct dtype_facts {
  number_kind kind;
  int bytes;
  wf_dtype part;    // of a complex type, else the type itself
  int precision;    // significant bits of a float
  int max_exponent; // of a finite float; the least normal one is 1 - max_exponent
} dtype_facts;

extern const dtype_facts dtypes[WF_C128 + 1];

// An integer is whole in `bits`, sign-extended, and rounded in `real`.
typedef struct number {
  double real, imaginary;
  uint64_t bits;
} number;

static inline bool is_integral(wf_dtype dtype) { return dtypes[dtype].kind <= KIND_UNSIGNED; }
static inline bool is_float(wf_dtype dtype) { return dtypes[dtype].kind == KIND_FLOAT; }
static inline bool is_complex(wf_dtype dtype) { return dtypes[dtype].kind == KIND_COMPLEX; }
static inline bool is_double(wf_dtype dtype) { return dtypes[dtype].part == WF_F64; }

number load_number(wf_dtype dtype, const void *at);
// Integers store the low bits of `bits`, and floats round.
void store_number(wf_dtype dtype, void *at, number value);
number integer_number(uint64_t bits, bool is_signed);
// For any dtype; an integer type takes the whole part.
number real_number(double value);
// To nearest even, in a float dtype.
double round_to(wf_dtype dtype, double value);
// The fewest digits that read back as the same element.
void format_number(wf_dtype dtype, number value, char *text, size_t size);

#endif
