#include "bands.h"

#include <stdlib.h>

#include "by_states.h"
#include "support.h"

#define DEFAULT_TILE_BYTES (256 << 20)
#define SMALL_STATES_BYTES (16 << 10)

// In positions: the size of a band that is asked for, and the most that memory allows.
typedef struct budget {
  int64_t wanted, most;
} budget;

// A band gets a quarter of the memory, and each of its tensors may be held twice.
static budget budget_of(const job *j, const call *whole) {
  int64_t bytes = 0;
  for (int i = 0; i < j->input_count; i++) bytes += j->inputs[i].array.element_bytes;
  for (int i = 0; i < j->count; i++) bytes += (int64_t)wf_dtype_size(whole->infos[i].dtype);
  int64_t memory = memory_limit();
  if (j->info.memory_bytes) memory = lesser(memory, (int64_t)j->info.memory_bytes);
  int64_t most = memory / 4 / greater(2 * bytes, 1);
  int64_t tile_bytes = j->tile_bytes ? j->tile_bytes : DEFAULT_TILE_BYTES;
  int64_t wanted = lesser(most, tile_bytes / j->inputs[0].array.element_bytes);
  return (budget){wanted, j->tile_bytes ? wanted : most};
}

static int64_t band_volume(const banding *b, wf_axes axes) {
  int64_t volume = 1;
  for (int axis = 0; axis < b->input.rank; axis++)
    if (has_axis(axes, axis)) volume *= b->step[axis];
  return volume;
}

// Lengthens the steps from the innermost axis outward. Cutting an axis inside one that is long
// already would scatter a band over the file, so only a lack of memory does that.
static void grow(banding *b, budget room) {
  int outermost_long = -1;
  for (int n = 0; n < b->input.rank; n++)
    if (b->step[inner_axis(&b->input, n)] > 1) outermost_long = n;
  for (int n = 0; n < b->input.rank; n++) {
    int axis = inner_axis(&b->input, n);
    int64_t fitting =
        (n < outermost_long ? room.most : room.wanted) / band_volume(b, ~WF_AXIS(axis));
    b->step[axis] = greater(b->step[axis], lesser(fitting, b->input.shape[axis]));
    if (b->step[axis] < b->input.shape[axis]) return;
  }
}

static bool cuts_slices(const banding *b) {
  for (int axis = 0; axis < b->input.rank; axis++)
    if (has_axis(b->axes, axis) && b->step[axis] < b->input.shape[axis]) return true;
  return false;
}

static bool states_suit(const job *j, const call *whole, const banding *b) {
  int64_t bytes = largest_state_bytes(j, whole) * band_volume(b, ~b->axes);
  int64_t band_bytes = band_volume(b, WF_ALL_AXES) * j->inputs[0].array.element_bytes;
  return bytes > 0 && bytes <= greater(band_bytes / 16, SMALL_STATES_BYTES);
}

// The library sees only one band's offsets at a time, so all are checked here.
static int64_t longest_segment(array *offsets, int64_t length) {
  int64_t longest = 1, before = 0;
  for (int64_t i = 0; i < offsets->layout.shape[0]; i++) {
    int64_t offset = integer_at(offsets, i);
    if (offset < before || offset > length)
      die("offsets[%lld] is %lld, but offsets must not decrease, and must lie from 0 to %lld",
          (long long)i, (long long)offset, (long long)length);
    if (i > 0) longest = greater(longest, offset - before);
    before = offset;
  }
  return longest;
}

// Each band takes as many whole segments as fit its step, and the positions outside all segments.
static int64_t deal_segments(banding *b, array *offsets) {
  int axis = b->cut_axis;
  int64_t step = b->step[axis], length = b->input.shape[axis], segments = b->slices.shape[axis];
  int64_t count = 0;
  for (cut at = {0, 0};; count++) {
    if ((count & (count - 1)) == 0) b->cuts = reallocate(b->cuts, 2 * (size_t)count + 1, sizeof at);
    b->cuts[count] = at;
    if (at.position == length && at.segment == segments) return count;
    int64_t last = lesser(at.segment + step, segments);
    at.position = lesser(at.position + step, length);
    while (at.segment < last && integer_at(offsets, at.segment + 1) <= at.position) at.segment++;
    if (at.segment < segments) at.position = lesser(at.position, integer_at(offsets, at.segment));
  }
}

static void choose_steps(job *j, const call *whole, array *offsets, banding *b) {
  budget room = budget_of(j, whole);
  bool fits = j->statistic_count || box_volume(&b->input, &whole->band.positions) <= room.wanted;
  for (int axis = 0; axis < b->input.rank; axis++) b->step[axis] = fits ? b->input.shape[axis] : 1;
  if (fits) return;
  grow(b, room);
  if (!cuts_slices(b) ||
      (!offsets && !j->options.scan && !j->options.groups.dtype && states_suit(j, whole, b)))
    return;
  for (int axis = 0; axis < b->input.rank; axis++) {
    int64_t length = b->input.shape[axis];
    b->step[axis] = !has_axis(b->axes, axis) ? 1
                    : offsets                ? longest_segment(offsets, length)
                                             : length;
  }
  grow(b, room);
}

void choose_bands(job *j, const call *whole, banding *b) {
  array *offsets = option_array(j, OPTION(offsets));
  *b = (banding){1, 1, *input_layout(j), slices_layout(j), j->axes, .cut_axis = -1};
  choose_steps(j, whole, offsets, b);
  for (int axis = 0; axis < b->input.rank; axis++) {
    int64_t length = b->input.shape[axis];
    bool is_reduced = has_axis(b->axes, axis);
    b->count[axis] = b->step[axis] < length ? (length - 1) / b->step[axis] + 1 : 1;
    if (is_reduced && offsets && b->count[axis] > 1) {
      b->cut_axis = axis;
      b->count[axis] = deal_segments(b, offsets);
    }
    *(is_reduced && !offsets ? &b->parts : &b->groups) *= b->count[axis];
  }
}

band band_at(const banding *b, int64_t group, int64_t part) {
  band found = {whole_box(&b->input), whole_box(&b->slices)};
  for (int n = 0; n < b->input.rank; n++) {
    int axis = inner_axis(&b->input, n);
    bool splits_slices = has_axis(b->axes, axis) && axis != b->cut_axis;
    int64_t *index = splits_slices ? &part : &group, i = *index % b->count[axis];
    *index /= b->count[axis];
    int64_t start = i * b->step[axis], end = lesser(start + b->step[axis], b->input.shape[axis]);
    cut from = {start, start}, to = {end, end};
    if (axis == b->cut_axis) {
      from = b->cuts[i];
      to = b->cuts[i + 1];
    }
    found.positions.start[axis] = from.position;
    found.positions.shape[axis] = to.position - from.position;
    if (splits_slices) continue;
    found.slices.start[axis] = from.segment;
    found.slices.shape[axis] = to.segment - from.segment;
  }
  return found;
}
