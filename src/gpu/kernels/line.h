// One thread's share of a line: `count` positions that lie `stride` apart, taken a strip at a time.
#include "gpu/kernels/strip.h"

typedef struct {
  wf_offsets first, stride;
  wf_u32 count;
} wf_line;

// `count` positions of the line at `start`: from `tid`, one in every `slice_threads`.
WF_FN wf_line wf_line_of(wf_offsets start, wf_offsets stride, wf_u32 tid, wf_u32 slice_threads,
                         wf_u32 count) {
  wf_line line = {wf_advance_staged(start, stride, tid),
                  wf_advance_staged(wf_zero_offsets(), stride, slice_threads), count};
  return line;
}

// Without WF_FULL_STRIPS a line is at most a strip long, and without WF_RAGGED its strips are
// whole.
WF_FN wf_joined wf_fold_line(wf_context_ptr c, wf_joined s, wf_line line, wf_joined_params p) {
#if WF_FULL_STRIPS
  WF_NO_UNROLL
  for (; line.count >= WF_RUN_LENGTH; line.count -= WF_RUN_LENGTH) {
    s = wf_accumulate_column(s, wf_load_strip(c, line.first, line.stride, WF_RUN_LENGTH), 0, p);
    line.first = wf_advance_staged(line.first, line.stride, WF_RUN_LENGTH);
  }
#endif
#if WF_RAGGED || !WF_FULL_STRIPS
  if (!WF_RAGGED || line.count != 0)
    s = wf_accumulate_column(
        s, wf_load_strip(c, line.first, line.stride, WF_RAGGED ? line.count : WF_RUN_LENGTH), 0, p);
#endif
  return s;
}

#if WF_COLUMNS > 1
// The strip after `done` positions. A line's last may be short.
WF_FN wf_strip wf_load_next_strip(wf_context_ptr c, wf_line line, wf_u32 done) {
  return wf_load_strip(c, wf_advance(line.first, line.stride, done), line.stride,
                       (wf_u32)wf_least(line.count - done, WF_RUN_LENGTH));
}

// As wf_fold_line, for a vector of columns with the parameters of each.
WF_FN void wf_fold_columns(wf_context_ptr c, WF_PRIVATE wf_joined *s, wf_line line,
                           const WF_PRIVATE wf_joined_params *p) {
  WF_NO_UNROLL
  for (wf_u32 done = 0; done < line.count; done += WF_RUN_LENGTH) {
    wf_strip strip = wf_load_next_strip(c, line, done);
    WF_UNROLL
    for (wf_u32 column = 0; column < WF_COLUMNS; column++)
      s[column] = wf_accumulate_column(s[column], strip, column, p[column]);
  }
}
#endif

#if WF_MAPS && WF_COLUMNS > 1
WF_FN void wf_map_columns(wf_context_ptr c, const WF_PRIVATE f0_statistics *statistics,
                          wf_line line, const WF_PRIVATE wf_joined_params *p) {
  WF_NO_UNROLL
  for (wf_u32 done = 0; done < line.count; done += WF_RUN_LENGTH) {
    wf_strip strip = wf_load_next_strip(c, line, done);
    WF_UNROLL
    for (wf_u32 i = 0; i < WF_RUN_LENGTH; i++)
      if (i < strip.length)
        wf_map_vector(c, statistics, strip.at[i], wf_strip_offsets(strip, i), p);
  }
}
#elif WF_MAPS
WF_FN void wf_map_strip(wf_context_ptr c, f0_statistics statistics, wf_strip strip, bool to_tile,
                        wf_joined_params p) {
  WF_UNROLL
  for (wf_u32 i = 0; i < WF_RUN_LENGTH; i++) {
    wf_offsets offsets = wf_strip_offsets(strip, i);
    wf_loaded loaded = strip.at[i];
    bool live = i < strip.length;
    if (live) loaded = wf_load_for_map(c, loaded, offsets, false);
    // Computed even past the strip's end, so that only the stores need a predicate.
    wf_number first = wf_map(c, statistics, loaded, offsets, 0, p, 0);
    if (live && !to_tile) wf_write_number(WF_OUTPUT_AT(0, offsets), first, WF_OUTPUT_T);
#if WF_STAGED
    if (live && to_tile)
      wf_shared_write(wf_in_tile(c, strip, i), WF_X_BYTES, WF_X_BYTES,
                      wf_encode(first, WF_OUTPUT_T));
#endif
    if (live) wf_map_element(c, statistics, loaded, offsets, p, 1);
  }
}

// `to_tile` puts the first output over its element in the tile, and not in global memory.
WF_FN void wf_map_line(wf_context_ptr c, f0_statistics statistics, wf_line line, bool to_tile,
                       wf_joined_params p) {
#if WF_FULL_STRIPS
  WF_NO_UNROLL
  for (; line.count >= WF_RUN_LENGTH; line.count -= WF_RUN_LENGTH) {
    wf_map_strip(c, statistics, wf_load_strip(c, line.first, line.stride, WF_RUN_LENGTH), to_tile,
                 p);
    line.first = wf_advance_staged(line.first, line.stride, WF_RUN_LENGTH);
  }
#endif
#if WF_RAGGED || !WF_FULL_STRIPS
  if (!WF_RAGGED || line.count != 0)
    wf_map_strip(c, statistics,
                 wf_load_strip(c, line.first, line.stride, WF_RAGGED ? line.count : WF_RUN_LENGTH),
                 to_tile, p);
#endif
}
#endif
