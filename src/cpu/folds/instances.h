// Compiles one file of src/ops/ for one instruction set, and lists its kernels. The build includes
// this once for each file, with WF_FOLD_NAME and WF_FOLD_FILE defined.
#include "cpu/folds/kernel.h"
#include "cpu/isa_name.h"

#define WF_DESCRIPTOR(name) __attribute__((unused)) static const wf_descriptor descriptor_##name
#include "ops/table/open.h"

#if WF_TRAITS(0) & WF_READS_INDEX
#define WF_CPU_INDEXED
#endif
#if WF_TRAITS(0) & WF_HAS_START
#define WF_CPU_STARTS
#endif
#if WF_TRAITS(0) & WF_IS_CHEAP && WF_KEEPS(scan)
#define WF_CPU_IS_CHEAP
#endif
#if !WF_KEEPS(group)
#define WF_CPU_NO_TABLES
#endif
#define WF_CPU_SAFE_STEP

#define WF_INDEX_T WF_T_U64
#define WF_AFTER_FOLD "cpu/folds/loops.h"
#include "ops/table/each_instance.h"

#define WF_LIST_ENTRY &WF_INSTANCE(kernel, WF_INDEX_T),
const wf_cpu_kernel *const WF_ISA_NAME(WF_FOLD_NAME)[] = {
#include "ops/table/each_instance.h"
    NULL};
