/* Counts the words of a text in a trie with one pointer per letter.
 * Check: the counts add up to the words read, and their hashes to the text's. */
#include "harness.h"

enum { LETTERS = 26, NODES_PER_BLOCK = 1024 };

typedef struct Node {
  struct Node* child[LETTERS];
  uint32_t count;
} Node;

typedef struct Block {
  struct Block* previous;
  uint32_t used;
  Node nodes[NODES_PER_BLOCK];
} Block;

typedef struct {
  uint32_t words, distinct, hash_sum;
} Tally;

static Node* new_node(Block** pool) {
  if (!*pool || (*pool)->used == NODES_PER_BLOCK) {
    Block* block = allocate(1, sizeof *block);
    block->previous = *pool;
    *pool = block;
  }
  return &(*pool)->nodes[(*pool)->used++];
}

static Tally count_words(Node* root, Block** pool, const uint8_t* text) {
  Tally tally = {0, 0, 0};
  while (*text) {
    Node* node = root;
    uint32_t hash = 0;
    for (; *text >= 'a'; text++) {
      Node** child = &node->child[*text - 'a'];
      if (!*child) *child = new_node(pool);
      node = *child;
      hash = mix(hash, *text);
    }
    tally.distinct += node->count++ == 0;
    tally.words++;
    tally.hash_sum += hash;
    if (*text) text++;
  }
  return tally;
}

static void walk(const Node* node, uint32_t hash, Tally* tally) {
  tally->words += node->count;
  tally->distinct += node->count > 0;
  tally->hash_sum += node->count * hash;
  for (uint32_t letter = 0; letter < LETTERS; letter++)
    if (node->child[letter]) walk(node->child[letter], mix(hash, 'a' + letter), tally);
}

int main(int argc, char** argv) {
  uint32_t size = read_size(argc, argv);
  uint8_t* text = random_text(60000 * size, 200 * size);
  Block* pool = NULL;
  Node* root = new_node(&pool);
  Tally read = count_words(root, &pool, text), stored = {0, 0, 0};
  walk(root, 0, &stored);
  require(read.words == stored.words && read.distinct == stored.distinct, "every word is counted");
  require(read.hash_sum == stored.hash_sum, "the trie spells the words of the text");
  printf("word_trie %" PRIu32 " distinct, %08" PRIx32 "\n", stored.distinct, stored.hash_sum);
  while (pool) {
    Block* previous = pool->previous;
    free(pool);
    pool = previous;
  }
  free(text);
  return 0;
}
