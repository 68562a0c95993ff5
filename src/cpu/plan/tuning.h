// The numbers that steer the CPU's planner. One table serves every instruction set.
//
// Beside a number is what halving it and what doubling it does to 618 problems, the benchmark's and
// random ones: how many plans change, then the time of up to eight of those over their time as it
// stands, as the geometric mean, the best and the worst. With nothing changed, the mean is 0.98 to
// 1.00 and single problems are 0.88 to 1.05. A number with no figures changes none of these plans.
// Measured on one core of an AMD EPYC (Zen 3, AVX2) by `python bench/cpu_tuning.py`. One thread
// does not show what the numbers under Tasks are for.
#ifndef WF_CPU_PLAN_TUNING_H
#define WF_CPU_PLAN_TUNING_H

#include <stdbool.h>
#include <stdint.h>

// clang-format off
enum {
  // ---- The choice of a layout ----        //      halved               doubled

  // Shorter rows are transposed into columns. Twice this for folds with no microkernel.
  WF_CPU_LONG_ROW_BYTES = 160,               //   4: 1.16 0.75 1.89    7: 1.47 1.10 2.37
  // The same for a memory-bound fold, whose lanes are cheap to combine.
  WF_CPU_LONG_PLAIN_ROW_BYTES = 96,
  // A longer row of a memory-bound fold is read as several streams, in interleaved columns.
  WF_CPU_STREAMED_ROW_BYTES = 1 << 23,       //   4: 0.79 0.73 0.88    3: 1.24 1.08 1.36
  // A panel smaller than this does not repay starting on it, so more axes are gathered into one.
  WF_CPU_LEAST_PANEL_BYTES = 4096,           //   4: 0.72 0.20 1.33    9: 0.84 0.34 2.04
  // A shorter kept axis inside a long reduced one is transposed; a longer one is gathered.
  WF_CPU_SHORT_RUN_BYTES = 32,               //   1: 2.31 2.31 2.31    1: 0.46 0.46 0.46
  // Fewer slices than this fill under half a block of lanes as columns.
  WF_CPU_FEW_SLICES = 8,
  // This many make good columns, even if they must be gathered.
  WF_CPU_MANY_SLICES = 64,

  // ---- Tiles and states ----

  // The most of an operand that is converted or gathered at a time.
  WF_CPU_TILE_BYTES = 32768,                 // 567: 1.03 0.99 1.10  452: 0.99 0.97 1.02
  // The same for a copy with stand-ins or of logits, which is tall to repay its columns' states.
  WF_CPU_MASKED_TILE_BYTES = 131072,
  // The most that the states of a panel's lanes take.
  WF_CPU_SET_BYTES = 32768,                  //  44: 0.93 0.79 1.04    6: 1.18 1.13 1.25
  // Folds whose blocks are larger take rows one by one, segments 16 at a time, and no bands.
  WF_CPU_SMALL_BLOCK_BYTES = 1024,
  // A panel's width is a multiple of this many elements where it can be.
  WF_CPU_WIDTH_GRAIN = 64,                   //  47: 1.00 0.95 1.05   45: 0.97 0.91 1.03
  // The cascade's radix starts at the first of these, and doubles until its levels fit in the
  // second, or are no more than the third.
  WF_CPU_LEAST_RADIX = 4,                    // 601: 1.00 0.96 1.04  615: 0.99 0.96 1.02
  WF_CPU_CASCADE_BYTES = 98304,              //  13: 0.99 0.97 1.01    3: 0.98 0.97 0.99
  WF_CPU_LEAST_LEVELS = 3,                   //   0                    3: 0.99 0.98 1.00

  // ---- Rows ----

  // The longest part of a row that one panel takes.
  WF_CPU_ROW_ELEMENTS = 8192,                //  88: 1.05 0.95 1.09    0
  // The same for folds that never round, where the row is read in place.
  WF_CPU_ASSOCIATIVE_ROW_ELEMENTS = 32768,   //  41: 1.04 0.99 1.17   40: 0.97 0.95 1.00
  // A softmax keeps the first of these times WF_CPU_FUSED_BYTES of exponentials, if its rows are at
  // least the second. That saves a third of the time, but gives each row to a single thread.
  WF_CPU_LONG_FUSED_FACTOR = 8,
  WF_CPU_LONG_FUSED_ROWS = 16,
  // With a mask or a bias, such a row fills up to five tiles of this size: a slot of 4 MB.
  WF_CPU_STAGED_ROW_BYTES = 11 << 16,
  // A panel takes as many rows as fit in this.
  WF_CPU_ROWS_PANEL_BYTES = 65536,           //  51: 1.04 0.96 1.15   46: 0.95 0.93 1.02

  // ---- Columns ----

  // A panel that is copied into a tile takes this much of it,
  WF_CPU_STAGED_BYTES = 16384,               //  24: 1.02 0.96 1.07   17: 1.02 0.87 1.17
  // and at most this many columns.
  WF_CPU_STAGED_COLUMNS = 512,               //  34: 1.07 1.00 1.14   24: 0.98 0.90 1.04
  // Its rows are still this long if they are only converted,
  WF_CPU_CONVERTED_ROW_BYTES = 2048,         //   4: 0.94 0.84 1.05    1: 1.08 1.08 1.08
  // or this long if they are gathered. Interleaved rows may always be this long too.
  WF_CPU_GATHERED_ROW_BYTES = 256,           //  14: 1.32 1.05 2.03   15: 0.87 0.74 1.03
  // Rows are never made so long that fewer are left than the first of these, or than the second
  // if they are gathered.
  WF_CPU_LEAST_ROWS = 4,
  WF_CPU_GATHERED_ROWS = 16,                 //   0                    1: 0.99 0.99 0.99
  // A softmax of short columns keeps this much of a panel's exponentials,
  WF_CPU_FUSED_PANEL_BYTES = 32768,          //   2: 0.98 0.94 1.02    2: 0.99 0.97 1.01
  // but takes at least this many columns.
  WF_CPU_FUSED_COLUMNS = 128,
  // A kernel reads rows this long in bands, as microkernels always do.
  WF_CPU_BANDED_ROW_BYTES = 1024,

  // ---- Interleaved columns ----

  // The longest row.
  WF_CPU_INTERLEAVED_ROW_BYTES = 4096,       // 168: 0.96 0.83 1.03  116: 1.00 0.93 1.09
  // The same where rows pass through a tile.
  WF_CPU_INTERLEAVED_STAGED_COLUMNS = 256,
  // Rows are shortened until a reduced axis makes this many,
  WF_CPU_INTERLEAVED_ROWS = 48,              //   4: 1.19 1.07 1.34    4: 0.94 0.82 1.05
  // but not below this.
  WF_CPU_INTERLEAVED_LEAST_BYTES = 128,      //   1: 0.72 0.72 0.72    1: 1.50 1.50 1.50
  // Many slices are interleaved only if each few of them lie in a run this long.
  WF_CPU_INTERLEAVED_RUN_BYTES = 8192,
  // An innermost reduced axis this short is interleaved rather than gathered.
  WF_CPU_FEW_WAYS = 4,
  // Merging one way counts as reading the first of these, and the second times its state's bytes.
  // Long rows are chosen only while reading costs the third times as much as merging.
  WF_CPU_MERGE_BYTES = 64,                   //   5: 0.92 0.61 1.13    7: 1.02 0.89 1.60
  WF_CPU_MERGE_STATE_COST = 8,               //   6: 0.91 0.67 1.10    8: 1.02 0.93 1.53
  WF_CPU_MERGE_SHARE = 64,                   //   7: 0.93 0.66 1.12   10: 0.97 0.88 1.04

  // ---- Segments ----

  // Segments of up to this many elements are batched as the rows of a panel. At most 255.
  WF_CPU_SHORT_SEGMENT = 192,
  // Microkernels read them where they lie up to this length, which bounds a chain of roundings.
  WF_CPU_IN_PLACE_SEGMENT = 512,
  // Up to this many, as its columns. A fused softmax batches no longer ones.
  WF_CPU_COLUMN_SEGMENT = 48,

  // ---- Tasks ----

  // A call takes a thread for each so many bytes that it reads and writes.
  WF_CPU_THREAD_BYTES = 196608,
  // A task takes about this many.
  WF_CPU_TASK_BYTES = 65536,                 //   2: 1.03 0.98 1.09    3: 0.97 0.95 0.99
  // The same where each task has sums of its own to clear, which a later step adds up. Not swept.
  WF_CPU_MOST_SUM_TASKS = 32,
  // Groups are split until there are this many tasks.
  WF_CPU_MOST_SPLITS = 128,                  // 404: 0.96 0.91 1.04  262: 1.04 0.99 1.09
  // The workspace is at most the first of these, and the input over the second.
  WF_CPU_MOST_WORKSPACE = 1 << 20,
  WF_CPU_WORKSPACE_SHARE = 128,              //  27: 0.96 0.61 1.15   29: 1.09 0.98 1.62
  // Columns that cannot be split are narrowed until they make the first of these as groups, while
  // their rows are longer than the second and the groups larger than the third. Below that size the
  // next group is prefetched, not the next step.
  WF_CPU_ENOUGH_GROUPS = 8,                  //   2: 0.80 0.68 0.94    3: 1.27 1.04 1.50
  WF_CPU_NARROWEST_GROUP_BYTES = 512,        //   1: 1.08 1.08 1.08    1: 0.90 0.90 0.90
  WF_CPU_SMALL_GROUP_BYTES = 262144,         //  12: 0.99 0.87 1.03   12: 1.00 0.96 1.02

  // ---- Prefetching ----

  // The distance along rows.
  WF_CPU_PREFETCH_BYTES = 8192,              // 107: 1.00 0.98 1.05  109: 0.98 0.94 1.03
  // Down columns, the distance in each band's stream,
  WF_CPU_COLUMN_PREFETCH_BYTES = 1024,       //   1: 0.98 0.98 0.98   13: 1.05 0.98 1.21
  // unless the panel is at most this large: then the next panel is prefetched.
  WF_CPU_PREFETCHED_PANEL_BYTES = 65536,     //   3: 0.96 0.91 1.02    5: 1.01 0.92 1.11
  // Where the processor prefers one stream, the distance in that; at least a band's rows.
  WF_CPU_ORDERED_PREFETCH_BYTES = 16384,
  // A smaller call may find its input in the cache, where that takes up to 1.4 times as long.
  WF_CPU_UNCACHED_BYTES = 24 << 20,
  // The processor is taken to notice a stream in a row this long,
  WF_CPU_STREAM_BYTES = 2048,                //  15: 1.02 0.91 1.11   14: 0.95 0.71 1.78
  // or in adjacent rows of which each band's stream is this long.
  WF_CPU_BAND_STREAM_BYTES = 4096,           //   7: 1.13 1.07 1.29    2: 0.91 0.87 0.96
  // A norm fetches this far beyond the next row, while it works in scratch.
  WF_CPU_NORM_AHEAD_BYTES = 1024,

  // ---- Interrupts ----

  // The calling thread reads the clock after so many elements, and asks whether to stop after so
  // long.
  WF_CPU_POLL_ELEMENTS = 1 << 18,
  WF_CPU_POLL_NANOS = 50000000,
};
// clang-format on

// ---- By architecture ----

bool wf_cpu_is_intel(void); // in cpu/isa.c

// Whether a call of this many bytes is prefetched as one stream in the order of memory, where
// columns would else make a stream for each row of a band. Two Zen 5 cores read 80 GB/s that way,
// and 30 the other. Zen 3 gains a fifth from several streams. Others are not measured.
bool wf_cpu_prefers_one_stream(int64_t bytes); // in cpu/isa.c

// Whether plain streams through memory get prefetch instructions too.
// - AMD: no. A Zen 3 core reads one stream at 17 GB/s when left alone, and 13 to 15 if prefetched.
// - Intel: yes, by reasoning. No measurement of this choice is on record.
// - Others: no, and not measured.
static inline bool wf_cpu_prefetches_streams(void) {
#if defined(__x86_64__)
  return wf_cpu_is_intel();
#else
  return false;
#endif
}

#endif
