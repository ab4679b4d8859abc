/* Solves dense linear systems by LU factorisation with partial pivoting.
 * Check: the residual of each solution is tiny. */
#include <math.h>

#include "harness.h"

static void swap_rows(double* matrix, int n, int a, int b) {
  for (int column = 0; column < n; column++) {
    double kept = matrix[a * n + column];
    matrix[a * n + column] = matrix[b * n + column];
    matrix[b * n + column] = kept;
  }
}

static void subtract_multiple(double* row, const double* other, double factor, int count) {
  for (int i = 0; i < count; i++) row[i] -= factor * other[i];
}

static double dot(const double* a, const double* b, int count) {
  double sum = 0;
  for (int i = 0; i < count; i++) sum += a[i] * b[i];
  return sum;
}

static void factorise(double* matrix, int n, int* pivots) {
  for (int k = 0; k < n; k++) {
    pivots[k] = k;
    for (int row = k + 1; row < n; row++)
      if (fabs(matrix[row * n + k]) > fabs(matrix[pivots[k] * n + k])) pivots[k] = row;
    swap_rows(matrix, n, k, pivots[k]);
    for (int row = k + 1; row < n; row++) {
      double factor = matrix[row * n + k] /= matrix[k * n + k];
      subtract_multiple(&matrix[row * n + k + 1], &matrix[k * n + k + 1], factor, n - k - 1);
    }
  }
}

/* Replaces the right-hand side by the solution. */
static void solve(const double* lu, int n, const int* pivots, double* x) {
  for (int k = 0; k < n; k++) {
    double pivot = x[pivots[k]];
    x[pivots[k]] = x[k];
    x[k] = pivot - dot(&lu[k * n], x, k);
  }
  for (int k = n - 1; k >= 0; k--)
    x[k] = (x[k] - dot(&lu[k * n + k + 1], &x[k + 1], n - k - 1)) / lu[k * n + k];
}

/* Returns the length of the solution. */
static double solve_random_system(int n) {
  size_t count = (size_t)n;
  double *matrix = allocate(count * count, sizeof *matrix),
         *lu = allocate(count * count, sizeof *lu);
  double* x = allocate(count, sizeof *x);
  int* pivots = allocate(count, sizeof *pivots);
  for (int i = 0; i < n * n; i++) lu[i] = matrix[i] = random_unit() - 0.5;
  for (int row = 0; row < n; row++) x[row] = 1;
  factorise(lu, n, pivots);
  solve(lu, n, pivots, x);
  double length = sqrt(dot(x, x, n));
  for (int row = 0; row < n; row++)
    require(fabs(dot(&matrix[row * n], x, n) - 1) < 1e-10 * length, "Ax = b");
  free(pivots);
  free(x);
  free(lu);
  free(matrix);
  return length;
}

int main(int argc, char** argv) {
  uint32_t systems = read_size(argc, argv);
  double sum = 0;
  for (uint32_t system = 0; system < systems; system++)
    sum += log(solve_random_system(130 + (int)(system % 50)));
  printf("lu_solve %.3f\n", sum / systems);
  return 0;
}
