// Merging and finishing partial states.
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "api/check.h"
#include "api/check_memory.h"
#include "api/check_tensor.h"
#include "api/state_header.h"
#include "base/error.h"

static bool are_same_scalar(const wf_scalar *a, const wf_scalar *b) {
  return a->dtype == b->dtype &&
         memcmp((const char *)&a->as, (const char *)&b->as, sizeof a->as) == 0;
}

// What two states differ in, that they may not; NULL if nothing.
static const char *difference(const wf_header *a, const wf_header *b) {
  const wf_request *x = &a->request, *y = &b->request;
  if (x->second != y->second || x->third != y->third) return "the dtypes of their further inputs";
  if (x->exact != y->exact) return "exact";
  if (a->accumulator != b->accumulator) return "their accumulator's type";
  if (x->last != y->last) return "last";
  if (x->ord != y->ord) return "ord";
  if (x->biased != y->biased) return "having a bias";
  if (a->has_scales != b->has_scales) return "having scales";
  if (a->has_sinks != b->has_sinks || !are_same_scalar(&a->sink, &b->sink)) return "sink";
  if (a->has_bias_scales != b->has_bias_scales || !are_same_scalar(&a->bias_scale, &b->bias_scale))
    return "bias_scale";
  if (a->segmented != b->segmented) return "having offsets or keys";
  if (a->scale != b->scale) return "scale";
  if (a->softcap != b->softcap) return "softcap";
  if (a->label_smoothing != b->label_smoothing) return "label_smoothing";
  if (a->ignored_label != b->ignored_label) return "ignore_index";
  if (a->correction != b->correction) return "correction";
  if (!are_same_scalar(&a->initial, &b->initial)) return "initial";
  if (!are_same_scalar(&a->empty, &b->empty)) return "empty";
  if (a->fold_hash != b->fold_hash) return "their fold's source";
  if (a->index_grid && b->index_grid && a->index_grid != b->index_grid) return "shard.whole";
  return NULL;
}

static wf_status merge_headers(wf_header *total, const wf_header *next, int index) {
  const wf_request *x = &total->request, *y = &next->request;
  if (x->op != y->op || x->input != y->input || x->result != y->result)
    return wf_fail(
        WF_INVALID,
        "states do not match: state 0 is %s of %s into %s, and state %d is %s of %s into %s",
        wf_op_name(x->op), wf_dtype_name(x->input), wf_dtype_name(x->result), index,
        wf_op_name(y->op), wf_dtype_name(y->input), wf_dtype_name(y->result));
  wf_shape a = wf_squeeze(&total->slices), b = wf_squeeze(&next->slices);
  if (!wf_has_shape(&a, b.rank, b.at))
    return wf_fail(WF_INVALID, "states do not match: state 0 has shape %s, and state %d has %s",
                   wf_shape_phrase(a.rank, a.at).chars, index, wf_shape_phrase(b.rank, b.at).chars);
  const char *differing = difference(total, next);
  if (differing)
    return wf_fail(WF_INVALID, "states do not match: state %d and those before it differ in %s",
                   index, differing);
  if (next->positions > INT64_MAX - total->positions)
    return wf_fail(WF_INVALID, "the states span more than 2^63 positions");
  total->positions += next->positions;
  if (next->index_end > total->index_end) total->index_end = next->index_end;
  if (next->index_grid) total->index_grid = next->index_grid;
  return WF_OK;
}

// A call on stored states, with all that it points to.
typedef struct {
  wf_subcall subcall;
  wf_options options;
  wf_tensor input;
  wf_result result;
  wf_call call;
} combining;

static wf_status check_fold(const wf_header *header, const wf_fold *fold) {
  wf_request request = header->request;
  request.fold = fold;
  wf_fold_use use;
  WF_TRY(wf_choose_fold(&request, &use));
  if (fold->hash == header->fold_hash && wf_stored_bytes(&request, &use) == header->state_bytes)
    return WF_OK;
  return wf_fail(WF_INVALID, "fold is %s, but the state was made by a fold with other source",
                 fold->name);
}

// The options of wf_partial may be given again. Those that shaped the state must agree with it.
static wf_status check_later_options(const wf_header *header, const wf_options *given) {
  const wf_request *made = &header->request;
  WF_TRY(wf_check_options(made->op, given));
  const char *differing = given->exact && !made->exact                               ? "exact"
                          : given->last && !made->last                               ? "last"
                          : given->ord != 0 && given->ord != wf_ord_value(made->ord) ? "ord"
                          : (given->scales != NULL) != header->has_scales
                              ? "scales"
                              : wf_differing_number(header, given);
  if (differing)
    return wf_fail(WF_INVALID, "%s must be as it was when the state was made", differing);
  if (given->empty.dtype && !made->counted)
    return wf_fail(
        WF_INVALID,
        "empty is given, but only a state that was made with it knows which slices are empty");
  if (given->fold) WF_TRY(check_fold(header, given->fold));
  const wf_option per_slice[] = {WF_OPT_SCALES, WF_OPT_LABELS, WF_OPT_SINKS};
  for (size_t i = 0; i < sizeof per_slice / sizeof *per_slice; i++) {
    const wf_tensor *tensor = wf_option_tensor(given, sizeof *given, per_slice[i]);
    if (!tensor) continue;
    WF_TRY(wf_check_tensor(wf_option_rows[per_slice[i]].name, tensor,
                           wf_op_tensor(made->op, per_slice[i])->dtypes));
    WF_TRY(wf_check_per_slice(per_slice[i], tensor, &header->slices));
  }
  return WF_OK;
}

static wf_status start_combining(combining *c, const wf_device *device, wf_phase phase,
                                 const wf_header *header, const wf_options *options,
                                 const wf_tensor *output) {
  if (!device) return wf_fail(WF_INVALID, "device is NULL");
  wf_options whole;
  const wf_options *given = &whole;
  WF_TRY(wf_read_options(options, sizeof whole, &whole));
  WF_TRY(check_later_options(header, given));
  WF_TRY(wf_check_device_has(device, "the state's input", header->request.input));
  if (given->scales) WF_TRY(wf_check_device_has(device, "scales", given->scales->dtype));
  if (phase == WF_PHASE_FINISH && !given->labels && wf_op_tensor(header->request.op, WF_OPT_LABELS))
    return wf_fail(WF_INVALID, "labels is NULL, but %s needs them again to finish",
                   wf_op_name(header->request.op));
  c->subcall =
      (wf_subcall){.phase = phase, .request = header->request, .index_end = header->index_end};
  c->subcall.request.fold = given->fold;
  c->options = wf_numbers_of(header);
  if (given->initial.dtype) c->options.initial = given->initial;
  if (given->correction != 0) c->options.correction = given->correction;
  if (given->empty.dtype) c->options.empty = given->empty;
  c->options.scales = given->scales;
  c->options.labels = phase == WF_PHASE_FINISH ? given->labels : NULL;
  if (phase == WF_PHASE_FINISH) WF_TRY(wf_check_later_sink(header, given));
  if (phase == WF_PHASE_FINISH && (given->sink.dtype || given->sinks)) {
    if (given->sinks) WF_TRY(wf_check_device_has(device, "sinks", given->sinks->dtype));
    c->options.sink = given->sink;
    c->options.sinks = given->sinks;
    c->subcall.request.sunk = true;
  }
  c->options.fold = given->fold;
  c->options.params = given->params;
  c->input = (wf_tensor){
      .dtype = header->request.input, .rank = header->slices.rank, .shape = header->slices.at};
  c->result = (wf_result){header->request.op, output, &c->options};
  c->call =
      (wf_call){&c->input, header->slices.dropped, &c->result, 1, &c->subcall, NULL, sizeof whole};
  return WF_OK;
}

// A merge takes several runs, so what a later one would refuse is refused before the first.
static wf_status check_later_payload(const wf_device *device, const char *name,
                                     const wf_header *header, const wf_state *state,
                                     const wf_tensor *merged) {
  wf_tensor payload = wf_payload_of(state);
  WF_TRY(wf_check_payload(name, &payload, &header->slices, header->state_bytes));
  wf_extent extent = wf_view_extent(&payload);
  if (extent.high == 0) return WF_OK;
  if (!wf_address_is_valid(device, &payload, extent, WF_PAYLOAD_ALIGNMENT - 1))
    return wf_fail(WF_INVALID, "the payload of %s must lie in a buffer, and be aligned to %d bytes",
                   name, WF_PAYLOAD_ALIGNMENT);
  if (!wf_tensors_overlap(device, &payload, extent, merged, extent)) return WF_OK;
  return wf_fail(WF_INVALID, "merged overlaps %s; it may be the first state only", name);
}

wf_status wf_merge(wf_device *device, const wf_state *states, int count, const wf_options *options,
                   wf_state *merged, const wf_launch *launch) {
  if (count < 1) return wf_fail(WF_INVALID, "count is %d; a merge takes 1 or more states", count);
  if (!merged) return wf_fail(WF_INVALID, "merged is NULL");
  wf_header total, next;
  combining c;
  wf_tensor output = wf_payload_of(merged);
  WF_TRY(wf_read_header("state 0", states, &total));
  WF_TRY(start_combining(&c, device, WF_PHASE_MERGE, &total, options, &output));
  WF_TRY(wf_check_payload("the payload of merged", &output, &total.slices, total.state_bytes));
  for (int i = 1; i < count; i++) {
    char name[24];
    snprintf(name, sizeof name, "state %d", i);
    WF_TRY(wf_read_header(name, &states[i], &next));
    WF_TRY(merge_headers(&total, &next, i));
    WF_TRY(check_later_payload(device, name, &total, &states[i], &output));
  }
  for (int i = count > 1; i < count; i++) {
    wf_tensor so_far = wf_payload_of(i > 1 ? merged : states), other = wf_payload_of(&states[i]);
    c.subcall.states = &so_far;
    c.subcall.other_states = i > 0 ? &other : NULL;
    WF_TRY(wf_run_call(device, &c.call, launch));
  }
  wf_write_header(&total, merged);
  return WF_OK;
}

wf_status wf_finish(wf_device *device, const wf_state *state, const wf_options *options,
                    const wf_tensor *output, const wf_launch *launch) {
  wf_header header;
  combining c;
  WF_TRY(wf_read_header("state", state, &header));
  WF_TRY(start_combining(&c, device, WF_PHASE_FINISH, &header, options, output));
  WF_TRY(
      wf_check_positions(&header.request, header.index_grid ? header.index_end : header.positions));
  if (header.positions == 0 && !header.segmented && wf_shape_volume(&header.slices) > 0)
    WF_TRY(wf_check_identity(header.request.op, &c.options));
  wf_tensor payload = wf_payload_of(state);
  c.subcall.states = &payload;
  return wf_run_call(device, &c.call, launch);
}
