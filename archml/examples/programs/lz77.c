/* LZ77 compression with hash chains over a 64 KB window.
 * A token is a byte below 128 that stands for itself, or 128 + length and a two-byte distance.
 * Check: decompression restores the text. */
#include "harness.h"

enum { WINDOW = 1 << 16, HASH_BITS = 14, SHORTEST = 4, LONGEST = 127, MATCH = 128, ATTEMPTS = 24 };

/* Positions count from 1, so 0 ends a chain. */
static uint32_t newest[1 << HASH_BITS], older[WINDOW];

static uint32_t hash_at(const uint8_t* bytes) {
  return (uint32_t)(bytes[0] << 16 | bytes[1] << 8 | bytes[2]) * 2654435761u >> (32 - HASH_BITS);
}

static void remember(const uint8_t* text, uint32_t at) {
  uint32_t* chain = &newest[hash_at(text + at)];
  older[at % WINDOW] = *chain;
  *chain = at + 1;
}

static uint32_t longest_match(const uint8_t* text, uint32_t at, uint32_t limit,
                              uint32_t* distance) {
  uint32_t best = 0, link = newest[hash_at(text + at)];
  for (int attempt = 0; attempt < ATTEMPTS && link && at - (link - 1) < WINDOW; attempt++) {
    uint32_t from = link - 1, length = 0;
    while (length < limit && text[from + length] == text[at + length]) length++;
    if (length > best) {
      best = length;
      *distance = at - from;
    }
    link = older[from % WINDOW];
  }
  return best;
}

static uint32_t compress(const uint8_t* text, uint32_t length, uint8_t* packed) {
  uint32_t written = 0;
  for (uint32_t at = 0; at < length;) {
    uint32_t left = length - at, distance = 0, run = 0;
    if (left >= SHORTEST) run = longest_match(text, at, left < LONGEST ? left : LONGEST, &distance);
    if (run >= SHORTEST) {
      packed[written++] = (uint8_t)(MATCH + run);
      packed[written++] = (uint8_t)(distance >> 8);
      packed[written++] = (uint8_t)distance;
    } else {
      packed[written++] = text[at];
      run = 1;
    }
    for (; run > 0; run--, at++)
      if (at + SHORTEST <= length) remember(text, at);
  }
  return written;
}

static uint32_t decompress(const uint8_t* packed, uint32_t length, uint8_t* text) {
  uint32_t written = 0;
  for (const uint8_t* end = packed + length; packed < end; packed++) {
    if (*packed < MATCH) {
      text[written++] = *packed;
      continue;
    }
    uint32_t distance = (uint32_t)(packed[1] << 8 | packed[2]);
    for (int run = *packed - MATCH; run > 0; run--, written++)
      text[written] = text[written - distance];
    packed += 2;
  }
  return written;
}

int main(int argc, char** argv) {
  uint32_t length = 30000 * read_size(argc, argv);
  uint8_t *text = random_text(length, 2000), *packed = allocate(length, 1),
          *restored = allocate(length, 1);
  uint32_t packed_length = compress(text, length, packed);
  require(decompress(packed, packed_length, restored) == length, "the length is restored");
  require(memcmp(text, restored, length) == 0, "the text is restored");
  printf("lz77 %" PRIu32 " to %" PRIu32 " bytes\n", length, packed_length);
  free(restored);
  free(packed);
  free(text);
  return 0;
}
