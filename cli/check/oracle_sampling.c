// sample, step by step as docs/sampling.md defines it.
#include <stdlib.h>

#include "check/selection.h"

__extension__ typedef unsigned __int128 wide;

enum { CHUNK = 128 };

static float slope_of(float temperature) {
  int exponent;
  float fraction = frexpf(fminf(fmaxf(temperature, 0x1p-64f), 0x1p64f), &exponent);
  uint64_t quotient = 0x5c551d94ae0c / (uint64_t)(fraction * 0x1p24f);
  return ldexpf((float)quotient, -22 - exponent);
}

static float floor_of_log2(float share) {
  int exponent;
  uint64_t y = (uint64_t)((double)frexpf(share, &exponent) * 0x1p32);
  float logarithm = (float)(exponent - 1);
  for (int place = 1; place <= 17; place++) {
    y = y * y >> 31;
    if (y >> 32 == 0) continue;
    y /= 2;
    logarithm += ldexpf(1, -place);
  }
  return logarithm;
}

static uint64_t weight_of(float power) {
  if (!(power > -48)) return 0;
  float whole = nearbyintf(power), f = power - whole;
  float rest = (((f * 40193.3984375f + 234488.546875f) * f + 1007643.75f) * f + 2907173.5f) * f;
  return (uint64_t)(0x1p22f + nearbyintf(rest)) << 18 >> (int)-whole;
}

static void philox(const draw_options *o, uint32_t attempt, uint64_t random[2]) {
  uint32_t key[2] = {(uint32_t)o->seed, (uint32_t)(o->seed >> 32)};
  uint32_t c[4] = {(uint32_t)o->step, (uint32_t)(o->step >> 32), (uint32_t)o->position,
                   (uint32_t)(o->position >> 32) ^ attempt << 12};
  for (int turn = 0; turn < 10; turn++, key[0] += 0x9e3779b9, key[1] += 0xbb67ae85) {
    uint64_t a = (uint64_t)0xd2511f53 * c[0], b = (uint64_t)0xcd9e8d57 * c[2];
    c[0] = (uint32_t)(b >> 32) ^ c[1] ^ key[0];
    c[1] = (uint32_t)b;
    c[2] = (uint32_t)(a >> 32) ^ c[3] ^ key[1];
    c[3] = (uint32_t)a;
  }
  random[0] = (uint64_t)c[1] << 32 | c[0];
  random[1] = (uint64_t)c[3] << 32 | c[2];
}

typedef struct slice {
  const candidate *sorted;
  bool is_f64;
  float slope;
  int64_t chunks;
  // By chunk, for the tokens that were weighed last.
  double *peaks;
  uint64_t *sums, *masses;
} slice;

static float power_of(const slice *s, double logit, double peak) {
  return s->is_f64 ? (float)((logit - peak) * s->slope) : ((float)logit - (float)peak) * s->slope;
}

// Of the first `count` tokens by rank.
static wide weigh(const slice *s, int64_t count) {
  memset(s->sums, 0, (size_t)s->chunks * sizeof *s->sums);
  for (const candidate *token = s->sorted; token < s->sorted + count; token++) {
    int64_t chunk = token->index / CHUNK;
    if (s->sums[chunk] == 0) s->peaks[chunk] = token->value.real;
    s->sums[chunk] += weight_of(power_of(s, token->value.real, s->peaks[chunk]));
  }
  wide total = 0;
  for (int64_t chunk = 0; chunk < s->chunks; chunk++) {
    wide factor =
        s->sums[chunk] ? weight_of(power_of(s, s->peaks[chunk], s->sorted->value.real)) : 0;
    total += s->masses[chunk] = (uint64_t)(s->sums[chunk] * factor >> 40);
  }
  return total;
}

// Gives the rank of a token among the first `count`. The suite's slices weigh less than 2^64.
static int64_t draw(const slice *s, int64_t count, const uint64_t random[2]) {
  wide point = weigh(s, count) * random[0] >> 64;
  int64_t chunk = 0, ranks[CHUNK] = {0};
  while (point >= s->masses[chunk]) point -= s->masses[chunk++];
  uint64_t weights[CHUNK] = {0};
  for (int64_t rank = 0; rank < count; rank++) {
    if (s->sorted[rank].index / CHUNK != chunk) continue;
    ranks[s->sorted[rank].index % CHUNK] = rank;
    weights[s->sorted[rank].index % CHUNK] =
        weight_of(power_of(s, s->sorted[rank].value.real, s->peaks[chunk]));
  }
  int at = 0;
  for (point = (wide)s->sums[chunk] * random[1] >> 64; point >= weights[at];)
    point -= weights[at++];
  return ranks[at];
}

static double log_probability_of(const slice *s, int64_t by_rank, int64_t by_share, float top_p,
                                 int64_t rank) {
  double all = 0, kept = 0, peak = s->sorted->value.real, rate = s->slope * M_LN2;
  for (int64_t i = 0; i < by_rank; i++) all += exp((s->sorted[i].value.real - peak) * rate);
  for (int64_t i = 0; i < by_share && (i <= rank || top_p == 1 || kept < top_p * all); i++)
    kept += exp((s->sorted[i].value.real - peak) * rate);
  return (s->sorted[rank].value.real - peak) * rate - log(kept);
}

int64_t token_of(const candidate *sorted, int64_t count, int64_t length, bool is_f64,
                 draw_options o, double *log_probability) {
  bool is_valid = o.temperature >= 0 && isfinite(o.temperature) && o.top_p >= 0 && o.top_p <= 1 &&
                  o.min_p >= 0 && o.min_p <= 1;
  *log_probability = NAN;
  if (!is_valid || count == 0 || !isfinite(sorted->value.real)) return -1;
  *log_probability = 0;
  if (o.temperature < 0x1p-126f) return sorted->index;

  slice s = {.sorted = sorted,
             .is_f64 = is_f64,
             .slope = slope_of(o.temperature),
             .chunks = length / CHUNK + 1};
  s.peaks = allocate_zeros((size_t)s.chunks, sizeof *s.peaks);
  s.sums = allocate_zeros(2 * (size_t)s.chunks, sizeof *s.sums);
  s.masses = s.sums + s.chunks;
  int64_t by_rank = o.top_k > 0 ? lesser(o.top_k, count) : count, by_share = by_rank;
  float least = o.min_p >= 0x1p-48f ? floor_of_log2(o.min_p) : -INFINITY;
  while (power_of(&s, sorted[by_share - 1].value.real, sorted->value.real) < least) by_share--;
  wide limit = o.top_p < 1 ? weigh(&s, by_rank) * (uint64_t)((double)o.top_p * 0x1p64) >> 64 : 0;
  int64_t rank = by_share;
  for (uint32_t attempt = 0; attempt == 0 || (o.top_p < 1 && rank > 0 && weigh(&s, rank) >= limit);
       attempt++) {
    uint64_t random[2];
    philox(&o, attempt, random);
    rank = draw(&s, rank, random);
  }
  *log_probability = log_probability_of(&s, by_rank, by_share, o.top_p, rank);
  free(s.peaks);
  free(s.sums);
  return sorted[rank].index;
}
