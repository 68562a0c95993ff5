// The library's options as flags of the command.
#ifndef CLI_FLAGS_H
#define CLI_FLAGS_H

#include <getopt.h>

#include "base/text.h"
#include "job.h"

#define MAX_FLAGS 128 // two for each option

// Without its dashes.
const char *flag_name(int option);
// Entries for getopt_long, in which option i gives `first_value` + i. Returns how many.
int list_flags(int first_value, struct option flags[static MAX_FLAGS]);
// Those that the job's operations take, or all if it has none.
void print_flags(wf_text *to, const job *j);
// A command line that runs the operation, with no line feed.
void print_example(wf_text *to, wf_op op);
void read_flag(job *j, int option, const char *value);

#endif
