#include "plan/scalar.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/error.h"

wf_binary wf_binary_of(double x) {
  uint64_t bits = wf_bits_f64(x), hidden = (uint64_t)1 << 52;
  int biased = (int)(bits >> 52 & 0x7ff);
  wf_binary b = {bits >> 63, biased == 0x7ff, bits & (hidden - 1), (biased ? biased : 1) - 1075};
  if (biased != 0 && !b.special) b.magnitude |= hidden;
  return b;
}

wf_status wf_split_scalar(const char *name, const wf_scalar *x, wf_binary *real,
                          wf_binary *imaginary) {
  bool is_integer = x->dtype == WF_I64 || x->dtype == WF_U64;
  bool negative = x->dtype == WF_I64 && x->as.i64 < 0;
  *real = is_integer
              ? (wf_binary){.negative = negative, .magnitude = negative ? 0 - x->as.u64 : x->as.u64}
              : wf_binary_of(x->as.f64);
  *imaginary = wf_binary_of(x->dtype == WF_C128 ? x->as.c128[1] : 0);
  if (is_integer || x->dtype == WF_F64 || x->dtype == WF_C128) return WF_OK;
  return wf_fail(WF_INVALID, "%s has dtype %s; a scalar is i64, u64, f64 or c128", name,
                 wf_dtype_phrase(x->dtype).chars);
}

// To an f64 if `wide`, else to an f32.
static uint64_t round_binary(wf_binary x, bool wide, bool to_odd) {
  int fraction = wide ? 52 : 23, least = wide ? -1074 : -149;
  uint64_t sign = (uint64_t)x.negative << (wide ? 63 : 31), one_half = (uint64_t)1 << 63;
  uint64_t infinity = (uint64_t)(wide ? 0x7ff : 0xff) << fraction;
  if (x.special) return x.magnitude ? infinity | (uint64_t)1 << (fraction - 1) : sign | infinity;
  if (x.magnitude == 0) return sign;
  int unit = x.exponent + 63 - __builtin_clzll(x.magnitude) - fraction;
  if (unit < least) unit = least;
  int shift = unit - x.exponent;
  if (shift > 63) return sign | to_odd;
  uint64_t kept = shift > 0 ? x.magnitude >> shift : x.magnitude << -shift;
  uint64_t rest = shift > 0 ? x.magnitude << (64 - shift) : 0;
  kept = to_odd ? kept | (rest != 0) : kept + ((rest | (kept & 1)) > one_half);
  uint64_t bits = ((uint64_t)(unit - least) << fraction) + kept;
  return sign | (bits < infinity ? bits : infinity - to_odd);
}

uint64_t wf_round_to_odd_f32(wf_binary x) { return round_binary(x, false, true); }

uint64_t wf_round_to_float(wf_binary x, wf_dtype dtype) {
  if (!wf_is_narrow_float(dtype)) return round_binary(x, wf_needs_f64(dtype), false);
  return wf_number_bits(wf_number_of(WF_T_F32, wf_round_to_odd_f32(x), 0), dtype);
}

uint64_t wf_greatest_integer(wf_dtype dtype) {
  if (dtype == WF_BOOL) return 1;
  return UINT64_MAX >> (64 - 8 * wf_dtype_size(dtype) + wf_is_signed(dtype));
}

int64_t wf_least_integer(wf_dtype dtype) {
  return wf_is_signed(dtype) ? -(int64_t)wf_greatest_integer(dtype) - 1 : 0;
}

bool wf_binary_to_integer(wf_binary x, wf_dtype dtype, uint64_t *bits) {
  if (x.special) return false;
  uint64_t magnitude = x.magnitude;
  if (magnitude != 0) {
    if (x.exponent < -__builtin_ctzll(magnitude) || x.exponent > __builtin_clzll(magnitude))
      return false;
    magnitude = x.exponent < 0 ? magnitude >> -x.exponent : magnitude << x.exponent;
  }
  *bits = x.negative ? 0 - magnitude : magnitude;
  return !dtype || magnitude <= (x.negative ? 0 - (uint64_t)wf_least_integer(dtype)
                                            : wf_greatest_integer(dtype));
}

static wf_number number_of_bits(uint64_t bits, wf_dtype dtype) {
  wf_raw raw = {{(wf_u32)bits, (wf_u32)(bits >> 32)}, 0};
  return wf_number_from_raw(raw, wf_real_dtype(dtype));
}

wf_scalar wf_scalar_of_bits(const uint64_t parts[2], wf_dtype dtype) {
  wf_number real = number_of_bits(parts[0], dtype);
  if (wf_is_integer(dtype)) return (wf_scalar){(wf_dtype)real.kind, .as.u64 = real.real};
  if (!wf_is_complex(dtype)) return (wf_scalar){WF_F64, .as.f64 = wf_number_to_f64(real)};
  return (wf_scalar){WF_C128, .as.c128 = {wf_number_to_f64(real),
                                          wf_number_to_f64(number_of_bits(parts[1], dtype))}};
}

wf_scalar wf_stored_scalar(wf_number n, wf_dtype dtype) {
  uint64_t parts[] = {wf_number_bits(n, dtype), wf_number_bits(wf_number_imaginary(n), dtype)};
  return wf_scalar_of_bits(parts, dtype);
}

wf_phrase wf_scalar_phrase(const wf_scalar *x) {
  wf_phrase phrase;
  if (x->dtype == WF_I64)
    snprintf(phrase.chars, sizeof phrase.chars, "%" PRId64, x->as.i64);
  else if (x->dtype == WF_U64)
    snprintf(phrase.chars, sizeof phrase.chars, "%" PRIu64, x->as.u64);
  else if (x->dtype == WF_F64)
    snprintf(phrase.chars, sizeof phrase.chars, "%.17g", x->as.f64);
  else
    snprintf(phrase.chars, sizeof phrase.chars, "%g%+gi", x->as.c128[0], x->as.c128[1]);
  return phrase;
}

wf_scalar wf_as_f64(const wf_scalar *x) {
  wf_binary real, imaginary;
  if (!x->dtype || wf_split_scalar("", x, &real, &imaginary) != WF_OK) return (wf_scalar){0};
  return (wf_scalar){WF_F64, {.u64 = wf_round_to_float(real, WF_F64)}};
}
