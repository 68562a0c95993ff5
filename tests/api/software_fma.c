// The fused multiply-adds that MinGW's builds use, against this C library's.
#include "harness.h"
#include "warpfold/dialect.h"
#include "warpfold/detail/host_fma.h"

// Few set bits make ties, and exponents at the ends make subnormals and infinities.
static uint64_t draw(int fraction_bits, int exponent_bits) {
  uint64_t fraction = random_bits(), top = (1u << exponent_bits) - 1;
  for (int64_t n = random_between(0, 6); n > 0; n--) fraction &= random_bits();
  if (random_between(0, 3) == 0) fraction = ~fraction;
  int64_t centre = random_between(0, 4) * (int64_t)top / 4, reach = random_between(0, 1) ? 2 : 60;
  uint64_t exponent = (uint64_t)(centre + random_between(-reach, reach)) & top;
  return ((random_bits() & 1) << exponent_bits | exponent) << fraction_bits |
         fraction >> (64 - fraction_bits);
}

int main(void) {
  for (int i = 0; i < 3000000; i++) {
    double a = wf_f64_from_bits(draw(52, 11)), b = wf_f64_from_bits(draw(52, 11));
    double c = i % 4 ? wf_f64_from_bits(draw(52, 11)) : -a * b, got = wf_software_fma_f64(a, b, c);
    CHECK(isnan(fma(a, b, c)) ? isnan(got) : wf_bits_f64(got) == wf_bits_f64(fma(a, b, c)));

    float x = wf_f32_from_bits((wf_u32)draw(23, 8)), y = wf_f32_from_bits((wf_u32)draw(23, 8));
    float z = i % 4 ? wf_f32_from_bits((wf_u32)draw(23, 8)) : -x * y,
          single = wf_software_fma_f32(x, y, z);
    CHECK(isnan(fmaf(x, y, z)) ? isnan(single) : wf_bits_f32(single) == wf_bits_f32(fmaf(x, y, z)));
  }
  return 0;
}
