/* The suffix array of a text, by prefix doubling with counting sorts.
 * Check: each suffix is smaller than the next. */
#include "harness.h"

/* Stably sorts `from` by rank into `to`. */
static void sort_by_rank(const uint32_t* from, uint32_t* to, const uint32_t* rank, uint32_t length,
                         uint32_t ranks) {
  uint32_t* next = allocate(ranks + 1, sizeof *next);
  for (uint32_t i = 0; i < length; i++) next[rank[i] + 1]++;
  for (uint32_t r = 1; r < ranks; r++) next[r] += next[r - 1];
  for (uint32_t i = 0; i < length; i++) to[next[rank[from[i]]]++] = from[i];
  free(next);
}

static uint32_t wrap(uint32_t position, uint32_t length) {
  return position < length ? position : position - length;
}

/* Ranks the sorted prefixes of 2 * half bytes, and returns how many differ. */
static uint32_t rerank(const uint32_t* order, const uint32_t* rank, uint32_t* new_rank,
                       uint32_t length, uint32_t half) {
  uint32_t last = new_rank[order[0]] = 0;
  for (uint32_t i = 1; i < length; i++) {
    uint32_t a = order[i - 1], b = order[i];
    last += rank[a] != rank[b] || rank[wrap(a + half, length)] != rank[wrap(b + half, length)];
    new_rank[b] = last;
  }
  return last + 1;
}

/* The text ends in its only zero byte, so sorting rotations sorts suffixes. */
static uint32_t* sort_suffixes(const uint8_t* text, uint32_t length) {
  uint32_t *order = allocate(length, sizeof *order), *rank = allocate(length, sizeof *rank);
  uint32_t *scratch = allocate(length, sizeof *scratch), ranks = 256;
  for (uint32_t i = 0; i < length; i++) {
    scratch[i] = i;
    rank[i] = text[i];
  }
  sort_by_rank(scratch, order, rank, length, ranks);
  for (uint32_t half = 1; ranks < length; half *= 2) {
    for (uint32_t i = 0; i < length; i++) scratch[i] = wrap(order[i] + length - half, length);
    sort_by_rank(scratch, order, rank, length, ranks);
    ranks = rerank(order, rank, scratch, length, half);
    memcpy(rank, scratch, length * sizeof *rank);
  }
  free(scratch);
  free(rank);
  return order;
}

static uint32_t shared_prefix(const uint8_t* a, const uint8_t* b) {
  uint32_t length = 0;
  while (a[length] && a[length] == b[length]) length++;
  return length;
}

int main(int argc, char** argv) {
  uint32_t length = 6000 * read_size(argc, argv), checksum = 0;
  uint8_t* text = random_text(length, 500);
  uint32_t* order = sort_suffixes(text, length + 1);
  for (uint32_t i = 0; i < length; i++) {
    uint32_t shared = shared_prefix(text + order[i], text + order[i + 1]);
    require(text[order[i] + shared] < text[order[i + 1] + shared], "the suffixes are in order");
    checksum = mix(checksum, shared);
  }
  printf("suffix_array %08" PRIx32 "\n", checksum);
  free(order);
  free(text);
  return 0;
}
