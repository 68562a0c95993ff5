// The exact kernels. Most serve many variants and types, which they learn from their parameters.
#ifndef WF_CPU_EXACT_KERNELS_H
#define WF_CPU_EXACT_KERNELS_H

#include "cpu/shortcut.h"
#include "fold/exact_term.h"
#include "fold/variants.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

typedef struct wf_cpu_exact_use {
  wf_params p;
  uint8_t variant, input, accumulator;
  uint8_t tile; // the type in which a shortcut sees the input
} wf_cpu_exact_use;

// The bits of a result that is in doubt: a NaN that no result is.
#define WF_CPU_DOUBT (~(wf_u64)0)

// A fold's kernel points to the start of this.
typedef struct wf_cpu_exact_kernel {
  wf_cpu_kernel kernel;
  wf_cpu_field field;
  wf_cpu_exact_use use;
  int param_offset;  // among the run's own parameters
  wf_cpu_fold quick; // a wide kernel of floats: the shortcut that it tries first, if any
} wf_cpu_exact_kernel;

// Fills in a kernel, of which `fields` has room for one, and its shortcut.
typedef void wf_cpu_exact_maker(wf_cpu_exact_use use, wf_cpu_kernel *kernel, wf_cpu_field *field,
                                wf_cpu_shortcut *shortcut);

wf_cpu_exact_maker wf_cpu_exact_wide;
// Those that are compiled for each instruction set.
#define WF_CPU_EXACT_MAKERS(isa)                                                    \
  wf_cpu_exact_narrow_##isa, wf_cpu_exact_paired_##isa, wf_cpu_exact_largest_##isa, \
      wf_cpu_exact_logsumexp_f32_##isa, wf_cpu_exact_logsumexp_f64_##isa
wf_cpu_exact_maker WF_CPU_EXACT_MAKERS(baseline), WF_CPU_EXACT_MAKERS(avx2);

// Describes a state of `count` values of `size` bytes, which a block holds as an array for each.
static inline void wf_cpu_exact_describe(wf_cpu_kernel *kernel, wf_cpu_field *field, int input,
                                         uint32_t size, uint32_t count) {
  *field = (wf_cpu_field){"exact", size, count, 0, 0};
  kernel->input[0] = kernel->input[1] = kernel->input[2] = input;
  kernel->state_bytes = size * count;
  kernel->block_bytes = WF_CPU_LANES * size * count;
  kernel->field_count = 1;
  kernel->fields = field;
}

// The lanes of a loop are independent. gcc vectorises it only if it is not unrolled first.
#ifdef __clang__
#define WF_LANE_LOOP
#else
#define WF_LANE_LOOP _Pragma("GCC ivdep") _Pragma("GCC unroll 4")
#endif

// Where a feed's lanes are at one step, for elements of `size` bytes.
WF_FN const char *wf_cpu_fed(const wf_cpu_feed *feed, int block, int step, size_t size) {
  int64_t offset = block * feed->block_stride + wf_cpu_offset(feed->steps, step);
  return (const char *)feed->data + offset * (int64_t)size;
}

WF_FN const char *wf_cpu_panel_row(const wf_cpu_panel *panel, int row, size_t size) {
  return panel->x + wf_cpu_offset(panel->rows, row) * (int64_t)size;
}

WF_FN void wf_cpu_prefetch(const char *x, ptrdiff_t ahead) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie outside any object
  __builtin_prefetch((const void *)((uintptr_t)x + (uintptr_t)ahead));
}

// A block's worth of f16, bf16 or f32, as the bits of f32.
WF_FN void wf_cpu_load_lanes(wf_u32 *restrict bits, const char *restrict x, int type) {
#ifdef __AVX2__
  WF_UNROLL
  for (int i = 0; i < WF_CPU_LANES / 8; i++) {
    __m256i eight;
    if (type == WF_T_F32) {
      eight = _mm256_loadu_si256((const __m256i *)x + i);
    } else {
      __m128i halves = _mm_loadu_si128((const __m128i *)x + i);
      eight = type == WF_T_F16 ? _mm256_castps_si256(_mm256_cvtph_ps(halves))
                               : _mm256_slli_epi32(_mm256_cvtepu16_epi32(halves), 16);
    }
    _mm256_storeu_si256((__m256i *)bits + i, eight);
  }
#else
  WF_LANE_LOOP
  for (int lane = 0; lane < WF_CPU_LANES; lane++)
    bits[lane] = type == WF_T_F32   ? ((const wf_u32 *)x)[lane]
                 : type == WF_T_F16 ? wf_bits_f32(wf_f32_from_f16(((const wf_u16 *)x)[lane]))
                                    : (wf_u32)((const wf_u16 *)x)[lane] << 16;
#endif
}

// All ones in the lanes whose byte is not 0.
WF_FN void wf_cpu_load_mask(wf_u32 *restrict mask, const char *restrict bytes) {
#ifdef __AVX2__
  WF_UNROLL
  for (ptrdiff_t i = 0; i < WF_CPU_LANES / 8; i++) {
    __m256i wide = _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)(bytes + 8 * i)));
    _mm256_storeu_si256((__m256i *)mask + i, _mm256_cmpgt_epi32(wide, _mm256_setzero_si256()));
  }
#else
  for (int lane = 0; lane < WF_CPU_LANES; lane++) mask[lane] = bytes[lane] ? ~0u : 0;
#endif
}

// A mask of the last `count` lanes: a row's ragged end is read as a block that overlaps the last.
WF_FN const wf_u32 *wf_cpu_last_lanes(int count) {
  static const wf_u32 masks[2 * WF_CPU_LANES] = {[WF_CPU_LANES] = ~0u,
                                                 ~0u,
                                                 ~0u,
                                                 ~0u,
                                                 ~0u,
                                                 ~0u,
                                                 ~0u,
                                                 ~0u,
                                                 ~0u,
                                                 ~0u,
                                                 ~0u,
                                                 ~0u,
                                                 ~0u,
                                                 ~0u,
                                                 ~0u,
                                                 ~0u};
  return masks + count;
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
