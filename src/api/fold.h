// Users' folds, as back ends see them.
#ifndef WF_API_FOLD_H
#define WF_API_FOLD_H

#include "base/text.h"
#include "plan/user_fold.h"

// Appends what stands in place of a built-in fold's `#include "fold/sum.h"` line. It includes
// files of src/fold/, and leaves no macro behind.
void wf_fold_print(const wf_fold *fold, wf_text *text);

// Equal for folds with the same source, in any process.
static inline uint64_t wf_fold_hash(const wf_fold *fold) { return fold->hash; }

// wf_fold_destroy gives the reference up.
void wf_fold_retain(const wf_fold *fold);

#endif
