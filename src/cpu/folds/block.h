// A fold's field list as a block of lanes, and the way to one lane. Included by loops.h.

// The lanes of a loop are independent. gcc vectorises it only if it is not unrolled first.
#undef WF_CPU_EACH_LANE
#if defined(__clang__)
#define WF_CPU_EACH_LANE
#elif defined(WF_HAS_LONG_STEP) || defined(WF_HAS_LARGE_STATE)
#define WF_CPU_EACH_LANE _Pragma("GCC ivdep") _Pragma("GCC unroll 1")
#else
#define WF_CPU_EACH_LANE _Pragma("GCC ivdep") _Pragma("GCC unroll 4")
#endif

#ifndef WF_CPU_DECLARE_FIELD

#define WF_CPU_DECLARE_FIELD(type, name) type name[WF_CPU_LANES];
#define WF_CPU_DECLARE_ARRAY(type, name, count) type name[count][WF_CPU_LANES];
#define WF_CPU_DESCRIBE_ARRAY(type, name, count) \
  {#name, sizeof(type), count, offsetof(WF_NAME(state), name), offsetof(WF_NAME(block), name)},
#define WF_CPU_DESCRIBE_FIELD(type, name) WF_CPU_DESCRIBE_ARRAY(type, name, 1)
#define WF_CPU_SKIP_FIELD(type, name)
#define WF_CPU_SKIP_ARRAY(type, name, count)
#define WF_CPU_COUNT_ARRAY(type, name, count) +(count) // NOLINT(bugprone-macro-parentheses)
#define WF_CPU_GET_FIELD(type, name) state_.name = block_->name[lane_];
#define WF_CPU_GET_ARRAY(type, name, count) \
  if (at_ < (int)(count)) state_.name[at_] = block_->name[at_][lane_];
#define WF_CPU_PUT_FIELD(type, name) block_->name[lane_] = state_.name;
#define WF_CPU_PUT_ARRAY(type, name, count) \
  if (at_ < (int)(count)) block_->name[at_][lane_] = state_.name[at_];
#define WF_CPU_KEEP_FIELD(type, name) wf_cpu_keep(&next_.name, &state_.name, sizeof(type), valid_);
#define WF_CPU_KEEP_ARRAY(type, name, count) \
  if (at_ < (int)(count)) wf_cpu_keep(&next_.name[at_], &state_.name[at_], sizeof(type), valid_);

#define WF_CPU_DECLARE_ARGUMENT(number, t, field) WF_VALUE_TYPE(t) argument_##number[WF_CPU_LANES];
#define WF_CPU_DESCRIBE_ARGUMENT(number, t, field) \
  {number, t, offsetof(WF_NAME(params), field), offsetof(WF_NAME(block), argument_##number)},
#define WF_CPU_GET_ARGUMENT(number, t, field) \
  p.field = wf_cpu_get_word(&block->argument_##number[lane], WF_T_BYTES(t));
#define WF_CPU_COPY_ARGUMENT(number, t, field) \
  memcpy(to->argument_##number, from->argument_##number, sizeof to->argument_##number);

WF_FN int64_t wf_cpu_view_offset(const wf_cpu_view *view, int block, int step) {
  return block * view->block_stride + wf_cpu_offset(view->steps, step);
}

// With bytes in it, a loop over the lanes would be given vectors of only sixteen bytes.
WF_FN void wf_cpu_widen_flags(wf_u32 *flags, const wf_u8 *bytes) {
#if defined(__AVX2__) && !defined(__clang__)
  typedef char sixteen_bytes __attribute__((vector_size(16)));
  typedef int eight_words __attribute__((vector_size(32)));
  typedef long long two_longs __attribute__((vector_size(16)));
  WF_UNROLL
  for (int half = 0; half < WF_CPU_LANES; half += 8) {
    long long eight;
    memcpy(&eight, bytes + half, sizeof eight);
    eight_words wide = __builtin_ia32_pmovzxbd256((sixteen_bytes)(two_longs){eight, 0});
    memcpy(flags + half, &wide, sizeof wide);
  }
#else
  for (int lane = 0; lane < WF_CPU_LANES; lane++) flags[lane] = bytes[lane];
#endif
}

WF_FN size_t wf_cpu_word_bytes(wf_number n) { return n.kind == WF_T_F32 ? 4 : 8; }

WF_FN wf_u64 wf_cpu_get_word(const void *from, size_t bytes) {
  wf_u32 narrow;
  wf_u64 wide;
  if (bytes == 4) return memcpy(&narrow, from, 4), narrow;
  return memcpy(&wide, from, 8), wide;
}

WF_FN void wf_cpu_put_word(void *words, int at, size_t bytes, wf_u64 word) {
  if (bytes == 4)
    ((wf_u32 *)words)[at] = (wf_u32)word;
  else
    ((wf_u64 *)words)[at] = word;
}

// Puts `old` back into `next` unless `valid`, by bits: a ?: here would stay a branch.
WF_FN void wf_cpu_keep(void *next, const void *old, size_t bytes, bool valid) {
  if (bytes == 4) {
    wf_u32 a, b, mask = 0u - (wf_u32)valid;
    memcpy(&a, next, 4), memcpy(&b, old, 4);
    a = (a & mask) | (b & ~mask);
    memcpy(next, &a, 4);
  } else if (bytes == 8) {
    wf_u64 a, b, mask = 0u - (wf_u64)valid;
    memcpy(&a, next, 8), memcpy(&b, old, 8);
    a = (a & mask) | (b & ~mask);
    memcpy(next, &a, 8);
  } else if (!valid) {
    memcpy(next, old, bytes);
  }
}

#endif

#ifndef WF_SLICE_ARGUMENTS
#define WF_SLICE_ARGUMENTS(X)
#endif

typedef struct {
#ifdef WF_HAS_LARGE_STATE
  WF_NAME(state) whole[WF_CPU_LANES];
#else
  WF_STATE(WF_CPU_DECLARE_FIELD, WF_CPU_DECLARE_ARRAY)
#endif
  WF_SLICE_ARGUMENTS(WF_CPU_DECLARE_ARGUMENT)
} WF_NAME(block);

#ifdef WF_HAS_LARGE_STATE

static const wf_cpu_field WF_NAME(fields)[] = {{"whole", sizeof(WF_NAME(state)), 1, 0, 0}};

WF_FN WF_NAME(state) WF_NAME(get)(const WF_NAME(block) * block, int lane) {
  return block->whole[lane];
}

WF_FN void WF_NAME(put)(WF_NAME(block) * block, int lane, WF_NAME(state) state) {
  block->whole[lane] = state;
}

#else

static const wf_cpu_field WF_NAME(fields)[] = {
    WF_STATE(WF_CPU_DESCRIBE_FIELD, WF_CPU_DESCRIBE_ARRAY)};

// No array of the state is longer than this.
enum { WF_NAME(longest) = 0 WF_STATE(WF_CPU_SKIP_FIELD, WF_CPU_COUNT_ARRAY) };

WF_FN WF_NAME(state) WF_NAME(get)(const WF_NAME(block) * block_, int lane_) {
  WF_NAME(state) state_;
  WF_STATE(WF_CPU_GET_FIELD, WF_CPU_SKIP_ARRAY)
  WF_UNROLL
  for (int at_ = 0; at_ < WF_NAME(longest); at_++) {
    WF_STATE(WF_CPU_SKIP_FIELD, WF_CPU_GET_ARRAY)
  }
  return state_;
}

WF_FN void WF_NAME(put)(WF_NAME(block) * block_, int lane_, WF_NAME(state) state_) {
  WF_STATE(WF_CPU_PUT_FIELD, WF_CPU_SKIP_ARRAY)
  WF_UNROLL
  for (int at_ = 0; at_ < WF_NAME(longest); at_++) {
    WF_STATE(WF_CPU_SKIP_FIELD, WF_CPU_PUT_ARRAY)
  }
}

#endif

// A built-in fold is safe on any value, so it steps regardless and then picks. A user's fold,
// which might divide by a value that is left out, never sees one.
WF_FN WF_NAME(state)
    WF_NAME(step_if)(bool valid_, WF_NAME(state) state_, WF_ITEM item, WF_NAME(params) p) {
#if defined(WF_CPU_SAFE_STEP) && !defined(WF_HAS_LARGE_STATE)
#ifdef WF_HAS_FAST_FORMS
  WF_NAME(state) next_ = WF_NAME(fast_step)(state_, item);
#else
  WF_NAME(state) next_ = WF_NAME(step)(state_, item, p);
#endif
  WF_STATE(WF_CPU_KEEP_FIELD, WF_CPU_SKIP_ARRAY)
  WF_UNROLL
  for (int at_ = 0; at_ < WF_NAME(longest); at_++) {
    WF_STATE(WF_CPU_SKIP_FIELD, WF_CPU_KEEP_ARRAY)
  }
  return next_;
#else
  if (valid_) state_ = WF_NAME(step)(state_, item, p);
  return state_;
#endif
}

WF_FN WF_NAME(params) WF_NAME(cpu_params)(const void *params) {
  WF_NAME(params) p;
  memcpy(&p, params, sizeof p);
  return p;
}

// `p` with the arguments of a lane's own slice.
WF_FN WF_NAME(params)
    WF_NAME(lane_params)(const WF_NAME(block) * block, int lane, WF_NAME(params) p) {
  WF_SLICE_ARGUMENTS(WF_CPU_GET_ARGUMENT)
  (void)block, (void)lane;
  return p;
}

WF_FN void WF_NAME(copy_arguments)(WF_NAME(block) * to, const WF_NAME(block) * from) {
  WF_SLICE_ARGUMENTS(WF_CPU_COPY_ARGUMENT)
  (void)to, (void)from;
}
