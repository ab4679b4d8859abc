/* Runs every rounding operation on COUNT operands that lean towards edges, in each rounding mode,
 * with the inexact flag both clear and set. Prints a hash of the results and flags of each.
 * Usage: SEED COUNT */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static uint64_t state;

static uint64_t next(void) {
  state = state * 6364136223846793005u + 1442695040888963407u;
  return (state ^ state >> 29) * 0xbf58476d1ce4e5b9u ^ state >> 32;
}

/* Long runs of equal bits make ties, carries and exact results common. */
static uint64_t pattern(void) {
  uint64_t r = next(), run = ~0ull << r % 64 >> r / 64 % 64;
  switch (r >> 61) {
    case 0:
      return 0;
    case 1:
      return ~0ull;
    case 2:
      return run;
    case 3:
      return ~run;
    case 4:
      return next() & run;
    case 5:
      return next() << (r % 32 + 24);
    default:
      return next();
  }
}

static uint64_t number(int exponent_bits, int fraction_bits) {
  uint64_t r = next(), top = (1 << exponent_bits) - 1, bias = top / 2, near = r / 8 % 3;
  uint64_t exponents[] = {near,
                          top - near,
                          bias - near,
                          bias + near,
                          bias + r / 8 % 66,
                          bias / 2 + near,
                          bias - 125 - r / 8 % 28,
                          r / 8};
  uint64_t bits = ((r >> 63 << exponent_bits) | (exponents[r % 8] & top)) << fraction_bits;
  return bits | (pattern() & ((1ull << fraction_bits) - 1));
}

static uint64_t s(void) { return number(8, 23) | 0xffffffffull << 32; }
static uint64_t d(void) { return number(11, 52); }

/* ft0..ft2 and t0 hold the operands; the result is left in ft3 or t1. */
#define TRY(operand, code)                                                                        \
  for (uint64_t mode = 0; mode < 5; mode++) {                                                     \
    uint64_t hash = 0;                                                                            \
    for (int i = 0; i < count; i++) {                                                             \
      uint64_t a = operand(), b = operand(), c = operand(), real, whole, csr = mode << 5 | i % 2; \
      __asm__ volatile(                                                                           \
          "fmv.d.x ft0, %3; fmv.d.x ft1, %4; fmv.d.x ft2, %5; mv t0, %3; fmv.d.x ft3, x0;"        \
          "li t1, 0; fscsr %2;" code "; frcsr %2; fmv.x.d %0, ft3; mv %1, t1"                     \
          : "=r"(real), "=r"(whole), "+r"(csr)                                                    \
          : "r"(a), "r"(b), "r"(c)                                                                \
          : "ft0", "ft1", "ft2", "ft3", "t0", "t1");                                              \
      hash = ((hash << 7 | hash >> 57) ^ real ^ whole) * 0x9e3779b97f4a7c15u + csr;               \
    }                                                                                             \
    printf("%s, mode %lu: %016lx\n", code, mode, hash);                                           \
  }

#define TRY_INTEGER(p, whole) \
  TRY(p, "fcvt." #whole "." #p " t1, ft0") TRY(pattern, "fcvt." #p "." #whole " ft3, t0")

#define TRY_FORMAT(p)                                                  \
  TRY(p, "fadd." #p " ft3, ft0, ft1")                                  \
  TRY(p, "fsub." #p " ft3, ft0, ft1")                                  \
  TRY(p, "fmul." #p " ft3, ft0, ft1")                                  \
  TRY(p, "fdiv." #p " ft3, ft0, ft1")                                  \
  TRY(p, "fsqrt." #p " ft3, ft0")                                      \
  TRY(p, "fmadd." #p " ft3, ft0, ft1, ft2")                            \
  TRY(p, "fnmadd." #p " ft3, ft0, ft1, ft2")                           \
  TRY(p, "fmul." #p " ft2, ft0, ft1; fmsub." #p " ft3, ft0, ft1, ft2") \
  TRY_INTEGER(p, w) TRY_INTEGER(p, wu) TRY_INTEGER(p, l) TRY_INTEGER(p, lu)

int main(int argc, char** argv) {
  state = atol(argv[1]);
  int count = atoi(argv[2]);
  TRY_FORMAT(s)
  TRY_FORMAT(d)
  TRY(d, "fcvt.s.d ft3, ft0")
  TRY(s, "fcvt.d.s ft3, ft0")
}
