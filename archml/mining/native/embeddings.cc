#include "embeddings.h"

#include <utility>

namespace archml::mining {

void embed_single_nodes(const Shard& shard, Embeddings& rows) {
  rows.reset(1, shard.vertex_count());
  rows.set_support(shard.graph_of_row().size());
  for (uint32_t graph = 0; graph < shard.graphs().size(); ++graph) {
    for (Vertex vertex = shard.graphs()[graph].first; vertex < shard.graphs()[graph].end;
         ++vertex) {
      if (shard.twins_from(vertex) > 1) continue;
      uint32_t* row = rows.row(rows.size());
      row[0] = graph, row[1] = vertex;
      rows.resize(rows.size() + 1);
    }
  }
}

// A row's pivot is its fixed node of the highest degree. Rows crowd if theirs are on one vertex.
void RowMerger::merge(const Pattern& pattern, Embeddings& rows, size_t first) {
  const int size = pattern.size();
  const auto pivot_of = [&](const Vertex* vertices) {
    int pivot = 0, degree = -1;
    for (int node = 0; node < size; ++node) {
      if (!is_loose(vertices[node]) && pattern[node].degree > degree) {
        pivot = node, degree = pattern[node].degree;
      }
    }
    return pivot;
  };
  static constexpr std::array<Vertex, kMaxNodes> kAllFixed = {};
  const int usual_pivot = pivot_of(kAllFixed.data());

  crowds_.clear(), crowd_of_row_.clear();
  bool merges = false;
  for (size_t index = first; index < rows.size(); ++index) {
    const uint32_t* row = rows.row(index);
    const int pivot = is_loose(row[1 + usual_pivot]) ? pivot_of(row + 1) : usual_pivot;
    Crowd& crowd = crowd_at(pivot, row[1 + pivot]);
    crowd.cost += cost(1, is_loose(row[0]));
    crowd_of_row_.push_back(&crowd - crowds_.data());
    merges |= is_crowded(crowd.cost);
  }
  for (const Crowd& crowd : crowds_) last_crowd_[crowd.vertex] = kNone;
  if (!merges) return;

  size_t kept = first;
  for (size_t index = first; index < rows.size(); ++index) {
    const uint32_t* row = rows.row(index);
    Crowd& crowd = crowds_[crowd_of_row_[index - first]];
    if (crowd.merged == kNone) {
      if (is_crowded(crowd.cost)) crowd.merged = kept;
      std::memmove(rows.row(kept++), row, (1 + size) * sizeof *row);
      continue;
    }
    uint32_t* merged = rows.row(crowd.merged);
    uint32_t loosened = 0;
    for (int i = 1; i <= size; ++i) loosened |= merged[i] |= merged[i] != row[i] ? kLoose : 0;
    merged[0] |= loosened & kLoose;
  }
  rows.resize(kept);
}

RowMerger::Crowd& RowMerger::crowd_at(int pivot, Vertex vertex) {
  for (uint32_t at = last_crowd_[vertex]; at != kNone; at = crowds_[at].previous) {
    if (crowds_[at].pivot == pivot) return crowds_[at];
  }
  return crowds_.emplace_back(pivot, vertex, std::exchange(last_crowd_[vertex], crowds_.size()));
}

}  // namespace archml::mining
