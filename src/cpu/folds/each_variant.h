// Includes instance.h for each variant of the accumulator TYPE.
#if VARIANTS(TYPE) & BIT(0)
#define VARIANT 0
#include "instance.h"
#endif
#if VARIANTS(TYPE) & BIT(1)
#define VARIANT 1
#include "instance.h"
#endif
#if VARIANTS(TYPE) & BIT(2)
#define VARIANT 2
#include "instance.h"
#endif
#if VARIANTS(TYPE) & BIT(3)
#define VARIANT 3
#include "instance.h"
#endif
#if VARIANTS(TYPE) & BIT(4)
#define VARIANT 4
#include "instance.h"
#endif
#if VARIANTS(TYPE) & BIT(5)
#define VARIANT 5
#include "instance.h"
#endif
#undef TYPE
