#include "cpu/kept.h"
#if WF_KEEPS_LOSSES && WF_KEEPS_F64
#define REAL_BYTES 8
#include "cpu/vector/real_losses.h"
#endif
