// Loads the inputs at one position, and decodes them for a fold. The two are separate, so that a
// thread can have all its loads in flight before it waits for the first.

#if defined(WF_SLOT_MASK) || (WF_SKIPS_NAN && !WF_T_IS_INTEGER(WF_X_T))
#define WF_LEAVES_OUT 1
#else
#define WF_LEAVES_OUT 0
#endif

#define WF_X_BYTES WF_T_BYTES(WF_X_T)

// Vectors lie along the first reduced axis in rows, and along the first kept axis in columns.
#define WF_VECTOR_AXIS c->axes.at[WF_COLUMNS > 1 ? WF_KEPT : WF_REDUCED]
#define WF_VECTOR_STRIDE(slot) WF_VECTOR_AXIS.stride.at[slot]

// X(field, NAME) for each input beside X that this kernel has.
#ifdef WF_SLOT_Y
#define WF_WITH_Y(X) X(y, Y)
#else
#define WF_WITH_Y(X)
#endif
#ifdef WF_SLOT_Z
#define WF_WITH_Z(X) X(z, Z)
#else
#define WF_WITH_Z(X)
#endif
#ifdef WF_SLOT_W
#define WF_WITH_W(X) X(w, W)
#else
#define WF_WITH_W(X)
#endif
#define WF_OTHER_INPUTS(X) WF_WITH_Y(X) WF_WITH_Z(X) WF_WITH_W(X)
#define WF_IS_MAP_ONLY(NAME) ((WF_MAP_ONLY_SLOTS >> WF_SLOT_##NAME & 1) != 0)
#define WF_IS_RELOADED(NAME) ((WF_RELOADED_SLOTS >> WF_SLOT_##NAME & 1) != 0)

#define WF_DECLARE_INPUT(field, NAME) wf_pack field;
typedef struct {
  wf_pack x;
  WF_OTHER_INPUTS(WF_DECLARE_INPUT)
#ifdef WF_SLOT_MASK
  wf_pack mask;
#endif
} wf_loaded;

WF_FN wf_loaded wf_nothing_loaded(void) {
  wf_loaded loaded = WF_ZEROS;
  return loaded;
}

// Segments start anywhere, so their tile has 16 spare bytes after every 128, which keeps segments
// of equal length off one bank.
WF_FN wf_u32 wf_tile_offset(wf_u32 at) { return WF_SEGMENTED ? at + (at >> 7 << 4) : at; }

WF_FN wf_pack wf_load_operand(wf_context_ptr c, wf_offsets offsets, int slot, wf_u32 dtype,
                              int step, bool vector) {
  if (!vector)
    return wf_read(c->buffer[slot] + offsets.at[slot], WF_T_BYTES(dtype), wf_alignment_of(dtype));
  return wf_read_vector(c->buffer[slot], offsets.at[slot], WF_VECTOR_STRIDE(slot), dtype, step,
                        WF_STREAMS_INPUT && slot == WF_SLOT_X);
}

#define WF_LOAD_INPUT(field, NAME) \
  loaded.field = wf_load_operand(c, offsets, WF_SLOT_##NAME, WF_##NAME##_T, WF_STEP_##NAME, vector);
#define WF_LOAD_IF_HELD(field, NAME) \
  if (!WF_IS_MAP_ONLY(NAME) && !(WF_IS_RELOADED(NAME) && vector)) WF_LOAD_INPUT(field, NAME)

// What a fold reads of a vector, or of a single element. A staged kernel takes X from its tile
// instead.
WF_FN wf_loaded wf_load(wf_context_ptr c, wf_offsets offsets, bool vector) {
  wf_loaded loaded = wf_nothing_loaded();
  if (!WF_STAGED) loaded.x = wf_load_operand(c, offsets, WF_SLOT_X, WF_X_T, WF_STEP_X, vector);
  WF_OTHER_INPUTS(WF_LOAD_IF_HELD)
#ifdef WF_SLOT_MASK
  loaded.mask = wf_load_operand(c, offsets, WF_SLOT_MASK, WF_T_BOOL, WF_STEP_MASK, vector);
#endif
  return loaded;
}

#define WF_LOAD_IF_RELOADED(field, NAME) \
  if (WF_IS_RELOADED(NAME)) WF_LOAD_INPUT(field, NAME)

// Adds to a vector the inputs that all slices share. They are loaded from the cache at each use.
WF_FN wf_loaded wf_reload(wf_context_ptr c, wf_loaded loaded, wf_offsets offsets) {
  const bool vector = true;
  WF_OTHER_INPUTS(WF_LOAD_IF_RELOADED)
  return loaded;
}

// Asks the L2 cache for the inputs that stream in from memory.
WF_FN void wf_prefetch_inputs(wf_context_ptr c, wf_offsets offsets) {
  wf_prefetch(c->buffer[WF_SLOT_X] + offsets.at[WF_SLOT_X]);
#if defined(WF_SLOT_Y) && defined(WF_SLOT_SUMS)
  wf_prefetch(c->buffer[WF_SLOT_Y] + offsets.at[WF_SLOT_Y]);
#endif
}

// After wf_end_loads.
WF_FN wf_loaded wf_arrived(wf_loaded loaded) {
  WF_UNROLL
  for (wf_u32 w = 0; w < WF_WORDS(WF_VECTOR * WF_X_BYTES); w++)
    loaded.x.word[w] = wf_loaded_word(loaded.x.word[w]);
  return loaded;
}

WF_FN wf_i64 wf_index_at(wf_offsets offsets) {
#ifdef WF_SLOT_INDEX
  return offsets.at[WF_SLOT_INDEX];
#else
  return 0;
#endif
}

#define WF_DECODE_INPUT(field, NAME) \
  item.field = WF_DECODE(WF_##NAME##_T)(wf_extract(loaded.field, i, WF_T_BYTES(WF_##NAME##_T)));

// Element i of what was loaded, without its index.
WF_FN wf_item wf_item_of(wf_loaded loaded, wf_u32 i) {
  wf_item item = WF_ZEROS;
  item.x = WF_DECODE(WF_X_T)(wf_extract(loaded.x, i, WF_X_BYTES));
  WF_OTHER_INPUTS(WF_DECODE_INPUT)
  return item;
}

// Whether element i survives the mask and skip_nan.
WF_FN bool wf_counts(wf_loaded loaded, wf_u32 i) {
  bool counts = true;
#ifdef WF_SLOT_MASK
  counts = (loaded.mask.word[i / 4] & 0xffu << i % 4 * 8) != 0;
#endif
#if WF_SKIPS_NAN && WF_T_IS_COMPLEX(WF_X_T)
  wf_item item = wf_item_of(loaded, i);
  counts = counts && item.x.re == item.x.re && item.x.im == item.x.im;
#elif WF_SKIPS_NAN && WF_T_IS_FLOAT(WF_X_T)
  counts = counts && !WF_PASTE(wf_is_nan_, WF_VALUE_NAME(WF_X_T))(wf_item_of(loaded, i).x);
#endif
  return counts;
}

#if defined(WF_SLOT_MASK) && !WF_SKIPS_NAN && WF_VECTOR >= 4
#define WF_HAS_MASK_BITS
// A bit for each element of a vector that its mask keeps, found four at a time.
WF_FN wf_u32 wf_mask_bits(wf_loaded loaded) {
  wf_u32 bits = 0;
  WF_UNROLL
  for (wf_u32 w = 0; w < WF_VECTOR / 4; w++) {
    const wf_u32 word = loaded.mask.word[w], low = 0x7f7f7f7fu;
    const wf_u32 tops = (((word & low) + low) | word) & ~low;
    bits |= tops * 0x00204081u >> 28 << 4 * w; // the product lines up the four top bits
  }
  return bits;
}
#endif

WF_FN wf_u32 wf_first_bits(wf_u32 count) { return 0xffffffffu >> (32 - count); }

// A run with no position yet, whose indices go from `first` by `step`.
WF_FN wf_run wf_start_run(wf_i64 first, wf_i64 step) {
  wf_run run = WF_ZEROS;
  run.index = (WF_VALUE_TYPE(WF_INDEX_T))first;
  run.index_step = (WF_VALUE_TYPE(WF_INDEX_T))step;
  run.descending = WF_INDEX_DESCENDS;
  return run;
}

WF_FN void wf_put_in_run(WF_PRIVATE wf_run *run, wf_u32 position, wf_loaded loaded, wf_u32 i) {
  wf_item item = wf_item_of(loaded, i);
  run->x[position] = item.x;
  run->y[position] = item.y;
  run->z[position] = item.z;
  run->w[position] = item.w;
  run->valid |= wf_counts(loaded, i) ? 1u << position : 0;
}
