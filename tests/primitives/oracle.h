// A serial reference for every reduction, which shares no code with the headers.
#ifndef WF_TESTS_PRIMITIVES_ORACLE_H
#define WF_TESTS_PRIMITIVES_ORACLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "protocol.h"

typedef unsigned __int128 wide;

typedef enum {
  SUM,
  PROD,
  MIN,
  MAX,
  ABSMIN,
  ABSMAX,
  ARGMIN,
  ARGMAX,
  AND,
  OR,
  XOR,
  ANY,
  ALL,
  COMPOSE
} operation;

typedef struct {
  const char *name;
  int bits, parts;
  int exponent_bits; // 0 for an integer
  bool is_signed, is_complex;
} format;

typedef struct {
  operation op;
  format type;
} reduction;

// From a name such as "argmax_f32".
reduction parse_reduction(const char *name);
format find_format(const char *name);

wide low_ones(int bits);
wide get_part(const slot *s, format f, int part);
void set_part(slot *s, format f, int part, wide bits);
unsigned *index_of(slot *s, format f);

wide infinity_of(format f);
bool is_nan(format f, wide bits);
long double decode(format f, wide bits); // of at most 64 bits
wide encode(format f, long double x);    // to the nearest even

// Whether `got` is the reduction of `count` slots, at least one.
bool oracle_agrees(reduction r, const slot *items, unsigned count, const slot *got);

// Inputs that try carries, ties, signs and special values, and whose float sums and products are
// exact in any order.
void fill_inputs(reduction r, slot *slots, unsigned count, bool subnormal_sums);
uint64_t random_bits(void);
wide awkward_value(format f);

#endif
