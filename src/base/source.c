#include "base/source.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/digest.h"
#include "base/embedded.h"
#include "base/error.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/process.h"

enum { MAX_INCLUDE_DEPTH = 32, NAME_BYTES = 256 };

typedef struct {
  wf_text *out;
  int branch;      // 1, plus the conditionals that are open; include guards do not count
  int *read_under; // for each guarded file, the branch in which it is certain to be read, or 0
} expansion;

// Where the compiler takes a line to be.
typedef struct {
  char name[NAME_BYTES];
  long line;
} place;

static const char *next_line(const char *line) {
  line += strcspn(line, "\n");
  return *line ? line + 1 : line;
}

static const char *skip_blanks(const char *at) { return at + strspn(at, " \t"); }

// What follows `#word` on this line, or NULL if it is another line.
static const char *directive(const char *line, const char *word) {
  line = skip_blanks(line);
  if (*line != '#') return NULL;
  line = skip_blanks(line + 1);
  size_t length = strlen(word);
  if (strncmp(line, word, length) != 0 || isalnum((unsigned char)line[length])) return NULL;
  return skip_blanks(line + length);
}

static bool opens_branch(const char *line) {
  return directive(line, "if") || directive(line, "ifdef") || directive(line, "ifndef");
}

static bool changes_branch(const char *line) {
  return directive(line, "else") || directive(line, "elif");
}

static const char *skip_comment_lines(const char *line) {
  while (*line == '\n' || strncmp(line, "//", 2) == 0) line = next_line(line);
  return line;
}

// Whether all of the text lies within `#ifndef X`, `#define X` and their `#endif`.
static bool is_guarded(const char *text) {
  const char *line = skip_comment_lines(text);
  const char *tested = directive(line, "ifndef"), *defined = directive(next_line(line), "define");
  if (!tested || !defined || strncmp(tested, defined, strcspn(tested, "\n") + 1) != 0) return false;
  int open = 1;
  for (line = next_line(line); *line && open > 0; line = next_line(line)) {
    if (open == 1 && changes_branch(line)) return false;
    open += opens_branch(line) - (directive(line, "endif") != NULL);
  }
  return *skip_comment_lines(line) == '\0';
}

// Whether a /* comment is open at the end of the line.
static bool ends_in_comment(const char *at, bool in_comment) {
  for (; *at && *at != '\n'; at++) {
    if (!in_comment && at[0] == '/' && at[1] == '/') break;
    if (strncmp(at, in_comment ? "*/" : "/*", 2) != 0) continue;
    in_comment = !in_comment;
    at++;
  }
  return in_comment;
}

// Copies what stands between the quotes or angle brackets that open at `at`.
static bool read_name(const char *at, char name[NAME_BYTES]) {
  if (*at != '"' && *at != '<') return false;
  snprintf(name, NAME_BYTES, "%.*s", (int)strcspn(at + 1, *at == '"' ? "\"\n" : ">\n"), at + 1);
  return true;
}

static int find_file(const char *includer, const char *name) {
  // The includer's folder, less one level for each "../".
  const char *relative = name;
  size_t folder = strlen(includer);
  for (;; relative += 3, folder--) {
    while (folder > 0 && includer[folder - 1] != '/') folder--;
    if (folder == 0 || strncmp(relative, "../", 3) != 0) break;
  }
  int from_root = -1;
  for (int i = 0; i < wf_embedded_file_count; i++) {
    const char *candidate = wf_embedded_files[i].name;
    if (strncmp(candidate, includer, folder) == 0 && strcmp(candidate + folder, relative) == 0)
      return i;
    if (strcmp(candidate, name) == 0) from_root = i;
  }
  return from_root;
}

static void mark(expansion *e, const place *at) {
  wf_text_print(e->out, "#line %ld \"%s\"\n", at->line, at->name);
}

static void leave_branch(expansion *e) {
  for (int i = 0; i < wf_embedded_file_count; i++)
    if (e->read_under[i] >= e->branch) e->read_under[i] = 0;
}

static void expand(expansion *e, const char *name, const char *text, bool guarded, int depth);

// Replaces an #include line. False leaves it to the compiler, as for <metal_stdlib>.
// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_INCLUDE_DEPTH
static bool include(expansion *e, const char *includer, const char *operand, int depth) {
  char name[NAME_BYTES];
  if (!read_name(operand, name)) return false;
  int index = find_file(includer, name);
  if (index < 0 && *operand == '<') return false;
  // An #error counts only if its branch is taken. A file read from disk would escape the cache key.
  if (index < 0 || depth == MAX_INCLUDE_DEPTH) {
    wf_text_print(e->out, "#error \"cannot include %s: %s\"\n", name,
                  index < 0 ? "only warpfold's own headers are available" : "nested too deeply");
  } else if (!e->read_under[index]) {
    const wf_embedded_file *file = &wf_embedded_files[index];
    bool guarded = is_guarded(file->text);
    if (guarded) e->read_under[index] = e->branch;
    expand(e, file->name, file->text, guarded, depth + 1);
  }
  return true;
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_INCLUDE_DEPTH
static void expand(expansion *e, const char *name, const char *text, bool guarded, int depth) {
  place at = {.line = 1};
  snprintf(at.name, sizeof at.name, "%s", name);
  mark(e, &at);
  int open = guarded ? -1 : 0;
  bool in_comment = false, has_included = false;
  for (const char *line = text; *line; line = next_line(line)) {
    const char *code = in_comment ? "" : line;
    in_comment = ends_in_comment(line, in_comment);
    at.line++;
    const char *operand = directive(code, "include");
    if (operand && include(e, name, operand, depth)) {
      has_included = true;
      mark(e, &at);
      if (in_comment) wf_text_append(e->out, "/*", 2);
      continue;
    }
    size_t length = strcspn(line, "\n");
    wf_text_append(e->out, line, length);
    wf_text_append(e->out, "\n", 1);

    bool closes = directive(code, "endif") != NULL;
    if (opens_branch(code)) {
      if (open++ >= 0) e->branch++;
    } else if ((closes || changes_branch(code)) && open > 0) {
      leave_branch(e);
      if (closes) open--, e->branch--;
      // The compiler ignores the marks of a branch that it skips.
      if (has_included && !in_comment && !memchr(line, '\\', length)) mark(e, &at);
    } else if ((operand = directive(code, "line"))) {
      char *rest;
      at.line = strtol(operand, &rest, 10) % INT_MAX;
      read_name(skip_blanks(rest), at.name);
    }
  }
}

void wf_source_dump(const char *source, const char *extension, const wf_text *contents) {
  const char *folder = wf_setting("WARPFOLD_DUMP");
  if (!folder) return;
  char path[WF_PATH_BYTES];
  snprintf(path, sizeof path, "%s/%.16s.%s", folder, wf_digest_of(source, strlen(source)).hex,
           extension);
  wf_folder_create(folder);
  wf_file_create(path, contents->chars, contents->length);
}

wf_status wf_source_expand(const char *text, wf_text *source) {
  expansion e = {source, 1, wf_calloc((size_t)wf_embedded_file_count, sizeof(int))};
  if (e.read_under) expand(&e, "kernel", text, false, 0);
  bool failed = !e.read_under || source->failed;
  wf_free(e.read_under);
  if (failed) return wf_fail(WF_OUT_OF_MEMORY, "out of memory assembling a kernel's source");
  wf_source_dump(source->chars, "c", source);
  return WF_OK;
}
