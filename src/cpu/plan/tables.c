#include "base/memory.h"
#include "cpu/plan/tables.h"

struct wf_cpu_table {
  struct wf_cpu_table *next;
  int64_t data[];
};

void *wf_cpu_allocate(wf_cpu_pass *pass, size_t bytes) {
  struct wf_cpu_table *table = wf_calloc(1, sizeof *table + bytes);
  if (!table) return NULL;
  table->next = pass->tables;
  pass->tables = table;
  return table->data;
}

void wf_cpu_free_tables(wf_cpu_pass *pass) {
  for (struct wf_cpu_table *next, *table = pass->tables; table; table = next) {
    next = table->next;
    wf_free(table);
  }
}
