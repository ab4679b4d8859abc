/* Insertions and look-ups in an AVL tree.
 * Check: a table of flags gives the same answers, and the tree is ordered and balanced. */
#include "harness.h"

typedef struct Node {
  struct Node* child[2];
  uint32_t key;
  int32_t height;
} Node;

static int32_t height(const Node* node) { return node ? node->height : 0; }

static void update_height(Node* node) {
  int32_t left = height(node->child[0]), right = height(node->child[1]);
  node->height = 1 + (left > right ? left : right);
}

/* Lifts the child on `side` above its parent. */
static Node* rotate(Node* node, int side) {
  Node* lifted = node->child[side];
  node->child[side] = lifted->child[!side];
  lifted->child[!side] = node;
  update_height(node);
  update_height(lifted);
  return lifted;
}

static Node* insert(Node* node, uint32_t key) {
  if (!node) {
    node = allocate(1, sizeof *node);
    node->key = key;
  } else if (key != node->key) {
    int side = key > node->key;
    Node* grown = node->child[side] = insert(node->child[side], key);
    if (height(grown) > height(node->child[!side]) + 1) {
      if (height(grown->child[!side]) > height(grown->child[side]))
        node->child[side] = rotate(grown, !side);
      return rotate(node, side);
    }
  }
  update_height(node);
  return node;
}

static bool contains(const Node* node, uint32_t key) {
  while (node && node->key != key) node = node->child[key > node->key];
  return node != NULL;
}

/* Checks that all keys are in [low, high), frees the tree and returns its height. */
static int32_t check_and_free(Node* node, uint32_t low, uint32_t high) {
  if (!node) return 0;
  require(low <= node->key && node->key < high, "the tree is ordered");
  int32_t left = check_and_free(node->child[0], low, node->key);
  int32_t right = check_and_free(node->child[1], node->key + 1, high);
  require(abs(left - right) <= 1, "the tree is balanced");
  free(node);
  return 1 + (left > right ? left : right);
}

int main(int argc, char** argv) {
  uint32_t keys = 2000 * read_size(argc, argv), hits = 0;
  bool* present = allocate(keys, sizeof *present);
  Node* root = NULL;
  for (uint32_t step = 0; step < 3 * keys; step++) {
    uint32_t key = random_below(keys);
    if (step % 4 == 0) {
      root = insert(root, key);
      present[key] = true;
    } else {
      require(contains(root, key) == present[key], "the tree holds what was inserted");
      hits += present[key];
    }
  }
  printf("avl_tree %" PRIu32 " hits, height %" PRId32 "\n", hits, check_and_free(root, 0, keys));
  free(present);
  return 0;
}
