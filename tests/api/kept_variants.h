// Gives the variants that one file of src/ops/ would keep in a build of the operation `kept` alone.
#include <string.h>

#define WF_KEEPS(op) (strcmp(#op, kept) == 0)
#define WF_DESCRIPTOR(name) __attribute__((unused)) static const wf_descriptor descriptor_##name
#include "ops/table/open.h"

int WF_PASTE(variants_of_, WF_FOLD_NAME)(const char *kept, int t) { return WF_VARIANTS(t); }
