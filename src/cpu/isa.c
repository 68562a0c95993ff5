#include "cpu/isa.h"

#include "base/error.h"
#include "base/text.h"
#include "cpu/kept.h"
#include "cpu/plan/tuning.h"

#define DECLARE_LISTS(NAME, file) \
  extern const wf_cpu_kernel *const wf_cpu_##file##_baseline[], *const wf_cpu_##file##_avx2[];
WF_BUILT_IN_FOLDS(DECLARE_LISTS)

#define BASELINE_LIST(NAME, file) [WF_FOLD_##NAME] = wf_cpu_##file##_baseline,
static const wf_cpu_kernel *const *const baseline_kernels[WF_FOLD_KIND_COUNT] = {
    WF_BUILT_IN_FOLDS(BASELINE_LIST)};
extern const wf_cpu_routines wf_cpu_routines_baseline, wf_cpu_routines_avx2, wf_cpu_routines_avx512;

#ifdef __x86_64__
#include <cpuid.h>
#include <stdatomic.h>

// The answers are kept, since CPUID takes tens of microseconds in a virtual machine.
static unsigned vendor(void) {
  static atomic_uint known;
  unsigned eax, ebx = known, ecx, edx;
  if (!ebx && __get_cpuid(0, &eax, &ebx, &ecx, &edx)) known = ebx;
  return ebx;
}

static unsigned family(void) {
  static atomic_uint known;
  unsigned eax = known, ebx, ecx, edx;
  if (!eax && __get_cpuid(1, &eax, &ebx, &ecx, &edx)) known = eax;
  return (eax >> 8 & 0xf) + (eax >> 20 & 0xff);
}

bool wf_cpu_is_intel(void) { return vendor() == signature_INTEL_ebx; }

bool wf_cpu_prefers_one_stream(int64_t bytes) {
  enum { ZEN_5 = 0x1a };
  return bytes >= WF_CPU_UNCACHED_BYTES && vendor() == signature_AMD_ebx && family() >= ZEN_5;
}
#else
bool wf_cpu_prefers_one_stream(int64_t bytes) { return false; }
#endif

#if WF_CPU_HAS_AVX2
#define AVX2_LIST(NAME, file) [WF_FOLD_##NAME] = wf_cpu_##file##_avx2,
static const wf_cpu_kernel *const *const avx2_kernels[WF_FOLD_KIND_COUNT] = {
    WF_BUILT_IN_FOLDS(AVX2_LIST)};

// Whether the processor has these `features` of CPUID's leaf 7, and the operating system saves
// these sets of `registers`. The compiler's own test would need its support library.
static bool has(unsigned features, unsigned registers) {
  const unsigned common = bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C;
  unsigned eax, ebx, ecx, edx, saved;
  if (!__get_cpuid(1, &eax, &ebx, &ecx, &edx) || (ecx & common) != common) return false;
  if (!__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) || (ebx & features) != features)
    return false;
  __asm__ volatile("xgetbv" : "=a"(saved), "=d"(edx) : "c"(0));
  return (saved & registers) == registers;
}

enum { XMM_AND_YMM = 0x06, MASKS_AND_ZMM = 0xe0 };

static bool has_avx2(void) { return has(bit_AVX2, XMM_AND_YMM); }
#endif

#if WF_CPU_HAS_AVX512
static bool has_avx512(void) {
  return has(bit_AVX2 | bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL,
             XMM_AND_YMM | MASKS_AND_ZMM);
}
#endif

#if defined(__x86_64__)
#define BASELINE "sse2"
#define NAMES "baseline, sse2, avx2 or avx512"
static const char *const ladder[] = {BASELINE, "avx2", "avx512"};
#elif defined(__aarch64__)
#define BASELINE "neon"
#define NAMES "baseline or neon"
static const char *const ladder[] = {BASELINE};
#else
#define BASELINE "baseline"
#define NAMES "baseline"
static const char *const ladder[] = {BASELINE};
#endif

#ifdef __aarch64__
#define BASELINE_HAS_FMA true
#else
#define BASELINE_HAS_FMA false
#endif

// In the order of `ladder`. The folds' own loops gain too little from AVX-512 to be built again.
static const wf_cpu_isa built[] = {
    {BASELINE, {NULL}, NULL, baseline_kernels, &wf_cpu_routines_baseline, BASELINE_HAS_FMA},
#if WF_CPU_HAS_AVX2
    {"avx2", {"-mavx2", "-mfma", "-mf16c"}, has_avx2, avx2_kernels, &wf_cpu_routines_avx2, true},
#endif
#if WF_CPU_HAS_AVX512
    {"avx512",
     {"-mavx2", "-mfma", "-mf16c"},
     has_avx512,
     avx2_kernels,
     &wf_cpu_routines_avx512,
     true},
#endif
};

wf_status wf_cpu_choose_isa(const char *cap, const wf_cpu_isa **isa) {
  size_t level = sizeof built / sizeof *built - 1;
  if (cap && *cap) {
    size_t rung = 0, rungs = sizeof ladder / sizeof *ladder;
    if (!wf_same_name(cap, "baseline"))
      while (rung < rungs && !wf_same_name(cap, ladder[rung])) rung++;
    if (rung == rungs) return wf_fail(WF_INVALID, "WARPFOLD_ISA is \"%s\"; expected " NAMES, cap);
    if (rung < level) level = rung;
  }
  while (built[level].present && !built[level].present()) level--;
  *isa = &built[level];
  return WF_OK;
}

const wf_cpu_kernel *wf_cpu_find_kernel(const wf_cpu_isa *isa, const wf_fold_use *use) {
  for (const wf_cpu_kernel *const *kernel = isa->kernels[use->kind]; kernel && *kernel; kernel++)
    if ((*kernel)->accumulator == (int)use->accumulator && (*kernel)->variant == use->variant)
      return *kernel;
  return NULL;
}
