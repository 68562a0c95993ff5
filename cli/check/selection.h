// The cases of top_k, the quantiles and sample, and their oracle, which sorts.
#ifndef CHECK_SELECTION_H
#define CHECK_SELECTION_H

#include "check/trial.h"

// A position that counts.
typedef struct candidate {
  number value;
  int64_t index;
} candidate;

// Best first, and equal values by lower index.
void sort_candidates(candidate *all, int64_t count, wf_dtype dtype, bool smallest);
// Of `count` sorted candidates, which is not 0. `scale` gets the greater neighbour's size.
long double quantile_of(const candidate *sorted, int64_t count, wf_dtype dtype, double q,
                        wf_quantile_method method, double *scale);

typedef struct draw_options {
  float temperature, top_p, min_p;
  int64_t top_k;
  uint64_t seed, step, position;
} draw_options;

// What docs/sampling.md defines, from the sorted logits of a slice of `length`.
int64_t token_of(const candidate *sorted, int64_t count, int64_t length, bool is_f64,
                 draw_options options, double *log_probability);

bool run_selection(trial *t);

#endif
