// The kernel of the exact norm with ord inf, made from the fold's source. The fold's finish serves
// any result when its accumulator is f64, and a c64 has the same magnitude as a c128 of its value.
#include "cpu/kept.h"
#if WF_CPU_KEEPS_EXACT_LARGEST
#include "cpu/exact/kernels.h"
#include "cpu/isa_name.h"

#define WF_RUN_LENGTH 1
#define WF_INDEX_T WF_T_U64
#define WF_X_T TYPE
#define WF_Y_T TYPE
#define WF_Z_T TYPE
#define WF_KEEP_FOLD
#define WF_CPU_SAFE_STEP
#define INSTANCE(name) WF_PASTE(name##_, WF_VALUE_NAME(TYPE))
#define WF_ITEM INSTANCE(item)
#define WF_RUN INSTANCE(values)

#define TYPE WF_T_I64
#include "largest_instance.h"
#define TYPE WF_T_U64
#include "largest_instance.h"
#define TYPE WF_T_F32
#include "largest_instance.h"
#define TYPE WF_T_F64
#include "largest_instance.h"
#define TYPE WF_T_C64
#include "largest_instance.h"
#define TYPE WF_T_C128
#include "largest_instance.h"

void WF_ISA_NAME(exact_largest)(wf_cpu_exact_use use, wf_cpu_kernel *kernel, wf_cpu_field *field,
                                wf_cpu_microkernel *microkernel) {
  if (WF_T_IS_INTEGER(use.input))
    *kernel = use.input == WF_T_U64 ? kernel_u64 : kernel_i64;
  else if (WF_T_IS_FLOAT(use.input))
    *kernel = use.input == WF_T_F64 ? kernel_f64 : kernel_f32;
  else
    *kernel = use.accumulator == WF_T_C128 ? kernel_c128 : kernel_c64;
}

#endif
