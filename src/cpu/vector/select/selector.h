// The loops of top_k, the quantiles and sample. Included once for each width of keys (REAL_BYTES)
// and of positions (POSITION_BYTES), under the name SELECTOR.
#include "cpu/run/interrupt.h"
#include "cpu/select/selection.h"
#include "cpu/vector/real.h"
#include "ops/select/quantile.h"
#include "ops/select/sampling.h"

#include "cpu/vector/select/keys.h"
#include "cpu/vector/select/scratch.h"
#include "cpu/vector/select/ranks.h"
#include "cpu/vector/select/quantiles.h"
#include "cpu/vector/select/top_k.h"
#include "cpu/vector/select/sample.h"

#define SELECTOR_NAME(name) WF_ISA_NAME(name)
const wf_cpu_selector SELECTOR_NAME(SELECTOR) = {sizeof(scratch), sizeof(entry), select_top_k,
                                                 select_quantiles, select_sample};
