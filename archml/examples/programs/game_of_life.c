/* Conway's Game of Life on a torus, a byte for each cell.
 * Check: a version that steps 32 cells at once with bitwise adders ends in the same state. */
#include "harness.h"

enum { SIDE = 128, WORDS = SIDE / 32 };

typedef uint8_t Cells[SIDE][SIDE];
typedef uint32_t Bits[SIDE][WORDS];

static void step_cells(Cells now, Cells next) {
  for (int row = 0; row < SIDE; row++) {
    const uint8_t *above = now[(row + SIDE - 1) % SIDE], *here = now[row],
                  *below = now[(row + 1) % SIDE];
    uint8_t stacked[SIDE + 2];
    for (int x = 0; x < SIDE; x++) stacked[x + 1] = (uint8_t)(above[x] + here[x] + below[x]);
    stacked[0] = stacked[SIDE];
    stacked[SIDE + 1] = stacked[1];
    for (int x = 0; x < SIDE; x++) {
      int block = stacked[x] + stacked[x + 1] + stacked[x + 2];
      next[row][x] = block == 3 || (block == 4 && here[x]);
    }
  }
}

/* Adds one bit to each of 32 three-bit counters. Eight and nine wrap, and mean death either way. */
static void count(uint32_t* planes, uint32_t carry) {
  for (int plane = 0; plane < 3; plane++) {
    uint32_t overflow = planes[plane] & carry;
    planes[plane] ^= carry;
    carry = overflow;
  }
}

static void step_bits(Bits now, Bits next) {
  for (int row = 0; row < SIDE; row++)
    for (int word = 0; word < WORDS; word++) {
      uint32_t planes[3] = {0};
      for (int offset = SIDE - 1; offset <= SIDE + 1; offset++) {
        const uint32_t* line = now[(row + offset) % SIDE];
        count(planes, line[word]);
        count(planes, line[word] << 1 | line[(word + WORDS - 1) % WORDS] >> 31);
        count(planes, line[word] >> 1 | line[(word + 1) % WORDS] << 31);
      }
      uint32_t three = planes[0] & planes[1] & ~planes[2],
               four = ~planes[0] & ~planes[1] & planes[2];
      next[row][word] = three | (four & now[row][word]);
    }
}

static uint32_t compare(Cells cells, Bits bits) {
  uint32_t alive = 0;
  for (int row = 0; row < SIDE; row++)
    for (int x = 0; x < SIDE; x++) {
      require(cells[row][x] == (bits[row][x / 32] >> x % 32 & 1), "both versions agree");
      alive += cells[row][x];
    }
  return alive;
}

int main(int argc, char** argv) {
  static Cells cells[2];
  static Bits bits[2];
  uint32_t generations = 30 * read_size(argc, argv);
  for (int row = 0; row < SIDE; row++)
    for (int x = 0; x < SIDE; x++) {
      cells[0][row][x] = random_below(3) == 0;
      bits[0][row][x / 32] |= (uint32_t)cells[0][row][x] << x % 32;
    }
  for (uint32_t generation = 0; generation < generations; generation++) {
    step_cells(cells[generation % 2], cells[1 - generation % 2]);
    step_bits(bits[generation % 2], bits[1 - generation % 2]);
  }
  printf("game_of_life %" PRIu32 " alive\n",
         compare(cells[generations % 2], bits[generations % 2]));
  return 0;
}
