// Runs a case of top_k, a quantile or sample, and holds it to the oracle.
#include "check/selection.h"

#include <stdlib.h>

#include "check/fill.h"

// The tensors of sample's options, in the order of wf_options, and that of `qs`.
enum { TEMPERATURES, TOP_KS, TOP_PS, MIN_PS, SEEDS, STEPS, QS };

static const request *asked(const trial *t) { return t->c->requests; }

static bool add_input(trial *t, operand *o, const char *role, wf_dtype dtype, view v) {
  if (!add_operand(t, o, role, dtype, v, false)) return false;
  o->kept = view_offsets(&o->view, ~t->c->axes);
  o->reduced = view_offsets(&o->view, t->c->axes);
  return true;
}

static number some_value(trial *t, int64_t i) {
  const check_case *c = t->c;
  static const double special[] = {0.0, -0.0, INFINITY, -INFINITY, NAN, -INFINITY};
  uint64_t bits = random_bits(&t->random);
  double share = (double)i / (double)t->length,
         bell = random_between(&t->random, -3, 3) + random_between(&t->random, -3, 3);
  if (is_integral(c->dtype)) {
    static const uint64_t ends[] = {0, UINT64_MAX, 1};
    uint64_t top = (uint64_t)1 << (8 * dtypes[c->dtype].bytes - 1);
    if (c->fill == FILL_TIES || c->fill == FILL_SPECIAL)
      bits = ends[bits % 3] ^ (bits & 64 ? top : 0);
    return integer_number(c->fill == FILL_CONSTANT ? top
                          : c->dtype == WF_BOOL    ? bits & 1
                                                   : bits,
                          false);
  }
  switch (c->fill) {
  case FILL_TIES: return real_number(bits % 7 == 0 ? -0.0 : floor(bell));
  case FILL_SPECIAL:
    return real_number(bits % (uint64_t)(t->length + 1) < 2 ? special[(bits >> 40) % 6] : bell);
  case FILL_CONSTANT: return real_number(0.1);
  case FILL_ASCENDING: return real_number(share * 9);
  case FILL_DESCENDING: return real_number(share * -9);
  case FILL_OUTLIER: return real_number(bits % (uint64_t)(t->length + 1) < 10 ? bell : -INFINITY);
  case FILL_OFFSET: return real_number(bell + 200);
  case FILL_HUGE: return real_number(bell / 6 * dtypes[c->dtype].largest);
  case FILL_SUBNORMAL: return real_number(bell * 8 * least_subnormal(c->dtype));
  case FILL_MIXED_SIZES: return real_number(ldexp(bell, any_exponent(&t->random, c->dtype) - 3));
  default: return real_number(bell);
  }
}

static void store_at(const operand *o, int64_t k, int64_t r, number value) {
  store_number(o->tensor.dtype, o->buffer->before + byte_at(o, k, r), value);
}

static bool add_inputs(trial *t) {
  const check_case *c = t->c;
  view beside = dense_view(c->input.rank, c->input.shape);
  if (!add_input(t, &t->input, "the input", c->dtype, c->input) ||
      (c->where && !add_input(t, &t->where, "where", WF_BOOL,
                              c->where == PER_POSITION ? broadcast(beside, ~c->axes) : beside)) ||
      (c->second && !add_input(t, &t->second, "the bias", WF_F32, broadcast(beside, ~c->axes))))
    return false;
  for (int64_t k = 0; k < t->slices; k++) {
    // Every third slice has few positions left, or none.
    int64_t one_in = k % 3 == 1 ? t->length / 2 + 1 : 1;
    for (int64_t r = 0; r < t->length; r++) {
      store_at(&t->input, k, r, some_value(t, r));
      if (c->where)
        store_at(&t->where, k, r, real_number(random_below(&t->random, 4 * one_in) < 3));
      if (c->second)
        store_at(&t->second, k, r,
                 real_number(r % 5 ? random_between(&t->random, -2, 2) : -INFINITY));
    }
  }
  return true;
}

static double q_at(const request *r, int64_t pick) {
  static const double first[] = {0.5, 0, 1, 0.25, 1e-30, -0.5, 0.999};
  if (r->picks == 0) return r->op == WF_MEDIAN ? 0.5 : 0.37;
  return pick < COUNT_OF(first) ? first[pick] : fmod((double)pick * 0.618, 1);
}

// Where they come in tensors, slices have the case's own, none, or a bad one.
static draw_options options_of_slice(const trial *t, int64_t k) {
  const request *r = asked(t);
  draw_options o = {(float)r->temperature, (float)r->top_p, (float)r->min_p, r->picks, t->seed,
                    ~t->seed >> 9,         (uint64_t)k};
  if (!r->per_slice) return o;
  return (draw_options){k % 7 == 3    ? 0
                        : k % 11 == 5 ? -1
                                      : o.temperature * (float)(1 + k % 2),
                        k % 5 == 1    ? 1
                        : k % 13 == 6 ? 1.5f
                                      : o.top_p,
                        k % 3 == 2 ? 0 : o.min_p,
                        k % 4 == 2 ? -1 : o.top_k + k % 3,
                        o.seed + (uint64_t)k,
                        o.step - (uint64_t)k,
                        0};
}

static bool add_sampling_options(trial *t, wf_options *to) {
  const request *r = asked(t);
  draw_options o = options_of_slice(t, 0);
  to->return_log_prob = r->has_log_probability;
  if (!r->per_slice) {
    to->temperature = (wf_scalar){WF_F64, {.f64 = o.temperature}};
    if (o.top_k) to->top_k = (wf_scalar){WF_I64, {.i64 = o.top_k}};
    if (o.top_p < 1) to->top_p = (wf_scalar){WF_F64, {.f64 = o.top_p}};
    if (o.min_p > 0) to->min_p = (wf_scalar){WF_F64, {.f64 = o.min_p}};
    to->seed = (wf_scalar){WF_U64, {.u64 = o.seed}};
    to->step = (wf_scalar){WF_U64, {.u64 = o.step}};
    return true;
  }
  const wf_dtype types[] = {WF_F32, WF_I32, WF_F32, WF_F32, WF_U64, WF_I64};
  const wf_tensor **fields[] = {&to->temperatures, &to->top_ks, &to->top_ps,
                                &to->min_ps,       &to->seeds,  &to->steps};
  view kept = without_axes(t->c->input, t->c->axes);
  for (int i = TEMPERATURES; i <= STEPS; i++) {
    operand *each = &t->arguments[i];
    if (!add_operand(t, each, "an option", types[i], dense_view(kept.rank, kept.shape), false))
      return false;
    *fields[i] = &each->tensor;
    for (int64_t k = 0; k < t->slices; k++) {
      o = options_of_slice(t, k);
      const number values[] = {
          real_number(o.temperature),    integer_number((uint64_t)o.top_k, true),
          real_number(o.top_p),          real_number(o.min_p),
          integer_number(o.seed, false), integer_number(o.step, false)};
      store_number(types[i], each->buffer->before + k * dtypes[types[i]].bytes, values[i]);
    }
  }
  return true;
}

static bool add_options(trial *t, wf_options *to) {
  const request *r = asked(t);
  *to = (wf_options){.where = t->c->where ? &t->where.tensor : NULL,
                     .bias = t->c->second ? &t->second.tensor : NULL,
                     .skip_nan = r->skip_nan,
                     .smallest = r->smallest,
                     .method = r->method};
  if (r->has_empty) to->empty = (wf_scalar){WF_F64, {.f64 = r->empty}};
  if (r->op == WF_SAMPLE) return add_sampling_options(t, to);
  if (r->op == WF_TOP_K) to->k = (wf_scalar){WF_I64, {.i64 = r->picks}};
  if (r->op == WF_QUANTILE && r->picks == 0) to->q = (wf_scalar){WF_F64, {.f64 = q_at(r, 0)}};
  if (r->op != WF_QUANTILE || r->picks == 0) return true;
  operand *qs = &t->arguments[QS];
  if (!add_operand(t, qs, "qs", WF_F64, DENSE(r->picks), false)) return false;
  for (int64_t pick = 0; pick < r->picks; pick++)
    store_float(WF_F64, qs->buffer->before + pick * 8, q_at(r, pick));
  to->qs = &qs->tensor;
  return true;
}

static bool add_outputs(trial *t, const wf_options *options) {
  const request *r = asked(t);
  wf_result_info info = {.size = sizeof info};
  if (!succeeded(t,
                 wf_query(t->device, r->op, &t->input.tensor, t->c->axes, r->dtype, options, &info),
                 "wf_query"))
    return false;
  view v = r->output == FORTRAN_ORDER ? fortran_view(info.rank, info.shape)
                                      : dense_view(info.rank, info.shape);
  if (r->output == REVERSED) v = reversed(v, WF_ALL_AXES);
  wf_axes axes = t->c->axes, picks = options->qs ? WF_AXIS(0) : 0;
  if (r->op == WF_TOP_K) picks = WF_AXIS(64 - __builtin_clzll(axes) - __builtin_popcountll(axes));
  for (int i = 0; i < info.output_count; i++) {
    operand *o = &t->outputs[i];
    wf_dtype dtype =
        r->op == WF_TOP_K && i == 1 && r->output == REVERSED ? WF_I32 : info.output_dtypes[i];
    if (!add_operand(t, o, "an output", dtype, v, true)) return false;
    o->kept = view_offsets(&o->view, ~picks);
    o->reduced = view_offsets(&o->view, picks);
    o->buffer->first_free = o->tensor.byte_offset - (size_t)(view_origin(&v) * dtypes[dtype].bytes);
    o->buffer->free_bytes = (size_t)(view_span(&v) * dtypes[dtype].bytes);
    t->pairs[0][i] = o->tensor;
  }
  return true;
}

static const unsigned char *result_at(const trial *t, int output, int64_t k, int64_t pick) {
  return t->outputs[output].buffer->after + byte_at(&t->outputs[output], k, pick);
}

static number result_of(const trial *t, int output, int64_t k, int64_t pick) {
  return load_number(t->outputs[output].tensor.dtype, result_at(t, output, k, pick));
}

static bool are_same(double a, double b) { return a == b || (isnan(a) && isnan(b)); }

static bool verify_top_k(trial *t, int64_t k, const candidate *sorted, int64_t count) {
  const request *r = asked(t);
  wf_dtype dtype = t->c->dtype, result = t->outputs->tensor.dtype;
  int bits = 8 * dtypes[dtype].bytes - (dtypes[dtype].kind == KIND_SIGNED);
  double missing = r->has_empty                        ? r->empty
                   : is_float(dtype)                   ? NAN
                   : dtype == WF_BOOL                  ? r->smallest
                   : r->smallest                       ? ldexp(1, bits) - 1
                   : dtypes[dtype].kind == KIND_SIGNED ? -ldexp(1, bits)
                                                       : 0;
  for (int64_t pick = 0; pick < r->picks; pick++) {
    int64_t index = (int64_t)result_of(t, 1, k, pick).bits,
            wanted = pick < count ? sorted[pick].index : -1;
    double value = pick < count ? sorted[pick].value.real : missing;
    bool has_bits =
        wanted < 0 || result != dtype || dtype == WF_BOOL ||
        memcmp(result_at(t, 0, k, pick), t->input.buffer->before + byte_at(&t->input, k, wanted),
               (size_t)dtypes[dtype].bytes) == 0;
    if (index != wanted || !has_bits ||
        !are_same(result_of(t, 0, k, pick).real,
                  is_float(result) ? round_to(result, value) : value))
      return fail(t, "pick %lld of slice %lld is %g at %lld, expected %g at %lld", (long long)pick,
                  (long long)k, result_of(t, 0, k, pick).real, (long long)index, value,
                  (long long)wanted);
  }
  return true;
}

static bool verify_quantiles(trial *t, int64_t k, const candidate *sorted, int64_t count) {
  const request *r = asked(t);
  wf_dtype result = t->outputs->tensor.dtype;
  for (int64_t pick = 0; pick < greater(r->picks, 1); pick++) {
    double scale = 0, q = q_at(r, pick), got = result_of(t, 0, k, pick).real;
    long double wanted = count > 0 ? quantile_of(sorted, count, t->c->dtype, q, r->method, &scale)
                         : r->has_empty && q >= 0 ? r->empty
                                                  : NAN;
    // Correctly rounded, but for the oracle's own error.
    long double slack = fmax(scale, fabs((double)wanted)) * 0x1p-52;
    bool is_near = got >= round_to(result, (double)(wanted - slack)) &&
                   got <= round_to(result, (double)(wanted + slack));
    if (!is_near && !are_same(got, round_to(result, (double)wanted)))
      return fail(t, "quantile %g of slice %lld is %.17g, expected %.17g", q, (long long)k, got,
                  (double)wanted);
  }
  return true;
}

static bool verify_token(trial *t, int64_t k, const candidate *sorted, int64_t count) {
  double log_probability;
  int64_t got = (int64_t)result_of(t, 0, k, 0).bits;
  int64_t wanted = token_of(sorted, count, t->length, t->c->dtype == WF_F64, options_of_slice(t, k),
                            &log_probability);
  if (got != wanted)
    return fail(t, "slice %lld draws %lld, expected %lld", (long long)k, (long long)got,
                (long long)wanted);
  if (!asked(t)->has_log_probability) return true;
  double found = result_of(t, 1, k, 0).real;
  // Rounding can move the edge of a nucleus by one token, which is no likelier than this one.
  double slack = 1e-4 + (asked(t)->top_p < 1 ? exp(log_probability) * (t->length > 1000) : 0);
  return are_same(found, log_probability) || fabs(found - log_probability) <= slack ||
         fail(t, "slice %lld has the log-probability %g, expected %g", (long long)k, found,
              log_probability);
}

static int64_t list_candidates(const trial *t, int64_t k, candidate *all) {
  int64_t count = 0;
  for (int64_t r = 0; r < t->length; r++) {
    number x = element_at(&t->input, k, r);
    if ((t->c->where && !element_at(&t->where, k, r).bits) || (asked(t)->skip_nan && isnan(x.real)))
      continue;
    if (t->c->second) x.real += element_at(&t->second, k, r).real;
    if (t->c->second && t->c->dtype != WF_F64)
      x.real = fabsf((float)x.real) < 0x1p-100f ? 0 : (float)x.real;
    all[count++] = (candidate){x, r};
  }
  sort_candidates(all, count, t->c->dtype, asked(t)->smallest);
  return count;
}

// On a workspace of exactly the plan's size, which holds anything.
static bool run_plan(trial *t) {
  wf_plan *plan;
  if (!succeeded(t, wf_plan_create(t->device, &t->input.tensor, t->c->axes, t->results, 1, &plan),
                 "wf_plan_create"))
    return false;
  size_t bytes = wf_plan_workspace_size(plan), results = t->outputs[0].buffer->free_bytes;
  if (t->outputs[1].buffer)
    results +=
        t->outputs[1].buffer->free_bytes / (size_t)dtypes[t->outputs[1].tensor.dtype].bytes * 8;
  size_t most = (size_t)(t->slices * t->length * dtypes[t->c->dtype].bytes) * 11 / 100 +
                results * (asked(t)->dtype ? 4 : 1) + (1 << 20);
  buffer *workspace = add_workspace(t, 16, bytes, 0xa5);
  wf_launch launch = {.workspace = workspace ? workspace->data : NULL,
                      .workspace_offset = 16,
                      .workspace_bytes = bytes};
  bool ok =
      workspace &&
      (bytes <= most || fail(t, "the workspace has %zu bytes, and may have %zu", bytes, most)) &&
      succeeded(t, wf_plan_run(plan, &t->input.tensor, t->results, &launch), "wf_plan_run") &&
      download(t);
  wf_plan_destroy(plan);
  return ok;
}

bool run_selection(trial *t) {
  const request *r = asked(t);
  t->slices = view_volume(&t->c->input, ~t->c->axes);
  t->length = view_volume(&t->c->input, t->c->axes);
  if (!add_inputs(t) || !add_options(t, t->options) || !add_outputs(t, t->options)) return false;
  t->results[t->count++] = (wf_result){r->op, t->pairs[0], t->options};
  if (!upload(t) || !run_plan(t)) return false;
  candidate *all = allocate_zeros((size_t)t->length + 1, sizeof *all);
  bool ok = true;
  for (int64_t k = 0; k < t->slices && ok; k++)
    ok = (r->op == WF_TOP_K    ? verify_top_k
          : r->op == WF_SAMPLE ? verify_token
                               : verify_quantiles)(t, k, all, list_candidates(t, k, all));
  free(all);
  return ok && nothing_else_written(t);
}
