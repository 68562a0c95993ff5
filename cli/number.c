#include "number.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const dtype_facts dtypes[WF_C128 + 1] = {
    [WF_BOOL] = {KIND_BOOL, 1, WF_BOOL, 0, 0},        [WF_I8] = {KIND_SIGNED, 1, WF_I8, 0, 0},
    [WF_I16] = {KIND_SIGNED, 2, WF_I16, 0, 0},        [WF_I32] = {KIND_SIGNED, 4, WF_I32, 0, 0},
    [WF_I64] = {KIND_SIGNED, 8, WF_I64, 0, 0},        [WF_U8] = {KIND_UNSIGNED, 1, WF_U8, 0, 0},
    [WF_U16] = {KIND_UNSIGNED, 2, WF_U16, 0, 0},      [WF_U32] = {KIND_UNSIGNED, 4, WF_U32, 0, 0},
    [WF_U64] = {KIND_UNSIGNED, 8, WF_U64, 0, 0},      [WF_F16] = {KIND_FLOAT, 2, WF_F16, 11, 15},
    [WF_BF16] = {KIND_FLOAT, 2, WF_BF16, 8, 127},     [WF_F32] = {KIND_FLOAT, 4, WF_F32, 24, 127},
    [WF_F64] = {KIND_FLOAT, 8, WF_F64, 53, 1023},     [WF_C64] = {KIND_COMPLEX, 8, WF_F32, 24, 127},
    [WF_C128] = {KIND_COMPLEX, 16, WF_F64, 53, 1023},
};

typedef union element {
  uint8_t u8;
  uint16_t u16;
  uint32_t u32;
  uint64_t u64;
  float f32;
  double f64;
} element;

static double power_of_two(int exponent) {
  return (element){.u64 = (uint64_t)(exponent + 1023) << 52}.f64;
}

static int exponent_of(double value) {
  return (int)((element){.f64 = value}.u64 >> 52 & 0x7ff) - 1023;
}

double round_to(wf_dtype dtype, double value) {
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

static double decode_f16(uint16_t bits) {
  int exponent = bits >> 10 & 31, fraction = bits & 1023;
  double magnitude = exponent == 31  ? (fraction ? NAN : INFINITY)
                     : exponent == 0 ? fraction * 0x1p-24
                                     : (1024 + fraction) * power_of_two(exponent - 25);
  return copysign(magnitude, (element){.u64 = (uint64_t)bits << 48}.f64);
}

static uint16_t encode_f16(double value) {
  double magnitude = fabs(round_to(WF_F16, value));
  int exponent = exponent_of(magnitude);
  int bits = isnan(magnitude)   ? 0x7e00
             : isinf(magnitude) ? 0x7c00
             : exponent < -14
                 ? (int)(magnitude * 0x1p24)
                 : (exponent + 14) * 1024 + (int)(magnitude * power_of_two(10 - exponent));
  return (uint16_t)(bits | (signbit(value) ? 0x8000 : 0));
}

// Fixed sizes let the compiler turn each copy into one move.
static void copy_scalar(void *to, const void *from, int bytes) {
  switch (bytes) {
  case 1: memcpy(to, from, 1); break;
  case 2: memcpy(to, from, 2); break;
  case 4: memcpy(to, from, 4); break;
  default: memcpy(to, from, 8);
  }
}

number integer_number(uint64_t bits, bool is_signed) {
  return (number){is_signed ? (double)(int64_t)bits : (double)bits, 0, bits};
}

number real_number(double value) {
  return (number){value, 0, fabs(value) < 0x1p63 ? (uint64_t)(int64_t)value : 0};
}

number load_number(wf_dtype dtype, const void *at) {
  const dtype_facts *type = &dtypes[dtype];
  if (type->kind == KIND_COMPLEX)
    return (number){load_number(type->part, at).real,
                    load_number(type->part, (const char *)at + type->bytes / 2).real, 0};
  element e = {.u64 = 0};
  copy_scalar(&e, at, type->bytes);
  switch (dtype) {
  case WF_BOOL: return integer_number(e.u8 != 0, true);
  case WF_I8: return integer_number((uint64_t)(int8_t)e.u8, true);
  case WF_I16: return integer_number((uint64_t)(int16_t)e.u16, true);
  case WF_I32: return integer_number((uint64_t)(int32_t)e.u32, true);
  case WF_I64: return integer_number(e.u64, true);
  case WF_U8: return integer_number(e.u8, true);
  case WF_U16: return integer_number(e.u16, true);
  case WF_U32: return integer_number(e.u32, true);
  case WF_U64: return integer_number(e.u64, false);
  case WF_F16: return (number){.real = decode_f16(e.u16)};
  case WF_BF16: return (number){.real = (element){.u32 = (uint32_t)e.u16 << 16}.f32};
  case WF_F32: return (number){.real = e.f32};
  default: return (number){.real = e.f64};
  }
}

void store_number(wf_dtype dtype, void *at, number value) {
  const dtype_facts *type = &dtypes[dtype];
  if (type->kind == KIND_COMPLEX) {
    store_number(type->part, at, value);
    store_number(type->part, (char *)at + type->bytes / 2, (number){.real = value.imaginary});
    return;
  }
  element e = {.u64 = 0};
  if (dtype == WF_F16)
    e.u16 = encode_f16(value.real);
  else if (dtype == WF_BF16)
    e.u16 = (uint16_t)((element){.f32 = (float)round_to(dtype, value.real)}.u32 >> 16);
  else if (dtype == WF_F32)
    e.f32 = (float)value.real;
  else if (dtype == WF_F64)
    e.f64 = value.real;
  else if (type->bytes == 1)
    e.u8 = (uint8_t)value.bits;
  else if (type->bytes == 2)
    e.u16 = (uint16_t)value.bits;
  else if (type->bytes == 4)
    e.u32 = (uint32_t)value.bits;
  else
    e.u64 = value.bits;
  copy_scalar(at, &e, type->bytes);
}

static void format_real(wf_dtype dtype, double value, char text[static 32]) {
  if (isnan(value)) value = fabs(value);
  // A whole number is shown in full, where %g would turn 100 into 1e+02.
  int digits = fabs(value) >= 1 && fabs(value) < 1e15 ? (int)log10(fabs(value)) + 1 : 1;
  for (; digits <= 17; digits++) {
    snprintf(text, 32, "%.*g", digits, value);
    if (isnan(value) || round_to(dtype, strtod(text, NULL)) == value) return;
  }
}

void format_number(wf_dtype dtype, number value, char *text, size_t size) {
  char real[32], imaginary[32];
  switch (dtypes[dtype].kind) {
  case KIND_BOOL: snprintf(text, size, "%s", value.bits ? "true" : "false"); break;
  case KIND_SIGNED: snprintf(text, size, "%" PRId64, (int64_t)value.bits); break;
  case KIND_UNSIGNED: snprintf(text, size, "%" PRIu64, value.bits); break;
  case KIND_FLOAT:
    format_real(dtype, value.real, real);
    snprintf(text, size, "%s", real);
    break;
  case KIND_COMPLEX:
    format_real(dtype, value.real, real);
    format_real(dtype, value.imaginary, imaginary);
    snprintf(text, size, "%s%s%sj", real, imaginary[0] == '-' ? "" : "+", imaginary);
  }
}
