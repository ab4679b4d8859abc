/* Quicksort with a median of three, finished by insertion sort.
 * Check: the result is in order, and a hash that ignores order is unchanged. */
#include "harness.h"

enum { SHORT_RANGE = 12 };

static void swap(uint32_t* a, uint32_t* b) {
  uint32_t kept = *a;
  *a = *b;
  *b = kept;
}

static void insertion_sort(uint32_t* values, uint32_t count) {
  for (uint32_t i = 1; i < count; i++) {
    uint32_t value = values[i], place = i;
    for (; place > 0 && values[place - 1] > value; place--) values[place] = values[place - 1];
    values[place] = value;
  }
}

/* Returns the length of the lower part. The two ends stop the scans. */
static uint32_t partition(uint32_t* values, uint32_t count) {
  uint32_t *low = values, *middle = values + count / 2, *high = values + count - 1;
  if (*middle < *low) swap(middle, low);
  if (*high < *middle) swap(high, middle);
  if (*middle < *low) swap(middle, low);
  for (uint32_t pivot = *middle;; swap(low, high)) {
    do low++;
    while (*low < pivot);
    do high--;
    while (*high > pivot);
    if (low >= high) return (uint32_t)(low - values);
  }
}

static void quicksort(uint32_t* values, uint32_t count) {
  while (count > SHORT_RANGE) {
    uint32_t lower = partition(values, count);
    quicksort(values, lower);
    values += lower;
    count -= lower;
  }
  insertion_sort(values, count);
}

static uint32_t content_hash(const uint32_t* values, uint32_t count) {
  uint32_t sum = 0;
  for (uint32_t i = 0; i < count; i++) sum += mix(values[i] >> 13, values[i]);
  return sum;
}

int main(int argc, char** argv) {
  uint32_t count = 10000 * read_size(argc, argv), *values = allocate(count, sizeof *values);
  for (uint32_t i = 0; i < count; i++) values[i] = random_word();
  uint32_t before = content_hash(values, count);
  quicksort(values, count);
  for (uint32_t i = 1; i < count; i++)
    require(values[i - 1] <= values[i], "the values are in order");
  require(content_hash(values, count) == before, "the values are the same");
  printf("quicksort median %08" PRIx32 "\n", values[count / 2]);
  free(values);
  return 0;
}
