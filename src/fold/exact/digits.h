// Sums of values and of their products that do not depend on order, for the exact norms.
//
// A value is cut into digits of 29 bits, at places that are the same for all values. A sum keeps
// the digits from its peak's highest on: two in f32, and three in f64. It adds each digit, and each
// product of two, to an integer of its own. When the peak rises to a higher place, the sums of the
// digits that are no longer kept go whole, so the result is as if that peak had come first.
//
//     places   ... |   29 bits   |   29 bits   |   29 bits   | ...
//     the peak              1xxx xxxxxxxxxxxxx xxxxxxx
//     another                           1xxxxx xxxxxxxxxxxxx xxxxx
//                  |   digit 0   |   digit 1   |   dropped
//
// Values near the peak lose nothing, so a variance cancels without error.
#ifndef WF_DIGIT_BITS
#define WF_DIGIT_BITS 29 // so that 32 products fit in 64 bits

// A signed integer of 128 bits.
typedef struct {
  wf_u64 low, high;
} wf_digit_sum;

WF_FN wf_digit_sum wf_digit_sum_add(wf_digit_sum a, wf_digit_sum b) {
  a.low += b.low;
  a.high += b.high + (a.low < b.low ? 1 : 0);
  return a;
}

WF_FN wf_digit_sum wf_digit_sum_of(wf_i64 x) {
  wf_digit_sum sum = {(wf_u64)x, (wf_u64)(x >> 63)};
  return sum;
}

// Its 32-bit word number `at`, with zeros below and its sign above.
WF_FN wf_u32 wf_digit_sum_word(wf_digit_sum sum, int at) {
  if (at >= 4) return (wf_u32)((wf_i64)sum.high >> 63);
  return at < 0 ? 0 : (wf_u32)((at < 2 ? sum.low : sum.high) >> 32 * (at & 1));
}

#if WF_ON_GPU && WF_HAS_REDUX
// In pieces of 27 bits, which leaves room for their carries. No sum needs more than four: a slice
// has at most 2^44 terms, each below 2^58.
WF_FN wf_digit_sum wf_warp_digit_sum(wf_group g, wf_digit_sum x) {
  const wf_u32 mask = (1u << 27) - 1;
  const wf_u64 top = x.low >> 54 | x.high << 10;
  const wf_u64 low = wf_warp_sum_u32(g, (wf_u32)x.low & mask) +
                     ((wf_u64)wf_warp_sum_u32(g, (wf_u32)(x.low >> 27) & mask) << 27);
  const wf_i64 high = (wf_i64)((low >> 54) + wf_warp_sum_u32(g, (wf_u32)top & mask)) +
                      (wf_i64)(wf_i32)wf_warp_sum_u32(g, (wf_u32)(top >> 27)) * (1 << 27);
  wf_digit_sum sum = {(low << 10 >> 10) | (wf_u64)high << 54, (wf_u64)(high >> 10)};
  return sum;
}
#endif
#endif

#define WF_DIGITS (WF_REAL_T == WF_T_F32 ? 2 : 3)
#define WF_BIAS (WF_REAL_T == WF_T_F32 ? 127 : 1023)

// The bits of |x|, which are in the order of the magnitudes, with NaNs above all.
WF_FN WF_WORD WF_NAME(size_bits)(WF_REAL x) { return WF_MATH(bits)(x) << 1 >> 1; }
WF_FN bool WF_NAME(is_finite_size)(WF_WORD bits) { return bits < WF_MATH(bits)(WF_INFINITY); }
WF_FN WF_WORD WF_NAME(greater)(WF_WORD a, WF_WORD b) { return a > b ? a : b; }

// Of a peak's highest digit.
WF_FN int WF_NAME(place_of)(WF_WORD peak) {
  return (int)((wf_u32)(peak >> WF_FRACTION_BITS) / WF_DIGIT_BITS);
}

// A value times 2 to this power has that digit as its whole part.
WF_FN int WF_NAME(power_for)(WF_WORD peak) {
  return WF_BIAS - WF_DIGIT_BITS * WF_NAME(place_of)(peak);
}

// x * scale - less, for a power of two. Only where subnormals flush does that need an fma's care.
WF_FN WF_REAL WF_NAME(scaled_less)(WF_REAL x, WF_REAL scale, WF_REAL less) {
  return WF_FLUSHES_SUBNORMALS ? WF_NAME(scale_add)(x, scale, -less) : x * scale - less;
}

// The highest comes first, and each has the value's sign.
typedef struct {
  wf_i32 at[WF_DIGITS];
} WF_NAME(digits);

WF_FN WF_NAME(digits) WF_NAME(digits_of)(WF_REAL scaled) {
  WF_NAME(digits) digits;
  WF_UNROLL
  for (int i = 0; i < WF_DIGITS; i++) {
    digits.at[i] = (wf_i32)scaled;
    scaled = (scaled - (WF_REAL)digits.at[i]) * WF_POWER_OF_TWO(WF_DIGIT_BITS);
  }
  return digits;
}

// ---- Whole numbers, in which the sums are put together ----

// Two's complement, with room for a count times a sum of squares.
#define WF_WHOLE_WORDS (WF_REAL_T == WF_T_F32 ? 7 : 9)
typedef struct {
  wf_u32 word[WF_WHOLE_WORDS];
} WF_NAME(whole);

// total + sum * 2^shift
WF_FN WF_NAME(whole) WF_NAME(plus_shifted)(WF_NAME(whole) total, wf_digit_sum sum, int shift) {
  wf_u64 carry = 0;
  WF_UNROLL
  for (int i = 0; i < WF_WHOLE_WORDS; i++) {
    wf_u64 pair = (wf_u64)wf_digit_sum_word(sum, i - shift / 32) << 32 |
                  wf_digit_sum_word(sum, i - shift / 32 - 1);
    carry = (carry >> 32) + total.word[i] + (wf_u32)(pair << shift % 32 >> 32);
    total.word[i] = (wf_u32)carry;
  }
  return total;
}

// total + a * b
WF_COLD_FN WF_NAME(whole)
    WF_NAME(plus_product)(WF_NAME(whole) total, WF_NAME(whole) a, WF_NAME(whole) b) {
  WF_UNROLL
  for (int i = 0; i < WF_WHOLE_WORDS; i++) {
    wf_u64 carry = 0;
    WF_UNROLL
    for (int j = 0; j < WF_WHOLE_WORDS; j++) {
      if (j < i) continue;
      carry = (carry >> 32) + total.word[j] +
              (wf_u64)a.word[i] * b.word[(j + WF_WHOLE_WORDS - i) % WF_WHOLE_WORDS];
      total.word[j] = (wf_u32)carry;
    }
  }
  return total;
}

WF_FN WF_NAME(whole) WF_NAME(negated)(WF_NAME(whole) x) {
  wf_u64 carry = (wf_u64)1 << 32;
  WF_UNROLL
  for (int i = 0; i < WF_WHOLE_WORDS; i++) {
    carry = (carry >> 32) + (wf_u32)~x.word[i];
    x.word[i] = (wf_u32)carry;
  }
  return x;
}

// x * 2^-100, which is in range, to an ulp or two. Half a word converts exactly on any device.
WF_COLD_FN WF_REAL WF_NAME(real_of_whole)(WF_NAME(whole) x) {
  const bool negative = x.word[WF_WHOLE_WORDS - 1] >> 31 != 0;
  if (negative) x = WF_NAME(negated)(x);
  WF_REAL value = 0;
  WF_UNROLL
  for (int at = 2 * WF_WHOLE_WORDS - 1; at >= 0; at--) {
    WF_REAL piece = (WF_REAL)(wf_i32)(x.word[at / 2] >> 16 * (at % 2) & 0xffffu);
    value = WF_MATH(fma)(value, 65536, piece * WF_POWER_OF_TWO(-100));
  }
  return negative ? -value : value;
}

// What brings that back to the scaled values' units, for a sum of products of `factors` values.
WF_FN WF_REAL WF_NAME(unit_of_whole)(int factors) {
  return WF_POWER_OF_TWO(100 - factors * WF_DIGIT_BITS * (WF_DIGITS - 1));
}
