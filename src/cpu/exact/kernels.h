// The exact kernels. Most serve many variants and types, which they learn from their parameters.
#ifndef WF_CPU_EXACT_KERNELS_H
#define WF_CPU_EXACT_KERNELS_H

#include "cpu/vector/microkernel.h"
#include "fold/exact/term.h"
#include "fold/variants.h"

typedef struct wf_cpu_exact_use {
  union {
    wf_params p;
    wf_softmax_params softmax;
  };
  void *scratch; // as in wf_cpu_panel
  uint8_t variant, input, accumulator;
  uint8_t tile; // the type in which a microkernel sees the input
} wf_cpu_exact_use;

// The bits of a result that needs the fallback pass: a NaN that no result is.
#define WF_CPU_FALLBACK_FLAG (~(wf_u64)0)

// A fold's kernel points to the start of this.
typedef struct wf_cpu_exact_kernel {
  wf_cpu_kernel kernel;
  wf_cpu_field fields[2];
  wf_cpu_exact_use use;
  int param_offset, param_bytes; // among the run's own parameters
} wf_cpu_exact_kernel;

// Fills in a kernel, for whose fields there is room at `field`, and its microkernel.
typedef void wf_cpu_exact_builder(wf_cpu_exact_use use, wf_cpu_kernel *kernel, wf_cpu_field *field,
                                  wf_cpu_microkernel *microkernel);

// Each is compiled for each instruction set.
#define WF_CPU_EXACT_BUILDERS(isa)                                                      \
  wf_cpu_exact_wide_##isa, wf_cpu_exact_narrow_##isa, wf_cpu_exact_double_double_##isa, \
      wf_cpu_exact_largest_##isa, wf_cpu_exact_logsumexp_f32_##isa,                     \
      wf_cpu_exact_logsumexp_f64_##isa
wf_cpu_exact_builder WF_CPU_EXACT_BUILDERS(baseline), WF_CPU_EXACT_BUILDERS(avx2);

void wf_cpu_find_exact_norms_baseline(wf_cpu_fold *fold),
    wf_cpu_find_exact_norms_avx2(wf_cpu_fold *fold);

// Describes a state of `count` values of `size` bytes, which a block holds as an array for each.
static inline void wf_cpu_exact_describe(wf_cpu_kernel *kernel, wf_cpu_field *field, int input,
                                         uint32_t size, uint32_t count) {
  *field = (wf_cpu_field){"exact", size, count, 0, 0};
  kernel->input[0] = kernel->input[1] = kernel->input[2] = kernel->w_input = input;
  kernel->state_bytes = size * count;
  kernel->block_bytes = WF_CPU_LANES * size * count;
  kernel->field_count = 1;
  kernel->fields = field;
}

// The lanes of a loop are independent. gcc vectorises it only if it is not unrolled first.
#ifdef __clang__
#define WF_LANE_LOOP
#define WF_INDEPENDENT_LOOP _Pragma("clang loop vectorize(assume_safety)")
#pragma clang diagnostic ignored "-Wpass-failed"
#else
#define WF_LANE_LOOP _Pragma("GCC ivdep") _Pragma("GCC unroll 4")
#define WF_INDEPENDENT_LOOP _Pragma("GCC ivdep")
#endif

// Where a view's lanes are at one step, for elements of `size` bytes.
WF_FN const char *wf_cpu_view_at(const wf_cpu_view *view, int block, int step, size_t size) {
  int64_t offset = block * view->block_stride + wf_cpu_offset(view->steps, step);
  return (const char *)view->data + offset * (int64_t)size;
}

WF_FN void wf_cpu_prefetch(const char *x, ptrdiff_t ahead) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie outside any object
  __builtin_prefetch((const void *)((uintptr_t)x + (uintptr_t)ahead));
}

// Writes a result as the f32 or f64 that carries it.
WF_FN void wf_cpu_put_carrier(void *values, size_t at, wf_u64 carrier, wf_u32 result) {
  if (WF_T_HAS_F64(result))
    ((wf_u64 *)values)[at] = carrier;
  else
    ((wf_u32 *)values)[at] = (wf_u32)carrier;
}

WF_FN int wf_cpu_carrier_type(wf_u32 result, bool complex) {
  if (complex) return WF_T_HAS_F64(result) ? WF_T_C128 : WF_T_C64;
  return WF_T_HAS_F64(result) ? WF_T_F64 : WF_T_F32;
}

#endif
