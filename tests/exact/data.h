// The input of the table of hashes, made with integers alone. tests/python/exact_table.py makes the
// same.
#ifndef WF_TESTS_EXACT_DATA_H
#define WF_TESTS_EXACT_DATA_H

#include <warpfold.h>

enum { ROWS = 28, COLUMNS = 1031 };

typedef enum { INPUT, BIAS, MASK } role;

// Writes one element, whose type is the input's unless it belongs to the mask.
void make_element(role which, wf_dtype dtype, int row, int column, void *to);

#endif
