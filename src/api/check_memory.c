#include "api/check_memory.h"

#include <inttypes.h>

#include "api/device.h"
#include "base/error.h"

// Within its buffer, where `data` is a handle.
static uint64_t address_of(const wf_device *device, const wf_tensor *tensor) {
  return (device->memory.has_addresses ? (uintptr_t)tensor->data : 0) + tensor->byte_offset;
}

bool wf_address_is_valid(const wf_device *device, const wf_tensor *tensor, wf_extent extent,
                         unsigned misaligned) {
  uint64_t address = address_of(device, tensor);
  return tensor->data && !(address & misaligned) && address >= (uint64_t)-extent.low &&
         address <= UINT64_MAX - (uint64_t)extent.high &&
         (!device->memory.size_of ||
          address + (uint64_t)extent.high <= device->memory.size_of(tensor->data));
}

static wf_status refuse_address(const wf_device *device, const wf_call *call, const wf_slot *slot) {
  const wf_tensor *tensor = wf_tensor_of(call, slot->result, slot->role);
  wf_phrase name = wf_role_phrase(call, slot->result, slot->role);
  uint64_t address = address_of(device, tensor);
  if (!tensor->data)
    return wf_fail(WF_INVALID, "%s is not empty, but its data is NULL", name.chars);
  if (address & slot->misaligned)
    return wf_fail(WF_INVALID, "%s starts at %#" PRIx64 ", but must be aligned to %u bytes",
                   name.chars, address, slot->misaligned + 1);
  if (device->memory.size_of)
    return wf_fail(WF_INVALID,
                   "%s starts at byte %" PRIu64 ", from where it leaves its buffer of %" PRIu64
                   " bytes",
                   name.chars, address, device->memory.size_of(tensor->data));
  return wf_fail(WF_INVALID, "%s starts at %#" PRIx64 ", from where its strides lead out of memory",
                 name.chars, address);
}

bool wf_tensors_overlap(const wf_device *device, const wf_tensor *a, wf_extent a_extent,
                        const wf_tensor *b, wf_extent b_extent) {
  if (!device->memory.has_addresses && a->data != b->data) return false;
  uint64_t a_at = address_of(device, a), b_at = address_of(device, b);
  return a_at + (uint64_t)a_extent.low < b_at + (uint64_t)b_extent.high &&
         b_at + (uint64_t)b_extent.low < a_at + (uint64_t)a_extent.high &&
         wf_views_overlap(a, b, (int64_t)(b_at - a_at));
}

static bool may_overwrite(const wf_call *call, int role) {
  wf_op op = call->results[0].op;
  const wf_options *options = wf_options_of(&call->results[0]);
  if (role == WF_ROLE_INPUT)
    return wf_ops[op]->in_place ||
           wf_given_options(options, wf_options_size(call, options)) & WF_OPT(SCAN);
  const wf_tensor_use *use =
      role < WF_ROLE_STATES ? wf_op_tensor(op, (wf_option)(role - WF_ROLE_OPTION)) : NULL;
  return use && use->overwritable;
}

static wf_status check_in_place(const wf_device *device, const wf_call *call,
                                const wf_slot *written, const wf_slot *other) {
  const wf_tensor *output = wf_tensor_of(call, written->result, written->role);
  const wf_tensor *input = wf_tensor_of(call, other->result, other->role);
  bool same_start = address_of(device, output) == address_of(device, input);
  if (wf_phase_of(call) == WF_PHASE_MERGE && other->role == WF_ROLE_STATES && same_start)
    return WF_OK;
  bool allowed =
      call->count == 1 && written->role >= WF_ROLE_OUTPUT && may_overwrite(call, other->role);
  if (allowed && same_start && wf_views_are_alike(output, input)) return WF_OK;
  return wf_fail(WF_INVALID, "%s overlaps %s%s",
                 wf_role_phrase(call, written->result, written->role).chars,
                 wf_role_phrase(call, other->result, other->role).chars,
                 allowed ? "; to run in place, give the same address, dtype and strides" : "");
}

static int64_t offset_at(const wf_tensor *offsets, int64_t stride, int64_t i) {
  const void *first = (const char *)offsets->data + offsets->byte_offset;
  return offsets->dtype == WF_I64 ? ((const int64_t *)first)[i * stride]
                                  : ((const int32_t *)first)[i * stride];
}

enum { BATCH = 64 };

// Whether the BATCH offsets that follow a sound one never fall. It has no branch, to be vectorised.
static bool batch_rises(const wf_tensor *offsets, int64_t first) {
  const void *data = (const char *)offsets->data + offsets->byte_offset;
  const uint64_t *wide = (const uint64_t *)data + (offsets->dtype == WF_I64 ? first : 0);
  const uint32_t *narrow = (const uint32_t *)data + first;
  uint64_t wide_signs = 0;
  uint32_t narrow_signs = 0;
  if (offsets->dtype == WF_I64)
    for (int i = 0; i < BATCH; i++) wide_signs |= wide[i + 1] | (wide[i + 1] - wide[i]);
  else
    for (int i = 0; i < BATCH; i++) narrow_signs |= narrow[i + 1] | (narrow[i + 1] - narrow[i]);
  return !(wide_signs >> 63) && !(narrow_signs >> 31);
}

static wf_status check_offset_values(const wf_tensor *offsets, int64_t length) {
  int64_t stride, previous = 0;
  wf_view_strides(offsets, &stride);
  for (int64_t i = 0; i < offsets->shape[0]; i++) {
    for (; stride == 1 && i > 0 && i + BATCH < offsets->shape[0] && batch_rises(offsets, i - 1) &&
           offset_at(offsets, 1, i + BATCH - 1) <= length;
         i += BATCH)
      previous = offset_at(offsets, 1, i + BATCH - 1);
    int64_t offset = offset_at(offsets, stride, i);
    if (offset < previous || offset > length)
      return wf_fail(WF_INVALID,
                     "offsets[%" PRId64 "] is %" PRId64 ", but must be from %" PRId64 " to %" PRId64
                     ": offsets neither decrease nor overrun the axis",
                     i, offset, previous, length);
    previous = offset;
  }
  return WF_OK;
}

static wf_status check_grouping_values(const wf_tensor *grouping, int64_t length) {
  int64_t stride, previous = 0;
  wf_view_strides(grouping, &stride);
  bool is_sound = true;
  for (int64_t i = length; i < 2 * length; i++)
    is_sound &= (uint64_t)offset_at(grouping, stride, i) < (uint64_t)length;
  for (int64_t i = 2 * length; i < grouping->shape[0]; previous = offset_at(grouping, stride, i++))
    is_sound &= offset_at(grouping, stride, i) >= previous;
  if (is_sound && previous <= length) return WF_OK;
  return wf_fail(WF_INVALID,
                 "grouping is not what that operation makes for this axis and count of groups");
}

static const wf_tensor *tensor_in(const wf_call *call, const wf_slot *slot) {
  return wf_tensor_of(call, slot->result, slot->role);
}

wf_status wf_check_memory(const wf_plan *plan, const wf_call *call) {
  const wf_device *device = plan->device;
  const wf_slot *slots = plan->slots;
  for (int i = 0; i < plan->slot_count; i++) {
    const wf_tensor *tensor = tensor_in(call, &slots[i]);
    if (!wf_address_is_valid(device, tensor, slots[i].extent, slots[i].misaligned))
      return refuse_address(device, call, &slots[i]);
    for (int other = 0; i >= plan->first_output_slot && other < i; other++)
      if (wf_tensors_overlap(device, tensor, slots[i].extent, tensor_in(call, &slots[other]),
                             slots[other].extent))
        WF_TRY(check_in_place(device, call, &slots[i], &slots[other]));
  }
  if (!plan->has_offsets || plan->backend != &wf_cpu_backend) return WF_OK;
  int64_t length = wf_reduced_volume(call->input, call->axes);
  for (const wf_slot *slot = slots; slot < slots + plan->slot_count; slot++) {
    if (slot->role == WF_ROLE_OPTION + WF_OPT_OFFSETS)
      WF_TRY(check_offset_values(tensor_in(call, slot), length));
    if (slot->role == WF_ROLE_OPTION + WF_OPT_GROUPING)
      WF_TRY(check_grouping_values(tensor_in(call, slot), length));
  }
  return WF_OK;
}
