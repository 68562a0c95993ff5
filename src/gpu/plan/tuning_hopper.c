// The tuning of NVIDIA's Hopper. gpu/plan/tuning.h says what each number means.
//
// Beside each number is the time with it halved and with it doubled, over the time as it stands:
// the geometric mean, the best and the worst of 154 problems, which are the benchmark's 54 cases
// and 100 random ones. With nothing changed those are 1.000, 0.99 and 1.01, so a row like that
// means that these problems do not decide the number. Measured on an H100 80GB HBM3, with driver
// 580.178.04 and CUDA 13.0, by `python bench/run.py tuning --device cuda`.
#include "gpu/plan/tuning.h"

// clang-format off
const wf_gpu_tuning wf_hopper_tuning = {
    .processor_registers = 65536,
    .processor_shared_bytes = 224 << 10,

                                        // halved            doubled
    .threads = 256,                     // 1.009 0.88 1.44   1.012 0.85 1.24
    .small_bytes = 128 << 10,           // 1.000 0.99 1.01   1.000 0.99 1.01
    .full_blocks = 24,                  // 1.000 0.96 1.04   1.000 0.98 1.01
    .min_registers = 64,                // 1.003 0.85 1.12   1.007 0.85 1.08
    .streamed_length = 64,              // 1.000 0.95 1.01   1.000 0.98 1.02
    .merged_states = 4,                 // 1.000 0.97 1.05   1.003 0.98 1.03

    .peeled_line = 1024,                // 1.000 0.99 1.01   1.001 0.98 1.20
    .scattered_line = 256,              // 1.000 0.99 1.01   1.000 0.99 1.01
    .column_line = 64,                  // 1.000 0.98 1.01   1.000 0.99 1.01

    .row_vectors = 8,                   // 0.997 0.88 1.03   1.001 0.89 1.20
    .short_row_vectors = 4,             // 1.005 0.99 1.07   1.006 0.97 1.23
    .long_wave = 100000,                // 1.006 0.97 1.21   0.998 0.88 1.02
    .resident_vectors = 8,              // 1.004 0.99 1.24   1.000 0.97 1.03
    .resident_threads = 512,            // 1.000 0.99 1.01   1.000 0.98 1.01
    .run_elements = 16,                 // 1.000 0.88 1.04   1.002 0.93 1.21
    .small_row_blocks = 4,              // 0.999 0.91 1.01   1.000 0.99 1.01

    .strip_words = 40,                  // 1.006 0.99 1.40   1.003 0.99 1.30
    .column_strips = 4,                 // 1.000 0.99 1.01   1.000 0.98 1.01
    .column_width = 32,                 // 1.000 0.90 1.06   0.999 0.92 1.05
    .column_state_words = 32,           // 1.000 0.98 1.01   1.000 0.99 1.01

    .tile_bytes = 16 << 10,             // 1.002 0.87 1.18   1.002 0.71 1.22
    .tile_threads = 128,                // 1.004 0.71 1.21   1.006 0.94 1.25
    .tile_bytes_in_flight = 96 << 10,   // 1.000 0.99 1.01   1.002 0.99 1.17
    .tile_slots = 110,                  // 0.998 0.71 1.01   1.000 0.98 1.17
    .round_slots = 30,                  // 1.001 0.99 1.17   1.000 0.99 1.01
    .line_slots = 14,                   // 1.002 0.98 1.43   0.997 0.71 1.01
    .bank_slots = 4,                    // 1.000 0.98 1.01   1.002 0.99 1.17
    .free_slots = 5,                    // 1.000 0.96 1.09   1.000 0.99 1.03

    // The rest were chosen on the few cases in docs/performance.md, and not by that method.
    .resident_lead = 48 << 10,
    .cached_bytes = 64 << 10,
    .unsplit_vectors = 16384,
    .unsplit_blocks = 2,
    .long_columns = 4096,
    .joined_length = 1024,
    .joined_line = 48,
    .summing_words = 64,
    .summing_registers = 64,
    .summing_lead = 1,
    .exact_vectors = 16,

    .swept_elements = 128,
    .chunk_bias = 3,
    .top_nodes = 8192,
    .reread_elements = 32768,
    .summarised_batches = 2,
    .fused_length = 16384,
    .fused_blocks = 2,
    .searched_length = 65536,

    .scan_lanes = 128,
    .scan_blocks = 16,
    .sort_blocks = 2,
    .sort_bits = 7,
    .sort_registers = 80,
    .sector_keys = 8,
    .table_bytes = 12288,
    .short_segment = 32,
    .segment_rows = 64,
};
// clang-format on
