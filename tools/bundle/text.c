#include <stdlib.h>
#include <string.h>

#include "bundle.h"

void die(const char *what, const char *name) {
  fprintf(stderr, "bundle: %s %s\n", what, name);
  exit(EXIT_FAILURE);
}

static void *resize(void *data, size_t bytes) {
  data = realloc(data, bytes); // NOLINT(bugprone-suspicious-realloc-usage)
  if (!data) die("out of", "memory");
  return data;
}

void add(text *to, const char *chars, size_t length) {
  if (to->length + length >= to->capacity)
    to->chars = resize(to->chars, to->capacity = 2 * (to->length + length) + 1);
  memcpy(to->chars + to->length, chars, length);
  to->chars[to->length += length] = '\0';
}

void add_all(text *to, const char *const *parts) {
  for (; *parts; parts++) add(to, *parts, strlen(*parts));
}

char *join_all(const char *const *parts) {
  text joined = {0};
  add_all(&joined, parts);
  return joined.chars;
}

char *copy_of(const char *chars, size_t length) {
  text copy = {0};
  add(&copy, chars, length);
  return copy.chars;
}

char *read_file(const char *path) {
  FILE *file = fopen(path, "rb");
  if (!file) die("cannot open", path);
  text contents = {0};
  ADD(&contents, "");
  for (int c; (c = getc(file)) != EOF;)
    if (c != '\r') add(&contents, &(char){(char)c}, 1);
  if (ferror(file) || fclose(file) != 0) die("cannot read", path);
  return contents.chars;
}

void write_file(const char *path, const char *contents) {
  FILE *file = fopen(path, "wb");
  if (!file || fputs(contents, file) == EOF || fclose(file) != 0) die("cannot write", path);
}

list split_lines(const char *contents) {
  list lines = {0};
  for (const char *at = contents; *at; at += *at == '\n') {
    push(&lines, copy_of(at, strcspn(at, "\n")));
    at += strcspn(at, "\n");
  }
  return lines;
}

void push(list *to, char *item) {
  to->at = resize(to->at, (size_t)(to->count + 1) * sizeof *to->at);
  to->at[to->count++] = item;
}

bool holds(const list *items, const char *chars, size_t length) {
  for (int i = 0; i < items->count; i++)
    if (strncmp(items->at[i], chars, length) == 0 && !items->at[i][length]) return true;
  return false;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the pattern has stars
bool matches(const char *pattern, const char *path) {
  for (; *pattern && *pattern != '*'; pattern++, path++)
    if (*pattern != *path) return false;
  if (!*pattern) return !*path || pattern[-1] == '/';
  for (;; path++) {
    if (matches(pattern + 1, path)) return true;
    if (!*path || *path == '/') return false;
  }
}
