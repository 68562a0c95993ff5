// Reads a slice's elements and arguments, and writes its results.
#include <string.h>

#include "cpu/select/selection.h"
#include "fold/convert.h"

char *wf_cpu_element_at(const wf_cpu_slice *slice, wf_operand operand, int64_t position) {
  const wf_problem *problem = &slice->plan->problem;
  int64_t offset = slice->offset[operand];
  const wf_axis *axis = problem->reduced;
  for (; axis + 1 < problem->reduced + problem->reduced_rank; position /= axis++->length)
    offset += position % axis->length * axis->stride[operand];
  offset += position * axis->stride[operand];
  return slice->run->data[operand] + offset * slice->plan->size[operand];
}

WF_FN void copy_sized(char *to, const char *from, ptrdiff_t step, int64_t count, size_t size) {
  for (int64_t i = 0; i < count; i++) memcpy(to + (size_t)i * size, from + i * step, size);
}

static inline void copy_line(char *to, const char *from, int64_t stride, int64_t count, int size) {
  switch (size) {
  case 1: copy_sized(to, from, stride, count, 1); break;
  case 2: copy_sized(to, from, stride * 2, count, 2); break;
  case 4: copy_sized(to, from, stride * 4, count, 4); break;
  default: copy_sized(to, from, stride * 8, count, 8);
  }
}

static const void *side_by_side(const wf_cpu_slice *slice, wf_operand operand, int64_t first,
                                int count, char *room) {
  const wf_axis *line = slice->plan->problem.reduced;
  int size = slice->plan->size[operand];
  if (operand == WF_OPERAND_X && slice->staged) return slice->staged + first * size;
  bool is_one_line =
      slice->plan->problem.reduced_rank == 1 || first % line->length + count <= line->length;
  if (line->stride[operand] == 1 && is_one_line) return wf_cpu_element_at(slice, operand, first);
  for (int64_t done = 0, run; done < count; done += run) {
    run = wf_cpu_min(count - done, line->length - (first + done) % line->length);
    copy_line(room + done * size, wf_cpu_element_at(slice, operand, first + done),
              line->stride[operand], run, size);
  }
  return room;
}

const void *wf_cpu_read_elements(const wf_cpu_slice *slice, wf_operand operand, int64_t first,
                                 int count, wf_dtype type, void *raw, void *room) {
  wf_dtype own = slice->plan->problem.dtype[operand];
  if (own == type) return side_by_side(slice, operand, first, count, room);
  slice->plan->isa->routines->convert(room, type, side_by_side(slice, operand, first, count, raw),
                                      own, (size_t)count);
  return room;
}

wf_number wf_cpu_read_number(const char *from, wf_dtype type) {
  wf_raw raw = {0};
  memcpy(raw.word, from, wf_dtype_size(type));
  return wf_number_from_raw(raw, type);
}

static char *output_at(const wf_cpu_slice *slice, int output, int64_t pick) {
  int operand = WF_OPERAND_OUTPUT + output;
  int64_t offset = slice->offset[operand] + pick * slice->plan->problem.picks.stride[operand];
  return slice->run->data[operand] + offset * slice->plan->size[operand];
}

void wf_cpu_write_bits(const wf_cpu_slice *slice, int output, int64_t pick, uint64_t bits) {
  copy_line(output_at(slice, output, pick), (const char *)&bits, 0, 1,
            slice->plan->size[WF_OPERAND_OUTPUT + output]);
}

void wf_cpu_write_number(const wf_cpu_slice *slice, int output, int64_t pick, wf_number number) {
  wf_cpu_write_bits(slice, output, pick,
                    wf_number_bits(number, slice->plan->problem.dtype[WF_OPERAND_OUTPUT + output]));
}

void wf_cpu_write_picks(const wf_cpu_slice *slice, int64_t first_pick, const int64_t *positions,
                        int count) {
  const wf_cpu_selection *plan = slice->plan;
  wf_dtype type = plan->problem.dtype[WF_OPERAND_X];
  bool keeps_bits = type == plan->problem.dtype[WF_OPERAND_OUTPUT] && type != WF_BOOL;
  for (int i = 0; i < count; i++) {
    int64_t pick = first_pick + i;
    wf_cpu_write_bits(slice, 1, pick, (uint64_t)positions[i]);
    if (positions[i] < 0) {
      wf_cpu_write_bits(slice, 0, pick, wf_cpu_selection_params(slice).empty);
      continue;
    }
    const char *element = wf_cpu_element_at(slice, WF_OPERAND_X, positions[i]);
    if (keeps_bits)
      copy_line(output_at(slice, 0, pick), element, 0, 1, plan->size[WF_OPERAND_X]);
    else
      wf_cpu_write_number(slice, 0, pick, wf_cpu_read_number(element, type));
  }
}

wf_selection_params wf_cpu_selection_params(const wf_cpu_slice *slice) {
  const wf_problem *problem = &slice->plan->problem;
  wf_selection_params p;
  memcpy(&p, slice->run->params, sizeof p);
  for (int i = 0; i < WF_MAX_SLICE_ARGUMENTS && problem->folds[0].kind == WF_FOLD_SAMPLE; i++) {
    wf_operand operand = (wf_operand)(WF_OPERAND_SLICE + i);
    if (problem->dtype[operand])
      p = wf_with_selection_argument(
          p, i, wf_cpu_read_number(wf_cpu_element_at(slice, operand, 0), problem->dtype[operand]));
  }
  return p;
}
