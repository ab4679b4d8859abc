// A depth-first walk over patterns that carries their rows along. Mining, counting and matching
// are each one such walk, so patterns with a common prefix share its work.
#pragma once

#include <functional>

#include "extender.h"
#include "tree.h"

namespace archml::mining {

class Walker {
 public:
  explicit Walker(const Shard& shard)
      : shard_(shard), pattern_(shard.kinds()), scanner_(shard), extender_(shard) {
    embed_single_nodes(shard, rows());
  }

  const Pattern& pattern() const { return pattern_; }
  Embeddings& rows() { return levels_[pattern_.edges()].rows; }
  uint64_t work() const { return work_ + extender_.work() + check_.work(); }
  TreeRow tree_row(int32_t parent, const Step& step) const {
    return {parent, step.from, step.to, shard_.kinds().key(step.kind)};
  }

  // The extensions of the pattern at hand. They last until the walk goes back above it.
  Extensions& discover(const WantedKinds& wanted) {
    Extensions& found = levels_[pattern_.edges()].extensions;
    work_ += kWorkPerRow * rows().size();
    scanner_.discover(pattern_, rows(), wanted, found);
    return found;
  }

  // Steps down if the extension gives a minimal code with the support needed, and returns that
  // support. Otherwise stays, and returns 0. Tightens the extension's weight.
  int64_t descend_if_frequent(Extension& extension, int64_t needed) {
    if (extension.weight < needed) return 0;
    Embeddings& parents = rows();
    pattern_.push(extension.step);
    if (check_.is_minimal(pattern_)) {
      extension.weight = extender_.extend(pattern_, parents, extension, needed, rows());
      if (extension.weight >= needed) return extension.weight;
    }
    ascend();
    return 0;
  }
  void ascend() { pattern_.pop(); }

  // Visits the patterns of the tree that occur in the shard, each with its row number and support,
  // until `visit` returns false.
  using Visitor = std::function<bool(int32_t index, int64_t support)>;
  bool follow(const Tree& tree, const Visitor& visit, int32_t index = 0, int64_t support = 0);

 private:
  static constexpr uint64_t kWorkPerRow = 8;

  struct Level {
    Embeddings rows;
    Extensions extensions;
    std::vector<int32_t> children;
  };

  const Shard& shard_;
  Pattern pattern_;
  Scanner scanner_;
  Extender extender_;
  CanonicalCheck check_;
  std::array<Level, kMaxEdges + 1> levels_;
  uint64_t work_ = 0;
};

inline WantedKinds all_kinds() {
  WantedKinds wanted;
  wanted.fill(~KindBits{0});
  return wanted;
}

}  // namespace archml::mining
