// Turns a case into tensors and the arguments of a call.
#include "check/trial.h"

static view lay_out(int rank, const int64_t *shape, layout how) {
  view v = how == FORTRAN_ORDER ? fortran_view(rank, shape) : dense_view(rank, shape);
  if (how == STEPPED)
    for (int axis = 0; axis < rank; axis++) v.strides[axis] *= axis == 0 ? 3 : 2;
  if (how == REVERSED) v = reversed(v, WF_ALL_AXES);
  return misaligned(v, how == MISALIGNED);
}

// The input's shape, with `length` on these axes.
static view reshaped(const trial *t, wf_axes axes, int64_t length) {
  view v = t->c->input;
  for (int axis = 0; axis < v.rank; axis++)
    if (has_axis(axes, axis)) v.shape[axis] = length;
  return v;
}

// `walk` has the input's rank, and stride 0 where the operand is broadcast.
static void index_operand(const trial *t, operand *o, const view *walk) {
  o->kept = view_offsets(walk, ~t->c->axes);
  o->reduced = view_offsets(walk, t->c->axes);
}

static bool add_broadcast_input(trial *t, operand *o, const char *role, wf_dtype dtype, view whole,
                                layout how) {
  if (how == ABSENT) return true;
  wf_axes shared = how == PER_POSITION ? ~t->c->axes
                   : how == PER_SLICE  ? t->c->axes
                   : how == ONE_VALUE  ? WF_ALL_AXES
                                       : 0;
  view stored = whole;
  for (int axis = 0; axis < whole.rank; axis++)
    if (has_axis(shared, axis)) stored.shape[axis] = 1;
  stored = lay_out(stored.rank, stored.shape, how);
  for (int axis = 0; axis < whole.rank; axis++)
    whole.strides[axis] = has_axis(shared, axis) ? 0 : stored.strides[axis];
  index_operand(t, o, &whole);
  wf_axes leading = shared & ~(shared + 1); // broadcasting supplies these
  return add_operand(t, o, role, dtype, without_axes(stored, leading), false);
}

// One value a slice, with the input's rank or without the reduced axes.
static bool add_per_slice(trial *t, operand *o, const char *role, wf_dtype dtype, uint64_t choice) {
  view slices = reshaped(t, t->c->axes, t->segments);
  slices = lay_out(slices.rank, slices.shape, choice & 6 ? C_ORDER : STEPPED);
  index_operand(t, o, &slices);
  return add_operand(t, o, role, dtype,
                     choice & 1 && !t->c->segments ? without_axes(slices, t->c->axes) : slices,
                     false);
}

static bool add_slice_input(trial *t, operand *o, const char *role, wf_dtype dtype, layout how) {
  return how == ABSENT ||
         add_per_slice(t, o, role, dtype, (how == STEPPED ? 0 : 2) | (t->seed >> 30 & 1));
}

static bool add_loss_inputs(trial *t, wf_dtype real) {
  static const wf_dtype label_types[] = {WF_I64, WF_I64, WF_I64, WF_I32,
                                         WF_I32, WF_I8,  WF_U16, WF_U64};
  static const layout q_layouts[] = {C_ORDER, C_ORDER, FORTRAN_ORDER, PER_POSITION};
  const check_case *c = t->c;
  return (!has_request(c, takes_labels) ||
          add_per_slice(t, &t->labels, "the labels", label_types[t->seed >> 16 & 7],
                        t->seed >> 20)) &&
         (!has_request(c, takes_result_gradient) ||
          add_per_slice(t, &t->gradient, "the result's gradient", real, t->seed >> 24)) &&
         (!has_request(c, takes_q) ||
          add_broadcast_input(t, &t->q, "q", real, c->input, q_layouts[t->seed >> 28 & 3]));
}

static bool add_norm_inputs(trial *t, wf_dtype real) {
  static const layout weights[] = {ABSENT,       ABSENT,    PER_POSITION, PER_POSITION,
                                   PER_POSITION, PER_SLICE, C_ORDER,      REVERSED};
  static const layout residuals[] = {ABSENT,  ABSENT,  ABSENT,        ABSENT,
                                     C_ORDER, C_ORDER, FORTRAN_ORDER, PER_POSITION};
  const check_case *c = t->c;
  const uint64_t bits = t->seed >> 32;
  return !has_request(c, takes_weight) ||
         (add_broadcast_input(t, &t->weight, "the weight", bits & 3 ? real : WF_F32, c->input,
                              weights[bits >> 2 & 7]) &&
          add_broadcast_input(t, &t->bias, "the bias", bits & 3 ? real : WF_F32, c->input,
                              weights[bits >> 5 & 7]) &&
          add_broadcast_input(t, &t->residual, "the residual", bits >> 8 & 3 ? real : WF_F32,
                              c->input, residuals[bits >> 10 & 7]));
}

// The narrowest type that holds both, but none of 8 bits.
static wf_dtype total_dtype(wf_dtype a, wf_dtype b) {
  wf_dtype wider = dtypes[a].bytes >= dtypes[b].bytes ? a : b;
  bool are_rivals = a != b && dtypes[a].bytes == dtypes[b].bytes;
  return dtypes[wider].bytes == 1 || are_rivals ? WF_F32 : wider;
}

static bool add_total(trial *t, int index) {
  const view *input = &t->c->input;
  view walk = lay_out(input->rank, input->shape, t->seed >> 45 & 3 ? C_ORDER : STEPPED);
  operand *total = &t->totals[index];
  index_operand(t, total, &walk);
  if (!add_operand(t, total, "the total", total_dtype(t->c->dtype, t->residual.tensor.dtype), walk,
                   true))
    return false;
  t->pairs[index][0] = t->outputs[index].tensor;
  t->pairs[index][1] = total->tensor;
  t->results[index].output = t->pairs[index];
  return true;
}

static bool add_output(trial *t, operand *o, const request *r) {
  const check_case *c = t->c;
  if (r->output == IN_PLACE) {
    *o = t->input;
    index_operand(t, o, &c->input);
    return true;
  }
  view walk = fills_shape(c, r->op) ? c->input : reshaped(t, c->axes, t->segments);
  walk = lay_out(walk.rank, walk.shape, r->output);
  index_operand(t, o, &walk);
  bool keeps_axes = fills_shape(c, r->op) || c->segments || r->output == KEEPDIMS;
  return add_operand(t, o, "the output", result_dtype(r, c->dtype),
                     keeps_axes ? walk : without_axes(walk, c->axes), true);
}

static bool add_offsets(trial *t) {
  if (!t->c->segments) return true;
  if (t->c->keying) return add_keys(t);
  int64_t count = t->segments + 1;
  view v = lay_out(1, &count, t->seed & 6 ? C_ORDER : t->seed & 8 ? STEPPED : MISALIGNED);
  t->offsets.kept = view_offsets(&v, 0);
  t->offsets.reduced = view_offsets(&v, WF_ALL_AXES);
  return add_operand(t, &t->offsets, "the offsets", t->c->offsets_dtype, v, false);
}

static const wf_tensor *if_present(const operand *o) { return o->buffer ? &o->tensor : NULL; }

// A whole number for an integer type goes as an integer.
static wf_scalar scalar_for(wf_dtype dtype, double value) {
  if (!is_integral(dtype) || value != (double)(int64_t)real_number(value).bits)
    return (wf_scalar){WF_F64, {.f64 = value}};
  return (wf_scalar){WF_I64, {.i64 = (int64_t)value}};
}

static wf_options options_of(const trial *t, const request *r) {
  static const uint64_t weight = CHECKSUM_WEIGHT;
  const wf_tensor *residual = takes_weight(r->op) ? if_present(&t->residual) : NULL;
  const bool has_sinks = takes_sink(r->op) && t->sinks.buffer;
  const bool scales_bias = takes_sink(r->op) && t->second.buffer;
  const bool has_bias_scales = scales_bias && t->bias_scales.buffer;
  return (wf_options){
      .size = sizeof(wf_options),
      .where = r->unmasked ? NULL : if_present(&t->where),
      .skip_nan = r->skip_nan,
      .exact = r->exact,
      .last = r->last,
      .initial = r->has_initial ? scalar_for(t->c->dtype, r->initial) : (wf_scalar){0},
      .empty = r->has_empty ? scalar_for(result_dtype(r, t->c->dtype), r->empty) : (wf_scalar){0},
      .correction = r->correction,
      .ord = r->ord,
      .scale = r->scale,
      .scales = takes_scale(r->op) ? if_present(&t->scales) : NULL,
      .bias = takes_bias(r->op)        ? if_present(&t->second)
              : r->op == WF_LAYER_NORM ? if_present(&t->bias)
                                       : NULL,
      .fold = r->op == WF_FOLD ? t->fold : NULL,
      .params = r->op == WF_FOLD ? &weight : NULL,
      .second = takes_second(r->op) ? if_present(&t->second) : NULL,
      .offsets = if_present(&t->offsets),
      .softcap = r->softcap,
      .label_smoothing = r->smoothing,
      .ignore_index = r->ignores_one ? (wf_scalar){WF_I64, {.i64 = 1}} : (wf_scalar){0},
      .q_logits = takes_q(r->op) ? &t->q.tensor : NULL,
      .labels = takes_labels(r->op) ? &t->labels.tensor : NULL,
      .result_gradient = takes_result_gradient(r->op) ? &t->gradient.tensor : NULL,
      .eps = r->has_eps ? (wf_scalar){WF_F64, {.f64 = r->eps}} : (wf_scalar){0},
      .weight_offset = t->weight.buffer ? r->weight_offset : 0,
      .weight = takes_weight(r->op) ? if_present(&t->weight) : NULL,
      .residual = is_norm_gradient(r->op) || r->skip_nan ? NULL : residual,
      .third = is_norm_gradient(r->op) ? residual : NULL,
      .scan = t->c->scan,
      .exclusive = t->c->scan & SCAN_EXCLUSIVE,
      .reverse = t->c->scan & SCAN_REVERSE,
      .keys = if_present(&t->keys),
      .groups = t->c->keying ? (wf_scalar){WF_I64, {.i64 = t->segments}} : (wf_scalar){0},
      .sink = {r->has_sink && !has_sinks ? WF_F64 : WF_NO_DTYPE, {.f64 = r->sink}},
      .bias_scale = {scales_bias && r->bias_scale != 0 && !has_bias_scales ? WF_F64 : WF_NO_DTYPE,
                     {.f64 = r->bias_scale}},
      .weights = r->weighted ? &t->second.tensor : NULL,
      .sinks = has_sinks ? &t->sinks.tensor : NULL,
      .bias_scales = has_bias_scales ? &t->bias_scales.tensor : NULL,
  };
}

bool prepare_trial(trial *t) {
  const check_case *c = t->c;
  t->random = t->seed;
  t->slices = view_volume(&c->input, ~c->axes);
  t->length = view_volume(&c->input, c->axes);
  choose_cuts(t);
  index_operand(t, &t->input, &c->input);
  wf_dtype second = c->second_dtype ? c->second_dtype : c->dtype;
  if (!add_operand(t, &t->input, "the input", c->dtype, c->input, false) ||
      !add_broadcast_input(t, &t->where, "the mask", WF_BOOL, c->input, c->where) ||
      !add_broadcast_input(t, &t->second, "the second input", second, c->input, c->second) ||
      !add_broadcast_input(t, &t->scales, "the scales", second, reshaped(t, c->axes, t->segments),
                           c->scales) ||
      !add_slice_input(t, &t->sinks, "the sinks", second, c->sinks) ||
      !add_slice_input(t, &t->bias_scales, "the bias_scales", second, c->bias_scales) ||
      !add_loss_inputs(t, second) || !add_norm_inputs(t, second) || !add_offsets(t))
    return false;
  for (; t->count < request_count(c); t->count++) {
    const request *r = &c->requests[t->count];
    if (!add_output(t, &t->outputs[t->count], r)) return false;
    t->options[t->count] = options_of(t, r);
    t->results[t->count] = (wf_result){r->op, &t->outputs[t->count].tensor, &t->options[t->count]};
    if (t->options[t->count].residual && !add_total(t, t->count)) return false;
  }
  if (c->keying) order_operands(t);
  fill_tensors(t);
  return c->keying == KEYS_PREPARED ? prepare_grouping(t) : upload(t);
}
