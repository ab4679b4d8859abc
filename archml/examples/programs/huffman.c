/* Huffman coding of text, with a new code for each block, decoded bit by bit.
 * Check: decoding restores each block. */
#include "harness.h"

enum { SYMBOLS = 256, NODES = 2 * SYMBOLS - 1, ROOT = NODES - 1, BLOCK = 30000 };

typedef struct {
  uint32_t weight, code, bits;
  uint16_t child[2];
  bool merged;
} Node;

static uint16_t take_lightest(Node* tree, int count) {
  int lightest = -1;
  for (int i = 0; i < count; i++)
    if (!tree[i].merged && (lightest < 0 || tree[i].weight < tree[lightest].weight)) lightest = i;
  tree[lightest].merged = true;
  return (uint16_t)lightest;
}

static void assign_codes(Node* tree, int node, uint32_t code, uint32_t bits) {
  tree[node].code = code;
  tree[node].bits = bits;
  if (node < SYMBOLS) return;
  for (uint32_t bit = 0; bit < 2; bit++)
    assign_codes(tree, tree[node].child[bit], code << 1 | bit, bits + 1);
}

static void build_tree(Node* tree, const uint8_t* text) {
  memset(tree, 0, NODES * sizeof *tree);
  for (int at = 0; at < BLOCK; at++) tree[text[at]].weight++;
  for (int node = SYMBOLS; node < NODES; node++)
    for (int bit = 0; bit < 2; bit++) {
      tree[node].child[bit] = take_lightest(tree, node);
      tree[node].weight += tree[tree[node].child[bit]].weight;
    }
  assign_codes(tree, ROOT, 0, 0);
}

/* No code of a block this short exceeds 24 bits, so the pending bits fit a word. */
static uint32_t encode(const Node* tree, const uint8_t* text, uint8_t* packed) {
  uint32_t pending = 0, bits = 0, written = 0;
  for (int at = 0; at < BLOCK; at++) {
    const Node* leaf = &tree[text[at]];
    pending = pending << leaf->bits | leaf->code;
    for (bits += leaf->bits; bits >= 8; bits -= 8)
      packed[written++] = (uint8_t)(pending >> (bits - 8));
  }
  packed[written++] = (uint8_t)(pending << (8 - bits));
  return written;
}

static void decode(const Node* tree, const uint8_t* packed, uint8_t* text) {
  uint32_t bit = 0;
  for (int at = 0; at < BLOCK; at++) {
    int node = ROOT;
    for (; node >= SYMBOLS; bit++) node = tree[node].child[packed[bit / 8] >> (7 - bit % 8) & 1];
    text[at] = (uint8_t)node;
  }
}

int main(int argc, char** argv) {
  static Node tree[NODES];
  static uint8_t packed[BLOCK + 1], restored[BLOCK];
  uint32_t blocks = read_size(argc, argv), bytes = 0;
  for (uint32_t block = 0; block < blocks; block++) {
    uint8_t* text = random_text(BLOCK, 20 + block);
    build_tree(tree, text);
    bytes += encode(tree, text, packed);
    decode(tree, packed, restored);
    require(memcmp(text, restored, BLOCK) == 0, "the block is restored");
    free(text);
  }
  printf("huffman %" PRIu32 " bytes\n", bytes);
  return 0;
}
