// The overlap search agrees with painting every byte.
#include "harness.h"
#include "plan/view.h"

enum { MIDDLE = 2048 };

typedef struct {
  wf_tensor tensor;
  int64_t shape[3], strides[3];
} view;

static void make_view(view *v) {
  static const wf_dtype dtypes[] = {WF_U8, WF_F16, WF_F32, WF_C64};
  v->tensor = (wf_tensor){.dtype = dtypes[random_between(0, 3)],
                          .rank = (int32_t)random_between(0, 3),
                          .shape = v->shape,
                          .strides = v->strides};
  for (int i = 0; i < 3; i++) {
    v->shape[i] = random_between(1, 4);
    v->strides[i] = random_between(-16, 16);
  }
}

// Returns whether a byte already had `other`.
static bool paint(uint8_t *memory, const wf_tensor *tensor, uint8_t colour, uint8_t other) {
  bool met = false;
  int64_t size = (int64_t)wf_dtype_size(tensor->dtype);
  for (int64_t n = 0; n < wf_view_elements(tensor); n++) {
    int64_t offset = 0;
    for (int64_t i = 0, rest = n; i < tensor->rank; rest /= tensor->shape[i++])
      offset += rest % tensor->shape[i] * tensor->strides[i];
    for (int64_t byte = offset * size; byte < (offset + 1) * size; byte++) {
      met |= memory[byte] & other;
      memory[byte] |= colour;
    }
  }
  return met;
}

static void test_small_views(void) {
  int interleaved = 0, overlapping = 0;
  for (int trial = 0; trial < 100000; trial++) {
    uint8_t memory[2 * MIDDLE] = {0};
    view a, b;
    make_view(&a);
    make_view(&b);
    CHECK(paint(memory + MIDDLE, &a.tensor, 1, 1) == wf_view_overlaps_itself(&a.tensor));
    int64_t distance = random_between(-40, 40);
    bool overlap = paint(memory + MIDDLE + distance, &b.tensor, 2, 1);
    wf_extent first = wf_view_extent(&a.tensor), second = wf_view_extent(&b.tensor);
    bool meet = first.low < distance + second.high && distance + second.low < first.high;
    CHECK(overlap == (meet && wf_views_overlap(&a.tensor, &b.tensor, distance)));
    interleaved += meet && !overlap;
    overlapping += overlap;
  }
  CHECK(interleaved > 1000 && overlapping > 1000);
}

static void test_parts_of_a_huge_matrix(void) {
  int64_t rows = (int64_t)1 << 30;
  wf_tensor left = TENSOR(NULL, WF_F32, rows, 999), column = TENSOR(NULL, WF_F32, rows);
  left.strides = LIST(1000, 1);
  column.strides = LIST(1000);
  CHECK(!wf_view_overlaps_itself(&left));
  CHECK(!wf_views_overlap(&column, &column, 4));
  CHECK(!wf_views_overlap(&left, &column, (int64_t)999 * 4));
  CHECK(wf_views_overlap(&left, &column, (int64_t)998 * 4));
}

int main(void) {
  test_small_views();
  test_parts_of_a_huge_matrix();
}
