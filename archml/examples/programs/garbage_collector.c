/* A mark-and-sweep collector under a program that keeps replacing binary trees.
 * Check: every tree that is still held has the sum that it was built with. */
#include "harness.h"

enum { ROOTS = 512, DEEPEST = 7, CELLS = 1 << 17 };

typedef struct Cell {
  struct Cell *left, *right;
  uint16_t value;
  bool marked;
} Cell;

typedef struct {
  Cell *cells, *free_list, *roots[ROOTS];
  uint32_t free_cells, collections;
} Heap;

static void mark(Cell* cell) {
  for (; cell && !cell->marked; cell = cell->right) {
    cell->marked = true;
    mark(cell->left);
  }
}

static void sweep(Heap* heap) {
  heap->free_list = NULL;
  heap->free_cells = 0;
  for (Cell* cell = heap->cells; cell < heap->cells + CELLS; cell++) {
    if (!cell->marked) {
      cell->right = heap->free_list;
      heap->free_list = cell;
      heap->free_cells++;
    }
    cell->marked = false;
  }
}

static void collect(Heap* heap) {
  for (int root = 0; root < ROOTS; root++) mark(heap->roots[root]);
  sweep(heap);
  heap->collections++;
}

static Cell* grow_tree(Heap* heap, int depth, uint32_t* sum) {
  uint32_t draw = random_word();
  if (depth == 0 || draw % 16 == 0) return NULL;
  Cell* cell = heap->free_list;
  heap->free_list = cell->right;
  heap->free_cells--;
  cell->value = (uint16_t)(draw >> 16);
  *sum += cell->value;
  cell->left = grow_tree(heap, depth - 1, sum);
  cell->right = grow_tree(heap, depth - 1, sum);
  return cell;
}

static uint32_t tree_sum(const Cell* cell) {
  return cell ? cell->value + tree_sum(cell->left) + tree_sum(cell->right) : 0;
}

int main(int argc, char** argv) {
  uint32_t trees = 700 * read_size(argc, argv), sums[ROOTS] = {0}, checksum = 0;
  Heap heap = {.cells = allocate(CELLS, sizeof(Cell))};
  for (uint32_t tree = 0; tree < trees; tree++) {
    uint32_t root = random_below(ROOTS);
    require(tree_sum(heap.roots[root]) == sums[root], "live cells survive collection");
    checksum = mix(checksum, sums[root]);
    if (heap.free_cells < 1u << DEEPEST) collect(&heap);
    sums[root] = 0;
    heap.roots[root] = grow_tree(&heap, DEEPEST, &sums[root]);
  }
  printf("garbage_collector %" PRIu32 " collections, %08" PRIx32 "\n", heap.collections, checksum);
  free(heap.cells);
  return 0;
}
