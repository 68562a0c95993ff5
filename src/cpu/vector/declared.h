// The routines of this instruction set, for routines.c and for each other.
#ifndef WF_CPU_VECTOR_DECLARED_H
#define WF_CPU_VECTOR_DECLARED_H

#include "cpu/isa_name.h"
#include "cpu/kept.h"
#include "cpu/vector/routines.h"
#include "plan/problem.h"

// A small build saves room with AVX2's conversions.
#if defined(__AVX512BW__) && defined(WF_ONLY_OPS)
#define wf_cpu_convert_avx512 wf_cpu_convert_avx2
#define wf_cpu_drop_nans_avx512 wf_cpu_drop_nans_avx2
#endif
void WF_ISA_NAME(convert)(void *to, wf_dtype to_type, const void *from, wf_dtype from_type,
                          size_t count);
void WF_ISA_NAME(drop_nans)(uint8_t *flags, const void *values, wf_dtype type, size_t count);
#ifdef __AVX512BW__
#define wf_cpu_gather_avx512 wf_cpu_gather_avx2
#define wf_cpu_scatter_avx512 wf_cpu_scatter_avx2
#endif
void WF_ISA_NAME(gather)(const wf_cpu_move *move);
void WF_ISA_NAME(scatter)(const wf_cpu_move *move);

void WF_ISA_NAME(replace_left_out)(const wf_cpu_fold *fold, wf_cpu_panel *panel,
                                   const wf_cpu_replacement *r);

// Each fills in fold->microkernel if it has one for that fold.
void WF_ISA_NAME(find_extrema)(wf_cpu_fold *fold, wf_dtype input);
void WF_ISA_NAME(find_integer_sums)(wf_cpu_fold *fold, wf_dtype input);
void WF_ISA_NAME(find_integer_squares)(wf_cpu_fold *fold, wf_dtype input);
void WF_ISA_NAME(find_bits)(wf_cpu_fold *fold, wf_dtype input);
void WF_ISA_NAME(find_sums_f32)(wf_cpu_fold *fold, wf_dtype input);
void WF_ISA_NAME(find_sums_f64)(wf_cpu_fold *fold, wf_dtype input);
void WF_ISA_NAME(find_softmax_f32)(wf_cpu_fold *fold, wf_dtype input, wf_dtype output);
void WF_ISA_NAME(find_softmax_f64)(wf_cpu_fold *fold, wf_dtype input, wf_dtype output);
void WF_ISA_NAME(find_losses_f32)(wf_cpu_fold *fold, wf_dtype input, wf_dtype output);
void WF_ISA_NAME(find_losses_f64)(wf_cpu_fold *fold, wf_dtype input, wf_dtype output);
void WF_ISA_NAME(find_gradients_f32)(wf_cpu_fold *fold, wf_dtype input);
void WF_ISA_NAME(find_gradients_f64)(wf_cpu_fold *fold, wf_dtype input);
void WF_ISA_NAME(find_norms_f32)(wf_cpu_fold *fold, wf_dtype input);
void WF_ISA_NAME(find_norms_f64)(wf_cpu_fold *fold, wf_dtype input);

extern const struct wf_cpu_selector WF_ISA_NAME(selector_32), WF_ISA_NAME(selector_32_long),
    WF_ISA_NAME(selector_64);

#endif
