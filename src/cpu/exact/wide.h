// The state of fold/exact_wide.h, for any variant and type.
#ifndef WF_CPU_EXACT_WIDE_H
#define WF_CPU_EXACT_WIDE_H

#include "cpu/exact/kernels.h"

typedef struct wf_cpu_wide {
  wf_u64 count;
  wf_u32 flags;
  wf_u32 word[];
} wf_cpu_wide;

typedef struct wf_cpu_wide_layout {
  int variant, term;
  int value; // the type that inputs are converted to
  int sums, sum_words, square_words, unit;
  size_t bytes;
} wf_cpu_wide_layout;

// Values of the layout's `value` type: the i-th is x[at[i]], and counts unless its flag is 0.
typedef struct wf_cpu_strand {
  const char *x;
  wf_cpu_offsets at;
  const char *valid; // NULL if all count
  wf_cpu_offsets valid_at;
  int length;
} wf_cpu_strand;

void wf_cpu_wide_add(wf_cpu_wide *state, const wf_cpu_wide_layout *layout,
                     const wf_cpu_strand *strand);

#endif
