#include "report.h"

#include <stdlib.h>
#include <string.h>

#include "print.h"
#include "progress.h"
#include "run.h"
#include "support.h"

enum { NAME, TYPE, SHAPE, FIRST_RESULT, MAX_COLUMNS = FIRST_RESULT + 2 * MAX_OUTPUTS };

// Cells hold text for a table, or values of JSON. An array with no results has a `problem`.
typedef struct {
  char *cells[MAX_COLUMNS], *problem;
} row;

typedef struct {
  job *job;
  const char *titles[MAX_COLUMNS];
  int columns;
  row *rows;
  int64_t count;
} report;

static report start_report(job *j, int64_t rows) {
  return (report){
      j, {"name", "dtype", "shape"}, FIRST_RESULT, allocate_zeros((size_t)rows, sizeof(row)), 0};
}

static char *text_cell(const report *r, const char *words) {
  wf_text text = {0};
  print_safely(&text, words, r->job->prints_json);
  return finish_text(&text);
}

static void describe(const report *r, const array *a, row *to) {
  char shape[22 * WF_MAX_RANK] = "[";
  append_list(shape, sizeof shape, a->layout.shape, a->layout.rank, ", ");
  append(shape, sizeof shape, "]");
  to->cells[TYPE] = text_cell(r, wf_dtype_name(a->dtype));
  to->cells[SHAPE] = copy_text(shape);
}

// Fitting an option's array to one input changes its shape, so each input gets a copy of the job.
static void fill_row(report *r, const array *input, row *to) {
  job *j = memcpy(reallocate(NULL, 1, sizeof *j), r->job, sizeof *j);
  j->inputs[0].array = *input;
  for (int i = 0; i < j->input_count; i++) {
    storage *data = &j->inputs[i].array.data;
    *data = part_of_storage(data, 0, data->size);
  }
  const char *problem = resolve_job(j);
  describe(r, &j->inputs[0].array, to);
  run *done = problem ? NULL : run_job(j, &problem);
  if (!done) to->problem = text_cell(r, problem);
  for (int at = 0; done && at < done->first_output[j->count]; at++) {
    r->titles[FIRST_RESULT + at] = output_title(done, at);
    r->columns = (int)greater(r->columns, FIRST_RESULT + at + 1);
    to->cells[FIRST_RESULT + at] =
        format_output(&done->outputs[at], j->prints_json ? AS_JSON : ON_ONE_LINE, j->prints_all);
  }
  if (done) release_run(done);
  for (int i = 0; i < j->input_count; i++) release_storage(&j->inputs[i].array.data);
  free(j);
}

// In characters, of UTF-8 that is known to be valid.
static int width_of(const char *text) {
  int width = 0;
  for (; text && *text; text++) width += (*text & 0xc0) != 0x80;
  return width;
}

static void print_line(const report *r, const char *const *cells, const char *problem,
                       const int *widths) {
  const int last = problem ? FIRST_RESULT : r->columns - 1;
  for (int i = 0; i < last; i++)
    printf("%s%*s", cells[i] ? cells[i] : "-",
           (int)greater(widths[i] - (cells[i] ? width_of(cells[i]) : 1), 0) + 2, "");
  printf(problem ? "(%s)\n" : "%s\n", problem ? problem : cells[last]);
}

static void print_table(const report *r) {
  enum { WIDEST = 100 }; // so that one long cell does not pad all the others
  int widths[MAX_COLUMNS] = {0};
  for (int i = 0; i < r->columns; i++) {
    widths[i] = width_of(r->titles[i]);
    for (const row *at = r->rows; at < r->rows + r->count; at++)
      widths[i] = (int)greater(widths[i], lesser(width_of(at->cells[i]), WIDEST));
  }
  print_line(r, r->titles, NULL, widths);
  for (const row *at = r->rows; at < r->rows + r->count; at++)
    print_line(r, (const char *const *)at->cells, at->problem, widths);
}

static void print_json(const report *r) {
  putchar('[');
  for (const row *at = r->rows; at < r->rows + r->count; at++) {
    printf("%s\n  {", at == r->rows ? "" : ",");
    for (int i = 0; i < r->columns; i++)
      if (at->cells[i]) printf("%s\"%s\": %s", i ? ", " : "", r->titles[i], at->cells[i]);
    if (at->problem) printf(", \"error\": %s", at->problem);
    putchar('}');
  }
  puts(r->count ? "\n]" : "]");
}

static int finish_report(report *r) {
  r->job->prints_json ? print_json(r) : print_table(r);
  long long failed = 0;
  for (row *at = r->rows; at < r->rows + r->count; at++) {
    failed += at->problem != NULL;
    for (int i = 0; i < r->columns; i++) free(at->cells[i]);
    free(at->problem);
  }
  free(r->rows);
  if (failed)
    warn_user("%lld of %lld arrays could not be reduced; their rows say why", failed,
              (long long)r->count);
  return failed && failed == r->count ? EXIT_FAILURE : EXIT_SUCCESS;
}

int report_archive(job *j, archive *a) {
  report r = start_report(j, a->count);
  j->is_one_of_many = true;
  progress_start("reducing", a->file.size);
  for (const member *m = a->members; m < a->members + a->count; m++) {
    row *to = &r.rows[r.count++];
    to->cells[NAME] = text_cell(&r, m->name);
    array input;
    if (load_member(a, m, j->raw_dtype, &input)) {
      fill_row(&r, &input, to);
      release_array(&input);
    } else {
      to->problem = j->prints_json ? text_cell(&r, a->why) : copy_text(a->why);
    }
    progress_add(m->stored_bytes);
  }
  progress_stop();
  return finish_report(&r);
}

int report_array(job *j) {
  report r = start_report(j, 1);
  row *to = &r.rows[r.count++];
  const array *input = &j->inputs[0].array;
  to->cells[NAME] = text_cell(&r, input->member_name ? input->member_name : j->inputs[0].path);
  fill_row(&r, input, to);
  return finish_report(&r);
}
