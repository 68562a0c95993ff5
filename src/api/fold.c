#include "api/fold.h"

#include <stdlib.h>

void wf_fold_print(const wf_fold *fold, wf_text *text) { wf_text_print(text, "%s", fold->adapted); }
void wf_fold_retain(const wf_fold *fold) { atomic_fetch_add(&((wf_fold *)fold)->references, 1); }
void wf_fold_destroy(wf_fold *fold) {
  if (!fold || atomic_fetch_sub(&fold->references, 1) > 1) return;
  free(fold);
}
