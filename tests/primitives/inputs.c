#include <math.h>

#include "oracle.h"

#define PICK(choices) ((choices)[below(sizeof(choices) / sizeof *(choices))])

uint64_t random_bits(void) {
  static _Thread_local uint64_t counter;
  uint64_t x = counter += 0x9e3779b97f4a7c15u;
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9u;
  x = (x ^ x >> 27) * 0x94d049bb133111ebu;
  return x ^ x >> 31;
}

static unsigned below(size_t limit) { return (unsigned)((wide)random_bits() * limit >> 64); }
static bool one_in(unsigned n) { return below(n) == 0; }
static wide random_wide(void) { return (wide)random_bits() << 64 | random_bits(); }
static wide random_sign(format f) { return (wide)below(2) << (f.bits - 1); }

// Words at the edges of a sign or a carry. There are few, so upper words tie and lower ones decide.
static wide edge_words(format f) {
  static const uint32_t edges[] = {0,          1,          0x7fffffff, 0x80000000,
                                   0xffffffff, 0xffffffff, 0xffff0000, 0x00ffffff};
  wide x = 0;
  for (int i = 0; i < 4; i++) x = x << 32 | PICK(edges);
  return x >> (128 - f.bits);
}

static wide some_nan(format f) {
  const wide payloads[] = {1, random_wide() | 1, ~(wide)0,
                           (wide)1 << (f.bits - 2 - f.exponent_bits)};
  return random_sign(f) | infinity_of(f) | (PICK(payloads) & low_ones(f.bits - 1));
}

wide awkward_value(format f) {
  if (!f.exponent_bits) return edge_words(f);
  wide least_normal = (wide)1 << (f.bits - 1 - f.exponent_bits);
  const wide sizes[] = {
      0, 0, 1, 2, least_normal - 1, least_normal, infinity_of(f) - 1, infinity_of(f), some_nan(f)};
  return random_sign(f) | PICK(sizes);
}

// For integers, and for floats that are only compared.
static void fill_bits(reduction r, int part, slot *slots, unsigned count) {
  format f = r.type;
  unsigned pattern = below(8), varied_bits = 1 + below((size_t)f.bits);
  wide base = random_wide(), sign = one_in(2) ? random_sign(f) : 0;
  for (unsigned i = 0; i < count; i++) {
    wide x = random_wide(), sparse = one_in(count / 32 + 1) ? (wide)1 << below((size_t)f.bits) : 0;
    if (pattern == 1) x = edge_words(f);
    if (pattern == 2) x = awkward_value(f);
    if (pattern == 3) x = ~sparse;
    if (pattern == 4) x = sparse ^ sign;
    if (pattern == 5) x = base ^ (x & low_ones((int)varied_bits));
    if (pattern == 6) x = random_sign(f) | (varied_bits % 2 ? 0 : below(3));
    if (pattern == 7)
      x = f.exponent_bits ? sign | infinity_of(f) : ((wide)1 << (f.bits - 1)) - (base & 1);
    if ((r.op == PROD || (r.op == COMPOSE && part == 0)) && pattern != 1) x |= 1;
    x &= low_ones(f.bits);
    if (is_nan(f, x)) x ^= (wide)1 << (f.bits - 2);
    set_part(&slots[i], f, part, x);
  }
  if (f.exponent_bits && one_in(4)) set_part(&slots[below(count)], f, part, some_nan(f));
}

static void add_special(format f, int part, slot *slots, unsigned count) {
  const wide specials[] = {0, infinity_of(f), infinity_of(f), some_nan(f)};
  set_part(&slots[below(count)], f, part, random_sign(f) | PICK(specials));
}

// Small multiples of one unit. Packed sums round at every step, so theirs stay below 2^8 units.
static void fill_addends(format f, int part, slot *slots, unsigned count, bool subnormal) {
  long double unit = subnormal && one_in(3) ? decode(f, 1) : 0.125;
  bool packed = f.bits == 16 && f.parts == 2, zeros = one_in(8);
  int most = packed ? 2 : f.bits == 16 ? 200 : 4000, budget = packed ? 128 : MAX_THREADS;
  for (unsigned i = 0; i < count; i++) {
    long double x = unit * ((int)below(2 * (size_t)most + 1) - most);
    if (zeros || i % (count / (unsigned)budget + 1)) x = -0.0L;
    set_part(&slots[i], f, part, encode(f, x));
  }
  while (one_in(4)) add_special(f, part, slots, count);
}

// Units, among which a few small factors.
static void fill_factors(format f, slot *slots, unsigned count) {
  static const long double factors[] = {2, 0.5, 3, -1.5};
  for (unsigned i = 0; i < count; i++) {
    slots[i] = (slot){{0}};
    set_part(&slots[i], f, (int)below((size_t)f.parts), encode(f, one_in(2) ? 1 : -1));
  }
  for (int i = 0; i < 8; i++) set_part(&slots[below(count)], f, 0, encode(f, PICK(factors)));
  while (!f.is_complex && one_in(4)) add_special(f, 0, slots, count);
}

void fill_inputs(reduction r, slot *slots, unsigned count, bool subnormal_sums) {
  format f = r.type;
  for (unsigned i = 0; i < count; i++) slots[i] = (slot){{0}};
  if (r.op == ANY || r.op == ALL) {
    unsigned rarity = 1 + below(one_in(2) ? 8 : 2 * count);
    for (unsigned i = 0; i < count; i++) slots[i].word[0] = one_in(rarity) == (r.op == ANY);
  } else if (f.exponent_bits && r.op == PROD) {
    fill_factors(f, slots, count);
  } else {
    for (int part = 0; part < f.parts; part++) {
      if (f.exponent_bits && r.op == SUM)
        fill_addends(f, part, slots, count, subnormal_sums);
      else
        fill_bits(r, part, slots, count);
    }
  }
  unsigned rarity = 1u << below(7);
  for (unsigned i = 0; i < count; i++) {
    if (r.op == ARGMIN || r.op == ARGMAX)
      *index_of(&slots[i], f) = one_in(16) ? ~0u : (unsigned)random_bits();
    slots[i].word[FLAG_WORD] = one_in(rarity);
  }
}
