// Walks a trial's slices, and holds each output element to the oracle.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "check/oracle.h"
#include "check/trial.h"
#include "random.h"

static void gather_for_loss(const trial *t, const wf_options *options, int64_t k, int64_t segment,
                            slice *s) {
  if (options->result_gradient)
    s->gradient = round_to(accumulator_of(s), element_at(&t->gradient, k, segment).real);
  if (!options->labels) return;
  number label = element_at(&t->labels, k, segment);
  s->label = (int64_t)label.bits;
  s->is_ignored = label.real == (s->request->ignores_one ? 1 : -100);
  s->label_end = options->where || options->skip_nan || !options->offsets ? t->length : 0;
}

// A norm sees the total in place of x.
static void gather_for_norm(const trial *t, const wf_options *options, int64_t k, int64_t r,
                            item *it) {
  it->weight = options->weight ? options->weight_offset + element_at(&t->weight, k, r).real : 1;
  it->addend = options->bias || options->third
                   ? element_at(options->bias ? &t->bias : &t->residual, k, r).real
                   : 0;
  if (options->residual)
    it->x.real = round_to(t->totals[options - t->options].tensor.dtype,
                          it->x.real + element_at(&t->residual, k, r).real);
}

// An option that is a number or has one value a slice.
static double slice_value(const slice *s, const wf_scalar *number, const wf_tensor *tensor,
                          const operand *o, int64_t k, int64_t segment, double otherwise) {
  double value = tensor          ? element_at(o, k, segment).real
                 : number->dtype ? number->as.f64
                                 : otherwise;
  return round_to(accumulator_of(s), value);
}

static double scaled_bias(const slice *s, double bias, double factor) {
  if (factor == 1) return bias;
  return isfinite(factor) ? round_to(accumulator_of(s), bias) * factor : NAN;
}

static void gather(const trial *t, const wf_options *options, int64_t k, int64_t segment,
                   slice *s) {
  double scale = options->scales       ? element_at(&t->scales, k, segment).real
                 : options->scale != 0 ? options->scale
                                       : 1;
  s->scale = round_to(accumulator_of(s), scale);
  if (options->exact) s->scale = fmax(s->scale, least_normal(accumulator_of(s)));
  s->sink = slice_value(s, &options->sink, options->sinks, &t->sinks, k, segment, -INFINITY);
  s->has_sink = s->sink != -INFINITY;
  const double bias_scale =
      slice_value(s, &options->bias_scale, options->bias_scales, &t->bias_scales, k, segment, 1);
  gather_for_loss(t, options, k, segment, s);
  s->count = s->skipped_q = 0;
  for (int64_t r = t->cuts[segment]; r < t->cuts[segment + 1]; r++) {
    item *it = &s->items[s->count];
    it->x = element_at(&t->input, k, r);
    if (options->where && !element_at(&t->where, k, r).bits) continue;
    if (options->skip_nan && (isnan(it->x.real) || isnan(it->x.imaginary))) continue;
    it->q = options->q_logits ? element_at(&t->q, k, r).real : 0;
    s->skipped_q |= options->skip_nan && isnan(it->q);
    if (options->skip_nan && isnan(it->q)) continue;
    if (is_norm(s->request->op)) gather_for_norm(t, options, k, r, it);
    it->second =
        (options->bias && takes_bias(s->request->op)) || options->second || options->weights
            ? scaled_bias(s, element_at(&t->second, k, r).real, bias_scale)
            : 0;
    if (options->weights && (it->second == 0 || (options->skip_nan && isnan(it->second)))) continue;
    it->index = index_at(t, segment, r);
    it->place = r;
    s->count++;
  }
}

static bool looks_unwritten(wf_dtype dtype, const unsigned char *element) {
  for (int i = 0; i < dtypes[dtype].bytes; i++)
    if (element[i] != UNWRITTEN) return false;
  return true;
}

static bool report(trial *t, const slice *s, const expectation *e, const unsigned char *element,
                   int64_t k, int64_t r) {
  char got[120], wanted[160], values[700] = "";
  format_number(s->result, load_number(s->result, element), got, sizeof got);
  append(got, sizeof got, " (bytes ");
  for (int i = 0; i < dtypes[s->result].bytes; i++) append(got, sizeof got, "%02x", element[i]);
  append(got, sizeof got, looks_unwritten(s->result, element) ? ", perhaps never written)" : ")");
  describe_expectation(e, s->result, wanted, sizeof wanted);
  for (int64_t i = 0; i < s->count && i < 8; i++) {
    char value[80];
    format_number(s->dtype, s->items[i].x, value, sizeof value);
    append(values, sizeof values, " %s", value);
    if (s->has_bias || takes_second(s->request->op))
      append(values, sizeof values, " (%.9g)", s->items[i].second);
    if (takes_weight(s->request->op))
      append(values, sizeof values, " [* %.9g + %.9g]", s->items[i].weight, s->items[i].addend);
    if (takes_q(s->request->op)) append(values, sizeof values, " [%.9g]", s->items[i].q);
  }
  if (s->count > 8) append(values, sizeof values, " ...");
  if (s->scale != 1) append(values, sizeof values, "; the scale is %.17g", s->scale);
  if (takes_labels(s->request->op))
    append(values, sizeof values, "; the label is %lld", (long long)s->label);
  return fail(t,
              "%s, slice %lld of %lld, %s %lld: got %s, expected %s\n"
              "  %lld values count in it:%s",
              wf_op_name(s->request->op), (long long)k, (long long)t->slices,
              t->c->segments && !fills_shape(t->c, s->request->op) ? "segment" : "position",
              (long long)r, got, wanted, (long long)s->count, values);
}

static bool verify_element(trial *t, const operand *output, const slice *s, expectation *e,
                           int64_t k, int64_t r) {
  const unsigned char *element = output->buffer->after + byte_at(output, k, r);
  if (s->request->exact && e->kind == EXPECT_NEAR && isnan(e->value.real) && is_float(s->result))
    e->kind = EXPECT_SAME;
  // Where any value is right, one must still be written. A narrower type has the filler by chance.
  bool is_missing = e->kind == EXPECT_ANYTHING && dtypes[s->result].bytes >= 4 &&
                    looks_unwritten(s->result, element);
  return (!is_missing && meets(e, s->result, element)) || report(t, s, e, element, k, r);
}

static bool verify_norm(trial *t, const operand *output, const slice *s, int64_t k, int64_t begin,
                        int64_t end) {
  const operand *totals = &t->totals[output - t->outputs];
  const norm_total total = norm_total_of(s);
  slice of_total = *s;
  of_total.result = totals->tensor.dtype;
  const item *next = s->items;
  for (int64_t r = begin; r < end; r++) {
    const item *position = next < s->items + s->count && next->place == r ? next++ : NULL;
    expectation e = expect_norm_element(s, &total, position);
    if (!verify_element(t, output, s, &e, k, r)) return false;
    e = near(&of_total, position ? position->x.real : 0, may_flush(s) ? 2 * underflow_of(s) : 0);
    if (totals->buffer && !verify_element(t, totals, &of_total, &e, k, r)) return false;
  }
  return true;
}

static bool verify_normalised(trial *t, const operand *output, const slice *s, int64_t k,
                              int64_t begin, int64_t end) {
  if (is_norm(s->request->op)) return verify_norm(t, output, s, k, begin, end);
  const bool of_loss = is_loss_gradient(s->request->op),
             is_plain = is_plain_gradient(s->request->op);
  const loss_total total = of_loss    ? loss_total_of(s)
                           : is_plain ? (loss_total){0}
                                      : (loss_total){.p = total_of(s)};
  const gradient_total plain = is_plain ? gradient_total_of(s) : (gradient_total){0};
  const item *next = s->items;
  for (int64_t r = begin; r < end; r++) {
    const item *position = next < s->items + s->count && next->place == r ? next++ : NULL;
    expectation e = of_loss    ? expect_loss_gradient(s, &total, position)
                    : is_plain ? expect_reduction_gradient(s, &plain, position)
                               : expect_normalised(s, &total.p, position);
    if (!verify_element(t, output, s, &e, k, r)) return false;
  }
  return true;
}

// The oracle starts afresh for each position. So of a long scan it checks the ends, and about this
// many others: some at random, and some beside a multiple of a power of two.
#define SCANNED_POSITIONS 48

static int64_t next_scanned(trial *t, int64_t r, int64_t begin, int64_t end) {
  int64_t gap = 2 * (end - begin) / SCANNED_POSITIONS;
  if (gap < 4 || r < begin + 2 || r >= end - 3 || chance(&t->random, 2)) return r + 1;
  int64_t next = r + 1 + random_below(&t->random, 2 * gap),
          grain = (int64_t)1 << random_below(&t->random, 16);
  if (next / grain * grain > r + 1) next = next / grain * grain - 1;
  return lesser(next, end - 3);
}

static bool verify_scan(trial *t, const operand *output, const slice *whole, int64_t k,
                        int64_t begin, int64_t end) {
  const bool reverse = t->c->scan & SCAN_REVERSE, exclusive = t->c->scan & SCAN_EXCLUSIVE;
  int64_t before = 0;
  for (int64_t r = begin; r < end; r = next_scanned(t, r, begin, end)) {
    while (before < whole->count && whole->items[before].place < r + (reverse == exclusive))
      before++;
    slice s = *whole;
    s.items += reverse ? before : 0;
    s.count = reverse ? whole->count - before : before;
    expectation e = expect_reduction(&s);
    if (!verify_element(t, output, &s, &e, k, r)) return false;
  }
  return true;
}

static bool verify_each(trial *t, const operand *output, const slice *s, int64_t k, int64_t begin,
                        int64_t end) {
  return (t->c->scan ? verify_scan : verify_normalised)(t, output, s, k, begin, end);
}

static bool verify_result(trial *t, int index, item *items) {
  const operand *output = &t->outputs[index];
  slice s = {t->c->dtype,
             output->tensor.dtype,
             &t->c->requests[index],
             .items = items,
             .has_bias = (t->options[index].bias && takes_bias(t->results[index].op)) ||
                         t->options[index].softcap != 0,
             .by_states = t->c->route == BY_STATES,
             .device_flushes = t->device_flushes,
             .device_lacks_f64 = !t->info->has_f64};
  bool fills = fills_shape(t->c, s.request->op), ok = true;
  for (int64_t k = 0; k < t->slices && ok; k++) {
    for (int64_t i = 0; i < t->segments && ok; i++) {
      gather(t, &t->options[index], k, i, &s);
      if (fills) {
        ok = verify_each(t, output, &s, k, t->cuts[i], t->cuts[i + 1]);
      } else {
        expectation e = expect_reduction(&s);
        ok = verify_element(t, output, &s, &e, k, i);
      }
    }
    s.count = 0; // outside every segment
    s.is_ignored = s.skipped_q = false;
    s.sink = slice_value(&s, &t->options[index].sink, NULL, NULL, k, 0, -INFINITY);
    s.has_sink = s.sink != -INFINITY;
    if (fills && t->c->segments)
      ok = ok && verify_each(t, output, &s, k, 0, t->cuts[0]) &&
           verify_each(t, output, &s, k, t->cuts[t->segments], t->length);
  }
  return ok;
}

static int64_t output_length(const trial *t, int index) {
  return fills_shape(t->c, t->results[index].op) ? t->length : t->segments;
}

uint64_t hash_outputs(const trial *t, bool only_exact) {
  uint64_t hash = 0;
  for (int i = 0; i < t->count; i++) {
    const operand *o = &t->outputs[i];
    if (only_exact && !t->options[i].exact) continue;
    for (int64_t k = 0, length = output_length(t, i); k < t->slices; k++)
      for (int64_t r = 0; r < length; r++)
        hash = hash_bytes(hash, o->buffer->after + byte_at(o, k, r),
                          (size_t)dtypes[o->tensor.dtype].bytes);
  }
  return hash;
}

static void forget_output(const trial *t, const operand *o, int64_t length) {
  size_t size = (size_t)dtypes[o->tensor.dtype].bytes;
  if (is_dense(&o->view)) {
    size_t at = o->tensor.byte_offset;
    memcpy(o->buffer->after + at, o->buffer->before + at, size * (size_t)view_span(&o->view));
    return;
  }
  for (int64_t k = 0; k < t->slices; k++)
    for (int64_t r = 0; r < length; r++)
      memcpy(o->buffer->after + byte_at(o, k, r), o->buffer->before + byte_at(o, k, r), size);
}

void forget_outputs(trial *t) {
  for (int i = 0; i < t->count; i++) {
    forget_output(t, &t->outputs[i], output_length(t, i));
    if (t->totals[i].buffer) forget_output(t, &t->totals[i], t->length);
  }
}

bool verify_outputs(trial *t) {
  item *items = reallocate(NULL, (size_t)t->length + 1, sizeof *items);
  bool ok = true;
  for (int i = 0; i < t->count && ok; i++) ok = verify_result(t, i, items);
  free(items);
  forget_outputs(t);
  return ok && nothing_else_written(t);
}
