#include "cpu/kept.h"
#if WF_KEEPS_LOSSES && WF_KEEPS_F32
#define REAL_BYTES 4
#include "cpu/vector/real_losses.h"
#endif
