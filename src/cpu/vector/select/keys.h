// Keys are signed integers of which the greater is the better, and an entry is a key above the
// complement of its position. An array of keys is padded with LEAST_KEY to whole blocks.

#if REAL_BYTES == 4
typedef wf_i32 key;
typedef wf_u32 unsigned_key;
#define MOST_KEY INT32_MAX
#else
typedef wf_i64 key;
typedef wf_u64 unsigned_key;
#define MOST_KEY INT64_MAX
#endif
#define LEAST_KEY (-MOST_KEY - 1) // also stands for a position that is left out
typedef VECTOR_OF(key) vkey;

#define BLOCK 64 // keys, whose comparisons fill one word of bits

#if POSITION_BYTES == 4
typedef wf_i64 entry;
typedef wf_u32 tie;
#else
__extension__ typedef __int128 entry __attribute__((aligned(8)));
typedef wf_u64 tie;
#endif
#define TIES ((entry)1 << 8 * POSITION_BYTES)

WF_FN entry entry_of(key k, int64_t position) { return k * TIES + (tie) ~(tie)position; }
WF_FN key key_of_entry(entry e) { return (key)(e >> 8 * POSITION_BYTES); }
WF_FN int64_t position_of(entry e) { return (int64_t)(tie) ~(tie)e; }

#define SORTED key
#define SORTED_NAME(name) WF_PASTE(name##_keys_, SELECTOR)
#define sort_part_keys WF_PASTE(sort_part_keys_, SELECTOR)
#include "cpu/vector/select/sort.h"
#define SORTED entry
#define SORTED_NAME(name) WF_PASTE(name##_entries_, SELECTOR)
#define sort_part_entries WF_PASTE(sort_part_entries_, SELECTOR)
#include "cpu/vector/select/sort.h"

WF_FN vkey keys_at(const key *keys, ptrdiff_t at) { return (vkey)load(keys + at); }
WF_FN vkey all_keys(key k) { return (vkey){0} + k; }
WF_FN vkey greater_keys(vkey a, vkey b) { return (vkey)maximum((vec)a, (vec)b, REAL_BYTES); }
WF_FN vkey lesser_keys(vkey a, vkey b) { return (vkey)minimum((vec)a, (vec)b, REAL_BYTES); }
WF_FN key least_lane(vkey a) { return ~(key)greatest_lane(~(vec)a, REAL_BYTES); }

WF_FN void pad_keys(key *keys, int count) {
  WF_UNROLL
  for (int at = 0; at < BLOCK; at += REALS) store(keys + count + at, (vec)all_keys(LEAST_KEY));
}

// Zeros tie, and NaN is the greatest.
WF_FN vkey keys_of_floats(vkey bits) {
  vkey size = bits & MOST_KEY, sign = bits<0, is_nan = size>(key) REAL_MATH(bits)(REAL_INFINITY);
  return greater_keys((size ^ sign) - sign, (is_nan ^ LEAST_KEY));
}

WF_FN real float_of_key(key k) {
  real x;
  key bits = k < 0 ? -k | LEAST_KEY : k;
  memcpy(&x, &bits, sizeof x);
  return x;
}

WF_FN key key_of_float(real x) { return keys_of_floats((vkey)all(x))[0]; }

WF_FN wf_number number_of_key(key k, wf_dtype type) {
  if (WF_T_IS_FLOAT(type)) return REAL_MATH(number)(float_of_key(k));
  return WF_T_IS_SIGNED(type) ? wf_number_i64(k) : wf_number_u64((unsigned_key)(k ^ LEAST_KEY));
}

// A bit for each lane of a comparison.
WF_FN wf_u64 lane_bits(vkey mask) {
#if VECTOR_BYTES == 64
  return REAL_BYTES == 4 ? _mm512_movepi32_mask((vec)mask) : _mm512_movepi64_mask((vec)mask);
#elif defined(X86)
  return (wf_u32)X86_REAL(movemask)((vreal)mask);
#else
  wf_u64 bits = 0;
  for (int i = 0; i < REALS; i++) bits |= (wf_u64)(mask[i] & 1) << i;
  return bits;
#endif
}

static int count_above(const key *keys, int count, key bound) {
  vkey sums[4] = {0};
  for (int at = 0; at < count; at += 4 * REALS) {
    WF_UNROLL
    for (int v = 0; v < 4; v++) sums[v] -= keys_at(keys, at + v * REALS) > bound;
  }
  vkey sum = sums[0] + sums[1] + sums[2] + sums[3];
  WF_UNROLL
  for (int bytes = VECTOR_BYTES / 2; bytes >= REAL_BYTES; bytes /= 2)
    sum += (vkey)partner((vec)sum, bytes);
  return (int)sum[0];
}

// The least key above `bound`, if there is one.
static key least_above(const key *keys, int count, key bound) {
  vkey least = all_keys(MOST_KEY);
  for (int at = 0; at < count; at += REALS)
    least =
        lesser_keys(least, greater_keys(keys_at(keys, at), (keys_at(keys, at) > bound) ^ MOST_KEY));
  return least_lane(least);
}

// A bit for each key of the block at `first` that lies from `low` to `high`.
WF_FN wf_u64 block_within(const key *keys, int first, int count, key low, key high) {
  typedef VECTOR_OF(unsigned_key) vunsigned;
  // Moved so that the range starts at the least key, one comparison does.
  const unsigned_key shift = (unsigned_key)LEAST_KEY - (unsigned_key)low;
  wf_u64 outside = 0;
  WF_UNROLL
  for (int at = 0; at < BLOCK; at += REALS)
    outside |= lane_bits((vkey)((vunsigned)keys_at(keys, first + at) + shift) >
                         (key)((unsigned_key)high + shift))
               << at;
  return count - first < BLOCK ? ~outside & (((wf_u64)1 << (count - first)) - 1) : ~outside;
}

// Goes through the keys from `low` to `high`, in order. `at` is the place of the latest.
typedef struct {
  const key *keys;
  int count, first, at;
  key low, high;
  wf_u64 bits;
} finder;

WF_FN finder find_keys(const key *keys, int count, key low, key high) {
  return (finder){keys, count, -BLOCK, 0, low, high, 0};
}

WF_FN bool find_next(finder *f) {
  while (!f->bits) {
    f->first += BLOCK;
    if (f->first >= f->count) return false;
    f->bits = block_within(f->keys, f->first, f->count, f->low, f->high);
  }
  f->at = f->first + __builtin_ctzll(f->bits);
  f->bits &= f->bits - 1;
  return true;
}

// `to` may be `keys`.
static int keep_within(const key *keys, int count, key low, key high, key *to) {
  int kept = 0;
  for (finder f = find_keys(keys, count, low, high); find_next(&f);) to[kept++] = keys[f.at];
  pad_keys(to, kept);
  return kept;
}

#define FEW_KEYS 32

// Each key counts those above it.
static key kth_of_few(const key *keys, int count, int k) {
  vkey least = all_keys(MOST_KEY);
  for (int at = 0; at < count; at += 2 * REALS) {
    vkey own[2] = {keys_at(keys, at), keys_at(keys, at + REALS)}, above[2] = {0};
    for (int other = 0; other < count; other++) {
      above[0] -= keys[other] > own[0];
      above[1] -= keys[other] > own[1];
    }
    least = lesser_keys(least, greater_keys(own[0], (above[0] < k) ^ MOST_KEY));
    least = lesser_keys(least, greater_keys(own[1], (above[1] < k) ^ MOST_KEY));
  }
  return least_lane(least);
}

// The k-th greatest. Counting against a few pivots is far cheaper than moving keys, so it narrows
// their range that way, and only then keeps those inside, in `spare`. That may be `keys`.
static key kth_key(const key *keys, int count, int k, key *spare) {
  wf_u32 random = (wf_u32)count;
  while (count > FEW_KEYS) {
    key low = LEAST_KEY, high = MOST_KEY;
    int above = 0, reaching = count, enough = count / 8 > FEW_KEYS / 2 ? count / 8 : FEW_KEYS / 2;
    for (int tries = 0; tries < 32 && reaching - above > enough; tries++) {
      key pivot = keys[random_below(&random, count)];
      if (pivot <= low || pivot > high) continue;
      int found = count_above(keys, count, pivot - 1);
      low = found >= k ? pivot : low;
      reaching = found >= k ? found : reaching;
      high = found >= k ? high : pivot - 1;
      above = found >= k ? above : found;
    }
    if (reaching - above > count / 2) { // so many may be ties
      if (count_above(keys, count, low) < k) return low;
      low++;
    }
    count = keep_within(keys, count, low, high, spare);
    keys = spare;
    k -= above;
  }
  return kth_of_few(keys, count, k);
}
