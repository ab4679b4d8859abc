/* Conjugate gradients on a sparse symmetric matrix in compressed rows, with scattered columns.
 * Check: the solver finds the vector from which the right-hand side was made. */
#include <math.h>

#include "harness.h"

enum { BANDS = 4, PER_ROW = 2 * BANDS + 1, ITERATIONS = 50 };

typedef struct {
  uint32_t rows, *row_start, *column;
  double* value;
} Sparse;

static uint32_t* random_permutation(uint32_t count) {
  uint32_t* order = allocate(count, sizeof *order);
  for (uint32_t i = 0; i < count; i++) {
    uint32_t j = random_below(i + 1);
    order[i] = order[j];
    order[j] = i;
  }
  return order;
}

static void set_entry(Sparse* a, uint32_t row, uint32_t slot, uint32_t column, double value) {
  a->column[a->row_start[row] + slot] = column;
  a->value[a->row_start[row] + slot] = value;
}

/* The identity plus the Laplacian of a random regular graph: positive definite. */
static Sparse random_matrix(uint32_t rows) {
  Sparse a = {rows, allocate(rows + 1, sizeof(uint32_t)),
              allocate(rows * PER_ROW, sizeof(uint32_t)), allocate(rows * PER_ROW, sizeof(double))};
  for (uint32_t row = 0; row <= rows; row++) a.row_start[row] = row * PER_ROW;
  for (uint32_t row = 0; row < rows; row++) set_entry(&a, row, 0, row, PER_ROW);
  for (uint32_t band = 0; band < BANDS; band++) {
    uint32_t* partner = random_permutation(rows);
    for (uint32_t row = 0; row < rows; row++) {
      set_entry(&a, row, 2 * band + 1, partner[row], -1);
      set_entry(&a, partner[row], 2 * band + 2, row, -1);
    }
    free(partner);
  }
  return a;
}

static void multiply(const Sparse* a, const double* x, double* result) {
  for (uint32_t row = 0; row < a->rows; row++) {
    double sum = 0;
    for (uint32_t i = a->row_start[row]; i < a->row_start[row + 1]; i++)
      sum += a->value[i] * x[a->column[i]];
    result[row] = sum;
  }
}

static double dot(const double* a, const double* b, uint32_t count) {
  double sum = 0;
  for (uint32_t i = 0; i < count; i++) sum += a[i] * b[i];
  return sum;
}

/* Starts from x = 0, where the residual is the right-hand side. */
static void solve(const Sparse* a, double* residual, double* x) {
  double *direction = allocate(a->rows, sizeof(double)), *image = allocate(a->rows, sizeof(double));
  double error = dot(residual, residual, a->rows), kept = 0;
  for (int iteration = 0; iteration < ITERATIONS; iteration++) {
    for (uint32_t i = 0; i < a->rows; i++) direction[i] = residual[i] + kept * direction[i];
    multiply(a, direction, image);
    double step = error / dot(direction, image, a->rows), previous = error;
    for (uint32_t i = 0; i < a->rows; i++) {
      x[i] += step * direction[i];
      residual[i] -= step * image[i];
    }
    error = dot(residual, residual, a->rows);
    kept = error / previous;
  }
  free(image);
  free(direction);
}

int main(int argc, char** argv) {
  uint32_t rows = 1000 * read_size(argc, argv);
  Sparse a = random_matrix(rows);
  double *wanted = allocate(rows, sizeof(double)), *b = allocate(rows, sizeof(double)),
         *x = allocate(rows, sizeof(double));
  for (uint32_t i = 0; i < rows; i++) wanted[i] = random_unit();
  multiply(&a, wanted, b);
  solve(&a, b, x);
  for (uint32_t i = 0; i < rows; i++)
    require(fabs(x[i] - wanted[i]) < 1e-8, "the solution is found");
  printf("conjugate_gradient %.3f\n", sqrt(dot(x, x, rows)));
  free(x);
  free(b);
  free(wanted);
  free(a.value);
  free(a.column);
  free(a.row_start);
  return 0;
}
