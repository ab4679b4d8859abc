/* A skip list under a random mix of insertions and removals.
 * Check: a table of flags agrees at every step, and every level stays in order. */
#include "harness.h"

enum { LEVELS = 16 };

typedef struct Node {
  uint32_t key;
  struct Node* next[];
} Node;

static Node* new_node(uint32_t key, int levels) {
  Node* node = allocate(1, sizeof *node + (size_t)levels * sizeof node->next[0]);
  node->key = key;
  return node;
}

static int random_levels(void) {
  int levels = 1;
  for (uint32_t coins = random_word(); levels < LEVELS && (coins & 1); coins >>= 1) levels++;
  return levels;
}

/* Finds the last node before `key` on every level. */
static void find_predecessors(Node* node, uint32_t key, Node** before) {
  for (int level = LEVELS - 1; level >= 0; level--) {
    while (node->next[level] && node->next[level]->key < key) node = node->next[level];
    before[level] = node;
  }
}

/* Removes the key if it is there and inserts it if not. Returns whether it was there. */
static bool toggle(Node* head, uint32_t key) {
  Node* before[LEVELS];
  find_predecessors(head, key, before);
  Node* node = before[0]->next[0];
  if (node && node->key == key) {
    for (int level = 0; level < LEVELS && before[level]->next[level] == node; level++)
      before[level]->next[level] = node->next[level];
    free(node);
    return true;
  }
  int levels = random_levels();
  node = new_node(key, levels);
  for (int level = 0; level < levels; level++) {
    node->next[level] = before[level]->next[level];
    before[level]->next[level] = node;
  }
  return false;
}

static uint32_t check_levels(const Node* head) {
  uint32_t checksum = 0;
  for (int level = 0; level < LEVELS; level++)
    for (const Node* node = head->next[level]; node; node = node->next[level]) {
      require(!node->next[level] || node->key < node->next[level]->key, "each level is in order");
      checksum = mix(checksum, node->key);
    }
  return checksum;
}

int main(int argc, char** argv) {
  uint32_t keys = 1000 * read_size(argc, argv);
  bool* present = allocate(keys, sizeof *present);
  Node* head = new_node(0, LEVELS);
  for (uint32_t step = 0; step < 3 * keys; step++) {
    uint32_t key = random_below(keys);
    require(toggle(head, key) == present[key], "the list holds what was inserted");
    present[key] = !present[key];
  }
  printf("skip_list %08" PRIx32 "\n", check_levels(head));
  while (head) {
    Node* next = head->next[0];
    free(head);
    head = next;
  }
  free(present);
  return 0;
}
