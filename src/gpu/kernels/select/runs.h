// Reads back the values and indices that an earlier pass of a large top_k wrote.

WF_FN wf_entry wf_read_pick(wf_context_ptr c, wf_offsets slice, wf_count pick) {
  wf_i64 value_at = slice.at[WF_SLOT_VALUES] + (wf_i64)pick * c->a.selecting.source_stride[0];
  wf_i64 index_at = slice.at[WF_SLOT_INDICES] + (wf_i64)pick * c->a.selecting.source_stride[1];
  wf_pack value = wf_read(c->buffer[WF_SLOT_VALUES] + value_at, WF_X_BYTES, WF_X_BYTES);
  wf_u64 position = WF_NUMBER_AT(WF_SLOT_INDICES, index_at, WF_INDICES_T).real;
  if (position >= c->a.selecting.length) return wf_entry_of(0, 0);
  return wf_entry_of(wf_key_of(WF_DECODE(WF_X_T)(wf_extract(value, 0, WF_X_BYTES))),
                     wf_tie_of((wf_position)position));
}
