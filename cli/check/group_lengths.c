// Lengths on both sides of every vector, warp, block, tile, cluster and split boundary.
#include "check/groups.h"

#define MAX_LENGTHS 128

// An integer sum shows the loss of any one position, and an index shows a wrong count.
static const struct {
  pairing pairing;
  int64_t longest;
} sweeps[] = {
    {{WF_SUM, WF_F32, SMOKE}, 1 << 20},        {{WF_SOFTMAX, WF_F32, SMOKE}, 1 << 18},
    {{WF_ARGMAX, WF_BF16, FULL}, 1 << 18},     {{WF_SOFTMAX, WF_BF16, FULL}, 1 << 19},
    {{WF_SUM, WF_U8, FULL}, 1 << 20},          {{WF_VAR, WF_F16, FULL}, 1 << 15},
    {{WF_SUM, WF_I64, FULL}, 1 << 17},         {{WF_LOGSUMEXP, WF_F16, EXHAUSTIVE}, 1 << 15},
    {{WF_LOG_SOFTMAX, WF_F64, FULL}, 1 << 15}, {{WF_SUM, WF_C128, EXHAUSTIVE}, 1 << 12},
};

// Everything up to 18, then the powers of two with their neighbours, and a length between them.
static int boundary_lengths(int64_t longest, int64_t *lengths) {
  int count = 0;
  for (int64_t n = 1; n <= 18; n++) lengths[count++] = n;
  for (int64_t power = 32; power <= longest; power *= 2) {
    lengths[count++] = power / 4 * 3 + (power & 0x55555 ? 0 : 5);
    for (int64_t n = power - 1; n <= power + 1; n++) lengths[count++] = n;
  }
  return count;
}

// Emulators get short lengths and a few long ones.
static level level_of_length(level first, int64_t n) {
  bool is_chosen = n == 1 || n == 3 || n == 16 || n == 33 || n == 255 || n == 1024 || n == 1025 ||
                   n == 4097 || n == 32769;
  return at_least(first, is_chosen ? SMOKE : n <= 4097 || n % 2 ? STANDARD : FULL);
}

static void sweep_lengths(suite *s, pairing p, int64_t longest) {
  int64_t lengths[MAX_LENGTHS];
  for (int i = 0, count = boundary_lengths(longest, lengths); i < count; i++) {
    int64_t n = lengths[i], many = 12000 / n | 1;
    level first = level_of_length(p.level, n), later = at_least(first, STANDARD);
    submit(s, "rows", first, reduction(p.op, p.dtype, DENSE(n <= longest / 8 ? 3 : 1, n), A1));
    if (many > 3) {
      submit(s, "rows", later, reduction(p.op, p.dtype, DENSE(1, n), A1));
      submit(s, "rows", first, reduction(p.op, p.dtype, DENSE(many, n), A1));
      submit(s, "columns", later, reduction(p.op, p.dtype, DENSE(n, many), A0));
      submit(s, "columns", later, reduction(p.op, p.dtype, DENSE(many, n), A0));
      submit(s, "columns", at_least(first, FULL), reduction(p.op, p.dtype, DENSE(n, 32), A0));
    }
    if (n > longest / 4 + 1 || (n > longest / 16 + 1 && n % 2 == 0)) continue;
    submit(s, "columns", first, reduction(p.op, p.dtype, DENSE(n, 2 + i % 2), A0));
    submit(s, "columns", later, reduction(p.op, p.dtype, DENSE(2 + i % 2, n), A0));
  }
}

// Kept-reduced-kept and its opposite, with every size in every place.
static void sweep_mixed(suite *s, pairing p, bool is_common) {
  static const int64_t sizes[] = {2, 3, 16, 49, 130, 1031, 8200};
  int count = COUNT_OF(sizes);
  for (int i = 0; i < count * count * count; i++) {
    view v = DENSE(sizes[i % count], sizes[i / count % count], sizes[i / count / count]);
    int64_t volume = view_volume(&v, WF_ALL_AXES);
    if (volume > (is_common ? 110000 : 20000)) continue;
    level first = !is_common ? EXHAUSTIVE
                             : at_least(p.level, i % 51 == 0   ? SMOKE
                                                 : i % 17 == 0 ? STANDARD
                                                               : FULL);
    submit(s, "mixed", first, reduction(p.op, p.dtype, v, A1));
    submit(s, "mixed", first, reduction(p.op, p.dtype, v, A0 | A2));
  }
}

// Enough work to fill a large GPU, which is when its planner stops splitting.
static void add_large_cases(suite *s) {
  const struct {
    wf_op op;
    wf_dtype dtype;
    view input;
    wf_axes axes;
  } cases[] = {
      {WF_SUM, WF_U8, DENSE(16777259), A0},         {WF_SUM, WF_F32, DENSE(1100, 4100), A1},
      {WF_ARGMAX, WF_BF16, DENSE(300, 20001), A1},  {WF_SUM, WF_F32, DENSE(1000003, 3), A1},
      {WF_ARGMAX, WF_BF16, DENSE(40000, 100), A1},  {WF_SUM, WF_F32, DENSE(4100, 1024), A0},
      {WF_ARGMAX, WF_BF16, DENSE(300, 16400), A0},  {WF_SUM, WF_U8, DENSE(2000003, 3), A0},
      {WF_SUM, WF_F32, DENSE(4, 600004), A0},       {WF_VAR, WF_F16, DENSE(24, 64, 3136), A0 | A2},
      {WF_SOFTMAX, WF_BF16, DENSE(140, 32768), A1}, {WF_SOFTMAX, WF_BF16, DENSE(20, 128256), A1},
      {WF_SOFTMAX, WF_F32, DENSE(1, 2100001), A1},  {WF_SOFTMAX, WF_F32, DENSE(10000, 197), A1},
      {WF_SOFTMAX, WF_F32, DENSE(2050, 1024), A0},  {WF_SOFTMAX, WF_F32, DENSE(2, 21, 50000), A1},
  };
  for (int i = 0; i < COUNT_OF(cases); i++)
    submit(s, "large", FULL, reduction(cases[i].op, cases[i].dtype, cases[i].input, cases[i].axes));
}

// Rows that start at every offset from a vector boundary.
static void add_ragged_rows(suite *s) {
  for (wf_dtype dtype = WF_F16; dtype <= WF_F64; dtype++) {
    for (int64_t n = 19 + dtype % 3; n <= 1100; n += 3)
      submit(s, "ragged-rows", dtype == WF_F32 && n % 7 == 0 ? STANDARD : FULL,
             reduction(WF_SOFTMAX, dtype, DENSE(3, n), A1));
  }
}

// Long columns whose rows fill no whole vectors, with and without rows left over after those that
// do.
static void add_odd_widths(suite *s, pairing p) {
  const level later = at_least(p.level, STANDARD);
  check_case c = reduction(p.op, p.dtype, DENSE(1039, 49), A0);
  submit(s, "odd-widths", p.level, c);
  c.where = C_ORDER;
  submit(s, "odd-widths", later, c);
  submit(s, "odd-widths", later, reduction(p.op, p.dtype, DENSE(3, 1040, 50), A1));
  submit(s, "odd-widths", at_least(p.level, FULL), reduction(p.op, p.dtype, DENSE(40001, 51), A0));
}

// Maps that a GPU holds on chip in rarer ways: in a cluster's tiles, and beside a shared bias.
static void add_held_slices(suite *s) {
  submit(s, "held", SMOKE, reduction(WF_SOFTMAX, WF_F16, DENSE(2, 700, 101), A1));
  check_case biased = reduction(WF_SOFTMAX, WF_F32, DENSE(3, 20000), A1);
  biased.second = PER_POSITION;
  submit(s, "held", SMOKE, biased);
}

void add_length_cases(suite *s) {
  for (int i = 0; i < COUNT_OF(sweeps); i++) {
    sweep_lengths(s, sweeps[i].pairing, sweeps[i].longest);
    sweep_mixed(s, sweeps[i].pairing, i < 3);
    add_odd_widths(s, sweeps[i].pairing);
  }
  add_large_cases(s);
  add_ragged_rows(s);
  add_held_slices(s);
}
