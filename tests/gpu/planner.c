// What the GPU planner promises of any problem, checked at sizes that no test could run.
#include "gpu/pass.h"
#include "harness.h"
#include "plan/canonical.h"
#include "plan/exact.h"
#include "gpu/plan/planner.h"

static const wf_gpu_traits hopper = {.processors = 132,
                                     .resident_threads = 2048,
                                     .max_threads = 1024,
                                     .shared_bytes = 48 << 10,
                                     .warp_size = 32,
                                     .max_cluster = 16,
                                     .max_argument_bytes = 3900,
                                     .max_blocks = INT32_MAX,
                                     .has_f64 = true,
                                     .has_redux = true,
                                     .has_async_copy = true,
                                     .has_dependent_launch = true};
static const wf_gpu_traits modest = {.processors = 8,
                                     .resident_threads = 256,
                                     .max_threads = 128,
                                     .shared_bytes = 16 << 10,
                                     .warp_size = 1,
                                     .max_cluster = 1,
                                     .max_argument_bytes = 800,
                                     .max_blocks = 65535};

typedef enum { SUM, ARGMAX, VAR, SOFTMAX, EXACT_SUM, KINDS } kind;

static wf_problem problem;
static wf_gpu_plan plan;

static wf_fold_use fold_of(kind k, wf_dtype dtype) {
  const wf_fold_use folds[KINDS] = {
      [SUM] = {.kind = WF_FOLD_SUM, .state_bytes = 4},
      [ARGMAX] = {.kind = WF_FOLD_ARG,
                  .state_bytes = 16,
                  .narrow_state_bytes = 8,
                  .indexed = true,
                  .associative = true},
      [VAR] = {.kind = WF_FOLD_MOMENTS, .state_bytes = 16},
      [SOFTMAX] = {.kind = WF_FOLD_LOGSUMEXP, .state_bytes = 8},
  };
  wf_fold_use fold = folds[k];
  fold.accumulator = WF_F32;
  fold.outputs = 1;
  fold.param_bytes = 24;
  if (k == EXACT_SUM) fold = wf_use_exact_fold(wf_ops[WF_SUM]->exact_fold, dtype, dtype);
  return fold;
}

// Plans a C-ordered tensor, and returns the bytes of its output.
static int64_t plan_dense(const wf_gpu_traits *device, kind k, wf_dtype dtype, const int64_t *shape,
                          int rank, wf_axes reduced, bool aligned) {
  problem = (wf_problem){.job = k == SOFTMAX ? WF_JOB_MAP : WF_JOB_REDUCE,
                         .fold_count = 1,
                         .folds = {fold_of(k, dtype)},
                         .output_count = 1};
  wf_axis axes[8] = {0};
  int64_t elements = 1, outputs = 1, positions = 1;
  for (int i = rank - 1; i >= 0; i--) {
    bool kept = !(reduced >> i & 1), written = kept || k == SOFTMAX;
    axes[i].length = shape[i];
    axes[i].stride[WF_OPERAND_X] = elements;
    axes[i].stride[WF_OPERAND_OUTPUT] = written ? outputs : 0;
    axes[i].stride[WF_OPERAND_INDEX] = k == ARGMAX && !kept ? positions : 0;
    elements *= shape[i];
    outputs *= written ? shape[i] : 1;
    positions *= kept ? 1 : shape[i];
  }
  problem.dtype[WF_OPERAND_X] = dtype;
  problem.dtype[WF_OPERAND_OUTPUT] = k == ARGMAX ? WF_I64 : dtype;
  problem.dtype[WF_OPERAND_INDEX] = positions < UINT32_MAX ? WF_U32 : WF_U64;
  wf_canonicalise(&problem, axes, rank, reduced);
  wf_gpu_traits traits = *device;
  wf_gpu_tuning tuning;
  OK(wf_gpu_tune(NULL, &traits, &tuning));
  wf_plan_for_gpu(&problem, aligned, &traits, &tuning, &plan);
  return outputs * (int64_t)wf_dtype_size(problem.dtype[WF_OPERAND_OUTPUT]);
}

static void check_pass(const wf_gpu_traits *device, const wf_gpu_pass *pass) {
  const wf_gpu_variant *v = &pass->variant;
  const wf_layout *layout = &pass->layout;
  CHECK(v->grid.threads <= device->max_threads &&
        v->grid.threads == 1 << (layout->threads_shift + layout->slices_shift));
  CHECK(layout->blocks >= 1 && (int64_t)layout->blocks <= device->max_blocks);
  CHECK(layout->cluster <= device->max_cluster && layout->blocks % layout->cluster == 0 &&
        !(v->grid.clustered && v->grid.loops));
  CHECK(v->shared.tile_bytes + v->shared.exchange_slots * wf_joined_bytes(pass) <=
        device->shared_bytes);
  CHECK(v->loop.run_length >= 1 && v->loop.run_length <= 32 && v->loop.unrolled >= 1);
  CHECK(v->grid.wide_counts || (layout->items < INT32_MAX && layout->units < INT32_MAX));
  if (v->skeleton != WF_SKELETON_TILES && v->skeleton != WF_SKELETON_MERGE)
    CHECK(layout->iterations * layout->iteration_units >= layout->units);
  // Only a block or a cluster that sees a whole slice can both fold and map it.
  if (wf_folds_and_maps(pass)) CHECK(pass->parts == layout->cluster);
}

static void test_random_problems(void) {
  for (int trial = 0; trial < 6000; trial++) {
    const wf_gpu_traits *device = trial % 3 ? &hopper : &modest;
    int rank = (int)random_between(1, 5);
    int64_t shape[5], elements = 1, bits = random_between(1, 44);
    for (int i = 0; i < rank; i++) {
      int64_t own = i == rank - 1 ? bits : random_between(0, bits), most = (int64_t)1 << own;
      shape[i] = random_bits() % 2 ? most : random_between((most + 1) / 2, most);
      bits -= own;
      elements *= shape[i];
    }
    kind k = (kind)random_between(0, KINDS - 1);
    wf_dtype dtype = random_bits() % 2 ? WF_F32 : WF_BF16;
    int64_t output_bytes =
        plan_dense(device, k, dtype, shape, rank, random_bits() % (1u << rank), trial % 4 != 0);
    CHECK(plan.pass_count >= 1 && plan.pass_count <= WF_GPU_MAX_PASSES);
    CHECK((int64_t)plan.workspace_bytes <=
          elements * (int64_t)wf_dtype_size(dtype) / 100 + output_bytes + 1000000);
    for (int i = 0; i < plan.pass_count; i++) check_pass(device, &plan.passes[i]);
  }
}

static int kernels_for_batches(kind k, wf_dtype dtype, int64_t width, int axis) {
  wf_text seen[64] = {0};
  int count = 0;
  for (int64_t batch = 1; batch <= 4096; batch++) {
    plan_dense(&hopper, k, dtype, LIST(batch, width), 2, WF_AXIS(axis), true);
    for (int pass = 0; pass < plan.pass_count; pass++) {
      CHECK(count < COUNT(seen));
      seen[count].length = 0;
      wf_print_preamble(&plan.passes[pass], &hopper, "", &seen[count]);
      int match = 0;
      while (strcmp(seen[match].chars, seen[count].chars) != 0) match++;
      count += match == count;
    }
  }
  for (int i = 0; i < COUNT(seen); i++) wf_text_free(&seen[i]);
  return count;
}

static void test_batch_sizes_share_kernels(void) {
  CHECK(kernels_for_batches(SUM, WF_F32, 1024, 1) <= 8);
  CHECK(kernels_for_batches(SUM, WF_BF16, 4096, 0) <= 8);
  CHECK(kernels_for_batches(VAR, WF_F16, 4096, 1) <= 8);
  CHECK(kernels_for_batches(ARGMAX, WF_BF16, 128256, 1) <= 8);
  CHECK(kernels_for_batches(SOFTMAX, WF_F16, 197, 1) <= 8);
  CHECK(kernels_for_batches(SOFTMAX, WF_F32, 50257, 1) <= 8);
}

static void test_softmax_reads_once(void) {
  for (int64_t width = 2; width <= 262144; width += width / 3 + 1) {
    for (int aligned = 0; aligned < 2; aligned++) {
      plan_dense(&hopper, SOFTMAX, WF_F32, LIST((1 << 26) / width, width), 2, WF_AXIS(1), aligned);
      CHECK(plan.pass_count == 1 &&
            (wf_is_resident(&plan.passes[0].variant) || wf_is_staged(&plan.passes[0].variant)));
    }
  }
}

static void test_odd_widths_are_read_as_vectors(void) {
  for (int64_t width = 33; width < 5000; width = width * 3 / 2 | 1) {
    plan_dense(&hopper, SUM, WF_BF16, LIST((1 << 27) / width, width), 2, WF_AXIS(0), true);
    const wf_gpu_pass *first = &plan.passes[0], *merge = &plan.passes[1];
    const int64_t left_over = merge->operand[WF_OPERAND_X].used ? merge->reduced[0].length : 0;
    CHECK(first->variant.skeleton == WF_SKELETON_COLUMNS && first->variant.loop.vector == 8);
    CHECK(first->reduced[0].length * first->joined_rows + left_over == (1 << 27) / width);
  }
}

static void test_divisors(void) {
  for (int trial = 0; trial < 100000; trial++) {
    int64_t length = random_between(1, ((int64_t)1 << random_between(1, 31)) - 1);
    uint64_t n = trial % 2 ? (uint64_t)random_between(0, INT32_MAX)
                           : (uint64_t)(INT32_MAX / length * length - trial % 4 / 2);
    wf_divisor d = wf_divisor_of(length);
    CHECK((uint32_t)((n * d.magic >> 32) + n) >> d.shift == n / (uint64_t)length);
  }
}

static void test_settings(void) {
  wf_gpu_traits traits = hopper;
  wf_gpu_tuning tuning;
  OK(wf_gpu_tune("max_cluster=8,processors=999,has_redux=0,lanes=4", &traits, &tuning));
  CHECK(traits.max_cluster == 8 && traits.processors == 132 && !traits.has_redux &&
        tuning.lanes == 4);
  REFUSED("\"lane=4\"", wf_gpu_tune("lane=4", &traits, &tuning));
  REFUSED("\"lanes\"", wf_gpu_tune("parts=2,lanes", &traits, &tuning));
  REFUSED("threads=100", wf_gpu_tune("threads=100", &traits, &tuning));
  REFUSED("lanes=3", wf_gpu_tune("lanes=3", &traits, &tuning));
  REFUSED("full_blocks=0", wf_gpu_tune("full_blocks=0", &traits, &tuning));
}

int main(void) {
  test_random_problems();
  test_batch_sizes_share_kernels();
  test_softmax_reads_once();
  test_odd_widths_are_read_as_vectors();
  test_divisors();
  test_settings();
  return 0;
}
