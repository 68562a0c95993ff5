#include "api/check_tensor.h"

#include <inttypes.h>
#include <stdio.h>

#include "api/device.h"
#include "base/error.h"
#include "plan/view.h"

wf_phrase wf_shape_phrase(int rank, const int64_t *shape) {
  wf_phrase phrase = {"("};
  size_t length = 1;
  int shown = 0;
  for (; shown < rank && length + 32 < sizeof phrase.chars; shown++)
    length +=
        (size_t)snprintf(phrase.chars + length, 32, "%s%" PRId64, shown ? ", " : "", shape[shown]);
  snprintf(phrase.chars + length, sizeof phrase.chars - length, "%s)",
           shown < rank ? ", ..."
           : rank == 1  ? ","
                        : "");
  return phrase;
}

wf_status wf_check_shape(const char *name, int rank, const int64_t *shape) {
  if (rank < 0 || rank > WF_MAX_RANK)
    return wf_fail(WF_INVALID, "%s has rank %d; a rank is from 0 to %d", name, rank, WF_MAX_RANK);
  if (rank > 0 && !shape)
    return wf_fail(WF_INVALID, "%s has rank %d, but its shape is NULL", name, rank);
  int64_t elements = 1;
  for (int i = 0; i < rank; i++) {
    if (shape[i] < 0)
      return wf_fail(WF_INVALID, "%s has length %" PRId64 " on axis %d; a length is 0 or more",
                     name, shape[i], i);
    if (shape[i] > WF_MAX_ELEMENTS / elements)
      return wf_fail(WF_INVALID, "%s has shape %s, which is past the limit of 2^44 elements", name,
                     wf_shape_phrase(rank, shape).chars);
    if (shape[i] > 0) elements *= shape[i];
  }
  return WF_OK;
}

static wf_status check_span(const char *name, const wf_tensor *tensor) {
  int64_t strides[WF_MAX_RANK], room = WF_MAX_SPAN / (int64_t)wf_dtype_size(tensor->dtype) - 1;
  wf_view_strides(tensor, strides);
  for (int i = 0; i < tensor->rank; i++) {
    if (strides[i] == 0) continue;
    int64_t steps = tensor->shape[i] - 1, most = room / steps;
    if (strides[i] > most || strides[i] < -most)
      return wf_fail(WF_INVALID,
                     "%s has strides %s, which overflow: a tensor spans 2^60 bytes at most", name,
                     wf_shape_phrase(tensor->rank, strides).chars);
    room -= (strides[i] < 0 ? -strides[i] : strides[i]) * steps;
  }
  return WF_OK;
}

wf_status wf_check_tensor(const char *name, const wf_tensor *tensor, wf_dtypes dtypes) {
  if (!tensor) return wf_fail(WF_INVALID, "%s is NULL", name);
  if (!wf_dtype_in(tensor->dtype, dtypes))
    return wf_fail(WF_INVALID, "%s has dtype %s, but must be %s", name,
                   wf_dtype_phrase(tensor->dtype).chars, wf_dtypes_phrase(dtypes).chars);
  WF_TRY(wf_check_shape(name, tensor->rank, tensor->shape));
  return check_span(name, tensor);
}

wf_status wf_check_broadcast(const char *name, const wf_tensor *tensor, int rank,
                             const int64_t *shape) {
  bool fits = tensor->rank <= rank;
  for (int i = 0; fits && i < tensor->rank; i++)
    fits = tensor->shape[i] == 1 || tensor->shape[i] == shape[rank - tensor->rank + i];
  if (fits) return WF_OK;
  return wf_fail(WF_INVALID, "%s has shape %s, which does not broadcast to %s", name,
                 wf_shape_phrase(tensor->rank, tensor->shape).chars,
                 wf_shape_phrase(rank, shape).chars);
}

wf_status wf_check_per_slice(wf_option option, const wf_tensor *tensor, const wf_shape *slices) {
  wf_shape shape = wf_skipped_axes(option, tensor, slices) ? wf_squeeze(slices) : *slices;
  return wf_check_broadcast(wf_option_rows[option].name, tensor, shape.rank, shape.at);
}

wf_status wf_check_written(const char *name, const wf_tensor *output, const wf_shape *shape) {
  wf_shape squeezed = wf_squeeze(shape);
  if (!wf_has_shape(shape, output->rank, output->shape) &&
      !wf_has_shape(&squeezed, output->rank, output->shape))
    return wf_fail(WF_INVALID, "%s has shape %s, but must have %s%s%s", name,
                   wf_shape_phrase(output->rank, output->shape).chars,
                   wf_shape_phrase(squeezed.rank, squeezed.at).chars, shape->dropped ? " or " : "",
                   shape->dropped ? wf_shape_phrase(shape->rank, shape->at).chars : "");
  return wf_check_distinct(name, output);
}

wf_status wf_check_distinct(const char *name, const wf_tensor *output) {
  if (!wf_view_overlaps_itself(output)) return WF_OK;
  return wf_fail(WF_INVALID, "%s overlaps itself, with shape %s and strides %s", name,
                 wf_shape_phrase(output->rank, output->shape).chars,
                 wf_shape_phrase(output->rank, output->strides).chars);
}

wf_status wf_check_payload(const char *name, const wf_tensor *payload, const wf_shape *slices,
                           int state_bytes) {
  int64_t count = wf_shape_volume(slices);
  if (payload->shape[0] == count * state_bytes) return WF_OK;
  return wf_fail(WF_INVALID,
                 "%s has %" PRIu64 " bytes, but must hold %" PRId64 " states of %d bytes", name,
                 (uint64_t)payload->shape[0], count, state_bytes);
}

wf_status wf_check_device_has(const wf_device *device, const char *name, wf_dtype dtype) {
  if (device->has_f64 || !wf_needs_f64(dtype)) return WF_OK;
  return wf_fail(WF_UNSUPPORTED, "%s is %s, but device %s has no f64; use %s", name,
                 wf_dtype_name(dtype), device->name, dtype == WF_F64 ? "f32" : "c64");
}
