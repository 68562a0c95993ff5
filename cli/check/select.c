// Gathers the cases that the user asked for.
#include <stdlib.h>
#include <string.h>

#include "check/groups.h"
#include "check/suite.h"
#include "random.h"

bool select_case(const suite *s, const char *group, entry *e) {
  if (view_volume(&e->c->input, WF_ALL_AXES) > s->max_elements) return false;
  name_case(e->c, group);
  const char *name = e->c->name;
  e->hash = hash_bytes(0, name, strlen(name));
  return (!s->filter || matches_any(s->filter, name)) &&
         !(s->exclude && matches_any(s->exclude, name)) &&
         (e->hash >> 32) % (uint64_t)s->sample == 0 &&
         (int64_t)((uint32_t)e->hash % (uint64_t)s->shards) == s->shard - 1;
}

void submit(suite *s, const char *group, level first_level, check_case c) {
  entry e = {.c = &c};
  if ((int)first_level > s->level || !select_case(s, group, &e)) return;
  if ((s->count & (s->count - 1)) == 0)
    s->entries = reallocate(s->entries, 2 * (size_t)s->count + 1, sizeof *s->entries);
  e.c = memcpy(reallocate(NULL, 1, sizeof c), &c, sizeof c);
  s->entries[s->count++] = e;
}

uint64_t suite_seed(const suite *s) { return s->seed; }

static int by_name(const void *a, const void *b) {
  return strcmp(((const entry *)a)->c->name, ((const entry *)b)->c->name);
}

void collect_cases(suite *s) {
  static void (*const groups[])(suite *) = {
      add_length_cases,  add_view_cases,     add_operation_cases, add_option_cases,
      add_hard_cases,    add_feature_cases,  add_random_cases,    add_fp8_cases,
      add_limit_cases,   add_combined_cases, add_refusal_cases,   add_selection_cases,
      add_ordered_cases, add_gradient_cases, add_parameter_cases};
  if (s->draw >= 0) submit(s, "combined", SMOKE, combined_case(s->seed, s->draw));
  for (int i = 0; i < COUNT_OF(groups) && s->draw < 0; i++) groups[i](s);
  if (s->count == 0) return;
  // Sweeps cross, and a case that two of them reach runs once.
  qsort(s->entries, (size_t)s->count, sizeof *s->entries, by_name);
  int kept = 1;
  for (int i = 1; i < s->count; i++) {
    if (by_name(&s->entries[kept - 1], &s->entries[i]) != 0)
      s->entries[kept++] = s->entries[i];
    else
      free(s->entries[i].c);
  }
  s->count = kept;
}
