/* Counts the ways to complete a board of queens, by backtracking.
 * Check: a search over bit masks and one over a list of columns agree. */
#include "harness.h"

enum { SIDE = 11, GIVEN = 2, ALL_COLUMNS = (1 << SIDE) - 1 };

static bool is_safe(const int* columns, int row, int column) {
  for (int earlier = 0; earlier < row; earlier++)
    if (columns[earlier] == column || abs(columns[earlier] - column) == row - earlier) return false;
  return true;
}

static uint32_t count_by_list(int* columns, int row) {
  if (row == SIDE) return 1;
  uint32_t count = 0;
  for (int column = 0; column < SIDE; column++)
    if (is_safe(columns, row, column)) {
      columns[row] = column;
      count += count_by_list(columns, row + 1);
    }
  return count;
}

/* The masks hold the squares of the next row that are attacked along each direction. */
static uint32_t count_by_masks(uint32_t down, uint32_t left, uint32_t right) {
  if (down == ALL_COLUMNS) return 1;
  uint32_t count = 0;
  for (uint32_t open = ALL_COLUMNS & ~(down | left | right); open; open &= open - 1) {
    uint32_t queen = open & -open;
    count += count_by_masks(down | queen, (left | queen) << 1, (right | queen) >> 1);
  }
  return count;
}

static uint32_t count_completions_of_random_start(void) {
  int columns[SIDE];
  uint32_t down = 0, left = 0, right = 0;
  for (int row = 0; row < GIVEN; row++) {
    do columns[row] = (int)random_below(SIDE);
    while (!is_safe(columns, row, columns[row]));
    uint32_t queen = 1u << columns[row];
    down |= queen;
    left = (left | queen) << 1;
    right = (right | queen) >> 1;
  }
  uint32_t count = count_by_masks(down, left, right);
  require(count == count_by_list(columns, GIVEN), "both searches agree");
  return count;
}

int main(int argc, char** argv) {
  uint32_t total = 0;
  for (uint32_t left = 2 * read_size(argc, argv); left > 0; left--)
    total += count_completions_of_random_start();
  printf("n_queens %" PRIu32 " solutions\n", total);
  return 0;
}
