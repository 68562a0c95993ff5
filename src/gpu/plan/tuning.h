// The GPU planner's tuning: plain data, never searched at run time, since that would change bits.
#ifndef WF_GPU_PLAN_TUNING_H
#define WF_GPU_PLAN_TUNING_H

#include <warpfold.h>

#include "gpu/plan/traits.h"

// X(name, least, most) for a number, and POWER(name, least, most) for a power of two.
// clang-format off
#define WF_GPU_TUNABLES(X, POWER)                                                                  \
  /* ---- The processor ---- */                                                                    \
  X(processor_registers, 16384, 1 << 20)                                                           \
  X(processor_shared_bytes, 0, INT32_MAX)                                                          \
  /* ---- All skeletons ---- */                                                                    \
  POWER(threads, 32, 1024)            /* in a block */                                             \
  X(small_bytes, 0, INT32_MAX)        /* a processor, below which latency counts, not bandwidth */ \
  X(full_blocks, 2, 1024)             /* of 256 threads a processor, if not one full wave */       \
  X(min_registers, 24, 255)           /* that a thread of rows or columns is given */              \
  X(streamed_length, 0, INT32_MAX)    /* of a slice, from which its loads bypass the cache */      \
  POWER(merged_states, 1, 16)         /* for each thread of a merge */                             \
  X(resident_lead, 0, INT32_MAX)      /* bytes a processor, that clusters prefetch; others half */ \
  /* ---- The shortest lines, in bytes, that are not left to tiles ---- */                         \
  X(peeled_line, 0, INT32_MAX)        /* a row that is off 16-byte boundaries */                   \
  X(scattered_line, 0, INT32_MAX)     /* one of several rows in a slice */                         \
  X(column_line, 0, INT32_MAX)        /* across columns */                                         \
  /* ---- Rows ---- */                                                                             \
  POWER(row_vectors, 2, 16)           /* that a thread has in flight */                            \
  POWER(short_row_vectors, 2, 16)     /* the same for few long slices, and for a second read */    \
  X(long_wave, 0, INT32_MAX)          /* vectors a processor from which few slices count as many */\
  POWER(resident_vectors, 2, 16)      /* that a thread keeps of a long row, to map it */           \
  POWER(exact_vectors, 2, 16)         /* the same, of any row, for an exact norm */                \
  POWER(resident_threads, 32, 1024)   /* in a block, for a row that outgrows the usual one */      \
  X(cached_bytes, 0, INT32_MAX)       /* a processor, of an input that stays in the L2 cache */ \
  POWER(run_elements, 4, 32)          /* that a fold sees at once */                               \
  X(small_row_blocks, 1, 64)          /* a processor, in a small problem */                        \
  X(unsplit_vectors, 0, INT32_MAX)    /* of a small problem's row, up to which blocks double */    \
  X(summing_words, 8, 192)            /* registers for a thread's rows and column sums */          \
  X(summing_registers, 0, 128)        /* that it needs beside those */                             \
  X(summing_lead, 0, 16)              /* rows ahead of its loads that it prefetches */             \
  /* ---- Columns ---- */                                                                          \
  X(strip_words, 8, 128)              /* registers that a thread's loads in flight may take */     \
  X(column_strips, 1, 64)             /* that a thread gets before its slice gets more threads */  \
  POWER(column_width, 8, 256)         /* threads side by side, where there is work enough */       \
  X(unsplit_blocks, 0, 64)            /* a processor, for which narrower blocks beat a split */    \
  X(long_columns, 0, INT32_MAX)       /* rows, from which loads of one word get wider blocks */    \
  X(joined_line, 0, INT32_MAX)        /* bytes in the shortest row that is joined */               \
  X(joined_length, 0, INT32_MAX)      /* of the shortest column whose rows are */                  \
  X(column_state_words, 1, 64)        /* registers that a thread's states may take */              \
  /* ---- Tiles. Awkward shapes, and segments, get twice the bytes and threads ---- */             \
  POWER(tile_bytes, 8192, 65536)                                                                   \
  POWER(tile_threads, 32, 512)                                                                     \
  X(tile_bytes_in_flight, 1, 1 << 20) /* a processor, below which memory idles */                  \
  /* A thread's instruction slots, by which the shapes of a tile are compared. */                  \
  X(tile_slots, 0, 4096)              /* to find a tile and wait for it */                         \
  X(round_slots, 0, 4096)             /* to find a slice and write its result */                   \
  X(line_slots, 0, 4096)              /* to find a line, and for each further axis */              \
  X(bank_slots, 0, 4096)              /* for one pass through the banks of shared memory */        \
  X(free_slots, 1, 4096)              /* a byte, that hide behind the wait for memory */           \
  /* ---- Selection ---- */                                                                        \
  POWER(swept_elements, 8, 1024)      /* for each thread of a block that has a slice to itself */  \
  X(chunk_bias, 0, 8)                 /* each one more doubles the chunks of top_k */              \
  X(top_nodes, 64, 1 << 20)           /* maxima, above which they get maxima of their own */       \
  X(reread_elements, 1, 1 << 20)      /* in the k best chunks, where slices are few */             \
  X(summarised_batches, 1, 64)        /* for each block that summarises chunks */                  \
  X(fused_length, 0, INT32_MAX)       /* up to which a slice's block also summarises it */         \
  X(fused_blocks, 0, 1 << 20)         /* slices a processor, from which it does at any length */   \
  X(searched_length, 1, INT32_MAX)    /* from which blocks share a radix selection */              \
  /* ---- Scans and groups ---- */ \
  POWER(scan_lanes, 1, 1024)          /* threads for a row, where rows are plenty */               \
  X(scan_blocks, 1, 1024)             /* a processor, where slices are cut into parts */           \
  X(sort_blocks, 1, 64)               /* a processor, among which keys are shared out */ \
  X(sort_bits, 3, 8) /* of a key, that one round sorts by at most */ \
  X(sort_registers, 0, 255) /* of a scatter, beside those for its keys */ \
  POWER(sector_keys, 4, 16) /* that a scatter writes whole */ \
  X(table_bytes, 0, 49152)            /* up to which a warp's table gets more copies of a slot */  \
  X(short_segment, 0, 1024)           /* mean length, up to which each gets one thread at first */ \
  POWER(segment_rows, 8, 64)          /* that a thread gets of a chunk, with a vector of columns */\
  /* ---- For experiments and tests: any but 0 forces a choice that is otherwise derived ---- */   \
  X(skeleton, 0, INT32_MAX)                                                                        \
  POWER(lanes, 0, 1024)               /* threads a slice */                                        \
  X(unroll, 0, 16)                                                                                 \
  POWER(columns, 0, 16)                                                                            \
  X(parts, 0, INT32_MAX)                                                                           \
  X(registers, 0, INT32_MAX)                                                                       \
  X(two_reads, 0, INT32_MAX)
// clang-format on

#define WF_GPU_TUNABLE_FIELD(name, least, most) int name;
typedef struct wf_gpu_tuning {
  WF_GPU_TUNABLES(WF_GPU_TUNABLE_FIELD, WF_GPU_TUNABLE_FIELD)
} wf_gpu_tuning;

// One table for each architecture that has been measured. Other GPUs take Hopper's.
extern const wf_gpu_tuning wf_hopper_tuning;

// The table, changed by `settings`: NULL, or name=number pairs with commas between. A name may
// also be one of the traits, which can be lowered to take the paths of a lesser device.
wf_status wf_gpu_tune(const char *settings, wf_gpu_traits *traits, wf_gpu_tuning *tuning);

#endif
