#include "embeddings.h"

#include <algorithm>

namespace archml::mining {

void embed_single_nodes(const Shard& shard, Embeddings& rows) {
  rows.reset(1, shard.vertex_count());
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

void RowMerger::merge(const Pattern& pattern, Embeddings& rows, size_t first) {
  const int width = pattern.size() + 1;
  by_pivot_.clear();
  for (size_t index = first; index < rows.size(); ++index) {
    const Vertex* vertices = rows.row(index) + 1;
    int pivot = 0, degree = -1;
    for (int node = 0; node < pattern.size(); ++node) {
      if (!is_loose(vertices[node]) && pattern[node].degree > degree) {
        pivot = node, degree = pattern[node].degree;
      }
    }
    by_pivot_.emplace_back(uint64_t(pivot) << 32 | vertices[pivot], index);
  }
  std::ranges::sort(by_pivot_);

  kept_.clear();
  for (auto group = by_pivot_.begin(), end = group; group != by_pivot_.end(); group = end) {
    size_t loose_rows = 0;
    for (; end != by_pivot_.end() && end->first == group->first; ++end) {
      loose_rows += is_loose(rows.row(end->second)[0]);
    }
    const bool merges = is_worth_trying(end - group, loose_rows);
    for (auto member = group; member != end; ++member) {
      const uint32_t* row = rows.row(member->second);
      if (member == group || !merges) {
        kept_.insert(kept_.end(), row, row + width);
        continue;
      }
      uint32_t* merged = &kept_[kept_.size() - width];
      for (int i = 1; i < width; ++i) {
        if (merged[i] != row[i]) merged[i] |= kLoose, merged[0] |= kLoose;
      }
    }
  }
  std::ranges::copy(kept_, rows.row(first));
  rows.resize(first + kept_.size() / width);
}

}  // namespace archml::mining
