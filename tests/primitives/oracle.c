#include "oracle.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const format formats[] = {
    {"u32", 32, 1, 0, false, false},   {"i32", 32, 1, 0, true, false},
    {"u64", 64, 1, 0, false, false},   {"i64", 64, 1, 0, true, false},
    {"u128", 128, 1, 0, false, false}, {"i128", 128, 1, 0, true, false},
    {"f16", 16, 1, 5, true, false},    {"bf16", 16, 1, 8, true, false},
    {"f32", 32, 1, 8, true, false},    {"f64", 64, 1, 11, true, false},
    {"f128", 128, 1, 15, true, false}, {"f32x2", 32, 2, 8, true, false},
    {"u16x2", 16, 2, 0, false, false}, {"i16x2", 16, 2, 0, true, false},
    {"f16x2", 16, 2, 5, true, false},  {"bf16x2", 16, 2, 8, true, false},
    {"c64", 32, 2, 8, true, true},     {"c128", 64, 2, 11, true, true},
    {"u32x2", 32, 2, 0, false, false}, {"u32x5", 32, 5, 0, false, false},
    {"u8x3", 8, 3, 0, false, false},   {"bool", 8, 1, 0, false, false},
};

format find_format(const char *name) {
  for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
    if (strcmp(formats[i].name, name) == 0) return formats[i];
  abort();
}

reduction parse_reduction(const char *name) {
  static const char *const names[] = {"sum",    "prod",   "min",    "max",    "absmin",
                                      "absmax", "argmin", "argmax", "and",    "or",
                                      "xor",    "any",    "all",    "compose"};
  size_t length = strcspn(name, "_");
  for (operation op = SUM; op <= COMPOSE; op++)
    if (strncmp(name, names[op], length) == 0)
      return (reduction){op, find_format(name[length] ? name + length + 1 : "bool")};
  abort();
}

// NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): bits is from 1 to 128
wide low_ones(int bits) { return ~(wide)0 >> (128 - bits); }

wide get_part(const slot *s, format f, int part) {
  wide bits = 0;
  memcpy(&bits, (const char *)s + part * f.bits / 8, (size_t)f.bits / 8);
  return bits;
}

void set_part(slot *s, format f, int part, wide bits) {
  memcpy((char *)s + part * f.bits / 8, &bits, (size_t)f.bits / 8);
}

unsigned *index_of(slot *s, format f) { return &s->word[(f.bits + 31) / 32]; }

static int fraction_bits(format f) { return f.bits - 1 - f.exponent_bits; }
static int bias(format f) { return (1 << f.exponent_bits) / 2 - 1; }
static bool is_negative(format f, wide bits) { return f.is_signed && bits >> (f.bits - 1); }

static wide magnitude(format f, wide bits) {
  if (f.exponent_bits) return bits & low_ones(f.bits - 1);
  return is_negative(f, bits) ? -bits & low_ones(f.bits) : bits;
}

wide infinity_of(format f) { return low_ones(f.exponent_bits) << fraction_bits(f); }
bool is_nan(format f, wide bits) { return f.exponent_bits && magnitude(f, bits) > infinity_of(f); }

long double decode(format f, wide bits) {
  int exponent = (int)(magnitude(f, bits) >> fraction_bits(f));
  uint64_t significand = (uint64_t)(bits & low_ones(fraction_bits(f))) | (uint64_t)(exponent > 0)
                                                                             << fraction_bits(f);
  long double x = ldexpl(significand, (exponent ? exponent : 1) - bias(f) - fraction_bits(f));
  if (magnitude(f, bits) >= infinity_of(f)) x = is_nan(f, bits) ? NAN : INFINITY;
  return is_negative(f, bits) ? -x : x;
}

wide encode(format f, long double x) {
  wide sign = (wide)(signbit(x) != 0) << (f.bits - 1);
  if (isnan(x)) return low_ones(f.bits - 1);
  if (x == 0 || isinf(x)) return sign | (x == 0 ? 0 : infinity_of(f));
  int exponent = ilogbl(x) + bias(f) > 1 ? ilogbl(x) + bias(f) : 1;
  wide significand = (uint64_t)rintl(ldexpl(fabsl(x), fraction_bits(f) + bias(f) - exponent));
  wide bits = ((wide)(exponent - 1) << fraction_bits(f)) + significand;
  return sign | (bits < infinity_of(f) ? bits : infinity_of(f));
}

// Negative, zero or positive as a is below, level with or above b. Neither is a NaN.
static int compare(format f, wide a, wide b, bool zeros_tie) {
  wide size_a = magnitude(f, a), size_b = magnitude(f, b);
  if (zeros_tie && size_a == 0 && size_b == 0) return 0;
  if (is_negative(f, a) != is_negative(f, b)) return is_negative(f, a) ? -1 : 1;
  return ((size_a > size_b) - (size_a < size_b)) * (is_negative(f, a) ? -1 : 1);
}

static bool extreme_agrees(reduction r, const slot *items, unsigned count, int part, wide got) {
  format f = r.type;
  bool by_size = r.op == ABSMIN || r.op == ABSMAX;
  int better = r.op == MAX || r.op == ABSMAX ? 1 : -1;
  format order = f;
  if (by_size && !f.exponent_bits) order.is_signed = false;
  wide best = 0;
  for (unsigned i = 0; i < count; i++) {
    wide x = get_part(&items[i], f, part);
    if (is_nan(f, x)) return got == low_ones(f.bits - 1) || (count == 1 && got == x);
    if (by_size) x = magnitude(f, x);
    if (i == 0 || compare(order, x, best, false) == better) best = x;
  }
  return got == best;
}

static bool index_agrees(reduction r, const slot *items, unsigned count, slot got) {
  format f = r.type;
  slot best = items[0];
  for (unsigned i = 1; i < count; i++) {
    slot next = items[i];
    wide a = get_part(&next, f, 0), b = get_part(&best, f, 0);
    int rank = is_nan(f, a) || is_nan(f, b) ? is_nan(f, a) - is_nan(f, b)
                                            : compare(f, a, b, true) * (r.op == ARGMAX ? 1 : -1);
    if (rank > 0 || (rank == 0 && *index_of(&next, f) < *index_of(&best, f))) best = next;
  }
  wide value = get_part(&best, f, 0);
  if (is_nan(f, value)) value = low_ones(f.bits - 1);
  if (magnitude(f, value) == 0) value = 0;
  return get_part(&got, f, 0) == value && *index_of(&got, f) == *index_of(&best, f);
}

static bool arithmetic_agrees(reduction r, const slot *items, unsigned count, int part, wide got) {
  long double total = decode(r.type, get_part(items, r.type, part));
  for (unsigned i = 1; i < count; i++) {
    long double x = decode(r.type, get_part(&items[i], r.type, part));
    total = r.op == SUM ? total + x : total * x;
  }
  return isnan(total) ? is_nan(r.type, got) : got == encode(r.type, total);
}

// The sign of a zero part depends on the order, so this compares values.
static bool complex_product_agrees(format f, const slot *items, unsigned count, const slot *got) {
  long double re = 1, im = 0;
  for (unsigned i = 0; i < count; i++) {
    long double a = decode(f, get_part(&items[i], f, 0)), b = decode(f, get_part(&items[i], f, 1));
    long double next = re * a - im * b;
    im = re * b + im * a;
    re = next;
  }
  return decode(f, get_part(got, f, 0)) == re && decode(f, get_part(got, f, 1)) == im;
}

static bool integer_agrees(reduction r, const slot *items, unsigned count, int part, wide got) {
  wide total = get_part(items, r.type, part);
  for (unsigned i = 1; i < count; i++) {
    wide x = get_part(&items[i], r.type, part);
    switch (r.op) {
    case SUM: total += x; break;
    case PROD: total *= x; break;
    case XOR: total ^= x; break;
    case AND:
    case ALL: total &= x; break;
    case OR:
    case ANY: total |= x; break;
    default: total = (part < 2 ? total * get_part(&items[i], r.type, 0) : total) + (part ? x : 0);
    }
  }
  return got == (total & low_ones(r.type.bits));
}

bool oracle_agrees(reduction r, const slot *items, unsigned count, const slot *got) {
  if (r.op == ARGMIN || r.op == ARGMAX) return index_agrees(r, items, count, *got);
  if (r.op == PROD && r.type.is_complex) return complex_product_agrees(r.type, items, count, got);
  bool (*agrees)(reduction, const slot *, unsigned, int, wide) =
      r.op >= MIN && r.op <= ABSMAX ? extreme_agrees
      : r.type.exponent_bits        ? arithmetic_agrees
                                    : integer_agrees;
  for (int part = 0; part < r.type.parts; part++)
    if (!agrees(r, items, count, part, get_part(got, r.type, part))) return false;
  return true;
}
