// Elements of every dtype as plain numbers. The oracle stands on this, so it shares nothing with
// the library's own conversions.
#ifndef CLI_NUMBER_H
#define CLI_NUMBER_H

#include <math.h>
#include <string.h>
#include <warpfold.h>

#define ALWAYS_INLINE __attribute__((always_inline)) static inline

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

// The fewest digits that read back as the same element.
void format_number(wf_dtype dtype, number value, char *text, size_t size);

// What follows is inline, since the conformance suite spends most of its time in it.

typedef union double_bits {
  uint64_t u64;
  double f64;
} double_bits;

typedef union float_bits {
  uint32_t u32;
  float f32;
} float_bits;

static inline double power_of_two(int exponent) {
  return (double_bits){.u64 = (uint64_t)(exponent + 1023) << 52}.f64;
}

static inline int exponent_of(double value) {
  return (int)((double_bits){.f64 = value}.u64 >> 52 & 0x7ff) - 1023;
}

// To nearest even, in a float dtype.
static inline double round_to(wf_dtype dtype, double value) {
  const dtype_facts *type = &dtypes[dtype];
  if (type->part == WF_F64 || isnan(value)) return value;
  int exponent = exponent_of(value);
  if (exponent > type->max_exponent) return copysign(INFINITY, value);
  if (exponent < 1 - type->max_exponent) exponent = 1 - type->max_exponent;
  // Adding this pushes the unwanted bits off the end of a double, which rounds them.
  double shifter = power_of_two(exponent + 53 - type->precision);
  double rounded = (fabs(value) + shifter) - shifter;
  return copysign(exponent_of(rounded) > type->max_exponent ? INFINITY : rounded, value);
}

static inline double decode_f16(uint16_t bits) {
  int exponent = bits >> 10 & 31, fraction = bits & 1023;
  double magnitude = exponent == 31  ? (fraction ? NAN : INFINITY)
                     : exponent == 0 ? fraction * 0x1p-24
                                     : (1024 + fraction) * power_of_two(exponent - 25);
  return copysign(magnitude, (double_bits){.u64 = (uint64_t)bits << 48}.f64);
}

static inline uint16_t encode_f16(double value) {
  double magnitude = fabs(round_to(WF_F16, value));
  int exponent = exponent_of(magnitude);
  int bits = isnan(magnitude)   ? 0x7e00
             : isinf(magnitude) ? 0x7c00
             : exponent < -14
                 ? (int)(magnitude * 0x1p24)
                 : (exponent + 14) * 1024 + (int)(magnitude * power_of_two(10 - exponent));
  return (uint16_t)(bits | (signbit(value) ? 0x8000 : 0));
}

static inline number integer_number(uint64_t bits, bool is_signed) {
  return (number){is_signed ? (double)(int64_t)bits : (double)bits, 0, bits};
}

// For any dtype; an integer type takes the whole part.
static inline number real_number(double value) {
  return (number){value, 0, fabs(value) < 0x1p63 ? (uint64_t)(int64_t)value : 0};
}

static inline uint64_t load_bits(const void *at, int bytes) {
  uint16_t u16;
  uint32_t u32;
  uint64_t u64;
  switch (bytes) {
  case 1: return *(const uint8_t *)at;
  case 2: return memcpy(&u16, at, 2), u16;
  case 4: return memcpy(&u32, at, 4), u32;
  default: return memcpy(&u64, at, 8), u64;
  }
}

static inline void store_bits(void *at, int bytes, uint64_t bits) {
  switch (bytes) {
  case 1: *(uint8_t *)at = (uint8_t)bits; break;
  case 2: memcpy(at, &(uint16_t){(uint16_t)bits}, 2); break;
  case 4: memcpy(at, &(uint32_t){(uint32_t)bits}, 4); break;
  default: memcpy(at, &bits, 8);
  }
}

static inline double load_float(wf_dtype dtype, const void *at) {
  switch (dtype) {
  case WF_F16: return decode_f16((uint16_t)load_bits(at, 2));
  case WF_BF16: return (float_bits){.u32 = (uint32_t)load_bits(at, 2) << 16}.f32;
  case WF_F32: return (float_bits){.u32 = (uint32_t)load_bits(at, 4)}.f32;
  default: return (double_bits){.u64 = load_bits(at, 8)}.f64;
  }
}

static inline void store_float(wf_dtype dtype, void *at, double value) {
  switch (dtype) {
  case WF_F16: store_bits(at, 2, encode_f16(value)); break;
  case WF_BF16:
    store_bits(at, 2, (float_bits){.f32 = (float)round_to(dtype, value)}.u32 >> 16);
    break;
  case WF_F32: store_bits(at, 4, (float_bits){.f32 = (float)value}.u32); break;
  default: store_bits(at, 8, (double_bits){.f64 = value}.u64);
  }
}

ALWAYS_INLINE number load_number(wf_dtype dtype, const void *at) {
  const dtype_facts *type = &dtypes[dtype];
  if (!is_integral(dtype))
    return (number){
        load_float(type->part, at),
        is_complex(dtype) ? load_float(type->part, (const char *)at + type->bytes / 2) : 0, 0};
  uint64_t bits = load_bits(at, type->bytes), sign = (uint64_t)1 << (8 * type->bytes - 1);
  if (type->kind == KIND_SIGNED) bits = (bits ^ sign) - sign;
  return integer_number(dtype == WF_BOOL ? bits != 0 : bits, dtype != WF_U64);
}

// Integers store the low bits of `bits`, and floats round.
ALWAYS_INLINE void store_number(wf_dtype dtype, void *at, number value) {
  const dtype_facts *type = &dtypes[dtype];
  if (is_integral(dtype))
    store_bits(at, type->bytes, value.bits);
  else
    store_float(type->part, at, value.real);
  if (is_complex(dtype)) store_float(type->part, (char *)at + type->bytes / 2, value.imaginary);
}

#endif
