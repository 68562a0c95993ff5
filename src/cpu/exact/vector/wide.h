// The state of fold/exact/wide.h, for any variant and type, and a block of sums on their way there.
#ifndef WF_CPU_EXACT_VECTOR_WIDE_H
#define WF_CPU_EXACT_VECTOR_WIDE_H

#include "cpu/exact/vector/lanes.h"

enum {
  STRIP_BITS = 6,
  STRIP_STEPS = 1 << STRIP_BITS,
  MOST_WORDS = WF_EXACT_WORDS(WF_EXACT_VAR, WF_T_C128),
  EACH_LANE = -1,
};

typedef struct wide_layout {
  int variant, term, unit;
  int sums, sum_words, square_words;
  int words; // of them all, with any padding
} wide_layout;

// A digit stands for a word of the state, and has room to put off its carries: those of 1,024
// steps of each lane, or of 2^20 strips that go to one.
typedef struct wide_digits {
  _Alignas(64) wf_u32 flags[WF_CPU_LANES];
  wf_i64 digit[MOST_WORDS][WF_CPU_LANES];
} wide_digits;

// Up to STRIP_STEPS steps of a block's lanes, of a real float or of 64-bit integers.
typedef struct wide_strip {
  const char *x;
  wf_cpu_offsets at;
  int steps, type;
  int part;        // 1 for imaginary parts
  int lane;        // that all of the values go to, or EACH_LANE
  ptrdiff_t ahead; // as in wf_cpu_panel
} wide_strip;

typedef vf64 row[DOUBLE_VECTORS];

typedef struct wide_scratch {
  wide_digits digits;
  wf_u64 staged[STRIP_STEPS][WF_CPU_LANES]; // a strip of a batch, as real numbers
  row values[STRIP_STEPS];                  // a strip as f64
  row spare[2][STRIP_STEPS];
} wide_scratch;
WF_CPU_FITS_SCRATCH(wide_scratch);

#endif
