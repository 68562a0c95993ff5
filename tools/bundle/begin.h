// Opens each C file of the bundle, and says in source what CMake says with flags. A file of loops
// first defines WF_ISA_LEVEL: 0 for the baseline, 1 for AVX2 and 2 for AVX-512.
#include "../warpfold_config.h"

#ifndef _CRT_SECURE_NO_WARNINGS
#define _CRT_SECURE_NO_WARNINGS
#endif
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#if !defined(__GNUC__) && !defined(__clang__)
#error "warpfold needs the vector extensions of gcc or clang; with Visual Studio, use clang-cl"
#endif
#if defined(__FAST_MATH__) || __FINITE_MATH_ONLY__
#error "warpfold's results depend on IEEE arithmetic: compile it without -ffast-math"
#endif

#include "cpu/kept.h"

// A product and a sum must round apart, or exact results would differ from other builds'.
#ifdef __clang__
#pragma STDC FP_CONTRACT OFF
#define WF_HOST_MAY_ALIAS
#else
#pragma GCC optimize("fp-contract=off", "no-math-errno", "no-trapping-math", "no-strict-aliasing")
#endif
#pragma GCC diagnostic ignored "-Wunused-parameter"

#if !defined(WF_ISA_LEVEL) || WF_ISA_LEVEL > WF_MAX_ISA || !WF_KEEPS_BACKEND(cpu)
#define WF_HAS_LOOPS 0
#else
#define WF_HAS_LOOPS 1
#endif

// A build that leaves things out is meant to be small, and few processors lack AVX2.
#if WF_HAS_LOOPS && WF_ISA_LEVEL == 0 && WF_CPU_HAS_AVX2 && !WF_KEEPS_ALL
#define WF_HOST_COMPACT
#elif WF_HAS_LOOPS && !defined(__clang__)
#pragma GCC optimize("tree-vectorize", "vect-cost-model=cheap")
#endif

#if WF_HAS_LOOPS && WF_ISA_LEVEL > 0 && !defined(__clang__)

#pragma GCC target("avx2,fma,f16c")
#if WF_ISA_LEVEL == 2
#pragma GCC target("avx512f,avx512bw,avx512dq,avx512vl")
#endif

#elif WF_HAS_LOOPS && WF_ISA_LEVEL > 0

// clang's pragma marks each function that follows, and defines none of the flags' macros.
#include <float.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#pragma clang diagnostic ignored "-Wmacro-redefined"
#define __AVX__ 1
#define __AVX2__ 1
#define __FMA__ 1
#define __F16C__ 1
#if WF_ISA_LEVEL == 2
#define __AVX512F__ 1
#define __AVX512BW__ 1
#define __AVX512DQ__ 1
#define __AVX512VL__ 1
#endif
#include <immintrin.h>
#define WF_HAS_TARGET_PRAGMA
#if WF_ISA_LEVEL == 2
#pragma clang attribute push(                                                    \
    __attribute__((target("avx2,fma,f16c,avx512f,avx512bw,avx512dq,avx512vl"))), \
    apply_to = function)
#else
#pragma clang attribute push(__attribute__((target("avx2,fma,f16c"))), apply_to = function)
#endif

#endif
