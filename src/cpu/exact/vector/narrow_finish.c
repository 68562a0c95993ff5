// Rounds the sums of the narrow quick kernel. A rough bound, which vectorises, settles nearly every
// slice; the few left over get the sharp one.
#include "cpu/kept.h"
#if WF_CPU_KEEPS_EXACT_SUMS && WF_KEEPS_F32
#include "cpu/exact/vector/narrow.h"
#include "cpu/exact/vector/proof.h"

// More than the relative error of the few operations that lead from sums to a result.
#define SLACK 0x1p-49

typedef struct {
  wf_f64 low, high;
} range;

WF_FN range sum_range(const narrow_block *b, int lane, bool mean) {
  wf_f64 sum = b->sum[lane], error = b->sum_error[lane], count = mean ? b->count[lane] : 1;
  wf_f64 x = sum / count;
  // A quotient that passes this test is exact, or else too long to be a tie.
  bool exact = (error == 0) & (x * count == sum) & (count < 0x1p28);
  wf_f64 reach = wf_host_pick_f64(exact, 0, 4 * error / count + wf_abs_f64(x) * SLACK);
  return (range){x - reach, x + reach};
}

WF_FN range squares_range(const narrow_block *b, int lane, bool spread, wf_f64 correction) {
  wf_f64 x = b->squares[lane], reach = 4 * b->squares_error[lane] + x * SLACK;
  if (!spread) return (range){x - reach, x + reach};
  wf_f64 count = b->count[lane], sum = wf_abs_f64(b->sum[lane]), error = 4 * b->sum_error[lane];
  wf_f64 share =
      wf_host_pick_f64(count > correction, 1 / (count * (count - correction)), __builtin_nan(""));
  x = count * x - sum * sum;
  reach = count * reach + (2 * sum + error) * error;
  return (range){(x - reach) * share, (x + reach) * share};
}

// `sticky` has the bits of an f64 that lie below an f32's, or none to round to nearest.
WF_FN wf_u32 carrier_of(wf_f64 x, wf_u64 sticky) {
  wf_u64 bits = wf_bits_f64(x);
  return wf_bits_f32((wf_f32)wf_f64_from_bits((bits | ((bits & sticky) + sticky)) & ~sticky));
}

// Whether no tie of a 16-bit type lies from a to b, where `dropped` bits lie below the type's.
WF_FN bool round_alike(wf_u32 a, wf_u32 b, wf_u32 dropped) {
  wf_u32 tie = 1u << dropped >> 1;
  return (((a + tie) ^ (b + tie - 1)) | ((a + tie - 1) ^ (b + tie))) >> dropped == 0;
}

// Writes WF_CPU_FALLBACK_FLAG where the rough bound is not enough, and tells whether it did.
WF_FN bool round_roughly(wf_u32 *restrict carriers, const narrow_block *restrict b, wf_params p,
                         int variant) {
  const wf_u64 sticky = wf_is_narrow(p.result) ? 0x1fffffffu : 0;
  const wf_f64 correction = wf_f32_from_bits((wf_u32)p.real);
  const wf_u32 dropped = p.result == WF_T_F16 ? 13 : 16;
  // From this size on, the result's ties are where round_alike looks for them.
  const wf_u32 regular = p.result == WF_T_F16 ? 0x39000000u : p.result == WF_T_BF16 ? 1 : ~0u;
  wf_u32 any_open = 0;
  WF_LANE_LOOP
  for (int lane = 0; lane < WF_CPU_LANES; lane++) {
    range r = WF_EXACT_HAS_SQUARES(variant)
                  ? squares_range(b, lane, WF_EXACT_IS_SPREAD(variant), correction)
                  : sum_range(b, lane, variant == WF_EXACT_MEAN);
    if (WF_EXACT_TAKES_ROOT(variant)) r = (range){wf_sqrt_f64(r.low), wf_sqrt_f64(r.high)};
    wf_u32 low = carrier_of(r.low, sticky), high = carrier_of(r.high, sticky),
           size = low & 0x7fffffffu;
    bool alike = (low == high) | ((size >= regular) & round_alike(low, high, dropped));
    // Rounding to odd as above holds for normal numbers only, and NaN has a pattern of its own.
    bool open = !alike | (size - 1 < 0x800000u) | (size >= 0x7f800000u);
    carriers[lane] = low | (0 - (wf_u32)open);
    any_open |= open;
  }
  return any_open;
}

__attribute__((noinline)) static wf_u32 round_sharply(const narrow_block *b, int lane,
                                                      const wf_cpu_exact_use *use) {
  // As a view of a 16-bit input, it has no heads.
  wf_quick_view view = {.variant = use->variant,
                        .input = WF_T_BF16,
                        .accumulator = WF_T_F32,
                        .count = (wf_u64)b->count[lane]};
  view.sum[0] = bracket_around(0, b->sum[lane], b->sum_error[lane]);
  if (WF_EXACT_HAS_SQUARES(use->variant))
    view.squares = bracket_around(0, b->squares[lane], b->squares_error[lane]);
  return (wf_u32)proven_carrier(view, use->p);
}

WF_FN bool round_as_variant(wf_u32 *carriers, const narrow_block *b, const wf_cpu_exact_use *use) {
#define ROUND_IF(op, VARIANT) \
  if (WF_KEEPS(op) && use->variant == (VARIANT)) return round_roughly(carriers, b, use->p, VARIANT);
  ROUND_IF(mean, WF_EXACT_MEAN)
  ROUND_IF(sum_squares, WF_EXACT_SUM_SQUARES)
  ROUND_IF(norm, WF_EXACT_NORM_2)
  ROUND_IF(var, WF_EXACT_VAR)
  ROUND_IF(std, WF_EXACT_STD)
  return round_roughly(carriers, b, use->p, WF_EXACT_SUM);
}

int WF_ISA_NAME(exact_narrow_finish)(void *values, const void *blocks, int count,
                                     const void *params, int output, bool complex) {
  const wf_cpu_exact_use *use = params;
  wf_u32 *carriers = values;
  for (int i = 0; i < count; i++, carriers += WF_CPU_LANES) {
    const narrow_block *b = narrow_block_at(blocks, i, WF_EXACT_HAS_SQUARES(use->variant));
    const bool open = round_as_variant(carriers, b, use);
    for (int lane = 0; (open || use->p.given) && lane < WF_CPU_LANES; lane++)
      if (use->p.given || carriers[lane] == (wf_u32)WF_CPU_FALLBACK_FLAG)
        carriers[lane] = round_sharply(b, lane, use);
  }
  return WF_T_F32;
}

#endif
