// The reductions whose results are integers, and the choice among all.
#include "check/oracle.h"

static expectation expect_integer_fold(const slice *s) {
  wf_op op = s->request->op;
  uint64_t all_ones = s->dtype == WF_BOOL ? 1 : UINT64_MAX;
  if (dtypes[s->dtype].kind == KIND_UNSIGNED) all_ones >>= 64 - 8 * dtypes[s->dtype].bytes;
  uint64_t result = s->request->has_initial ? real_number(s->request->initial).bits
                    : op == WF_BITWISE_AND  ? all_ones
                                            : op == WF_PROD;
  for (int64_t i = 0; i < s->count; i++) {
    uint64_t x = s->items[i].x.bits;
    result = op == WF_SUM           ? result + x
             : op == WF_PROD        ? result * x
             : op == WF_BITWISE_AND ? result & x
             : op == WF_BITWISE_OR  ? result | x
                                    : result ^ x;
  }
  return integer(result, dtypes[s->dtype].kind == KIND_SIGNED);
}

static expectation expect_checksum(const slice *s) {
  uint64_t weighted = 0, seconds = 0;
  for (int64_t i = 0; i < s->count; i++) {
    weighted += s->items[i].x.bits * (uint64_t)(s->items[i].index + 1);
    seconds += real_number(s->items[i].second).bits;
  }
  return integer((weighted ^ seconds * CHECKSUM_WEIGHT) + (uint64_t)s->count * CHECKSUM_WEIGHT,
                 true);
}

static expectation expect_nonzero(const slice *s) {
  int64_t count = 0;
  for (int64_t i = 0; i < s->count; i++)
    count += s->items[i].x.real != 0 || s->items[i].x.imaginary != 0;
  wf_op op = s->request->op;
  return integer((uint64_t)(op == WF_ANY   ? count > 0
                            : op == WF_ALL ? count == s->count
                                           : count),
                 true);
}

expectation expect_reduction(const slice *s) {
  wf_op op = s->request->op;
  if (s->count == 0 && s->request->has_empty) {
    if (s->skipped_q) return (expectation){.kind = EXPECT_ANYTHING};
    number empty = real_number(s->request->empty);
    return is_integral(s->result) ? integer(empty.bits, true) : exactly(empty);
  }
  if (s->request->weighted) return expect_weighted(s);
  if (op == WF_FOLD) return expect_checksum(s);
  if (is_loss(op)) return expect_loss(s);
  if (op == WF_COUNT) return integer((uint64_t)s->count, true);
  if (op >= WF_MIN && op <= WF_ARGMAX) return expect_selection(s);
  if (op >= WF_ANY && op <= WF_COUNT_NONZERO) return expect_nonzero(s);
  if (is_bitwise(op)) return expect_integer_fold(s);
  if (is_integral(s->result)) return expect_integer_fold(s);
  return op == WF_LOGSUMEXP ? expect_logsumexp(s) : expect_arithmetic(s);
}
