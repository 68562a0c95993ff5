// Intel's cores take over a hundred cycles for a product with a subnormal operand or result. A loop
// whose result cannot depend on those runs between these two calls, and counts them as zeros. It
// must take its input from memory and leave its results there, or the compiler may move it out.
#ifndef WF_CPU_VECTOR_SUBNORMALS_H
#define WF_CPU_VECTOR_SUBNORMALS_H

#include "cpu/vector/vector.h"

typedef wf_u32 subnormal_mode;

WF_FN void restore_subnormals(subnormal_mode mode) {
#ifdef __x86_64__
  __asm__ volatile("ldmxcsr %0" : : "m"(mode) : "memory");
#endif
}

WF_FN subnormal_mode flush_subnormals(void) {
  subnormal_mode outer = 0;
#ifdef __x86_64__
  __asm__ volatile("stmxcsr %0" : "=m"(outer));
#endif
  restore_subnormals(outer | 0x8040); // FTZ and DAZ
  return outer;
}

#endif
