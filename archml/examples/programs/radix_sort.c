/* Least-significant-digit radix sort of 64-bit keys, in batches of 1 MB with their scratch space.
 * Check: each batch is in order and keeps its sum. */
#include "harness.h"

enum { KEYS = 1 << 16, DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

static uint32_t digit_of(uint64_t key, int shift) { return (uint32_t)(key >> shift) % DIGITS; }

static void find_starts(const uint64_t* keys, int shift, uint32_t* start) {
  memset(start, 0, DIGITS * sizeof *start);
  for (uint32_t i = 0; i < KEYS; i++) start[digit_of(keys[i], shift)]++;
  for (uint32_t digit = 0, before = 0; digit < DIGITS; digit++) {
    uint32_t count = start[digit];
    start[digit] = before;
    before += count;
  }
}

static void distribute(const uint64_t* from, uint64_t* to, int shift) {
  uint32_t next[DIGITS];
  find_starts(from, shift, next);
  for (uint32_t i = 0; i < KEYS; i++) to[next[digit_of(from[i], shift)]++] = from[i];
}

static void sort(uint64_t* keys, uint64_t* scratch) {
  for (int shift = 0; shift < 64; shift += 2 * DIGIT_BITS) {
    distribute(keys, scratch, shift);
    distribute(scratch, keys, shift + DIGIT_BITS);
  }
}

static uint64_t sum_of(const uint64_t* keys) {
  uint64_t sum = 0;
  for (uint32_t i = 0; i < KEYS; i++) sum += keys[i];
  return sum;
}

int main(int argc, char** argv) {
  static uint64_t keys[KEYS], scratch[KEYS];
  uint64_t medians = 0;
  for (uint32_t left = read_size(argc, argv); left > 0; left--) {
    for (uint32_t i = 0; i < KEYS; i++) keys[i] = random_word() * UINT64_C(0x9e3779b97f4a7c15);
    uint64_t sum = sum_of(keys);
    sort(keys, scratch);
    for (uint32_t i = 1; i < KEYS; i++) require(keys[i - 1] <= keys[i], "the keys are in order");
    require(sum_of(keys) == sum, "the keys are the same");
    medians ^= keys[KEYS / 2];
  }
  printf("radix_sort %016" PRIx64 "\n", medians);
  return 0;
}
