/* Counts the occurrences of phrases in a text.
 * Check: Knuth-Morris-Pratt and Boyer-Moore-Horspool agree, and each phrase is found. */
#include "harness.h"

enum { PHRASES = 16, SHORTEST = 3, LONGEST = SHORTEST + PHRASES };

/* border[i] is the length of the longest proper prefix of phrase[0..i] that also ends it. */
static void find_borders(const uint8_t* phrase, uint32_t length, uint32_t* border) {
  border[0] = 0;
  for (uint32_t i = 1, matched = 0; i < length; i++) {
    while (matched > 0 && phrase[i] != phrase[matched]) matched = border[matched - 1];
    if (phrase[i] == phrase[matched]) matched++;
    border[i] = matched;
  }
}

static uint32_t count_by_borders(const uint8_t* text, uint32_t text_length, const uint8_t* phrase,
                                 uint32_t length) {
  uint32_t border[LONGEST], found = 0;
  find_borders(phrase, length, border);
  for (uint32_t at = 0, matched = 0; at < text_length; at++) {
    while (matched > 0 && text[at] != phrase[matched]) matched = border[matched - 1];
    if (text[at] == phrase[matched]) matched++;
    if (matched == length) {
      found++;
      matched = border[length - 1];
    }
  }
  return found;
}

static uint32_t count_by_skips(const uint8_t* text, uint32_t text_length, const uint8_t* phrase,
                               uint32_t length) {
  uint32_t skip[256], found = 0;
  for (int byte = 0; byte < 256; byte++) skip[byte] = length;
  for (uint32_t i = 0; i + 1 < length; i++) skip[phrase[i]] = length - 1 - i;
  for (uint32_t at = 0; at + length <= text_length; at += skip[text[at + length - 1]]) {
    uint32_t left = length;
    while (left > 0 && text[at + left - 1] == phrase[left - 1]) left--;
    found += left == 0;
  }
  return found;
}

int main(int argc, char** argv) {
  uint32_t text_length = 20000 * read_size(argc, argv), total = 0;
  uint8_t* text = random_text(text_length, 300);
  for (uint32_t length = SHORTEST; length < LONGEST; length++) {
    const uint8_t* phrase = text + random_below(text_length - length);
    uint32_t found = count_by_borders(text, text_length, phrase, length);
    require(found > 0, "a phrase of the text is found");
    require(found == count_by_skips(text, text_length, phrase, length), "both searches agree");
    total += found;
  }
  printf("string_search %" PRIu32 " matches\n", total);
  free(text);
  return 0;
}
