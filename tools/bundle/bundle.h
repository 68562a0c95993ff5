// The bundler joins the library's sources into a few C files that need no flag. main.c says how.
#ifndef BUNDLE_H
#define BUNDLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

// ---- text.c. The program is short-lived, so it frees nothing, and exits on any failure ----

typedef struct text {
  char *chars;
  size_t length, capacity;
} text;

typedef struct list {
  char **at;
  int count;
} list;

_Noreturn void die(const char *what, const char *name);
void add(text *to, const char *chars, size_t length);
// Each takes strings up to a NULL.
void add_all(text *to, const char *const *parts);
char *join_all(const char *const *parts);
#define ADD(to, ...) add_all(to, (const char *[]){__VA_ARGS__, NULL})
#define JOIN(...) join_all((const char *[]){__VA_ARGS__, NULL})
char *copy_of(const char *chars, size_t length);
// Carriage returns are dropped.
char *read_file(const char *path);
void write_file(const char *path, const char *contents);
list split_lines(const char *contents);

void push(list *to, char *item);
bool holds(const list *items, const char *chars, size_t length);
// A `*` matches within one part of a path, and a pattern that ends in / matches all below it.
bool matches(const char *pattern, const char *path);

// ---- names.c ----

// The static functions and variables, types, tags and enumerators that C text declares.
list private_names(const char *source);
list defined_macros(const char *source);
// Appends `source`, with `suffix` on each of `names`.
void add_renamed(text *to, const char *source, const list *names, const char *suffix);

#endif
