#include "print.h"

#include <string.h>

#include "number.h"
#include "support.h"

#define ABRIDGED_FROM 1000 // elements, unless they go on one line
#define EDGE 3             // positions shown at each end of an abridged axis
#define FLUSHED_BYTES (1 << 16)

typedef struct printer {
  wf_dtype dtype;
  view view;
  print_style style;
  bool abridged;
  storage *elements;
  wf_text text; // in lines, only what is still to be written
} printer;

static void flush(printer *p) {
  if (p->text.failed) die("out of memory");
  fwrite(p->text.chars, 1, p->text.length, stdout);
  p->text.length = 0;
}

static void print_number(printer *p, int64_t at) {
  char text[80];
  const unsigned char *element = read_storage(p->elements, at, dtypes[p->dtype].bytes);
  // A program reads a double, so a narrower float gets all the digits of its value.
  const bool widens = p->style == AS_JSON && dtypes[p->dtype].kind == KIND_FLOAT;
  format_number(widens ? WF_F64 : p->dtype, load_number(p->dtype, element), text, sizeof text);
  const bool is_string = p->style == AS_JSON && strpbrk(text, "nj"); // nan, inf, or complex
  wf_text_print(&p->text, is_string ? "\"%s\"" : "%s", text);
  if (p->style == IN_LINES && p->text.length >= FLUSHED_BYTES) flush(p);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the rank
static void print_axis(printer *p, int64_t at, int axis) {
  if (axis == p->view.rank) {
    print_number(p, at);
    return;
  }
  int64_t length = p->view.shape[axis], stride = p->view.strides[axis] * dtypes[p->dtype].bytes;
  wf_text_print(&p->text, "[");
  for (int64_t i = 0; i < length; i++) {
    if (i > 0 && (axis == p->view.rank - 1 || p->style != IN_LINES))
      wf_text_print(&p->text, ", ");
    else if (i > 0)
      wf_text_print(&p->text, ",\n%*s", axis + 1, "");
    if (p->abridged && i == EDGE && length > 2 * EDGE + 1) {
      wf_text_print(&p->text, "...");
      i = length - EDGE - 1;
    } else {
      print_axis(p, at + i * stride, axis + 1);
    }
  }
  wf_text_print(&p->text, "]");
}

static void print_all(printer *p, output *o, print_style style, bool is_whole) {
  const npy_header *header = &o->header;
  const box whole = whole_box(&header->layout);
  const bool is_long = style == ON_ONE_LINE || box_volume(&header->layout, &whole) > ABRIDGED_FROM;
  *p = (printer){header->dtype, packed_view(&header->layout, &whole),
                 style,         is_long && !is_whole && style != AS_JSON && is_terminal(stdout),
                 &o->elements,  {0}};
  if (header->data_bytes == 0)
    wf_text_print(&p->text, "[]");
  else
    print_axis(p, 0, 0);
}

void print_output(output *o, bool is_whole) {
  printer p;
  print_all(&p, o, IN_LINES, is_whole);
  wf_text_print(&p.text, "\n");
  flush(&p);
  wf_text_free(&p.text);
}

char *format_output(output *o, print_style style, bool is_whole) {
  printer p;
  print_all(&p, o, style, is_whole);
  return finish_text(&p.text);
}
