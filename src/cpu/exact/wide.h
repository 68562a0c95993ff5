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

// Values of the layout's `value` type, or of `type` if that is given: the i-th is x[at[i]], and
// counts unless its flag is 0.
typedef struct wf_cpu_strand {
  const char *x;
  wf_cpu_offsets at;
  const char *valid; // NULL if all count
  wf_cpu_offsets valid_at;
  int length, type;
} wf_cpu_strand;

void wf_cpu_wide_add(wf_cpu_wide *state, const wf_cpu_wide_layout *layout,
                     const wf_cpu_strand *strand);

// Adds `count` f64 that lie a block's lanes apart, and are multiples of the unit, to the sum or to
// the squares.
void wf_cpu_wide_add_totals(wf_cpu_wide *state, const wf_cpu_wide_layout *layout, bool squares,
                            const wf_f64 *totals, int count);
// Sets the states to the sums of a panel's rows or columns.
bool wf_cpu_wide_fold_panel(const wf_cpu_fold *fold, const wf_cpu_panel *panel, void *blocks);

wf_cpu_wide_layout wf_cpu_wide_layout_of(const wf_cpu_exact_use *use);

static inline wf_cpu_wide *wf_cpu_wide_at(const void *blocks, const wf_cpu_wide_layout *layout,
                                          int lane) {
  return (wf_cpu_wide *)((char *)blocks + (size_t)lane * layout->bytes);
}

#endif
