// The header of a partial state, and its bytes, which docs/states.md lays out.
#ifndef WF_API_STATE_HEADER_H
#define WF_API_STATE_HEADER_H

#include "api/call.h"

typedef struct wf_header {
  wf_request request; // read from bytes, it has no fold
  uint64_t fold_hash;
  wf_dtype accumulator;
  int state_bytes; // of a slice, with its count if it has one
  int output_count;
  wf_dtype output_dtypes[WF_MAX_FOLD_OUTPUTS];
  bool has_scales, has_sinks, has_bias_scales, segmented;
  double scale, correction, softcap, label_smoothing;
  int64_t ignored_label;
  wf_scalar initial, empty;
  wf_scalar sink, bias_scale; // from wf_as_f64
  int64_t positions;          // that the shards span, left out or not
  int64_t index_end;          // above every index
  uint64_t index_grid;        // a hash of the indices' strides, or 0 if the fold reads none
  wf_shape slices;
} wf_header;

void wf_write_header(const wf_header *header, wf_state *state);
// Refuses an `empty` that one of the outputs cannot hold.
wf_status wf_check_empty(const wf_header *header);
// Refuses bytes that are damaged, marked invalid, or describe no state that this release makes.
wf_status wf_read_header(const char *name, const wf_state *state, wf_header *header);

// The numbers that a state was made with, as options.
wf_options wf_numbers_of(const wf_header *header);
// The name of one of those that `given` sets otherwise, or NULL. A finish may replace `initial`,
// `empty`, `correction` and `sink`, so they are not compared.
const char *wf_differing_number(const wf_header *header, const wf_options *given);
// A sink is no part of a payload, so a finish or a map may bring its own. Refuses one that brings
// none where the header says that there were `sinks`.
wf_status wf_check_later_sink(const wf_header *header, const wf_options *given);

// For a map whose options give a state: checks it, and takes over its precision and mode.
wf_status wf_adopt_normaliser(const wf_options *options, const wf_shape *slices,
                              wf_request *request);
// Gives such options the state's numbers, and tells where the whole's indices end.
wf_status wf_adopt_numbers(wf_options *options, int64_t *index_end);

#endif
