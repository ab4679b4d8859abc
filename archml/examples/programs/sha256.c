/* SHA-256 (FIPS 180-4) over a chain of messages, each of which begins with the last digest.
 * Check: the standard's digest of "abc". */
#include <math.h>

#include "harness.h"

enum { BLOCK = 64, ROUNDS = 64, WORDS = 8, MESSAGE = 20000 };

static uint32_t initial[WORDS], round_constant[ROUNDS];

static uint32_t fraction_bits(double value) {
  return (uint32_t)((value - floor(value)) * 4294967296.0);
}

/* The constants are the fractions of the square and cube roots of the first primes. */
static void derive_constants(void) {
  for (int found = 0, candidate = 2; found < ROUNDS; candidate++) {
    int divisor = 2;
    while (candidate % divisor) divisor++;
    if (divisor < candidate) continue;
    if (found < WORDS) initial[found] = fraction_bits(sqrt(candidate));
    round_constant[found++] = fraction_bits(cbrt(candidate));
  }
}

static uint32_t rotate(uint32_t word, int bits) { return word >> bits | word << (32 - bits); }

static void expand(const uint8_t* block, uint32_t* schedule) {
  for (int t = 0; t < 16; t++, block += 4)
    schedule[t] =
        (uint32_t)block[0] << 24 | (uint32_t)block[1] << 16 | (uint32_t)block[2] << 8 | block[3];
  for (int t = 16; t < ROUNDS; t++) {
    uint32_t far = schedule[t - 15], near = schedule[t - 2];
    schedule[t] = schedule[t - 16] + (rotate(far, 7) ^ rotate(far, 18) ^ far >> 3) +
                  schedule[t - 7] + (rotate(near, 17) ^ rotate(near, 19) ^ near >> 10);
  }
}

static void absorb(uint32_t* state, const uint8_t* block) {
  uint32_t schedule[ROUNDS];
  uint32_t a = state[0], b = state[1], c = state[2], d = state[3], e = state[4], f = state[5],
           g = state[6], h = state[7];
  expand(block, schedule);
  for (int t = 0; t < ROUNDS; t++) {
    uint32_t first = h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + ((e & f) ^ (~e & g)) +
                     round_constant[t] + schedule[t];
    uint32_t second =
        (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
    h = g, g = f, f = e, e = d + first;
    d = c, c = b, b = a, a = first + second;
  }
  const uint32_t result[WORDS] = {a, b, c, d, e, f, g, h};
  for (int i = 0; i < WORDS; i++) state[i] += result[i];
}

static void sha256(const uint8_t* message, uint32_t length, uint32_t* digest) {
  uint8_t tail[2 * BLOCK] = {0};
  uint32_t rest = length % BLOCK, padded = rest < BLOCK - 8 ? BLOCK : 2 * BLOCK;
  memcpy(digest, initial, sizeof initial);
  for (uint32_t at = 0; at + BLOCK <= length; at += BLOCK) absorb(digest, message + at);
  memcpy(tail, message + length - rest, rest);
  tail[rest] = 0x80;
  for (uint32_t i = 0; i < 8; i++) tail[padded - 1 - i] = (uint8_t)((uint64_t)length * 8 >> 8 * i);
  for (uint32_t at = 0; at < padded; at += BLOCK) absorb(digest, tail + at);
}

int main(int argc, char** argv) {
  static const uint32_t OF_ABC[WORDS] = {0xba7816bf, 0x8f01cfea, 0x414140de, 0x5dae2223,
                                         0xb00361a3, 0x96177a9c, 0xb410ff61, 0xf20015ad};
  uint32_t messages = 10 * read_size(argc, argv), digest[WORDS];
  uint8_t* message = random_text(MESSAGE, 1000);
  derive_constants();
  sha256((const uint8_t*)"abc", 3, digest);
  require(memcmp(digest, OF_ABC, sizeof digest) == 0, "the digest of abc is the standard's");
  for (uint32_t done = 0; done < messages; done++) {
    for (int i = 0; i < 4 * WORDS; i++) message[i] = (uint8_t)(digest[i / 4] >> 8 * (i % 4));
    sha256(message, MESSAGE - done % BLOCK, digest);
  }
  printf("sha256 %08" PRIx32 "%08" PRIx32 "\n", digest[0], digest[1]);
  free(message);
  return 0;
}
