/* Edit distances between short DNA reads and mutated copies.
 * Check: the dynamic programme and Myers' bit-parallel algorithm agree. */
#include "harness.h"

enum { BASES = 4, READ = 64, LONGEST_COPY = 2 * READ };

static uint32_t smaller(uint32_t a, uint32_t b) { return a < b ? a : b; }

static uint32_t mutate(const uint8_t* read, uint8_t* copy) {
  uint32_t length = 0;
  for (int i = 0; i < READ; i++) {
    uint32_t event = random_below(16);
    if (event == 0) continue;
    if (event <= 2) copy[length++] = (uint8_t)random_below(BASES);
    if (event != 1) copy[length++] = read[i];
  }
  return length;
}

static uint32_t distance_by_table(const uint8_t* read, const uint8_t* copy, uint32_t length) {
  uint32_t row[READ + 1];
  for (uint32_t i = 0; i <= READ; i++) row[i] = i;
  for (uint32_t j = 0; j < length; j++) {
    uint32_t diagonal = row[0]++;
    for (uint32_t i = 1; i <= READ; i++) {
      uint32_t substituted = diagonal + (read[i - 1] != copy[j]);
      diagonal = row[i];
      row[i] = smaller(substituted, smaller(row[i], row[i - 1]) + 1);
    }
  }
  return row[READ];
}

/* Bit i of `up` and `down` says that the table's column rises or falls at row i. */
static uint32_t distance_by_bits(const uint8_t* read, const uint8_t* copy, uint32_t length) {
  uint64_t places[BASES] = {0}, up = UINT64_MAX, down = 0;
  uint32_t distance = READ;
  for (int i = 0; i < READ; i++) places[read[i]] |= UINT64_C(1) << i;
  for (uint32_t j = 0; j < length; j++) {
    uint64_t equal = places[copy[j]], unchanged = (((equal & up) + up) ^ up) | equal | down;
    uint64_t grows = down | ~(unchanged | up), shrinks = up & unchanged;
    distance += (uint32_t)(grows >> (READ - 1)) - (uint32_t)(shrinks >> (READ - 1));
    grows = grows << 1 | 1;
    up = shrinks << 1 | ~(unchanged | grows);
    down = grows & unchanged;
  }
  return distance;
}

int main(int argc, char** argv) {
  uint32_t total = 0;
  for (uint32_t left = 150 * read_size(argc, argv); left > 0; left--) {
    uint8_t read[READ], copy[LONGEST_COPY];
    for (int i = 0; i < READ; i++) read[i] = (uint8_t)random_below(BASES);
    uint32_t length = mutate(read, copy), distance = distance_by_table(read, copy, length);
    require(distance == distance_by_bits(read, copy, length), "both algorithms agree");
    total += distance;
  }
  printf("edit_distance %" PRIu32 "\n", total);
  return 0;
}
