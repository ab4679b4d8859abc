/* The minimum spanning forest of a random graph, with a union-find structure.
 * Check: Kruskal's and Boruvka's algorithms find the same weight. */
#include "harness.h"

typedef struct {
  uint32_t from, to, weight;
} Edge;

static uint32_t* singletons(uint32_t count) {
  uint32_t* parent = allocate(count, sizeof *parent);
  for (uint32_t v = 0; v < count; v++) parent[v] = v;
  return parent;
}

static uint32_t find(uint32_t* parent, uint32_t v) {
  while (parent[v] != v) v = parent[v] = parent[parent[v]];
  return v;
}

static bool unite(uint32_t* parent, const Edge* edge) {
  uint32_t a = find(parent, edge->from), b = find(parent, edge->to);
  parent[a > b ? a : b] = a > b ? b : a;
  return a != b;
}

static int by_weight(const void* left, const void* right) {
  const Edge *a = left, *b = right;
  return (a->weight > b->weight) - (a->weight < b->weight);
}

static uint64_t kruskal(Edge* edges, uint32_t count, uint32_t vertices) {
  uint32_t* parent = singletons(vertices);
  uint64_t weight = 0;
  qsort(edges, count, sizeof *edges, by_weight);
  for (uint32_t e = 0; e < count; e++)
    if (unite(parent, &edges[e])) weight += edges[e].weight;
  free(parent);
  return weight;
}

static uint64_t boruvka(const Edge* edges, uint32_t count, uint32_t vertices) {
  uint32_t* parent = singletons(vertices);
  const Edge** lightest = allocate(vertices, sizeof *lightest);
  uint64_t weight = 0;
  for (bool merged = true; merged;) {
    merged = false;
    for (const Edge* edge = edges; edge < edges + count; edge++) {
      uint32_t a = find(parent, edge->from), b = find(parent, edge->to);
      if (a == b) continue;
      if (!lightest[a] || edge->weight < lightest[a]->weight) lightest[a] = edge;
      if (!lightest[b] || edge->weight < lightest[b]->weight) lightest[b] = edge;
    }
    for (uint32_t v = 0; v < vertices; v++) {
      if (lightest[v] && unite(parent, lightest[v])) {
        weight += lightest[v]->weight;
        merged = true;
      }
      lightest[v] = NULL;
    }
  }
  free(lightest);
  free(parent);
  return weight;
}

int main(int argc, char** argv) {
  uint32_t vertices = 800 * read_size(argc, argv), count = 4 * vertices;
  Edge* edges = allocate(count, sizeof *edges);
  for (uint32_t e = 0; e < count; e++) {
    edges[e].from = random_below(vertices);
    edges[e].to = random_below(vertices);
    edges[e].weight = random_below(1000000);
  }
  uint64_t weight = boruvka(edges, count, vertices);
  require(weight == kruskal(edges, count, vertices), "both algorithms find the same weight");
  printf("spanning_tree %" PRIu64 "\n", weight);
  free(edges);
  return 0;
}
