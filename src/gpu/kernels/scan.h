// Scans. In each iteration a thread takes a strip of neighbouring positions, of one slice or of a
// vector of columns. It folds them, the slice's threads scan their states, and it then steps
// through the strip again from what came before, and writes each result.
//
// Few slices are cut into parts. A first pass, which has no outputs, leaves each part's total, and
// a block of the second merges those before its own. So no block ever waits for another.
#include "gpu/kernels/load_part.h"
#include "gpu/kernels/prefix.h"

#define WF_SPAN (WF_COLUMNS > 1 ? 1 : WF_VECTOR) // positions of a vector
#define WF_WRITES_PREFIXES (WF_OUTPUT_COUNT && !WF_WRITES_STATES)
#ifdef WF_SLOT_STATES
#define WF_GOES_ON 1
#else
#define WF_GOES_ON 0
#endif
#define WF_ALONG c->axes.at[WF_REDUCED].stride

// Vectors count in the order of the scan.
typedef struct {
  wf_loaded at[WF_UNROLLED];
  wf_count first[WF_UNROLLED]; // position. Beyond the line for a vector that is not there
} wf_scan_strip;

WF_FN bool wf_is_whole_span(wf_context_ptr c, wf_count first) {
  return WF_RAGGED ? wf_is_whole(c, first) : first < WF_LINE_LENGTH;
}

WF_FN wf_scan_strip wf_load_scan_strip(wf_context_ptr c, wf_scanned s, wf_work_item item,
                                       wf_u32 iteration) {
  wf_count units = (wf_count)c->a.layout.units, share = (wf_count)c->a.layout.part_units;
  wf_count unit = (((wf_count)iteration << WF_THREADS_SHIFT) + item.map.tid) * WF_UNROLLED;
  if (WF_SPLIT) unit += item.part * share;
  // Vectors start at aligned addresses, and so the first may start before its line.
  wf_count early = WF_RAGGED ? (wf_u32)s.slice.at[WF_SLOT_X] / WF_X_BYTES % WF_VECTOR : 0;
  wf_scan_strip strip;
  WF_UNROLL
  for (wf_u32 u = 0; u < WF_UNROLLED; u++, unit++) {
    strip.first[u] = s.live && unit < units
                         ? (WF_REVERSE ? units - 1 - unit : unit) * WF_SPAN - early
                         : WF_LINE_LENGTH;
    strip.at[u] = wf_nothing_loaded();
    if (wf_is_whole_span(c, strip.first[u]))
      strip.at[u] = wf_load(c, wf_advance(s.slice, WF_ALONG, strip.first[u]), true);
    else if (WF_RAGGED)
      strip.at[u] = wf_load_part(c, s.slice, strip.first[u]);
  }
  return strip;
}

// The segment of each position of a strip.
typedef struct {
  wf_count number[WF_UNROLLED * WF_SPAN], begin[WF_UNROLLED * WF_SPAN];
} wf_strip_segments;

WF_FN wf_strip_segments wf_find_segments(wf_context_ptr c, const WF_PRIVATE wf_scan_strip *strip) {
  wf_strip_segments found = WF_ZEROS;
#if WF_SEGMENTED
  wf_count number = 0, begin = 0, end = 0;
  WF_UNROLL
  for (wf_u32 n = 0; n < WF_UNROLLED * WF_SPAN; n++) {
    wf_count position = strip->first[n / WF_SPAN] + n % WF_SPAN;
    if (position < WF_LINE_LENGTH && (position < begin || position >= end)) {
      number = wf_offsets_up_to(c, position, position == end ? number : 0);
      begin = number > 0 ? wf_segment_start(c, number - 1) : 0;
      end = number <= WF_SEGMENT_COUNT ? wf_segment_start(c, number) : WF_LINE_LENGTH;
    }
    found.number[n] = number;
    found.begin[n] = begin;
  }
#endif
  return found;
}

#define WF_FINISH_PREFIX(n, fold, own, dtype, step) \
  results[n].at[i] = WF_RESULT_OF(fold, own, x->state, p);
#define WF_WRITE_PREFIXES(n, fold, own, dtype, step)                                 \
  wf_write_vector(c->buffer[WF_SLOT_OUTPUT + (n)], offsets.at[WF_SLOT_OUTPUT + (n)], \
                  WF_VECTOR_STRIDE(WF_SLOT_OUTPUT + (n)), dtype, step, results[n]);
#define WF_WRITE_PREFIX(n, fold, own, dtype, step)                                    \
  wf_write_number(c->buffer[WF_SLOT_OUTPUT + (n)] + offsets.at[WF_SLOT_OUTPUT + (n)], \
                  results[n].at[i], dtype);

#if WF_WRITES_PREFIXES
WF_FN void wf_write_prefixes(wf_context_ptr c, wf_offsets slice, wf_count first,
                             const WF_PRIVATE wf_numbers *results) {
  if (wf_is_whole_span(c, first)) {
    wf_offsets offsets = wf_advance(slice, WF_ALONG, first);
    WF_OUTPUTS(WF_WRITE_PREFIXES)
    return;
  }
  WF_UNROLL
  for (wf_u32 i = 0; i < (WF_RAGGED ? WF_VECTOR : 0); i++) {
    if (first + i >= WF_LINE_LENGTH) continue;
    wf_offsets offsets = wf_advance(slice, WF_ALONG, first + i);
    WF_OUTPUTS(WF_WRITE_PREFIX)
  }
}
#endif

// Extends the prefixes by the strip's elements.
WF_FN void wf_step_through(wf_context_ptr c, const WF_PRIVATE wf_scanned *s,
                           const WF_PRIVATE wf_scan_strip *strip,
                           const WF_PRIVATE wf_strip_segments *segments,
                           WF_PRIVATE wf_prefixes *prefixes, bool writes) {
  WF_UNROLL
  for (wf_u32 u = 0; u < WF_UNROLLED; u++) {
    if (!WF_RAGGED && strip->first[u] >= WF_LINE_LENGTH) continue;
    wf_numbers results[WF_OUTPUT_COUNT + 1] = WF_ZEROS;
    WF_UNROLL
    for (wf_u32 n = 0; n < WF_VECTOR; n++) {
      wf_u32 i = WF_REVERSE ? WF_VECTOR - 1 - n : n, place = u * WF_SPAN + i % WF_SPAN;
      wf_count position = strip->first[u] + i % WF_SPAN;
      if (WF_RAGGED && position >= WF_LINE_LENGTH) continue;
      WF_PRIVATE wf_prefix *x = &prefixes->at[i % WF_COLUMNS];
      bool counts = wf_counts(strip->at[u], i);
#if WF_SEGMENTED
      if (x->segment != segments->number[place]) *x = wf_no_prefix(s[i % WF_COLUMNS]);
      x->segment = segments->number[place];
      counts = counts && wf_is_in_segment(c, *x);
#endif
      wf_joined_params p = wf_params_at(s[i % WF_COLUMNS], *x);
      wf_item item = wf_item_of(strip->at[u], i);
      item.index = (WF_VALUE_TYPE(WF_INDEX_T))wf_index_at(
          wf_advance(s[0].slice, WF_ALONG, position - segments->begin[place]));
      if (!WF_EXCLUSIVE && counts) x->state = wf_joined_step(x->state, item, p);
      if (writes) {
        WF_OUTPUTS(WF_FINISH_PREFIX)
      }
      if (WF_EXCLUSIVE && counts) x->state = wf_joined_step(x->state, item, p);
    }
#if WF_WRITES_PREFIXES
    if (writes) wf_write_prefixes(c, s[0].slice, strip->first[u], results);
#endif
  }
}

WF_FN wf_prefixes wf_no_prefixes(const WF_PRIVATE wf_scanned *s) {
  wf_prefixes none;
  WF_UNROLL
  for (wf_u32 column = 0; column < WF_COLUMNS; column++) none.at[column] = wf_no_prefix(s[column]);
  return none;
}

WF_FN wf_prefixes wf_extend_each(wf_prefixes earlier, wf_prefixes later,
                                 const WF_PRIVATE wf_scanned *s) {
  WF_UNROLL
  for (wf_u32 column = 0; column < WF_COLUMNS; column++)
    later.at[column] = wf_extend(earlier.at[column], later.at[column], s[column]);
  return later;
}

#if WF_SPLIT
WF_FN WF_GLOBAL wf_u32 *wf_total_of_part(wf_context_ptr c, wf_scanned s, wf_count part) {
  return (WF_GLOBAL wf_u32 *)(c->buffer[WF_SLOT_PARTIALS] + s.slice.at[WF_SLOT_PARTIALS] +
                              c->a.layout.stored_stride * (wf_i64)part);
}

WF_FN wf_prefixes wf_earlier_parts(wf_context_ptr c, wf_work_item item,
                                   const WF_PRIVATE wf_scanned *s) {
  wf_prefixes x = wf_no_prefixes(s);
  wf_count each = (item.part + WF_SLICE_THREADS - 1) >> WF_THREADS_SHIFT,
           first = item.map.tid * each;
  for (wf_count part = first; s[0].live && part < wf_least(first + each, item.part); part++) {
    WF_UNROLL
    for (wf_u32 column = 0; column < WF_COLUMNS; column++) {
      wf_prefix_scan_words bits;
      for (wf_u32 w = 0; w < WF_PREFIX_WORDS; w++)
        bits.word[w] = wf_total_of_part(c, s[column], part)[w];
      x.at[column] = wf_extend(x.at[column], bits.state, s[column]);
    }
  }
  wf_scan_threads(c, item, s, &x);
  return x;
}
#endif

WF_FN void wf_do_item(wf_context_ptr c, wf_count item_id) {
  wf_work_item item = wf_work_item_of(c, item_id);
  wf_scanned s[WF_COLUMNS];
  WF_UNROLL
  for (wf_u32 column = 0; column < WF_COLUMNS; column++)
    s[column] = wf_scanned_slice(c, item.group, item.map.slice, column);
  wf_scan_strip next = wf_load_scan_strip(c, s[0], item, 0);
  // All before an iteration is `early` and then `recent`. That keeps the chains of merges short.
  wf_prefixes early = wf_no_prefixes(s), recent = early;
#if WF_SPLIT && WF_WRITES_PREFIXES
  early = wf_earlier_parts(c, item, s);
#endif
#if WF_GOES_ON
  WF_UNROLL
  for (wf_u32 column = 0; column < WF_COLUMNS; column++) {
    wf_prefix stored = {
        wf_reduce_stored_states(c, s[column].slice, item, s[0].live, s[column].params)};
    early.at[column] = wf_extend(stored, early.at[column], s[column]);
  }
#endif
  wf_u32 iterations = WF_RESIDENT ? 1 : c->a.layout.iterations;
  WF_NO_UNROLL
  for (wf_u32 iteration = 0; iteration < iterations; iteration++) {
    wf_scan_strip strip = next;
    if (iteration + 1 < iterations) next = wf_load_scan_strip(c, s[0], item, iteration + 1);
    wf_strip_segments segments = wf_find_segments(c, &strip);
    wf_prefixes total = wf_no_prefixes(s);
    wf_step_through(c, s, &strip, &segments, &total, false);
    wf_prefixes before = wf_scan_threads(c, item, s, &total);
    if (!WF_RESIDENT) before = wf_extend_each(recent, before, s);
    if (WF_SPLIT || WF_CASCADE || WF_GOES_ON) before = wf_extend_each(early, before, s);
    if (WF_WRITES_PREFIXES) wf_step_through(c, s, &strip, &segments, &before, true);
    recent = wf_extend_each(recent, total, s);
#if WF_CASCADE
    if ((iteration + 1) % WF_CASCADE == 0) {
      early = wf_extend_each(early, recent, s);
      recent = wf_no_prefixes(s);
    }
#endif
  }
#if WF_WRITES_STATES
  recent = wf_extend_each(early, recent, s);
  WF_UNROLL
  for (wf_u32 column = 0; column < WF_COLUMNS; column++)
    if (s[0].live && item.map.tid == 0)
      wf_emit(c, s[column].slice, 0, recent.at[column].state, s[column].params);
#elif !WF_WRITES_PREFIXES
  recent = wf_extend_each(early, recent, s);
  WF_UNROLL
  for (wf_u32 column = 0; column < WF_COLUMNS; column++) {
    wf_prefix_scan_words bits;
    bits.state = recent.at[column];
    for (wf_u32 w = 0; s[0].live && item.map.tid == 0 && w < WF_PREFIX_WORDS; w++)
      wf_total_of_part(c, s[column], item.part)[w] = bits.word[w];
  }
#endif
}
