// A thread's scratch, and reading a slice into it.

// Before a loop whose arrays do not overlap.
#ifdef __clang__
#define INDEPENDENT // it tests that at run time
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

#define TILE WF_CPU_SELECT_TILE
#define DIGIT_BITS 11
#define BINS (1 << DIGIT_BITS)
#define MOST_DIGITS (8 * REAL_BYTES / DIGIT_BITS + 3)
#define MOST_RANKS 2048 // that one search finds
#define AHEAD_BYTES 2048

typedef struct {
  wf_u64 weight;
  real best;
} summary;
_Static_assert(sizeof(summary) <= WF_CPU_SUMMARY_BYTES, "the planner leaves room for summaries");

typedef struct {
  // For a visitor, within one call.
  _Alignas(LINE) wf_u64 raw[TILE];
  _Alignas(LINE) real values[TILE + WF_SAMPLE_CHUNK], biases[TILE];
  _Alignas(LINE) wf_u8 flags[TILE];
  _Alignas(LINE) key tile[TILE + BLOCK], spare[WF_CPU_HELD_KEYS + BLOCK];
  wf_u64 own_bins[BINS];
  // For a whole slice.
  union {
    struct {
      _Alignas(LINE) key held[WF_CPU_HELD_KEYS + BLOCK];
      _Atomic int64_t bins[MOST_DIGITS][BINS];
      int64_t wanted[MOST_RANKS];
      key found[MOST_RANKS];
    };
    entry entries[2 * WF_CPU_STREAMED_PICKS + TILE];
  };
  summary summaries[WF_CPU_HELD_CHUNKS];
} scratch;

WF_FN scratch *scratch_of(const wf_cpu_slice *slice) { return (scratch *)slice->scratch; }
WF_FN bool has_operand(const wf_cpu_slice *slice, wf_operand operand) {
  return slice->plan->problem.dtype[operand];
}
WF_FN int tile_length(int64_t first, int64_t end) { return (int)wf_cpu_min(end - first, TILE); }

WF_FN const wf_u8 *read_flags(const wf_cpu_slice *slice, int64_t first, int count) {
  return wf_cpu_read_elements(slice, WF_OPERAND_MASK, first, count, WF_BOOL, NULL,
                              scratch_of(slice)->flags);
}

// Up to a tile of values, with any bias added.
static const void *read_values(const wf_cpu_slice *slice, int64_t first, int count) {
  scratch *room = scratch_of(slice);
  const real *x = wf_cpu_read_elements(slice, WF_OPERAND_X, first, count, slice->plan->value_type,
                                       room->raw, room->values);
  if (!has_operand(slice, WF_OPERAND_Y)) return x;
  const real *bias =
      wf_cpu_read_elements(slice, WF_OPERAND_Y, first, count, REAL_DTYPE, room->raw, room->biases);
  INDEPENDENT
  for (int i = 0; i < count; i++) room->values[i] = REAL_MATH(biased_logit)(x[i], bias[i]);
  return room->values;
}

// `flip` and `negate` are all ones or all zeros.
WF_FN vkey keys_of(vkey x, bool is_float, key flip, key negate) {
  return is_float ? (keys_of_floats(x) ^ negate) - negate : x ^ flip;
}

WF_FN void make_keys(key *keys, const key *values, int count, bool is_float, key flip, key negate) {
  int at = 0;
  for (; at + LINE / REAL_BYTES <= count; at += LINE / REAL_BYTES) {
    prefetch((const char *)(values + at), AHEAD_BYTES);
    WF_UNROLL
    for (int v = at; v < at + LINE / REAL_BYTES; v += REALS)
      store(keys + v, (vec)keys_of(keys_at(values, v), is_float, flip, negate));
  }
  for (; at < count; at++) keys[at] = keys_of(all_keys(values[at]), is_float, flip, negate)[0];
}

// Up to a tile of keys, padded. Returns how many positions count.
static int read_keys(const wf_cpu_slice *slice, int64_t first, int count, key *keys) {
  const wf_cpu_selection *plan = slice->plan;
  const key *values = read_values(slice, first, count);
  const key negate = plan->problem.folds[0].variant & WF_SELECT_SMALLEST ? -1 : 0;
  if (!WF_T_IS_FLOAT(plan->value_type))
    make_keys(keys, values, count, false,
              (WF_T_IS_SIGNED(plan->value_type) ? 0 : LEAST_KEY) ^ negate, 0);
  else if (negate)
    make_keys(keys, values, count, true, 0, -1);
  else
    make_keys(keys, values, count, true, 0, 0);
  pad_keys(keys, count);
  if (!has_operand(slice, WF_OPERAND_MASK) && !plan->problem.skip_nan) return count;

  scratch *room = scratch_of(slice);
  if (!has_operand(slice, WF_OPERAND_MASK))
    memset(room->flags, 1, (size_t)count);
  else
    memmove(room->flags, read_flags(slice, first, count), (size_t)count);
  if (plan->problem.skip_nan) {
    // A bias may have made other NaNs, which are not skipped.
    const void *x = has_operand(slice, WF_OPERAND_Y)
                        ? wf_cpu_read_elements(slice, WF_OPERAND_X, first, count, REAL_DTYPE,
                                               room->raw, room->biases)
                        : values;
    plan->isa->routines->drop_nans(room->flags, x, REAL_DTYPE, (size_t)count);
  }
  int valid = 0;
  INDEPENDENT
  for (int i = 0; i < count; i++) {
    key counts = -(key)(room->flags[i] != 0);
    keys[i] = (keys[i] & counts) | (LEAST_KEY & ~counts);
    valid -= (int)counts;
  }
  return valid;
}
