// Two sources may each have a static function of one name, which one file cannot. This finds such
// names, and gives them a suffix. It knows only the C that this project writes: where it errs, a
// name is left undeclared or declared twice, so the bundle fails to compile.
#include <ctype.h>
#include <string.h>

#include "bundle.h"

typedef struct token {
  const char *at;
  size_t length;
  bool in_directive;
} token;

static bool is_word(token t) { return isalpha((unsigned char)*t.at) || *t.at == '_'; }
static bool is_any(token t, const char *marks) { return t.length == 1 && strchr(marks, *t.at); }

static bool is(token t, const char *word) {
  return t.length == strlen(word) && strncmp(t.at, word, t.length) == 0;
}

// The token after `previous`. Its length is 0 at the end.
static token after(token previous) {
  const char *at = previous.at + previous.length;
  bool in_directive = previous.in_directive;
  for (;; at++) {
    if (at[0] == '/' && at[1] == '/') at += strcspn(at, "\n");
    if (at[0] == '/' && at[1] == '*')
      at = strstr(at, "*/") + 1;
    else if (at[0] == '\\' && at[1] == '\n')
      at++;
    else if (*at == '\n')
      in_directive = false;
    else if (!isspace((unsigned char)*at))
      break;
  }
  const char *end = at + (*at != '\0') + (strncmp(at, "->", 2) == 0);
  if (*at == '"' || *at == '\'') {
    while (*end != *at) end += 1 + (*end == '\\');
    end++;
  } else if (isalnum((unsigned char)*at) || *at == '_') {
    while (isalnum((unsigned char)*end) || *end == '_') end++;
  }
  return (token){at, (size_t)(end - at), in_directive || *at == '#'};
}

static token first_of(const char *source) { return after((token){source, 0, false}); }

static token code_after(token t) {
  do t = after(t);
  while (t.length && t.in_directive);
  return t;
}

static bool is_tag_word(token t) { return is(t, "struct") || is(t, "union") || is(t, "enum"); }

// A macro, or a keyword such as _Alignas, that takes arguments.
static bool is_operator(token t) {
  return (isupper((unsigned char)*t.at) || *t.at == '_') && is(code_after(t), "(");
}

static void note(list *names, token t) {
  if (!holds(names, t.at, t.length)) push(names, copy_of(t.at, t.length));
}

// The bracket that closes the one at `t`.
static token closing(token t) {
  for (int depth = 0; t.length; t = code_after(t)) {
    depth += is_any(t, "([{") - is_any(t, ")]}");
    if (depth == 0) break;
  }
  return t;
}

static void note_enumerators(list *names, token t) {
  for (const char *end = closing(t).at; t.at < end; t = code_after(t)) {
    if (is(t, "(")) t = closing(t);
    if (is_any(t, "{,") && is_word(code_after(t))) note(names, code_after(t));
  }
}

// Reads one declaration or function, and gives its last token.
static token read_declaration(list *names, token t) {
  bool is_private = false, is_enum = false, in_value = false;
  for (token before = t; t.length && !is(t, ";"); before = t, t = code_after(t)) {
    const token next = code_after(t);
    is_private |= is(t, "static") || is(t, "typedef") || is(t, "WF_FN") || is(t, "WF_COLD_FN") ||
                  is(t, "INLINE");
    is_enum |= is(t, "enum");
    in_value = is(t, "=") || (in_value && !is(t, ","));
    if (is(t, "{") && is_enum) note_enumerators(names, t);
    if (is(t, "{") && is(before, ")") && !in_value) return closing(t);
    if (is(t, "(") && is(next, "*") && is_private && !in_value) note(names, code_after(next));
    if (is_any(t, "([{")) {
      t = closing(t);
    } else if (is_word(t) && !is_tag_word(t) && is_tag_word(before) && is(next, "{")) {
      // A tag that a header has declared must keep its name.
      if (strncmp(t.at, "wf_", 3) != 0) note(names, t);
    } else if (is_word(t) && is_private && !in_value && !is_operator(t) && is_any(next, "([=;,") &&
               !is(code_after(next), "*")) {
      note(names, t);
    }
  }
  return t;
}

list private_names(const char *source) {
  list names = {0};
  for (token t = {source, 0, false}; (t = code_after(t)).length;) t = read_declaration(&names, t);
  return names;
}

list defined_macros(const char *source) {
  list names = {0};
  for (token t = first_of(source); t.length; t = after(t))
    if (is(t, "#") && is(after(t), "define")) note(&names, after(after(t)));
  return names;
}

// Whether what follows this macro's bracket is pasted into a longer name.
static bool pastes(token macro) {
  static const char *const macros[] = {"WF_NAME",   "WF_ISA_NAME", "WF_MATH",
                                       "REAL_NAME", "REAL_MATH",   "X86",
                                       "X86_REAL",  "WF_KEEPS",    "FOR_ISA"};
  for (size_t i = 0; i < sizeof macros / sizeof *macros; i++)
    if (is(macro, macros[i])) return true;
  return false;
}

void add_renamed(text *to, const char *source, const list *names, const char *suffix) {
  const char *copied = source, *members_end = source, *member = NULL;
  token before[2] = {{"", 0, false}, {"", 0, false}};
  for (token t = first_of(source); t.length; before[1] = before[0], before[0] = t, t = after(t)) {
    if (is(t, "{") && !t.in_directive && t.at > members_end &&
        (is(before[0], "struct") || is(before[0], "union") || is(before[1], "struct")))
      members_end = closing(t).at;
    // The second argument of each names a member.
    if (is(t, "offsetof") || is(t, "FIELD_OF"))
      member = after((token){strchr(t.at, ','), 1, false}).at;
    if (!is_word(t) || !holds(names, t.at, t.length)) continue;
    bool is_member = is(before[0], ".") || is(before[0], "->") || t.at == member ||
                     (t.at < members_end && is_any(after(t), ";,[)"));
    bool is_path = t.in_directive && (is(before[0], "/") || is(before[1], "include"));
    if (is_member || is_path || (is(before[0], "(") && pastes(before[1]))) continue;
    add(to, copied, (size_t)(t.at + t.length - copied));
    ADD(to, suffix);
    copied = t.at + t.length;
  }
  ADD(to, copied);
}
