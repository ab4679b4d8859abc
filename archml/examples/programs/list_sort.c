/* Merge sort of a linked list, by one key and then by another.
 * The first sort scatters the list over memory, so every later step chases a pointer.
 * Check: each result is in order and has lost no node. */
#include "harness.h"

enum { KEYS = 2 };

typedef struct Node {
  struct Node* next;
  uint32_t key[KEYS];
} Node;

static Node* merge(Node* left, Node* right, int by) {
  Node *head = NULL, **tail = &head;
  while (left && right) {
    Node** smaller = right->key[by] < left->key[by] ? &right : &left;
    *tail = *smaller;
    tail = &(*smaller)->next;
    *smaller = *tail;
  }
  *tail = left ? left : right;
  return head;
}

static Node* cut_in_half(Node* list) {
  Node* slow = list;
  for (Node* fast = list->next; fast && fast->next; fast = fast->next->next) slow = slow->next;
  Node* second = slow->next;
  slow->next = NULL;
  return second;
}

static Node* sort(Node* list, int by) {
  if (!list || !list->next) return list;
  Node* second = cut_in_half(list);
  return merge(sort(list, by), sort(second, by), by);
}

static uint32_t check(const Node* list, int by, uint32_t count) {
  uint32_t checksum = 0, seen = 0;
  for (; list; list = list->next, seen++) {
    require(!list->next || list->key[by] <= list->next->key[by], "the list is sorted");
    checksum = mix(checksum, list->key[by]);
  }
  require(seen == count, "no node is lost");
  return checksum;
}

int main(int argc, char** argv) {
  uint32_t count = 2000 * read_size(argc, argv), checksum = 0;
  Node *nodes = allocate(count, sizeof *nodes), *list = NULL;
  for (uint32_t i = 0; i < count; i++) {
    for (int by = 0; by < KEYS; by++) nodes[i].key[by] = random_word();
    nodes[i].next = list;
    list = &nodes[i];
  }
  for (int by = 0; by < KEYS; by++) {
    list = sort(list, by);
    checksum = mix(checksum, check(list, by, count));
  }
  printf("list_sort %08" PRIx32 "\n", checksum);
  free(nodes);
  return 0;
}
