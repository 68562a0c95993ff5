// The values of a case. Slices are filled in logical order, so that a seed gives the same values in
// any layout.
#include <math.h>

#include "check/fill.h"

// Quiet or signalling, with any sign and payload, in either part.
static void put_nan(const stretch *s, int64_t i) {
  const dtype_facts *part = &dtypes[dtypes[s->dtype].part];
  uint64_t fraction = ((uint64_t)1 << (part->precision - 1)) - 1;
  uint64_t exponent = (UINT64_MAX >> (65 - 8 * part->bytes)) - fraction;
  uint64_t bits = random_bits(s->random) | exponent | (part->lacks_infinity ? fraction : 0);
  if (!(bits & fraction)) bits |= 1;
  int skipped = is_complex(s->dtype) && chance(s->random, 2) ? part->bytes : 0;
  store_bits(address(s, i) + skipped, part->bytes, bits);
}

// The ends are where loops go wrong.
static int64_t telling_position(const stretch *s) {
  int64_t choice = random_below(s->random, 4);
  return choice == 0 ? 0 : choice == 1 ? s->length - 1 : random_below(s->random, s->length);
}

static number any_integer(const stretch *s) {
  uint64_t bits = random_bits(s->random);
  return (number){.bits = s->dtype == WF_BOOL ? bits & 1 : bits};
}

// Leaves room at both ends of the type, and around zero, for the values that should win.
static number middling_integer(const stretch *s) {
  uint64_t quarter = (uint64_t)1 << (8 * dtypes[s->dtype].bytes - 2), bits = random_bits(s->random);
  if (dtypes[s->dtype].kind == KIND_UNSIGNED)
    return (number){.bits = quarter + bits % (2 * quarter)};
  uint64_t magnitude = quarter / 2 + bits % quarter;
  return (number){.bits = bits >> 63 ? 0 - magnitude : magnitude};
}

static void fill_for_product(const stretch *s) {
  bool wraps = is_integral(result_dtype(s->request, s->dtype));
  for (int64_t i = 0; i < s->length; i++) {
    number x = real_number(either_sign(s, 1));
    if (wraps)
      x.bits = random_bits(s->random) | 1;
    else if (dtypes[s->dtype].kind == KIND_UNSIGNED)
      x.bits = 1;
    if (is_complex(s->dtype) && chance(s->random, 2)) x = (number){.imaginary = x.real};
    put(s, i, x);
  }
  for (int n = 0; n < 8; n++)
    put(s, telling_position(s),
        is_integral(s->dtype) ? real_number(2 + n % 2) : uniform(s, 0.6, 1.7));
}

// All false or all true, but for a few positions of every other slice.
static void fill_for_logic(const stretch *s, bool background, bool by_bits) {
  for (int64_t i = 0; i < s->length; i++) {
    number x = real_number(background ? 1 + (double)(i % 100) : either_sign(s, 0));
    put(s, i, by_bits ? (number){.bits = background ? UINT64_MAX : 0} : x);
  }
  for (int64_t n = chance(s->random, 2) ? 0 : 1 + random_below(s->random, 3); n > 0; n--) {
    uint64_t bit = (uint64_t)1 << random_below(s->random, 8 * (int64_t)dtypes[s->dtype].bytes) % 64;
    number x = background ? real_number(either_sign(s, 0)) : (number){.real = 1, .bits = bit};
    if (by_bits && background) x.bits = ~bit;
    if (is_complex(s->dtype) && chance(s->random, 2)) x = (number){.imaginary = x.real};
    put(s, telling_position(s), x);
  }
}

static void fill_plain(const stretch *s) {
  wf_op op = s->request->op;
  bool seeks_low = op == WF_MIN || op == WF_ARGMIN || op == WF_ABSMIN;
  bool selects = op >= WF_MIN && op <= WF_ARGMAX, is_bool = s->dtype == WF_BOOL;
  if (op == WF_ANY || op == WF_ALL || op == WF_BITWISE_AND || op == WF_BITWISE_OR) {
    fill_for_logic(s, op == WF_ALL || op == WF_BITWISE_AND, !is_bool && op >= WF_BITWISE_AND);
  } else if (is_bool && (selects || op == WF_PROD)) {
    fill_for_logic(s, seeks_low || op == WF_PROD, false);
  } else if (op == WF_PROD) {
    fill_for_product(s);
  } else if (is_integral(s->dtype)) {
    for (int64_t i = 0; i < s->length; i++)
      put(s, i, selects ? middling_integer(s) : any_integer(s));
    for (int n = 0; n < 4; n++) put(s, telling_position(s), any_integer(s));
  } else if (is_backward(op)) {
    for (int64_t i = 0; i < s->length; i++) {
      double probability = random_between(s->random, 0.01, 2) / (double)(s->length + 1);
      put_real(s, i, op == WF_SOFTMAX_BACKWARD ? probability : log(probability));
    }
  } else {
    for (int64_t i = 0; i < s->length; i++) put(s, i, uniform(s, -7, 8));
    // Peaks make the loss of one position show in the sum of many.
    int64_t peaks[] = {0, s->length - 1, random_below(s->random, s->length)};
    for (int n = 0; n < COUNT_OF(peaks) && s->length > 8; n++)
      put(s, peaks[n], seeks_low ? uniform(s, -16, -12) : uniform(s, 12, 16));
  }
}

static void fill_ties(const stretch *s) {
  // Some slices hold only zeros, and some have zeros as their least or greatest value.
  int64_t low = -random_below(s->random, 2), count = 1 - low + random_below(s->random, 2);
  for (int64_t i = 0; i < s->length; i++) {
    number x = real_number((double)(low + random_below(s->random, count)));
    if (x.real == 0) x.real = either_sign(s, 0);
    if (is_complex(s->dtype)) x.imaginary = either_sign(s, (double)random_below(s->random, 2));
    put(s, i, x);
  }
}

static void fill_integer_ends(const stretch *s, int64_t choices) {
  uint64_t top = (uint64_t)1 << (8 * dtypes[s->dtype].bytes - 1);
  uint64_t ends[] = {top, top - 1, UINT64_MAX, 0};
  int64_t first = random_below(s->random, 4);
  for (int64_t i = 0; i < s->length; i++)
    put(s, i, (number){.bits = ends[(first + random_below(s->random, choices)) % 4]});
}

static void add_specials(const stretch *s) {
  int64_t scene = random_below(s->random, 12);
  for (int64_t i = 0; i < s->length && scene < 5; i++) {
    if (scene == 0 || (scene == 1 && chance(s->random, 3))) put_nan(s, i);
    if (scene == 2 || (scene == 3 && i + 1 < s->length)) put_real(s, i, -INFINITY);
    if (scene == 4) put_real(s, i, INFINITY);
  }
  if (scene == 5 || scene == 6) put_real(s, telling_position(s), INFINITY);
  if (scene == 6 || scene == 7 || scene == 8) put_real(s, telling_position(s), -INFINITY);
  if (scene == 8) put_real(s, telling_position(s), either_sign(s, 0));
  if (scene == 5 || scene == 9) put_nan(s, telling_position(s));
  if (scene == 10) put_real(s, telling_position(s), INFINITY);
}

static void fill_special(const stretch *s) {
  fill_plain(s);
  add_specials(s);
}

static filling any_range_filling(const stretch *s) {
  return (filling)(FILL_ANY_SIZE + random_below(s->random, FILL_ANYTHING - FILL_ANY_SIZE));
}

static void fill_extreme(const stretch *s, filling fill) {
  if (is_backward(s->request->op))
    fill_any_probabilities(s);
  else if (s->request->op == WF_PROD && chance(s->random, 2)) // the others often leave the range
    fill_plain(s);
  else
    fill_whole_range(s, fill == FILL_ANYTHING ? any_range_filling(s) : fill);
  if (fill == FILL_ANYTHING && !is_integral(s->dtype) && chance(s->random, 3)) add_specials(s);
}

static void fill_cancelling(const stretch *s) {
  const dtype_facts *type = &dtypes[s->dtype];
  int reach = chance(s->random, 2) ? type->max_exponent : type->max_exponent / 8;
  for (int64_t i = 0; i < s->length / 2; i++) {
    number x = uniform(s, -1.9, 1.9);
    double size = ldexp(1, (int)random_below(s->random, 2 * reach + 1) - reach);
    put(s, i, (number){x.real * size, x.imaginary * size, 0});
    put(s, s->length - 1 - i, (number){-x.real * size, -x.imaginary * size, 0});
  }
  if (s->length % 2) put(s, s->length / 2, uniform(s, -1, 1));
}

static void fill_halfway(const stretch *s) {
  double last_place = ldexp(1, 5 - dtypes[s->dtype].precision), sign = either_sign(s, 1);
  double nudge = ldexp((double)random_below(s->random, 3) - 1, dtypes[s->dtype].min_exponent);
  double values[] = {16 + last_place * (double)random_below(s->random, 4), last_place / 2, nudge};
  for (int64_t i = 0; i < s->length; i++) put_real(s, i, 0);
  for (int n = 0; n < COUNT_OF(values); n++) put_real(s, (s->length - 1) * n / 2, sign * values[n]);
}

// Each small value is lost if it meets the large one alone. For the softmaxes, the sum is of exp.
static void fill_outlier(const stretch *s) {
  bool of_logits = takes_scale(s->request->op);
  double small = of_logits ? -17.4 : is_double(s->dtype) ? 0x1p-39 : 0x1p-10;
  if (!of_logits && s->request->op >= WF_VAR) small = sqrt(small * 0x1p14);
  for (int64_t i = 0; i < s->length; i++) put(s, i, uniform(s, 0.95 * small, small));
  put_real(s, s->k % 2 ? telling_position(s) : 0, of_logits ? 0 : 0x1p14);
}

static number patterned(const stretch *s, filling fill, int64_t i) {
  const dtype_facts *type = &dtypes[s->dtype];
  double largest = ldexp(1.9, type->max_exponent), along = (double)i / (double)s->length;
  double offset = takes_scale(s->request->op) ? -1e7 : 1e4;
  if (type->bytes <= 2) offset = 60;
  switch (fill) {
  case FILL_OFFSET: return uniform(s, offset - 1.75, offset + 1.75);
  case FILL_CONSTANT: return (number){0.1 + (double)s->k, is_complex(s->dtype) ? 0.7 : 0, 77};
  case FILL_HUGE: return s->k % 2 ? uniform(s, 0, largest / 512) : uniform(s, largest / 2, largest);
  case FILL_TINY:
    return is_double(s->dtype) ? uniform(s, 1e-201, 1e-200) : uniform(s, 1e-31, 1e-30);
  case FILL_SUBNORMAL: {
    double least = least_subnormal(s->dtype);
    double reach = s->k % 2 ? 100 * least : 2 * least;
    return chance(s->random, s->k % 3 ? s->length : 1) ? uniform(s, -reach, reach) : real_number(0);
  }
  default: return real_number(fill == FILL_ASCENDING ? 100 * along : 100 - 100 * along);
  }
}

static void fill_input(const stretch *s, filling fill) {
  if (is_integral(s->dtype) && (fill == FILL_SPECIAL || fill == FILL_HUGE))
    fill_integer_ends(s, fill == FILL_HUGE ? 1 : 1 + random_below(s->random, 4));
  else if (fill == FILL_PLAIN)
    fill_plain(s);
  else if (fill >= FILL_ANY_SIZE)
    fill_extreme(s, fill);
  else if (fill == FILL_EVERY_VALUE)
    fill_every_value(s);
  else if (fill == FILL_RESULT_TIES)
    fill_result_ties(s);
  else if (fill == FILL_TIES)
    fill_ties(s);
  else if (fill == FILL_SPECIAL)
    fill_special(s);
  else if (fill == FILL_CANCELLING)
    fill_cancelling(s);
  else if (fill == FILL_OUTLIER)
    fill_outlier(s);
  else if (fill == FILL_HALFWAY)
    fill_halfway(s);
  else
    for (int64_t i = 0; i < s->length; i++) put(s, i, patterned(s, fill, i));
}

static void fill_mask(const stretch *s) {
  int64_t scene = random_below(s->random, 10), cut = random_below(s->random, s->length);
  for (int64_t i = 0; i < s->length; i++)
    put_real(s, i, scene < 2 ? 0 : scene == 2 ? 1 : scene == 3 ? i >= cut : chance(s->random, 2));
  if (scene == 1) put_real(s, telling_position(s), 1);
}

static void fill_second(const stretch *s, const check_case *c) {
  bool masks = !has_request(c, is_backward) && !has_request(c, is_norm_gradient) &&
               !dtypes[s->dtype].lacks_infinity && chance(s->random, 2);
  bool is_extreme = c->fill >= FILL_ANY_SIZE && chance(s->random, 2);
  if (is_extreme) fill_whole_range(s, any_range_filling(s));
  for (int64_t i = 0; i < s->length; i++) {
    if (masks && chance(s->random, 4))
      put_real(s, i, -INFINITY);
    else if (!is_extreme)
      put_real(s, i, random_between(s->random, -3, 4));
  }
}

static stretch stretch_of(trial *t, const operand *o, int64_t k, int64_t begin, int64_t end) {
  return (stretch){o, &t->random, k, begin, end - begin, o->tensor.dtype, &t->c->requests[0], 1};
}

static void fill_norm_inputs(trial *t, int64_t k, int64_t begin, int64_t end) {
  const operand *const factors[] = {&t->weight, &t->bias};
  for (int i = 0; i < COUNT_OF(factors); i++) {
    stretch s = stretch_of(t, factors[i], k, begin, end);
    for (int64_t at = 0; factors[i]->buffer && at < s.length; at++)
      put_real(&s, at, random_between(s.random, -3, 4));
  }
  stretch residual = stretch_of(t, &t->residual, k, begin, end);
  if (t->residual.buffer) fill_input(&residual, t->c->fill);
}

// Many are 0. Some slices have no others, and some have negative ones.
static void fill_weights(stretch *s, const check_case *c) {
  const bool is_blank = chance(s->random, 10), is_whole = is_integral(s->dtype);
  const double least =
      chance(s->random, 4) && dtypes[s->dtype].kind != KIND_UNSIGNED && s->dtype != WF_BOOL ? -1
                                                                                            : 0;
  const double size =
      is_whole || dtypes[s->dtype].bytes < 4 ? 1 : exp2(random_between(s->random, -20, 20));
  for (int64_t i = 0; i < s->length; i++) {
    double weight =
        is_blank || chance(s->random, 5) ? 0 : size * random_between(s->random, least, 4);
    if (is_whole) weight = s->dtype == WF_BOOL ? weight > 1 : round(weight);
    put_real(s, i, weight);
  }
  if (!is_whole && c->fill == FILL_SPECIAL && chance(s->random, 3))
    put_real(s, random_below(s->random, s->length), chance(s->random, 2) ? NAN : INFINITY);
}

static void fill_slice(trial *t, int64_t k, int64_t begin, int64_t end, double scale) {
  if (begin == end) return;
  stretch input = stretch_of(t, &t->input, k, begin, end);
  stretch mask = stretch_of(t, &t->where, k, begin, end);
  stretch second = stretch_of(t, &t->second, k, begin, end);
  input.scale = scale;
  fill_input(&input, t->c->fill);
  if (t->second.buffer)
    t->c->requests[0].weighted ? fill_weights(&second, t->c) : fill_second(&second, t->c);
  if (t->where.buffer) fill_mask(&mask);
  fill_norm_inputs(t, k, begin, end);
  if (!t->q.buffer) return;
  stretch q = stretch_of(t, &t->q, k, begin, end);
  q.scale = scale;
  fill_input(&q, t->c->fill);
  if (chance(q.random, 3)) // as a student's logits are near its teacher's
    for (int64_t i = 0; i < q.length; i++)
      put_real(&q, i,
               element_at(&t->input, k, begin + i).real +
                   (k % 2 ? random_between(q.random, -0.1, 0.1) : 0));
}

static void fill_scales(trial *t, int64_t k) {
  stretch s = stretch_of(t, &t->scales, k, 0, t->segments);
  wf_dtype accumulator = is_double(t->c->dtype) ? WF_F64 : WF_F32;
  for (int64_t i = 0; i < s.length; i++)
    put_real(&s, i,
             t->c->fill >= FILL_ANY_SIZE && chance(s.random, 2)
                 ? any_scale(s.random, accumulator, s.dtype)
                 : random_between(s.random, 0.25, 2.5));
}

// Some are ignored, and some are off the axis, also by a multiple of 2^32.
static void fill_labels(trial *t, int64_t k) {
  stretch s = stretch_of(t, &t->labels, k, 0, t->segments);
  for (int64_t i = 0; i < s.length; i++) {
    stretch slice = stretch_of(t, &t->input, k, t->cuts[i], t->cuts[i + 1]);
    const int64_t strays[] = {-100, -100, 1, -2, slice.length, ((int64_t)1 << 32) + 1};
    bool is_stray = slice.length <= 0 || chance(s.random, 5);
    put(&s, i,
        (number){.bits =
                     (uint64_t)(is_stray ? strays[random_below(s.random, COUNT_OF(strays))]
                                         : index_at(t, i, t->cuts[i] + telling_position(&slice)))});
  }
}

static void fill_gradients(trial *t, int64_t k) {
  stretch s = stretch_of(t, &t->gradient, k, 0, t->segments);
  for (int64_t i = 0; i < s.length; i++) put_real(&s, i, random_between(s.random, -3, 4));
}

static double scale_at(const trial *t, int64_t k, int64_t segment) {
  double scale = t->c->requests[0].scale;
  return t->scales.buffer ? element_at(&t->scales, k, segment).real : scale != 0 ? scale : 1;
}

// Most lie near their slice's first logit, where neither they nor the logits are negligible.
static void fill_sinks(trial *t, int64_t k) {
  stretch s = stretch_of(t, &t->sinks, k, 0, t->segments);
  for (int64_t i = 0; i < s.length; i++) {
    const double odd[] = {-INFINITY, -INFINITY, INFINITY, NAN, 0, 1e30, -1e30};
    bool has_first = !has_bad_offsets(t->c) && t->cuts[i] < t->cuts[i + 1];
    double first = has_first ? scale_at(t, k, i) * element_at(&t->input, k, t->cuts[i]).real : 0;
    double reach = chance(s.random, 4) ? 100 : 8;
    put_real(&s, i,
             chance(s.random, 8)
                 ? odd[random_below(s.random, COUNT_OF(odd))]
                 : (isfinite(first) ? first : 0) + random_between(s.random, -reach, reach));
  }
}

static void fill_bias_scales(trial *t, int64_t k) {
  stretch s = stretch_of(t, &t->bias_scales, k, 0, t->segments);
  for (int64_t i = 0; i < s.length; i++)
    put_real(&s, i,
             chance(s.random, 16) ? (chance(s.random, 2) ? 0 : -INFINITY)
                                  : random_between(s.random, -0.5, 2));
}

// What a mask leaves out must not matter, even if it is NaN.
static void spoil_masked(trial *t, int64_t k) {
  stretch input = stretch_of(t, &t->input, k, 0, t->length);
  for (int64_t i = 0; i < t->length; i++)
    if (!element_at(&t->where, k, i).bits && chance(input.random, 4)) put_nan(&input, i);
}

void fill_tensors(trial *t) {
  for (int64_t k = 0; k < t->slices && t->scales.buffer; k++) fill_scales(t, k);
  for (int64_t k = 0; k < t->slices; k++) {
    if (has_bad_offsets(t->c)) fill_slice(t, k, 0, t->length, 1);
    for (int64_t i = 0; i < t->segments && !has_bad_offsets(t->c); i++)
      fill_slice(t, k, t->cuts[i], t->cuts[i + 1], scale_at(t, k, i));
  }
  for (int64_t k = 0; k < t->slices && t->sinks.buffer; k++) fill_sinks(t, k);
  for (int64_t k = 0; k < t->slices && t->bias_scales.buffer; k++) fill_bias_scales(t, k);
  for (int64_t k = 0; k < t->slices && t->labels.buffer; k++) fill_labels(t, k);
  for (int64_t k = 0; k < t->slices && t->gradient.buffer; k++) fill_gradients(t, k);
  bool spoils = t->where.buffer && !is_integral(t->c->dtype) && !may_alias(&t->c->input);
  for (int64_t k = 0; k < t->slices && spoils; k += 2) spoil_masked(t, k);
  stretch offsets = stretch_of(t, &t->offsets, 0, 0, t->segments + 1);
  for (int64_t i = 0; t->offsets.buffer && i <= t->segments; i++)
    put(&offsets, i, (number){.bits = (uint64_t)t->cuts[i]});
}
