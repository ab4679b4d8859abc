#include "screen.h"

#include <algorithm>

namespace archml::mining {
namespace {

using Counts = Signature::Counts;

// After each so many, the nodes whose lanes are all settled leave the pass.
constexpr size_t kRowsPerReview = 128;

// For one node, the weight of the graphs in which each lane has edges to spare.
struct Bounds {
  int node;
  Lanes* wanted;
  Counts needed;
  Counts most = {};  // in the graph at hand
  std::array<uint32_t, kLanes> weights = {};

  void see(Counts counts) { most = most > counts ? most : counts; }
  void end_graph(uint32_t weight) {
    const auto spare = most > needed;
    for (int lane = 0; lane < kLanes; ++lane) weights[lane] += spare[lane] & weight;
    most = Counts{};
  }
  Lanes reaching(int64_t weight) const {
    Lanes lanes = 0;
    for (int lane = 0; lane < kLanes; ++lane) lanes |= Lanes(weights[lane] >= weight) << lane;
    return lanes;
  }
  // Drops the lanes that the `unseen` weight could not bring to `weight`. True if the rest have it.
  bool settle(int64_t weight, int64_t unseen) {
    *wanted &= reaching(weight - unseen);
    return !(*wanted & ~reaching(weight));
  }
};

Counts all_if(bool condition) { return Counts{} + uint8_t(-condition); }

}  // namespace

void screen(const Shard& shard, const Pattern& pattern, const Embeddings& rows, int64_t support,
            int64_t needed, Wanted& wanted) {
  std::vector<int> path;
  pattern.rightmost_path(path);
  std::vector<Bounds> forward;
  for (int node : path) {
    Lanes& lanes = wanted.forward[node];
    if (lanes) forward.push_back({node, &lanes, pattern[node].signature.counts});
  }
  Bounds backward = {path.back(), &wanted.backward, pattern[path.back()].signature.counts};
  bool looks_back = true;

  int64_t unseen = support;
  for (size_t index = 0; index < rows.size() && (looks_back || !forward.empty());) {
    for (const size_t end = std::min(rows.size(), index + kRowsPerReview); index < end; ++index) {
      if (index + kRowsAhead < rows.size()) {
        const Vertex* ahead = rows.row(index + kRowsAhead) + 1;
        for (const Bounds& bounds : forward) shard.prefetch(plain(ahead[bounds.node]));
        shard.prefetch(plain(ahead[backward.node]));
      }
      const Vertex* vertices = rows.row(index) + 1;
      const auto most = [&](int node) {
        return shard.signature(plain(vertices[node])).counts | all_if(is_loose(vertices[node]));
      };
      if (is_loose(rows.row(index)[0])) [[unlikely]] {
        for (Bounds& bounds : forward) bounds.see(most(bounds.node));
        const bool may_close =
            std::ranges::any_of(path, [&](int node) { return is_loose(vertices[node]); }) ||
            may_close_cycle(shard, path, vertices);
        backward.see(most(backward.node) & all_if(may_close));
      } else {
        for (Bounds& bounds : forward) bounds.see(shard.signature(vertices[bounds.node]).counts);
        if (looks_back) {
          backward.see(shard.signature(vertices[backward.node]).counts &
                       all_if(may_close_cycle(shard, path, vertices)));
        }
      }
      if (index + 1 == rows.size() || rows.graph(index + 1) != rows.graph(index)) {
        const uint32_t weight = shard.weight(rows.graph(index));
        for (Bounds& bounds : forward) bounds.end_graph(weight);
        backward.end_graph(weight);
        unseen -= weight;
      }
    }
    std::erase_if(forward, [&](Bounds& bounds) { return bounds.settle(needed, unseen); });
    looks_back = looks_back && !backward.settle(needed, unseen);
  }
}

}  // namespace archml::mining
