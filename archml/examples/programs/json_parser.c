/* Parses random JSON documents (no escapes, fractions or spaces) into trees by recursive descent.
 * Check: printing a tree gives its document back. */
#include "harness.h"

enum { DEEPEST = 6, MOST_MEMBERS = 6, LONGEST_DOCUMENT = 1 << 21 };

typedef enum { NUMBER, STRING, ARRAY, OBJECT } Kind;

/* An object's children are its keys and values in turn. */
typedef struct Value {
  struct Value *first_child, *sibling;
  const char* letters;
  uint32_t number; /* or the length of the string */
  Kind kind;
} Value;

static char* write_number(char* out, uint32_t number) {
  if (number >= 10) out = write_number(out, number / 10);
  *out++ = (char)('0' + number % 10);
  return out;
}

static char* generate(char* out, Kind kind, int depth) {
  if (kind == NUMBER) return write_number(out, random_below(100000));
  if (kind == STRING) {
    *out++ = '"';
    for (uint32_t left = random_below(10); left > 0; left--)
      *out++ = (char)('a' + random_below(26));
    *out++ = '"';
    return out;
  }
  *out++ = kind == ARRAY ? '[' : '{';
  for (uint32_t left = 1 + random_below(MOST_MEMBERS); left > 0; left--) {
    if (kind == OBJECT) {
      out = generate(out, STRING, depth);
      *out++ = ':';
    }
    out = generate(out, (Kind)random_below(depth < DEEPEST ? OBJECT + 1 : STRING + 1), depth + 1);
    if (left > 1) *out++ = ',';
  }
  *out++ = kind == ARRAY ? ']' : '}';
  return out;
}

static char separator_after(Kind kind, uint32_t child) {
  return kind == OBJECT && child % 2 == 0 ? ':' : ',';
}

static Value* parse(const char** cursor);

static void parse_children(const char** cursor, Value* parent, char closer) {
  Value** link = &parent->first_child;
  for (uint32_t child = 0;; child++) {
    *link = parse(cursor);
    link = &(*link)->sibling;
    char next = *(*cursor)++;
    if (next == closer) return;
    require(next == separator_after(parent->kind, child), "members are separated");
  }
}

static Value* parse(const char** cursor) {
  Value* value = allocate(1, sizeof *value);
  char first = *(*cursor)++;
  if (first == '[' || first == '{') {
    value->kind = first == '[' ? ARRAY : OBJECT;
    parse_children(cursor, value, first == '[' ? ']' : '}');
  } else if (first == '"') {
    value->kind = STRING;
    value->letters = *cursor;
    while (*(*cursor)++ != '"') value->number++;
  } else {
    require(first >= '0' && first <= '9', "a value follows");
    value->number = (uint32_t)(first - '0');
    while (**cursor >= '0' && **cursor <= '9')
      value->number = 10 * value->number + (uint32_t)(*(*cursor)++ - '0');
  }
  return value;
}

static char* print_and_free(char* out, Value* value) {
  if (value->kind == NUMBER) {
    out = write_number(out, value->number);
  } else if (value->kind == STRING) {
    *out++ = '"';
    memcpy(out, value->letters, value->number);
    out += value->number;
    *out++ = '"';
  } else {
    *out++ = value->kind == ARRAY ? '[' : '{';
    uint32_t index = 0;
    for (Value *child = value->first_child, *next; child; child = next) {
      next = child->sibling;
      out = print_and_free(out, child);
      if (next) *out++ = separator_after(value->kind, index++);
    }
    *out++ = value->kind == ARRAY ? ']' : '}';
  }
  free(value);
  return out;
}

int main(int argc, char** argv) {
  static char document[LONGEST_DOCUMENT], printed[LONGEST_DOCUMENT];
  uint32_t bytes = 0;
  for (uint32_t left = 60 * read_size(argc, argv); left > 0; left--) {
    size_t length = (size_t)(generate(document, OBJECT, 1) - document);
    const char* cursor = document;
    char* end = print_and_free(printed, parse(&cursor));
    require(end == printed + length && memcmp(document, printed, length) == 0,
            "the document is printed as it was read");
    bytes += (uint32_t)length;
  }
  printf("json_parser %" PRIu32 " bytes\n", bytes);
  return 0;
}
