/* Blocked products of dense single-precision matrices.
 * The entries are small integers, so every sum is exact in any order.
 * Check: Freivalds' test, A(Bx) = (AB)x for a random x. */
#include "harness.h"

enum { N = 120, BLOCK = 40 };

typedef float Matrix[N][N];

static void fill(float* values, int count) {
  for (int i = 0; i < count; i++) values[i] = (float)((int32_t)random_below(9) - 4);
}

static void add_block_product(Matrix a, Matrix b, Matrix product, int first_row, int first_term) {
  for (int row = first_row; row < first_row + BLOCK; row++)
    for (int term = first_term; term < first_term + BLOCK; term++) {
      float factor = a[row][term];
      for (int column = 0; column < N; column++) product[row][column] += factor * b[term][column];
    }
}

static void multiply(Matrix a, Matrix b, Matrix product) {
  memset(product, 0, sizeof(Matrix));
  for (int row = 0; row < N; row += BLOCK)
    for (int term = 0; term < N; term += BLOCK) add_block_product(a, b, product, row, term);
}

static void apply(Matrix matrix, const float* vector, float* result) {
  for (int row = 0; row < N; row++) {
    float sum = 0;
    for (int column = 0; column < N; column++) sum += matrix[row][column] * vector[column];
    result[row] = sum;
  }
}

static uint32_t check(Matrix a, Matrix b, Matrix product) {
  float x[N], bx[N], expected[N], actual[N];
  uint32_t checksum = 0;
  fill(x, N);
  apply(b, x, bx);
  apply(a, bx, expected);
  apply(product, x, actual);
  for (int row = 0; row < N; row++) {
    require(actual[row] == expected[row], "A(Bx) = (AB)x");
    checksum = mix(checksum, (uint32_t)(int32_t)actual[row]);
  }
  return checksum;
}

int main(int argc, char** argv) {
  static Matrix a, b, product;
  uint32_t checksum = 0;
  for (uint32_t left = 2 * read_size(argc, argv); left > 0; left--) {
    for (int row = 0; row < N; row++) {
      fill(a[row], N);
      fill(b[row], N);
    }
    multiply(a, b, product);
    checksum = mix(checksum, check(a, b, product));
  }
  printf("matrix_multiply %08" PRIx32 "\n", checksum);
  return 0;
}
