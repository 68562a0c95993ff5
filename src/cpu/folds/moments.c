#define FOLD moments
#define FOLD_FILE "fold/moments.h"
#define TYPES (FLOATS | COMPLEX)
#define VARIANTS(t) (BIT(WF_MOMENTS_VAR) | BIT(WF_MOMENTS_STD))
#include "instances.h"
