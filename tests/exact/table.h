// The cases of hashes.tsv, and their tensors on a device. Each reduces the rows of one matrix.
#ifndef WF_TESTS_EXACT_TABLE_H
#define WF_TESTS_EXACT_TABLE_H

#include <stdio.h>

#include "data.h"

typedef struct {
  char name[96]; // the line without its hash
  wf_op op;
  wf_dtype input, result;
  wf_options options; // with no tensors
  bool biased, masked, normalises;
  uint64_t hash;
} table_case;

FILE *open_table(void);
bool read_case(FILE *table, table_case *c);

// Ends the program, with the library's message, unless `status` is WF_OK.
void must(wf_status status);

typedef struct {
  const table_case *c;
  wf_device *device;
  int64_t strides[2];
  void *memory[MASK + 1], *output;
} matrix;

matrix make_matrix(wf_device *device, const table_case *c, bool transposed);
void free_matrix(matrix *m);
// The output in C order, to be freed. What no call has written is 0.
uint8_t *read_output(const matrix *m, size_t *bytes);
uint64_t hash_of(const uint8_t *bytes, size_t count);

// A rectangle of the matrix, as the arguments of a call along axis 1. It points into itself.
typedef struct {
  int64_t shape[2];
  wf_tensor tensors[MASK + 1], output;
  wf_options options;
} window;

void make_window(const matrix *m, int first_row, int rows, int first_column, int columns,
                 window *w);

// Where shard `index` of `count`, from 1 to 4, begins. They are uneven, and some are empty.
int shard_start(int index, int count);
void make_shard(const matrix *m, int index, int count, window *w);
// The state of a shard, which for a softmax is that of logsumexp. Free its payload.
void make_state(const matrix *m, const window *shard, wf_state *state);
// Writes the results, or for a softmax the shard's part of them.
void finish_state(const matrix *m, window *shard, const wf_state *state);

#endif
