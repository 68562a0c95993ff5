// A user's struct and merge, given to reduce.h. Part of kernel.h.

typedef struct {
  MAP_PART part[MAP_PARTS];
} MAP_NAME;

WF_FN MAP_NAME WF_PASTE(then_, MAP_NAME)(MAP_NAME a, MAP_NAME b) {
  a.part[0] *= b.part[0];
  a.part[1] *= b.part[0];
  for (int i = 1; i < MAP_PARTS; i++) a.part[i] += b.part[i];
  return a;
}

#define WF_REDUCE_TYPE MAP_NAME
#define WF_REDUCE(a, b) WF_PASTE(then_, MAP_NAME)(a, b)
#include "../../include/warpfold/reduce.h"

#undef MAP_NAME
#undef MAP_PART
#undef MAP_PARTS
