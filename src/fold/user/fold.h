// A user's fold as the host knows it, from the lists in its text and without compiling it.
#ifndef WF_FOLD_USER_FOLD_H
#define WF_FOLD_USER_FOLD_H

#include <stdatomic.h>
#include <warpfold.h>

#include "base/text.h"

#define WF_MAX_FIELDS 64

// The types of a field that are not a dtype until the fold is used.
enum { WF_FIELD_ELEMENT = 256, WF_FIELD_SECOND, WF_FIELD_THIRD, WF_FIELD_REAL };

typedef struct wf_field {
  char name[64];
  int type; // a wf_dtype or one of the above
  bool is_array;
  int count;
} wf_field;

typedef struct wf_fields {
  int count;
  wf_field at[WF_MAX_FIELDS];
} wf_fields;

struct wf_fold {
  atomic_int references;
  int inputs;
  bool indexed, maps;
  wf_fields state, results, params;
  uint64_t hash; // of the text, the constants and `inputs`
  const void *precompiled;
  char *name;
  char *adapted; // see wf_fold_print
};

// Where parameter `index` starts, or for the index past the last, where that one ends.
size_t wf_fold_parameter_offset(const wf_fold *fold, int index);
// The name of a field whose type is f64 or c128 for any input, and that type; else NULL.
const char *wf_fold_wide_field(const wf_fold *fold, wf_dtype *dtype);

bool wf_fold_has_arrays(const wf_fold *fold); // among its results

// Appends what stands in place of a built-in fold's `#include "ops/sum.h"` line. It includes
// files of src/fold/, and leaves no macro behind.
void wf_fold_print(const wf_fold *fold, wf_text *text);

// Equal for folds with the same source, in any process.
static inline uint64_t wf_fold_hash(const wf_fold *fold) { return fold->hash; }

// wf_fold_destroy gives the reference up.
void wf_fold_retain(const wf_fold *fold);

#endif
