// The routines of this instruction set, for routines.c and for each other.
#ifndef WF_CPU_VECTOR_DECLARED_H
#define WF_CPU_VECTOR_DECLARED_H

#include "cpu/isa_name.h"
#include "cpu/vector/routines.h"

void WF_ISA_NAME(convert)(void *to, wf_dtype to_type, const void *from, wf_dtype from_type,
                          size_t count);
void WF_ISA_NAME(drop_nans)(uint8_t *flags, const void *values, wf_dtype type, size_t count);
void WF_ISA_NAME(gather)(const wf_cpu_move *move);
void WF_ISA_NAME(scatter)(const wf_cpu_move *move);

#endif
