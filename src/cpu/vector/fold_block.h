// Declares FOLD_block, the struct in which the kernel of a built-in fold keeps its lanes. It is
// made from the fold's own field list, so a microkernel that no longer matches that fails to
// compile.
//   FOLD          a name for it, which no other file of this folder has for the same width
//   FOLD_FILE     its source
//   FOLD_T        its accumulator; this one stays defined
//   FOLD_FIELDS   how many fields the microkernels set
//   FOLD_VARIANT  if not 0
#include "cpu/folds/kernel.h"

#ifndef FOLD_VARIANT
#define FOLD_VARIANT 0
#endif
#define WF_NAME(name) WF_PASTE(FOLD, _##name)
#define WF_ACC_T FOLD_T
#define WF_VARIANT FOLD_VARIANT
#define WF_X_T FOLD_T
#define WF_Y_T FOLD_T
#define WF_Z_T FOLD_T
#define WF_INDEX_T WF_T_U64
#define WF_RUN_LENGTH 1
#define WF_ITEM WF_NAME(item)
#define WF_RUN WF_NAME(values)
#define WF_KEEP_FOLD
#include "fold/inputs.h"
#include FOLD_FILE
#include "cpu/folds/block.h"

_Static_assert(sizeof WF_NAME(fields) == FOLD_FIELDS * sizeof(wf_cpu_field),
               "a microkernel must set every field of its fold");

#include "fold/forget.h"
#undef FOLD
#undef FOLD_FILE
#undef FOLD_FIELDS
#undef FOLD_VARIANT
