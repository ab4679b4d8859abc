/* Heat spreading over an insulated plate, by a five-point stencil on two grids of 0.5 MB each.
 * Check: total heat is conserved, and no cell gets hotter than the hottest was. */
#include <math.h>

#include "harness.h"

enum { SIDE = 256, WIDTH = SIDE + 2, CELLS = WIDTH * WIDTH };
static const double DIFFUSIVITY = 0.2;

/* A border cell copies its neighbour, so no heat crosses the edge. */
static void insulate(double* grid) {
  for (int i = 1; i <= SIDE; i++) {
    grid[i] = grid[WIDTH + i];
    grid[(SIDE + 1) * WIDTH + i] = grid[SIDE * WIDTH + i];
    grid[i * WIDTH] = grid[i * WIDTH + 1];
    grid[i * WIDTH + SIDE + 1] = grid[i * WIDTH + SIDE];
  }
}

static void diffuse(const double* grid, double* next) {
  for (int row = 1; row <= SIDE; row++)
    for (int at = row * WIDTH + 1; at <= row * WIDTH + SIDE; at++) {
      double around = grid[at - 1] + grid[at + 1] + grid[at - WIDTH] + grid[at + WIDTH];
      next[at] = grid[at] + DIFFUSIVITY * (around - 4 * grid[at]);
    }
}

static double total_heat(const double* grid, double* hottest) {
  double sum = 0;
  *hottest = 0;
  for (int row = 1; row <= SIDE; row++)
    for (int at = row * WIDTH + 1; at <= row * WIDTH + SIDE; at++) {
      sum += grid[at];
      if (grid[at] > *hottest) *hottest = grid[at];
    }
  return sum;
}

int main(int argc, char** argv) {
  uint32_t double_steps = 8 * read_size(argc, argv);
  double *grid = allocate(CELLS, sizeof *grid), *spare = allocate(CELLS, sizeof *spare);
  for (int at = 0; at < CELLS; at++) grid[at] = 100 * random_unit();
  double first_peak, last_peak, heat = total_heat(grid, &first_peak);
  for (uint32_t step = 0; step < double_steps; step++) {
    insulate(grid);
    diffuse(grid, spare);
    insulate(spare);
    diffuse(spare, grid);
  }
  require(fabs(total_heat(grid, &last_peak) / heat - 1) < 1e-9, "heat is conserved");
  require(last_peak < first_peak, "the plate evens out");
  printf("heat_stencil %.3f\n", last_peak);
  free(spare);
  free(grid);
  return 0;
}
