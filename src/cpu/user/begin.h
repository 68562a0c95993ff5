// Opens use number WF_USE of a user's fold on the CPU. Its types are defined, and its text follows.
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wtautological-compare" // one text serves integers and floats

#define WF_NAME(name) WF_PASTE(wf_##name##_, WF_USE)
#define WF_VARIANT 0
#define WF_INDEX_T WF_T_U64
#define WF_RUN_LENGTH 1
#define WF_ITEM WF_NAME(position)
#define WF_RUN WF_NAME(positions)
#define WF_KEEP_FOLD
#define WF_CPU_COMPLEX
#include "fold/inputs.h"
