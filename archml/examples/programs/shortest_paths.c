/* Dijkstra's algorithm with a binary heap, on a random graph held as linked lists of arcs.
 * Check: no arc can shorten a distance, and an arc accounts for each distance exactly. */
#include "harness.h"

enum { DEGREE = 5, SOURCES = 3, UNREACHED = INT32_MAX };

typedef struct Arc {
  struct Arc* next;
  struct Vertex* head;
  int32_t length;
} Arc;

typedef struct Vertex {
  Arc* arcs;
  int32_t distance;
  uint32_t place; /* in the heap, from 1; 0 outside it */
} Vertex;

typedef struct {
  Vertex** at;
  uint32_t count;
} Heap;

static void put(Heap* heap, uint32_t place, Vertex* vertex) {
  heap->at[place] = vertex;
  vertex->place = place;
}

static void lower_distance(Heap* heap, Vertex* vertex, int32_t distance) {
  uint32_t place = vertex->place ? vertex->place : ++heap->count;
  for (; place > 1 && heap->at[place / 2]->distance > distance; place /= 2)
    put(heap, place, heap->at[place / 2]);
  vertex->distance = distance;
  put(heap, place, vertex);
}

static Vertex* pop_nearest(Heap* heap) {
  Vertex *nearest = heap->at[1], *last = heap->at[heap->count--];
  uint32_t place = 1;
  for (uint32_t child = 2; child <= heap->count; place = child, child *= 2) {
    if (child < heap->count && heap->at[child + 1]->distance < heap->at[child]->distance) child++;
    if (heap->at[child]->distance >= last->distance) break;
    put(heap, place, heap->at[child]);
  }
  put(heap, place, last);
  nearest->place = 0;
  return nearest;
}

static void search(Vertex* vertices, uint32_t count, uint32_t source, Heap* heap) {
  for (uint32_t v = 0; v < count; v++) vertices[v].distance = UNREACHED;
  lower_distance(heap, &vertices[source], 0);
  while (heap->count > 0) {
    const Vertex* tail = pop_nearest(heap);
    for (const Arc* arc = tail->arcs; arc; arc = arc->next)
      if (tail->distance + arc->length < arc->head->distance)
        lower_distance(heap, arc->head, tail->distance + arc->length);
  }
}

static uint32_t check(const Vertex* vertices, uint32_t count) {
  bool* explained = allocate(count, sizeof *explained);
  uint32_t checksum = 0;
  for (const Vertex* tail = vertices; tail < vertices + count; tail++) {
    if (tail->distance == UNREACHED) continue;
    for (const Arc* arc = tail->arcs; arc; arc = arc->next) {
      require(arc->head->distance <= tail->distance + arc->length, "no arc gives a shorter path");
      if (arc->head->distance == tail->distance + arc->length)
        explained[arc->head - vertices] = true;
    }
  }
  for (uint32_t v = 0; v < count; v++) {
    int32_t distance = vertices[v].distance;
    require(explained[v] || distance == 0 || distance == UNREACHED,
            "each distance is that of a path");
    checksum = mix(checksum, (uint32_t)distance);
  }
  free(explained);
  return checksum;
}

int main(int argc, char** argv) {
  uint32_t count = 600 * read_size(argc, argv), checksum = 0;
  Vertex* vertices = allocate(count, sizeof *vertices);
  Arc* arcs = allocate(count * DEGREE, sizeof *arcs);
  Heap heap = {allocate(count + 1, sizeof(Vertex*)), 0};
  for (Arc* arc = arcs; arc < arcs + count * DEGREE; arc++) {
    Vertex* tail = &vertices[random_below(count)];
    arc->head = &vertices[random_below(count)];
    arc->length = 1 + (int32_t)random_below(1000);
    arc->next = tail->arcs;
    tail->arcs = arc;
  }
  for (uint32_t source = 0; source < SOURCES; source++) {
    search(vertices, count, source, &heap);
    checksum = mix(checksum, check(vertices, count));
  }
  printf("shortest_paths %08" PRIx32 "\n", checksum);
  free(heap.at);
  free(arcs);
  free(vertices);
  return 0;
}
