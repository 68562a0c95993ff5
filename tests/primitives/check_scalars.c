// The dialect's scalar functions, against libm in long double and the oracle's own conversions.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "checks.h"
#include "oracle.h"

enum { THREADS = 256, BLOCKS = 256, SAMPLES = THREADS * BLOCKS, MOST_ULPS = 4 };

#define SCALAR_NAME(name, Result, arguments) #name,
static const char *const names[] = {SCALARS_WITHOUT_F64(SCALAR_NAME) SCALARS_WITH_F64(SCALAR_NAME)};

static bool starts(const char *name, const char *with) {
  return strncmp(name, with, strlen(with)) == 0;
}
static uint64_t argument(const slot *s, int i) {
  return (uint64_t)get_part(s, find_format("u64"), i);
}

static bool is_subnormal(format f, long double x) {
  return x != 0 && fabsl(x) < decode(f, (wide)1 << (f.bits - 1 - f.exponent_bits));
}

static bool math_agrees(const char *name, format f, uint64_t in, uint64_t got, bool flushes) {
  long double x = decode(f, in & low_ones(f.bits)), y = decode(f, got);
  bool is_exp2 = starts(name, "exp2"), is_reciprocal = starts(name, "reciprocal");
  long double truth = is_exp2               ? exp2l(x)
                      : starts(name, "exp") ? expl(x)
                      : starts(name, "log") ? logl(x)
                      : is_reciprocal       ? 1 / x
                                            : sqrtl(x);
  if (flushes && is_subnormal(f, x)) return true;
  if (isnan(truth)) return isnan(y);
  if ((flushes || is_exp2) && is_subnormal(f, truth) && y == 0) return true;
  wide nearest = encode(f, truth);
  int exponent;
  bool exact =
      x == 0 || isinf(x) || truth == 0 || (is_reciprocal && fabsl(frexpl(x, &exponent)) == 0.5);
  return (got > nearest ? got - nearest : nearest - got) <= (exact ? 0u : MOST_ULPS);
}

static bool converts(const char *from, const char *to, uint64_t in, uint64_t got) {
  format f = find_format(from), g = find_format(to);
  long double x = decode(f, in & low_ones(f.bits));
  got &= (uint64_t)low_ones(g.bits);
  return isnan(x) ? is_nan(g, got) : got == encode(g, x);
}

static bool extreme_agrees(const char *name, uint64_t a, uint64_t b, slot got) {
  reduction r = parse_reduction(name);
  slot both[2] = {{{(unsigned)a, (unsigned)(a >> 32)}}, {{(unsigned)b, (unsigned)(b >> 32)}}};
  // Any NaN will do here.
  for (int part = 0; part < r.type.parts; part++)
    if (is_nan(r.type, get_part(&got, r.type, part)))
      set_part(&got, r.type, part, low_ones(r.type.bits - 1));
  return oracle_agrees(r, both, 2, &got);
}

static uint64_t integer_result(int function, uint64_t a, uint64_t b, uint32_t c) {
  uint64_t joined = (uint32_t)a | b << 32;
  uint32_t result = 0;
  switch (function) {
  case SCALAR_mul_high_u32: return (a & UINT32_MAX) * (b & UINT32_MAX) >> 32;
  case SCALAR_mul_high_u64: return (uint64_t)((wide)a * b >> 64);
  case SCALAR_one_hot_u32: return (uint32_t)a < 32 ? 1u << (uint32_t)a : 0;
  case SCALAR_funnel_right: return (uint32_t)(joined >> c % 32);
  case SCALAR_leading_zeros_u32:
    for (int bit = 31; bit >= 0 && !(a >> bit & 1); bit--) result++;
    return result;
  case SCALAR_leading_zeros_u64:
    for (int bit = 63; bit >= 0 && !(a >> bit & 1); bit--) result++;
    return result;
  case SCALAR_popcount_u32:
    for (int bit = 0; bit < 32; bit++) result += a >> bit & 1;
    return result;
  case SCALAR_byte_permute:
    for (int i = 0; i < 4; i++)
      result |= (uint32_t)(uint8_t)(joined >> 8 * (c >> 4 * i & 7)) << 8 * i;
    return result;
  default:
    for (int i = 0; i < 32; i += 8)
      c += (uint32_t)(function == SCALAR_dot_u8x4 ? (uint8_t)(a >> i) * (uint8_t)(b >> i)
                                                  : (int8_t)(a >> i) * (int8_t)(b >> i));
    return c;
  }
}

static bool agrees(int function, const slot *in, const slot *out, bool flushes) {
  const char *name = names[function];
  uint64_t a = argument(in, 0), b = argument(in, 1), got = argument(out, 0);
  switch (function) {
  case SCALAR_f32_from_f16: return converts("f16", "f32", a, got);
  case SCALAR_f32_from_bf16: return converts("bf16", "f32", a, got);
  case SCALAR_f16_from_f32: return converts("f32", "f16", a, got);
  case SCALAR_bf16_from_f32: return converts("f32", "bf16", a, got);
  case SCALAR_f16x2_from_f32:
    return converts("f32", "f16", a, got) && converts("f32", "f16", b, got >> 16);
  case SCALAR_bf16x2_from_f32:
    return converts("f32", "bf16", a, got) && converts("f32", "bf16", b, got >> 16);
  default:
    if (starts(name, "min") || starts(name, "max")) return extreme_agrees(name, a, b, *out);
    if (strstr(name, "_f32")) return math_agrees(name, find_format("f32"), a, got, flushes);
    if (strstr(name, "_f64")) return math_agrees(name, find_format("f64"), a, got, false);
    return got == integer_result(function, a, b, (uint32_t)argument(in, 2));
  }
}

// Every 16-bit pattern; for floats, the range of exp, the neighbours of 1, powers of two, and ties.
static uint64_t sample(const char *name, unsigned i) {
  uint64_t bits = random_bits();
  if (starts(name, "f32_from")) return i;
  if (starts(name, "m") && strstr(name, "x2")) {
    format half = parse_reduction(name).type;
    return i % 2 ? bits : (uint64_t)(awkward_value(half) << 16 | awkward_value(half));
  }
  if (!strstr(name, "_f")) return bits >> (i % 2 ? random_bits() % 64 : 0) >> i % 3;
  format f = find_format(strstr(name, "_f64") ? "f64" : "f32");
  long double fraction = (long double)(int64_t)bits / 0x1p63L;
  switch (random_bits() % 6) {
  case 0: return (uint64_t)awkward_value(f);
  case 1: return (uint64_t)encode(f, fraction * (f.bits == 64 ? 1100 : 160));
  case 2: return (uint64_t)encode(f, 1 + ldexpl(fraction, -(int)(i % 20)));
  case 3: return bits << (f.bits - 1 - f.exponent_bits);
  case 4: return bits << 12 << i % 12;
  default: return bits;
  }
}

void check_scalars(device_traits device, tally *t) {
  static job jobs[BLOCKS];
  static slot in[SAMPLES], out[SAMPLES];
  unsigned threads = device.max_threads < THREADS ? device.max_threads : THREADS;
  for (int function = 0; function < (device.has_f64 ? SCALAR_COUNT : SCALAR_exp_f64); function++) {
    for (int i = 0; i < BLOCKS; i++) jobs[i].scope = (unsigned)function;
    for (unsigned i = 0; i < SAMPLES; i++)
      for (int k = 0; k < 3; k++)
        set_part(&in[i], find_format("u64"), k, sample(names[function], i));
    device_run(CASE_SCALARS, threads, BLOCKS, jobs, in, out);
    tally mine = {0};
    for (unsigned i = 0; i < threads * BLOCKS; i++)
      if (newly_wrong(&mine, agrees(function, &in[i], &out[i], device.flushes_subnormals)))
        printf("%s(%#llx, %#llx) gave %#llx\n", names[function],
               (unsigned long long)argument(&in[i], 0), (unsigned long long)argument(&in[i], 1),
               (unsigned long long)argument(&out[i], 0));
    t->checked += mine.checked;
    t->wrong += mine.wrong;
  }
}
