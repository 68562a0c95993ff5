// Fuzzes the checks and the planners with calls that are mostly, but not quite, well formed.
#include "null_device.h"

typedef struct {
  const uint8_t *at, *end;
  int tensor_count;
  struct {
    wf_tensor tensor;
    int64_t shape[WF_MAX_RANK], strides[WF_MAX_RANK];
  } tensors[32];
} source;

static unsigned byte(source *s) { return s->at < s->end ? *s->at++ : 0; }
static bool rarely(source *s) { return byte(s) >= 224; }

// Small, or near a power of two.
static int64_t number(source *s) {
  unsigned kind = byte(s);
  if (kind < 160) return kind % 40;
  uint64_t value = ((uint64_t)1 << byte(s) % 64) + kind % 3 - 1;
  return (int64_t)(kind >= 240 ? 0 - value : value);
}

static double real(source *s) {
  uint64_t bits = (uint64_t)byte(s) << 56;
  bits |= (uint64_t)byte(s) << 48;
  double value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

static wf_tensor *tensor(source *s, wf_dtype dtype, int rank, const int64_t *like) {
  uint64_t place = (uint64_t)++s->tensor_count << 52;
  wf_tensor *t = &s->tensors[s->tensor_count].tensor;
  int64_t *shape = s->tensors[s->tensor_count].shape,
          *strides = s->tensors[s->tensor_count].strides;
  *t = (wf_tensor){s, place, rarely(s) ? (wf_dtype)(byte(s) % 17) : dtype, rank, shape, NULL};
  if (rarely(s)) t->rank = (int)(byte(s) % (WF_MAX_RANK + 3)) - 1;
  if (rarely(s)) t->byte_offset = ((uint64_t)1 << 52) + (uint64_t)number(s);
  if (rarely(s)) t->strides = strides;
  for (int i = 0; i < t->rank && i < WF_MAX_RANK; i++) {
    shape[i] = like && i < rank && !rarely(s) ? like[i] : i < 6 || rarely(s) ? number(s) : 1;
    strides[i] = t->strides ? number(s) : 0;
  }
  return t;
}

static wf_options options(source *s, const wf_tensor *x) {
  wf_options o = {0};
  int rank = x->rank < 0 || x->rank > WF_MAX_RANK ? 0 : x->rank;
  for (unsigned count = byte(s) % 4; count > 0; count--) switch (byte(s) % 28) {
    case 0: o.where = tensor(s, WF_BOOL, rank, x->shape); break;
    case 1: o.bias = tensor(s, WF_F32, rank, x->shape); break;
    case 2: o.second = tensor(s, WF_F32, rank, x->shape); break;
    case 3: o.scales = tensor(s, WF_F32, 0, NULL); break;
    case 4: o.offsets = tensor(s, WF_I64, 1, NULL); break;
    case 5: o.skip_nan = true; break;
    case 6: o.exact = true; break;
    case 7: o.last = true; break;
    case 8: o.initial = (wf_scalar){byte(s) % 16, .as.c128 = {real(s), real(s)}}; break;
    case 9: o.correction = real(s); break;
    case 10: o.ord = real(s); break;
    case 11: o.empty = (wf_scalar){byte(s) % 16, .as.c128 = {real(s), real(s)}}; break;
    case 12: o.softcap = real(s); break;
    case 13: o.label_smoothing = real(s); break;
    case 14: o.ignore_index = (wf_scalar){byte(s) % 16, .as.i64 = number(s)}; break;
    case 15: o.q_logits = tensor(s, WF_F32, rank, x->shape); break;
    case 16: o.labels = tensor(s, WF_I64, rank ? byte(s) % rank : 0, x->shape); break;
    case 17: o.result_gradient = tensor(s, WF_F32, rank ? byte(s) % rank : 0, x->shape); break;
    case 18: o.eps = (wf_scalar){byte(s) % 16, .as.c128 = {real(s), real(s)}}; break;
    case 19: o.weight_offset = real(s); break;
    case 20: o.weight = tensor(s, WF_F32, rank, x->shape); break;
    case 21: o.residual = tensor(s, byte(s) % 18, rank, x->shape); break;
    case 22: o.weights = tensor(s, byte(s) % 18, rank, x->shape); break;
    case 23: o.sink = (wf_scalar){byte(s) % 16, .as.c128 = {real(s), real(s)}}; break;
    case 24: o.bias_scale = (wf_scalar){byte(s) % 16, .as.c128 = {real(s), real(s)}}; break;
    case 25: o.sinks = tensor(s, WF_F32, rank ? byte(s) % rank : 0, x->shape); break;
    case 26: o.bias_scales = tensor(s, WF_F32, rank ? byte(s) % rank : 0, x->shape); break;
    default: o.scale = real(s); break;
    }
  return o;
}

static void try_states(source *s, const wf_tensor *x, wf_axes axes, const wf_result *result,
                       const wf_result_info *info) {
  int64_t bytes = (int64_t)info->payload_bytes, start[WF_MAX_RANK], whole[WF_MAX_RANK];
  for (int i = 0; i < x->rank; i++) {
    start[i] = number(s);
    whole[i] = (int64_t)((uint64_t)x->shape[i] + (uint64_t)number(s));
  }
  wf_shard shard = {start, rarely(s) ? NULL : whole};
  wf_state states[2];
  for (int i = 0; i < 2; i++) {
    const wf_tensor *payload = tensor(s, WF_U8, 1, &bytes);
    states[i].payload = payload->data;
    states[i].payload_offset = payload->byte_offset;
    states[i].payload_bytes = (uint64_t)(rarely(s) ? number(s) : bytes);
    if (wf_partial(null_device(), result->op, x, axes, 0, result->options, i ? &shard : NULL,
                   &states[i], NULL))
      return;
    REQUIRE(wf_state_query(&states[i], NULL, NULL) == WF_OK);
  }
  wf_merge(null_device(), states, 2, result->options, states, NULL);
  wf_finish(null_device(), states, result->options, result->output, NULL);
}

static unsigned operation_count(void) {
  unsigned count = 0;
  while (wf_op_name(count + 1)) count++;
  return count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  source s = {.at = data, .end = data + size};
  wf_dtype dtype = byte(&s) % 16;
  const wf_tensor *x = tensor(&s, dtype, (int)(byte(&s) % 5), NULL);
  wf_axes axes = rarely(&s) ? (wf_axes)number(&s) : byte(&s) % 16;
  int count = 1 + (int)(byte(&s) % 3);
  wf_options all_options[3];
  wf_tensor outputs[3][2];
  wf_result results[3];
  for (int i = 0; i < count; i++) {
    wf_op op = byte(&s) % (operation_count() + 2);
    all_options[i] = options(&s, x);
    wf_result_info info = {0};
    bool known = wf_query(null_device(), op, x, axes, WF_NO_DTYPE, &all_options[i], &info) == WF_OK;
    outputs[i][0] = *tensor(&s, info.dtype, info.rank, info.shape);
    if (all_options[i].residual)
      outputs[i][1] = *tensor(&s, info.output_dtypes[1], info.rank, info.shape);
    results[i] = (wf_result){op, outputs[i], &all_options[i]};
    if (known && rarely(&s)) try_states(&s, x, axes, &results[i], &info);
  }

  // A call that runs must also plan.
  wf_status status = wf_reduce_many(null_device(), x, axes, results, count, NULL);
  REQUIRE(status == WF_OK || status == WF_INVALID || status == WF_UNSUPPORTED);
  wf_plan *plan = NULL;
  REQUIRE(wf_plan_create(null_device(), x, axes, results, count, &plan) == WF_OK ||
          status != WF_OK);
  wf_plan_destroy(plan);
  return 0;
}
