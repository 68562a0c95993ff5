// Reads the part of WF_FOLD_FILE that describes it, and prepares for each_instance.h.
#include "fold/exact/layout.h"
#include "fold/variants.h"
#include "ops/table/descriptor.h"

#define WF_DESCRIBING
#include WF_FOLD_FILE
#undef WF_DESCRIBING

#define WF_IS_IN_BUILD(t) (WF_KEEPS_ACCUMULATOR(t) || WF_TRAITS(0) & WF_WRITES_BITS)

#ifndef WF_INPUT_T
#define WF_INPUT_T(t, variant) t
#endif
#define WF_X_T WF_INPUT_T(WF_EACH_T, WF_EACH_VARIANT)
#ifdef WF_REAL_SECOND_INPUT
#define WF_Y_T WF_EACH_REAL_T
#else
#define WF_Y_T WF_X_T
#endif
#ifdef WF_PAIRED_INPUTS
#define WF_Z_T WF_EACH_PAIR_T
#define WF_W_T WF_EACH_PAIR_T
#else
#define WF_Z_T WF_X_T
#endif
#define WF_RUN_LENGTH ((WF_TRAITS(WF_EACH_VARIANT) & WF_SAME_BITS) ? 16 : 1)
#define WF_KEEP_FOLD

// sum_state_f32_0_u64
#define WF_JOINED(a, b) WF_PASTE(WF_PASTE(a, _), b)
#define WF_INSTANCE(name, index)                                                              \
  WF_JOINED(WF_JOINED(WF_PASTE(WF_PASTE(WF_FOLD_NAME, _##name##_), WF_VALUE_NAME(WF_EACH_T)), \
                      WF_EACH_VARIANT),                                                       \
            WF_VALUE_NAME(index))
#define WF_ITEM WF_INSTANCE(item, WF_INDEX_T)
#define WF_RUN WF_INSTANCE(values, WF_INDEX_T)
