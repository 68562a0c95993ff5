// For each accumulator and variant of WF_FOLD_FILE: gives WF_LIST_ENTRY if that is defined, and
// otherwise compiles the fold, followed by the file WF_AFTER_FOLD if there is one. The preprocessor
// has no loops, so this file includes itself.
// NOLINTBEGIN(readability-duplicate-include)
#if !defined(WF_EACH_T)

#define WF_EACH_T WF_T_I32
#include "ops/table/each_instance.h"
#define WF_EACH_T WF_T_I64
#include "ops/table/each_instance.h"
#define WF_EACH_T WF_T_U32
#include "ops/table/each_instance.h"
#define WF_EACH_T WF_T_U64
#include "ops/table/each_instance.h"
#define WF_EACH_T WF_T_F32
#include "ops/table/each_instance.h"
#define WF_EACH_T WF_T_F64
#include "ops/table/each_instance.h"
#define WF_EACH_T WF_T_C64
#include "ops/table/each_instance.h"
#define WF_EACH_T WF_T_C128
#include "ops/table/each_instance.h"

#elif !defined(WF_EACH_VARIANT) && !(WF_IS_IN_BUILD(WF_EACH_T) && WF_VARIANTS(WF_EACH_T))

#undef WF_EACH_T

#elif !defined(WF_EACH_VARIANT)

#undef WF_EACH_REAL_T
#if WF_EACH_T == WF_T_C64
#define WF_EACH_REAL_T WF_T_F32
#elif WF_EACH_T == WF_T_C128
#define WF_EACH_REAL_T WF_T_F64
#else
#define WF_EACH_REAL_T WF_EACH_T
#endif

#undef WF_EACH_PAIR_T
#if WF_EACH_T == WF_T_F64
#define WF_EACH_PAIR_T WF_T_C128
#else
#define WF_EACH_PAIR_T WF_T_C64
#endif

#define WF_EACH_VARIANT 0
#include "ops/table/each_instance.h"
#define WF_EACH_VARIANT 1
#include "ops/table/each_instance.h"
#define WF_EACH_VARIANT 2
#include "ops/table/each_instance.h"
#define WF_EACH_VARIANT 3
#include "ops/table/each_instance.h"
#define WF_EACH_VARIANT 4
#include "ops/table/each_instance.h"
#define WF_EACH_VARIANT 5
#include "ops/table/each_instance.h"
#define WF_EACH_VARIANT 6
#include "ops/table/each_instance.h"
#define WF_EACH_VARIANT 7
#include "ops/table/each_instance.h"
#define WF_EACH_VARIANT 8
#include "ops/table/each_instance.h"
#define WF_EACH_VARIANT 9
#include "ops/table/each_instance.h"
#define WF_EACH_VARIANT 10
#include "ops/table/each_instance.h"
#undef WF_EACH_T

#else

#if (WF_VARIANTS(WF_EACH_T) & WF_BIT(WF_EACH_VARIANT)) && defined(WF_LIST_ENTRY)
WF_LIST_ENTRY
#elif WF_VARIANTS(WF_EACH_T) & WF_BIT(WF_EACH_VARIANT)
#include "fold/inputs.h"
#define WF_NAME(name) WF_INSTANCE(name, WF_INDEX_T)
#define WF_ACC_T WF_EACH_T
#define WF_VARIANT WF_EACH_VARIANT
#include WF_FOLD_FILE
#ifdef WF_AFTER_FOLD
#include WF_AFTER_FOLD
#endif
#include "fold/forget.h"
#endif
#undef WF_EACH_VARIANT

#endif
// NOLINTEND(readability-duplicate-include)
