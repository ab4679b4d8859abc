/* Products of 8192-bit integers, and their conversion to decimal by repeated division.
 * Check: casting out, modulo a prime, holds for the product and for its decimal digits. */
#include "harness.h"

enum { LIMBS = 256, BILLION = 1000000000, PRIME = 2147483647 };

static void multiply(const uint32_t* a, const uint32_t* b, uint32_t* product) {
  memset(product, 0, 2 * LIMBS * sizeof *product);
  for (int i = 0; i < LIMBS; i++) {
    uint64_t carry = 0;
    for (int j = 0; j < LIMBS; j++) {
      carry += (uint64_t)a[i] * b[j] + product[i + j];
      product[i + j] = (uint32_t)carry;
      carry >>= 32;
    }
    product[i + LIMBS] = (uint32_t)carry;
  }
}

/* Divides in place and returns the remainder. */
static uint32_t divide_by_billion(uint32_t* limbs, int count) {
  uint64_t rest = 0;
  for (int i = count - 1; i >= 0; i--) {
    rest = rest << 32 | limbs[i];
    limbs[i] = (uint32_t)(rest / BILLION);
    rest %= BILLION;
  }
  return (uint32_t)rest;
}

/* Consumes the number, and returns how many groups of nine digits it has. */
static int to_decimal(uint32_t* limbs, int count, uint32_t* groups) {
  int written = 0;
  while (count > 0) {
    groups[written++] = divide_by_billion(limbs, count);
    while (count > 0 && limbs[count - 1] == 0) count--;
  }
  return written;
}

static uint64_t residue(const uint32_t* digits, int count, uint64_t base) {
  uint64_t rest = 0;
  for (int i = count - 1; i >= 0; i--) rest = (rest * base + digits[i]) % PRIME;
  return rest;
}

int main(int argc, char** argv) {
  const uint64_t limb_base = UINT64_C(1) << 32;
  uint32_t a[LIMBS], b[LIMBS], product[2 * LIMBS], groups[3 * LIMBS], checksum = 0;
  for (uint32_t left = 2 * read_size(argc, argv); left > 0; left--) {
    for (int i = 0; i < LIMBS; i++) {
      a[i] = random_word();
      b[i] = random_word();
    }
    uint64_t expected = residue(a, LIMBS, limb_base) * residue(b, LIMBS, limb_base) % PRIME;
    multiply(a, b, product);
    require(residue(product, 2 * LIMBS, limb_base) == expected,
            "the product has the right residue");
    int count = to_decimal(product, 2 * LIMBS, groups);
    require(residue(groups, count, BILLION) == expected,
            "the decimal digits have the right residue");
    checksum = mix(checksum, groups[count / 2]);
  }
  printf("big_integer %08" PRIx32 "\n", checksum);
  return 0;
}
