// The launch arguments that say how a pass divides its work. Shared by the planner and the kernels.
#ifndef WF_GPU_KERNELS_LAYOUT_H
#define WF_GPU_KERNELS_LAYOUT_H

#include "warpfold/dialect.h"

// How an operand moves from one element of a vector to the next.
#define WF_STEP_ANY 0     // by a stride that is known only at run time
#define WF_STEP_NONE 1    // it is broadcast
#define WF_STEP_DENSE 2   // by one element
#define WF_STEP_ALIGNED 3 // by one element, from an address fit for one wide access

// Below 2^31, n / length is (mul_high(n, magic) + n) >> shift.
typedef struct {
  wf_u64 length;
  wf_u32 magic, shift;
} wf_divisor;

// Cuts each stretch of `whole` positions into `pieces` of at most `piece`.
typedef struct {
  wf_u64 whole, piece;
  wf_divisor pieces;
} wf_cut;

// A work item is what one block does: one part of each of a group of neighbouring slices. A slice
// is a sequence of units (vectors, strips or tiles). In each iteration its parts take the next
// `part_units` each, so that the whole chip sweeps through memory in order.
typedef struct {
  wf_u32 threads_shift, slices_shift; // log2 of threads a slice, and of slices a block
  wf_u32 iterations;                  // that a part gets
  wf_u16 cluster;
  wf_u16 releases_early;  // lets the next kernel start, to wait on the device for this one
  wf_u64 slices;          // in vectors, where a thread takes several columns
  wf_divisor inner_items; // the parts, or the groups of slices: whichever runs fastest
  wf_u64 units, part_units, iteration_units;
  wf_divisor line_units;             // of one line along the first reduced axis
  wf_u64 edges, part_edges;          // rows: slots for the elements beside the aligned vectors
  wf_u64 strip_length, long_strips;  // columns: of every strip, and how many have 1 more
  wf_u64 stored, part_stored;        // states to read for a slice, and for one part of it
  wf_i64 stored_stride, part_stride; // bytes between states read, and between states written
  wf_u64 items, blocks;
  wf_u64 lead;   // how many work items ahead a block prefetches
  wf_u64 run_id; // differs from run to run; see fallback.h
} wf_layout;

// One coordinate of a thread: its id / stride % count.
typedef struct {
  wf_divisor stride, count;
} wf_coordinate;

// A tile is a box: a range of slices, of positions on the first reduced axis, and of the lines
// that the other reduced axes count.
typedef struct {
  wf_cut slices, positions, lines;
  wf_coordinate by_slice, by_position, by_line;
  wf_divisor piece_chunks;     // 16-byte chunks to copy for each piece
  wf_i64 first_byte, end_byte; // the input's extent, which no copy may leave
  wf_u32 pitch;                // bytes from one position to the next, in the tile
  wf_u32 in_place;             // neighbouring bytes may be being written
} wf_tiling;

// Whether some batches or strips are incomplete.
#define WF_RAGGED_NEVER 0
#define WF_RAGGED_LAST 1 // a strip of columns may lack its last position
#define WF_RAGGED_ANY 2

// Whether a tile's results can go back into it, to be copied out at full width.
#define WF_WRITE_BACK_NEVER 0
#define WF_WRITE_BACK_IF_ALIGNED 1 // the layouts agree, and the addresses may
#define WF_WRITE_BACK_ALWAYS 2

#define WF_JOIN_THREADS_SHIFT 3 // threads for one chunk in segment_join.h
#define WF_LONG_SEGMENT_SLOTS 64

// The chunks of merge_path.h.
typedef struct {
  wf_u64 segments, chunks;
  wf_u64 density; // the end markers' share of the path, in units of 2^-64
  wf_u32 chunk_shift, unused;
} wf_segmenting;

// For the skeletons of keys/.
typedef struct {
  wf_u64 groups;
  wf_u32 shift, unused; // of a round's digit
} wf_sorting;

#define WF_MAX_LEVELS 4     // of maxima
#define WF_NOTES_BYTES 128  // in the shared memory of select/block.h
#define WF_SEARCH_BYTES 128 // before the histograms of select/search.h

// For the skeletons of select/. The arrays go by level, where 0 is that of the elements.
typedef struct {
  wf_u64 length, picks;    // of a slice: its elements, and its results
  wf_i64 pick_stride[2];   // in bytes, for each output
  wf_i64 source_stride[2]; // the same for the values and indices that are read back, or for `qs`
  wf_u64 nodes[WF_MAX_LEVELS + 1];
  wf_u64 maxima_at[WF_MAX_LEVELS + 1];  // in bytes, within a slice's summaries
  wf_u32 node_shift[WF_MAX_LEVELS + 2]; // log2 of a node's children
  wf_u32 round, rounds;                 // of a search
} wf_selecting;

#endif
