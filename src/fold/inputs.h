// What a fold is shown: one position (WF_ITEM) or a short run of them (WF_RUN). Include it once
// for each set of input types, after defining:
//   WF_ITEM, WF_RUN         the names to give the two structs
//   WF_X_T, WF_Y_T, WF_Z_T  the inputs' element types; an absent input takes X's
//   WF_W_T                  optional: that of the fourth input
//   WF_INDEX_T              WF_T_U32 or WF_T_U64
//   WF_RUN_LENGTH           up to 32
//   WF_RUN_WORDS            optional: the run is also given as it lies in memory, in so many words
//   WF_HAS_Z, WF_HAS_W      on a GPU: defined if that input is there
// These stay defined while the folds that use them are included.
#include "fold/convert.h"

#ifndef WF_ZEROS
#ifdef __cplusplus
#define WF_ZEROS \
  {}
#else
#define WF_ZEROS \
  { 0 }
#endif
#endif

#ifndef WF_W_T
#define WF_W_T WF_X_T
#endif

typedef struct {
  WF_VALUE_TYPE(WF_X_T) x;
  WF_VALUE_TYPE(WF_Y_T) y;
  WF_VALUE_TYPE(WF_Z_T) z;
  WF_VALUE_TYPE(WF_INDEX_T) index;
  WF_VALUE_TYPE(WF_W_T) w;
} WF_ITEM;

typedef struct {
  WF_VALUE_TYPE(WF_X_T) x[WF_RUN_LENGTH];
  WF_VALUE_TYPE(WF_Y_T) y[WF_RUN_LENGTH];
  WF_VALUE_TYPE(WF_Z_T) z[WF_RUN_LENGTH];
  WF_VALUE_TYPE(WF_W_T) w[WF_RUN_LENGTH];
  // Position i has the index `index + i * index_step`, modulo the type's range.
  WF_VALUE_TYPE(WF_INDEX_T) index, index_step;
  bool descending; // whether the step stands for a negative number
  wf_u32 valid;    // bit i: position i counts. The others hold any value. Never 0
#ifdef WF_RUN_WORDS
  wf_u32 word[WF_RUN_WORDS]; // X, for arithmetic on several narrow elements at once
#endif
} WF_RUN;
