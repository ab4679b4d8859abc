/* CRC-32 of network packets, four bytes at a time through tables.
 * Check: the definition, bit by bit, agrees on a sample, and a flipped bit is always noticed. */
#include "harness.h"

enum { SLICES = 4, SMALLEST_PACKET = 64, LARGEST_PACKET = 1500 };
static const uint32_t POLYNOMIAL = 0xedb88320;

static uint32_t table[SLICES][256];

static uint32_t shift_out_byte(uint32_t crc) {
  for (int bit = 0; bit < 8; bit++) crc = crc & 1 ? crc >> 1 ^ POLYNOMIAL : crc >> 1;
  return crc;
}

static void fill_tables(void) {
  for (uint32_t byte = 0; byte < 256; byte++) {
    uint32_t crc = byte;
    for (int slice = 0; slice < SLICES; slice++) table[slice][byte] = crc = shift_out_byte(crc);
  }
}

static uint32_t crc_by_bits(const uint8_t* bytes, uint32_t length) {
  uint32_t crc = UINT32_MAX;
  for (uint32_t i = 0; i < length; i++) crc = shift_out_byte(crc ^ bytes[i]);
  return ~crc;
}

static uint32_t crc_by_tables(const uint8_t* bytes, uint32_t length) {
  uint32_t crc = UINT32_MAX;
  for (; length >= SLICES; length -= SLICES, bytes += SLICES) {
    crc ^= bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
    crc = table[3][crc & 255] ^ table[2][crc >> 8 & 255] ^ table[1][crc >> 16 & 255] ^
          table[0][crc >> 24];
  }
  for (; length > 0; length--) crc = crc >> 8 ^ table[0][(crc ^ *bytes++) & 255];
  return ~crc;
}

int main(int argc, char** argv) {
  uint32_t packets = 400 * read_size(argc, argv), checksum = 0;
  uint8_t* packet = random_text(LARGEST_PACKET, 100);
  fill_tables();
  require(crc_by_tables((const uint8_t*)"123456789", 9) == 0xcbf43926, "the standard check value");
  for (uint32_t sent = 0; sent < packets; sent++) {
    uint32_t length = SMALLEST_PACKET + random_below(LARGEST_PACKET - SMALLEST_PACKET);
    uint32_t crc = crc_by_tables(packet, length), flipped = random_below(8 * length);
    if (sent % 32 == 0)
      require(crc == crc_by_bits(packet, length), "the tables follow the definition");
    packet[flipped / 8] ^= (uint8_t)(1 << flipped % 8);
    require(crc_by_tables(packet, length) != crc, "a flipped bit changes the CRC");
    checksum = mix(checksum, crc);
  }
  printf("crc32 %08" PRIx32 "\n", checksum);
  free(packet);
  return 0;
}
