#define FOLD mean
#define FOLD_FILE "fold/mean.h"
#define TYPES (FLOATS | COMPLEX)
#define VARIANTS(t) BIT(0)
#include "instances.h"
