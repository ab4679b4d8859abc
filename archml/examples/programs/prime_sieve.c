/* The sieve of Eratosthenes over a bit for each odd number.
 * Check: the Miller-Rabin test agrees on a random sample. */
#include "harness.h"

static bool is_crossed_out(const uint32_t* bits, uint32_t odd) {
  return bits[odd / 64] >> (odd / 2 % 32) & 1;
}

static void cross_out(uint32_t* bits, uint32_t odd) { bits[odd / 64] |= 1u << (odd / 2 % 32); }

static uint32_t* sieve(uint32_t limit) {
  uint32_t* bits = allocate(limit / 64 + 1, sizeof *bits);
  for (uint32_t prime = 3; prime * prime < limit; prime += 2) {
    if (is_crossed_out(bits, prime)) continue;
    for (uint32_t multiple = prime * prime; multiple < limit; multiple += 2 * prime)
      cross_out(bits, multiple);
  }
  return bits;
}

static uint32_t multiply_modulo(uint32_t a, uint32_t b, uint32_t modulus) {
  return (uint32_t)((uint64_t)a * b % modulus);
}

static uint32_t power_modulo(uint32_t base, uint32_t exponent, uint32_t modulus) {
  uint32_t result = 1;
  for (; exponent > 0; exponent /= 2) {
    if (exponent % 2) result = multiply_modulo(result, base, modulus);
    base = multiply_modulo(base, base, modulus);
  }
  return result;
}

static bool passes_for_base(uint32_t odd, uint32_t base) {
  uint32_t exponent = odd - 1;
  while (exponent % 2 == 0) exponent /= 2;
  uint32_t power = power_modulo(base, exponent, odd);
  if (power == 1) return true;
  for (; exponent < odd - 1; exponent *= 2, power = multiply_modulo(power, power, odd))
    if (power == odd - 1) return true;
  return false;
}

/* These bases decide every odd number from 63 to 2^32 (Jaeschke). */
static bool is_prime(uint32_t odd) {
  return passes_for_base(odd, 2) && passes_for_base(odd, 7) && passes_for_base(odd, 61);
}

int main(int argc, char** argv) {
  uint32_t limit = 300000 * read_size(argc, argv), primes = 1, *bits = sieve(limit);
  for (uint32_t odd = 3; odd < limit; odd += 2) primes += !is_crossed_out(bits, odd);
  for (uint32_t left = limit / 1000; left > 0; left--) {
    uint32_t odd = (63 + random_below(limit - 64)) | 1;
    require(is_prime(odd) != is_crossed_out(bits, odd), "the sieve and the test agree");
  }
  printf("prime_sieve %" PRIu32 " primes below %" PRIu32 "\n", primes, limit);
  free(bits);
  return 0;
}
