// Results for many arrays, or for programs: a table with a row for each array, or the same as JSON.
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include "job.h"

// Runs the job on every array of the archive. Returns the exit status.
int report_archive(job *j, archive *a);
// The same for the job's own input.
int report_array(job *j);

#endif
