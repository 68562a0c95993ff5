// The canonical form visits exactly the positions of the view that it came from.
#include "harness.h"
#include "plan/canonical.h"

enum { MAX_RANK = 5, MAX_POSITIONS = 1024 };
static const wf_operand operands[] = {WF_OPERAND_X, WF_OPERAND_MASK, WF_OPERAND_INDEX,
                                      WF_OPERAND_OUTPUT};

typedef struct {
  int64_t at[COUNT(operands)];
} position;

static int compare(const void *a, const void *b) { return memcmp(a, b, sizeof(position)); }

static int64_t list_positions(const wf_axis *axes, int rank, const int64_t *base, position *list) {
  int64_t count = wf_axes_volume(axes, rank);
  for (int64_t n = 0; n < count; n++)
    for (int k = 0; k < COUNT(operands); k++) {
      list[n].at[k] = base[operands[k]];
      for (int64_t i = 0, rest = n; i < rank; rest /= axes[i++].length)
        list[n].at[k] += rest % axes[i].length * axes[i].stride[operands[k]];
    }
  qsort(list, (size_t)count, sizeof *list, compare);
  return count;
}

static void check_form(const wf_axis *axes, int rank) {
  for (int i = 0; i < rank; i++) {
    CHECK(axes[i].length > 1 && axes[i].stride[WF_OPERAND_X] >= 0);
    if (i == 0) continue;
    CHECK((uint64_t)axes[i - 1].stride[WF_OPERAND_X] - 1 <=
          (uint64_t)axes[i].stride[WF_OPERAND_X] - 1);
    bool continues = true;
    for (int k = 0; k < WF_OPERANDS; k++)
      continues &= axes[i].stride[k] == axes[i - 1].stride[k] * axes[i - 1].length;
    CHECK(!continues);
  }
}

// Mostly dense, so that axes do merge.
static void make_view(wf_axis *axes, int rank, wf_axes reduced) {
  int64_t dense = 1, index = 1, output = 1, uses_index = random_between(0, 1),
          masked = random_between(0, 1);
  for (int i = rank - 1; i >= 0; i--) {
    wf_axis *axis = &axes[i];
    *axis = (wf_axis){.length = random_between(1, 4)};
    axis->stride[WF_OPERAND_X] = random_between(0, 2) ? dense : dense * random_between(-2, 2);
    axis->stride[WF_OPERAND_MASK] = masked * dense;
    dense *= axis->length;
    if (reduced & WF_AXIS(i)) {
      axis->stride[WF_OPERAND_INDEX] = uses_index * index;
      index *= axis->length;
    } else {
      axis->stride[WF_OPERAND_OUTPUT] = output;
      output *= axis->length;
    }
  }
}

static wf_problem problem;

static void test_random_views(void) {
  static position wanted[MAX_POSITIONS], got[MAX_POSITIONS];
  for (int trial = 0; trial < 5000; trial++) {
    int rank = (int)random_between(0, MAX_RANK);
    wf_axes reduced = random_bits() % WF_AXIS(rank);
    wf_axis axes[MAX_RANK];
    make_view(axes, rank, reduced);
    memset(&problem, 0, sizeof problem);
    int64_t count = list_positions(axes, rank, problem.base, wanted);
    wf_canonicalise(&problem, axes, rank, reduced);
    check_form(problem.kept, problem.kept_rank);
    check_form(problem.reduced, problem.reduced_rank);
    memcpy(axes, problem.kept, (size_t)problem.kept_rank * sizeof *axes);
    memcpy(axes + problem.kept_rank, problem.reduced, (size_t)problem.reduced_rank * sizeof *axes);
    CHECK(list_positions(axes, problem.kept_rank + problem.reduced_rank, problem.base, got) ==
          count);
    CHECK(memcmp(wanted, got, (size_t)count * sizeof *got) == 0);
  }
}

static void canonicalise(int rank, const int64_t *shape, const int64_t *strides, wf_axes reduced,
                         wf_dtype offsets) {
  wf_axis axes[MAX_RANK];
  for (int i = 0; i < rank; i++) axes[i] = (wf_axis){shape[i], {[WF_OPERAND_X] = strides[i]}};
  memset(&problem, 0, sizeof problem);
  problem.dtype[WF_OPERAND_OFFSETS] = offsets;
  wf_canonicalise(&problem, axes, rank, reduced);
}

static void test_special_forms(void) {
  // A transposed and reversed block is one run.
  canonicalise(3, LIST(4, 2, 3), LIST(1, -12, 4), 7, WF_NO_DTYPE);
  CHECK(problem.reduced_rank == 1 && problem.reduced[0].length == 24 &&
        problem.base[WF_OPERAND_X] == -12);
  // Strides (0, 1) are not.
  canonicalise(2, LIST(2, 2), LIST(0, 1), 3, WF_NO_DTYPE);
  CHECK(problem.reduced_rank == 2 && problem.reduced[0].stride[WF_OPERAND_X] == 1);
  // An empty slice has one axis.
  canonicalise(3, LIST(5, 0, 7), LIST(0, 0, 0), 6, WF_NO_DTYPE);
  CHECK(problem.kept_rank == 1 && problem.reduced_rank == 1 && problem.reduced[0].length == 0);
  // An axis that offsets cut is neither flipped nor dropped.
  canonicalise(1, LIST(5), LIST(-1), 1, WF_I64);
  CHECK(problem.reduced[0].stride[WF_OPERAND_X] == -1 && problem.base[WF_OPERAND_X] == 0);
  canonicalise(1, LIST(1), LIST(0), 1, WF_I64);
  CHECK(problem.reduced_rank == 1);
}

int main(void) {
  test_random_views();
  test_special_forms();
}
