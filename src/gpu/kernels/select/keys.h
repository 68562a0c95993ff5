// Keys and entries, and loading them.

#define WF_VALUE WF_VALUE_TYPE(WF_X_T)
#define WF_VALUE_MATH(name) WF_PASTE(wf_##name##_, WF_VALUE_NAME(WF_X_T))
#define WF_IS_GIVEN(NAME) ((WF_SELECT_VARIANT & WF_SELECT_##NAME) != 0)

#if WF_X_BYTES == 8
typedef wf_u64 wf_key;
#define WF_KEY_MATH(name) wf_##name##_u64
#else
typedef wf_u32 wf_key;
#define WF_KEY_MATH(name) wf_##name##_u32
#endif

#if WF_WIDE_POSITIONS
typedef wf_u64 wf_position;
#else
typedef wf_u32 wf_position;
#endif

// A key has WF_KEY_BITS, so a narrow type's take fewer digits. 0 stands for a position that is left
// out, except for the integers that need every key.
#define WF_SPARE_KEY_BITS (8 * (wf_u32)sizeof(wf_key) - WF_KEY_BITS)
#define WF_TOP_KEY (~(wf_key)0 >> WF_SPARE_KEY_BITS)
#define WF_USES_EVERY_KEY (WF_T_IS_INTEGER(WF_X_T) && WF_X_BYTES >= 4)
#define WF_SIGN_BIT ((wf_key)1 << (8 * sizeof(wf_key) - 1))

WF_FN wf_key wf_greater_key(wf_key a, wf_key b) { return a > b ? a : b; }
WF_FN wf_key wf_lesser_key(wf_key a, wf_key b) { return a < b ? a : b; }

// Its own inverse.
WF_FN wf_key wf_directed(wf_key key) {
  return WF_IS_GIVEN(SMALLEST) ? WF_TOP_KEY - key + (WF_USES_EVERY_KEY ? 0 : 1) : key;
}

#if WF_T_IS_FLOAT(WF_X_T)
WF_FN wf_key wf_key_of(WF_VALUE x) {
#if defined(WF_DIALECT_CUDA) && WF_X_BYTES < 8
  wf_key key = wf_key_f32(x + 0.0f); // makes -0 into +0, and every NaN into the one with all bits
#else
  wf_key key = WF_VALUE_MATH(is_nan)(x)                ? ~(wf_key)0
               : WF_VALUE_MATH(bits)(x) == WF_SIGN_BIT ? WF_SIGN_BIT
                                                       : WF_VALUE_MATH(key)(x);
#endif
  return wf_directed(key >> WF_SPARE_KEY_BITS);
}

WF_FN WF_VALUE wf_value_of(wf_key key) {
  wf_key whole = wf_directed(key) << WF_SPARE_KEY_BITS;
  if (whole < WF_SIGN_BIT) whole |= ((wf_key)1 << WF_SPARE_KEY_BITS) - 1;
  return WF_PASTE(WF_VALUE, _from_key)(whole);
}

#define WF_MINUS_INFINITY ((WF_VALUE)wf_f32_from_bits(0xff800000u))
#else
#define WF_KEY_OF_ZERO \
  ((WF_T_IS_SIGNED(WF_X_T) ? (wf_key)1 << (8 * WF_X_BYTES - 1) : 0) + (WF_USES_EVERY_KEY ? 0 : 1))
WF_FN wf_key wf_key_of(WF_VALUE x) { return wf_directed((wf_key)x + WF_KEY_OF_ZERO); }
WF_FN WF_VALUE wf_value_of(wf_key key) { return (WF_VALUE)(wf_directed(key) - WF_KEY_OF_ZERO); }
#endif

WF_FN bool wf_is_nan_key(wf_key key) {
  return WF_T_IS_FLOAT(WF_X_T) && wf_directed(key) == WF_TOP_KEY;
}

// `tie` falls as the position rises. An entry of zeros is worse than any element's.
typedef struct __attribute__((aligned(8))) {
  wf_position tie;
  wf_key key;
} wf_entry;

// Its own inverse.
WF_FN wf_position wf_tie_of(wf_position position) { return ~(wf_position)1 - position; }

WF_FN wf_entry wf_entry_of(wf_key key, wf_position tie) {
  wf_entry entry = {tie, key};
  return entry;
}

WF_FN bool wf_is_better(wf_entry a, wf_entry b) {
#if WF_X_BYTES < 8 && !WF_WIDE_POSITIONS
  return wf_join_words(a.tie, a.key) > wf_join_words(b.tie, b.key);
#else
  return a.key > b.key || (a.key == b.key && a.tie > b.tie);
#endif
}

// ---- Loading ----

#define WF_LENGTH ((wf_position)c->a.selecting.length)

// Indexing the arguments by a variable would copy them all to private memory.
#define WF_BY_LEVEL(field, level)                            \
  (WF_LEVELS > 3 && (level) == 4   ? c->a.selecting.field[4] \
   : WF_LEVELS > 2 && (level) == 3 ? c->a.selecting.field[3] \
   : WF_LEVELS > 1 && (level) == 2 ? c->a.selecting.field[2] \
   : WF_LEVELS > 0 && (level) == 1 ? c->a.selecting.field[1] \
                                   : c->a.selecting.field[0])

WF_FN wf_offsets wf_locate_position(wf_context_ptr c, wf_offsets slice, wf_position position) {
#if WF_REDUCED_RANK == 1 && WF_VECTOR > 1
  wf_offsets stride = c->axes.at[WF_REDUCED].stride;
  stride.at[WF_SLOT_X] = WF_X_BYTES;
  return wf_advance(slice, stride, position);
#else
  return wf_locate(c, slice, WF_REDUCED, WF_SEGMENTS, position);
#endif
}

// The positions from `first` on. Those that are left out, or past the end, hold any value.
typedef struct {
  WF_VALUE at[WF_VECTOR];
  wf_u32 valid; // a bit each
} wf_values;

// The same, with 0 for those.
typedef struct {
  wf_key at[WF_VECTOR];
  wf_u32 valid;
} wf_keys;

WF_FN bool wf_is_whole_vector(wf_context_ptr c, wf_position first) {
  return first + WF_VECTOR <= WF_LENGTH;
}

// Loading and decoding are apart, so that a thread can have several loads in flight.
WF_FN wf_loaded wf_load_vector(wf_context_ptr c, wf_offsets slice, wf_position first) {
  wf_loaded loaded = wf_nothing_loaded();
  if (wf_is_whole_vector(c, first)) loaded = wf_load(c, wf_locate_position(c, slice, first), true);
  return loaded;
}

WF_FN WF_VALUE wf_value_at(wf_loaded loaded, wf_u32 i) {
  wf_item item = wf_item_of(loaded, i);
#ifdef WF_SLOT_Y
  return WF_VALUE_MATH(biased_logit)(item.x, (WF_VALUE)item.y);
#else
  return item.x;
#endif
}

WF_FN wf_loaded wf_load_element(wf_context_ptr c, wf_offsets slice, wf_position position) {
  return wf_load(c, wf_locate_position(c, slice, position), false);
}

WF_FN wf_values wf_values_of(wf_context_ptr c, wf_offsets slice, wf_position first,
                             wf_loaded loaded) {
  wf_values values;
  values.valid = 0;
  WF_UNROLL
  for (wf_u32 i = 0; i < WF_VECTOR; i++) {
    values.at[i] = wf_value_at(loaded, i);
    values.valid |= wf_counts(loaded, i) ? 1u << i : 0;
  }
  if (wf_is_whole_vector(c, first)) return values;
  values.valid = 0;
#if WF_RAGGED
  WF_UNROLL
  for (wf_u32 i = 0; i + 1 < WF_VECTOR; i++) {
    if (first + i >= WF_LENGTH) continue;
    wf_loaded element = wf_load_element(c, slice, first + i);
    values.at[i] = wf_value_at(element, 0);
    values.valid |= wf_counts(element, 0) ? 1u << i : 0;
  }
#endif
  return values;
}

WF_FN bool wf_is_valid(wf_u32 valid, wf_u32 i) { return (valid >> i & 1) != 0; }

WF_FN wf_keys wf_keys_of(wf_values values) {
  wf_keys keys;
  keys.valid = values.valid;
  WF_UNROLL
  for (wf_u32 i = 0; i < WF_VECTOR; i++)
    keys.at[i] = wf_is_valid(values.valid, i) ? wf_key_of(values.at[i]) : 0;
  return keys;
}

// The keys of a thread that holds its share of a short slice in registers: `vectors` of them, from
// `first` on and `stride` apart.
#define WF_HELD (WF_UNROLLED * WF_VECTOR)
typedef struct {
  wf_key at[WF_HELD];
} wf_held;

// Returns how many count.
WF_FN wf_u32 wf_load_held(wf_context_ptr c, wf_offsets slice, wf_position first, wf_u32 stride,
                          WF_PRIVATE wf_held *held) {
  wf_loaded loaded[WF_UNROLLED];
  wf_u32 count = 0;
  WF_UNROLL
  for (wf_u32 u = 0; u < WF_UNROLLED; u++) loaded[u] = wf_load_vector(c, slice, first + u * stride);
  WF_UNROLL
  for (wf_u32 u = 0; u < WF_UNROLLED; u++) {
    wf_keys keys = wf_keys_of(wf_values_of(c, slice, first + u * stride, loaded[u]));
    count += wf_popcount_u32(keys.valid);
    WF_UNROLL
    for (wf_u32 i = 0; i < WF_VECTOR; i++) held->at[u * WF_VECTOR + i] = keys.at[i];
  }
  return count;
}
