// A panel's columns are folded a band of rows at a time, so that their states stay in registers
// across the band. A loop goes along the band in strips, each a line of the cache or less wide.
#ifndef WF_CPU_VECTOR_BANDS_H
#define WF_CPU_VECTOR_BANDS_H

#include "cpu/kept.h"
#include "cpu/vector/vector.h"

#define BAND WF_CPU_BAND_ROWS

WF_FN int bands_of(const wf_cpu_panel *panel) { return (panel->height + BAND - 1) / BAND; }

WF_FN bool is_read_in_order(const wf_cpu_panel *panel) {
  return WF_CPU_KEEPS_EXTRA_LOOPS && panel->rows_ahead;
}

// Lists a band's rows, and returns how many it has. Unless the panel is read in order, they are
// spread over it, and the next band has the rows that follow them: that makes a few long streams.
WF_FN int find_band_of(const wf_cpu_panel *panel, int band, int bands, int size,
                       const char **rows) {
  const bool in_order = is_read_in_order(panel) && bands > 1;
  const int step = in_order ? 1 : bands, first = in_order ? band * BAND : band;
  const int end = in_order && first + BAND < panel->height ? first + BAND : panel->height;
  int count = 0;
  for (int row = first; row < end; row += step) rows[count++] = row_of(panel, row, size);
  return count;
}

WF_FN int find_band(const wf_cpu_panel *panel, int band, int size, const char **rows) {
  return find_band_of(panel, band, bands_of(panel), size, rows);
}

// Where a panel is read in order, later rows are prefetched one after another, as a single stream,
// while the loop takes a strip of each of the band's.
typedef struct {
  uintptr_t at, end; // in the row that is being prefetched; they may lie outside any object
  int row;
  ptrdiff_t ahead; // for the loop's own prefetch beside each load, which is the other way
} band_prefetch;

WF_FN void start_row(band_prefetch *p, const wf_cpu_panel *panel, int size) {
  const bool in_next = p->row >= panel->height;
  const ptrdiff_t row = in_next ? p->row - panel->height : p->row;
  p->at = (uintptr_t)panel->x +
          (uintptr_t)(row * panel->rows.stride * size + (in_next ? panel->next_panel : 0));
  p->end = p->at + (uintptr_t)panel->width * (uintptr_t)size;
}

WF_FN band_prefetch start_band_prefetch(const wf_cpu_panel *panel, int band, int size) {
  if (!is_read_in_order(panel)) return (band_prefetch){.ahead = panel->ahead};
  band_prefetch p = {.row = band * BAND + panel->rows_ahead};
  start_row(&p, panel, size);
  return p;
}

// Prefetches as many bytes as a strip of the band has.
WF_FN void prefetch_strip(band_prefetch *p, const wf_cpu_panel *panel, ptrdiff_t bytes, int size) {
  for (; is_read_in_order(panel) && bytes > 0; bytes -= LINE) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    __builtin_prefetch((const void *)p->at, 0, 2);
    p->at += LINE;
    if (p->at < p->end) continue;
    p->row++;
    start_row(p, panel, size);
  }
}

#endif
