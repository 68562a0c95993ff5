#include "check/case.h"

#include <stdio.h>

static const char *const filling_names[] = {
    "",         "ties",        "special",    "offset",      "constant",
    "huge",     "tiny",        "subnormal",  "cancelling",  "halfway",
    "outlier",  "ascending",   "descending", "every-value", "result-ties",
    "any-size", "mixed-sizes", "any-offset", "anything"};
static const char *const layout_names[] = {"",          "c",          "fortran",      "stepped",
                                           "reversed",  "misaligned", "per-position", "per-slice",
                                           "one-value", "keepdims",   "in-place"};
static const char *const segmenting_names[] = {
    "",          "short", "medium",     "long",        "power-law", "one-huge", "inner",
    "all-empty", "none",  "decreasing", "overrunning", "negative",  "padded"};
static const char *const keying_names[] = {"", "keys", "any-keys", "grouping"};
static const char *const route_names[] = {"", "plan", "repeats", "states"};

bool has_request(const check_case *c, bool (*is_wanted)(wf_op)) {
  for (int i = 0; i < request_count(c); i++)
    if (is_wanted(c->requests[i].op)) return true;
  return false;
}

int request_count(const check_case *c) {
  int count = 0;
  while (count < MAX_REQUESTS && c->requests[count].op) count++;
  return count;
}

bool fails_over_nothing(const request *r) {
  if (r->has_empty) return false;
  return is_arg(r->op) ||
         ((r->op == WF_MIN || r->op == WF_MAX || r->op == WF_ABSMIN) && !r->has_initial);
}

wf_dtype result_dtype(const request *r, wf_dtype input) {
  return r->dtype ? r->dtype
                  : default_result(r->weighted && r->op == WF_SUM ? WF_MEAN : r->op, input);
}

bool needs_f64(const check_case *c) {
  bool needed = is_double(c->dtype) || is_double(c->second_dtype);
  for (int i = 0; i < request_count(c); i++)
    needed |= is_double(result_dtype(&c->requests[i], c->dtype));
  return needed;
}

static void name_request(char *name, const request *r) {
  append(name, NAME_BYTES, "%s", wf_op_name(r->op));
  if (r->dtype) append(name, NAME_BYTES, ".to=%s", wf_dtype_name(r->dtype));
  if (r->exact) append(name, NAME_BYTES, ".exact");
  if (r->skip_nan) append(name, NAME_BYTES, ".skip_nan");
  if (r->weighted) append(name, NAME_BYTES, ".weighted");
  if (r->last) append(name, NAME_BYTES, ".last");
  if (r->unmasked) append(name, NAME_BYTES, ".unmasked");
  if (r->has_initial) append(name, NAME_BYTES, ".initial=%g", r->initial);
  if (r->has_empty) append(name, NAME_BYTES, ".empty=%g", r->empty);
  if (r->correction != 0) append(name, NAME_BYTES, ".correction=%g", r->correction);
  if (r->ord != 0) append(name, NAME_BYTES, ".ord=%g", r->ord);
  if (r->scale != 0) append(name, NAME_BYTES, ".scale=%g", r->scale);
  if (r->softcap != 0) append(name, NAME_BYTES, ".softcap=%g", r->softcap);
  if (r->has_sink) append(name, NAME_BYTES, ".sink=%g", r->sink);
  if (r->bias_scale != 0) append(name, NAME_BYTES, ".bias_scale=%g", r->bias_scale);
  if (r->smoothing != 0) append(name, NAME_BYTES, ".smoothing=%g", r->smoothing);
  if (r->has_eps) append(name, NAME_BYTES, ".eps=%g", r->eps);
  if (r->weight_offset != 0) append(name, NAME_BYTES, ".offset=%g", r->weight_offset);
  if (r->picks) append(name, NAME_BYTES, ".%lld", (long long)r->picks);
  if (r->method) append(name, NAME_BYTES, ".method=%d", r->method);
  if (r->smallest) append(name, NAME_BYTES, ".smallest");
  if (r->op == WF_SAMPLE)
    append(name, NAME_BYTES, ".t=%g.p=%g.min=%g", r->temperature, r->top_p, r->min_p);
  if (r->per_slice) append(name, NAME_BYTES, ".each");
  if (r->has_log_probability) append(name, NAME_BYTES, ".log_prob");
  if (r->ignores_one) append(name, NAME_BYTES, ".ignore=1");
  if (r->output) append(name, NAME_BYTES, ".out=%s", layout_names[r->output]);
}

// A reduced axis has an r before its length: 3xr100.
static void name_geometry(char *name, const view *v, wf_axes axes) {
  append(name, NAME_BYTES, v->rank ? "/" : "/scalar");
  for (int axis = 0; axis < v->rank; axis++)
    append(name, NAME_BYTES, "%s%s%lld", axis ? "x" : "", has_axis(axes, axis) ? "r" : "",
           (long long)v->shape[axis]);
  if (!is_dense(v)) {
    append(name, NAME_BYTES, "/strides=");
    append_list(name, NAME_BYTES, v->strides, v->rank, ":");
  }
  if (v->misalignment) append(name, NAME_BYTES, "/misaligned=%d", v->misalignment);
}

void name_case(check_case *c, const char *group) {
  char name[NAME_BYTES] = "";
  append(name, NAME_BYTES, "%s/%s", group, c->name);
  if (request_count(c) > 0) {
    for (int i = 0; i < request_count(c); i++) {
      if (i) append(name, NAME_BYTES, "+");
      name_request(name, &c->requests[i]);
    }
    append(name, NAME_BYTES, "/%s", wf_dtype_name(c->dtype));
    name_geometry(name, &c->input, c->axes);
  }
  if (c->fill) append(name, NAME_BYTES, "/%s", filling_names[c->fill]);
  if (c->where) append(name, NAME_BYTES, "/where=%s", layout_names[c->where]);
  if (c->scales) append(name, NAME_BYTES, "/scales=%s", layout_names[c->scales]);
  if (c->sinks) append(name, NAME_BYTES, "/sinks=%s", layout_names[c->sinks]);
  if (c->bias_scales) append(name, NAME_BYTES, "/bias_scales=%s", layout_names[c->bias_scales]);
  if (c->second)
    append(name, NAME_BYTES, "/%s=%s", has_request(c, takes_second) ? "second" : "bias",
           layout_names[c->second]);
  if (c->second_dtype) append(name, NAME_BYTES, ":%s", wf_dtype_name(c->second_dtype));
  if (c->segments)
    append(name, NAME_BYTES, "/offsets=%s:%s", segmenting_names[c->segments],
           wf_dtype_name(c->offsets_dtype));
  if (c->keying) append(name, NAME_BYTES, "/%s", keying_names[c->keying]);
  if (c->scan)
    append(name, NAME_BYTES, "/scan%s%s", c->scan & SCAN_EXCLUSIVE ? ".exclusive" : "",
           c->scan & SCAN_REVERSE ? ".reverse" : "");
  if (c->route) append(name, NAME_BYTES, "/%s", route_names[c->route]);
  if (c->refused) append(name, NAME_BYTES, "/refused");
  snprintf(c->name, NAME_BYTES, "%s", name);
}
