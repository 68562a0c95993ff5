// The options that a call writes to, such as a norm's rstd and the gradient of its weight. A job
// that has any is one band.
#ifndef CLI_STATISTICS_H
#define CLI_STATISTICS_H

#include "run.h"

// Their outputs follow the results' in `r->outputs`.
void open_statistics(run *r);
// Gives them memory, and the call's options their tensors.
void attach_statistics(run *r);
void emit_statistics(run *r);

#endif
