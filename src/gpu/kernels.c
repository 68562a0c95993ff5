#include "gpu/kernels.h"

#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/source.h"

typedef struct wf_kernel_entry {
  struct wf_kernel_entry *next;
  wf_mutex compiling;
  bool ready;
  wf_gpu_kernel kernel;
  char preamble[];
} entry;

void wf_kernel_table_init(wf_kernel_table *table) {
  memset(table->buckets, 0, sizeof table->buckets);
  wf_mutex_init(&table->lock);
}

void wf_kernel_table_free(wf_kernel_table *table) {
  for (size_t i = 0; i < WF_KERNEL_BUCKETS; i++) {
    for (entry *next, *e = table->buckets[i]; e; e = next) {
      next = e->next;
      wf_mutex_destroy(&e->compiling);
      wf_free(e);
    }
  }
  wf_mutex_destroy(&table->lock);
}

static entry *find_or_add(wf_kernel_table *table, const char *preamble) {
  size_t length = strlen(preamble), hash = 0;
  for (size_t i = 0; i < length; i++) hash = hash * 131 + (unsigned char)preamble[i];
  wf_lock(&table->lock);
  entry **bucket = &table->buckets[hash % WF_KERNEL_BUCKETS], *e = *bucket;
  while (e && strcmp(e->preamble, preamble) != 0) e = e->next;
  if (!e && (e = wf_calloc(1, sizeof *e + length + 1))) {
    memcpy(e->preamble, preamble, length + 1);
    wf_mutex_init(&e->compiling);
    e->next = *bucket;
    *bucket = e;
  }
  wf_unlock(&table->lock);
  return e;
}

wf_status wf_kernel_table_get(wf_kernel_table *table, const wf_gpu_driver *driver, void *device,
                              const char *preamble, wf_gpu_kernel *kernel) {
  entry *e = find_or_add(table, preamble);
  if (!e) return wf_fail(WF_OUT_OF_MEMORY, "no memory to keep a kernel");
  wf_status status = WF_OK;
  wf_lock(&e->compiling);
  if (!e->ready) {
    wf_text source = {0};
    status = wf_source_expand(preamble, &source);
    if (status == WF_OK) status = driver->compile(device, source.chars, &e->kernel);
    e->ready = status == WF_OK;
    wf_text_free(&source);
  }
  *kernel = e->kernel;
  wf_unlock(&e->compiling);
  return status;
}
