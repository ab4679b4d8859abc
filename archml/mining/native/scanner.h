// Finds the one-edge extensions of a pattern in one pass over its rows.
//
// A fixed node's extensions are read off its vertex. A loose node's are read off all the vertices
// that it might take, so they are only possible, and the weight of an extension is an upper bound
// on its support.
#pragma once

#include "embeddings.h"

namespace archml::mining {

// In a hit, for a new node that is loose.
constexpr Vertex kAnyVertex = UINT32_MAX;

struct Extension {
  struct Hit {
    uint32_t row;
    Vertex vertex;
  };
  Step step;
  uint32_t last_graph;
  int64_t weight;
  std::vector<Hit> hits;
};

// A list that keeps its members' buffers when it is cleared.
class Extensions {
 public:
  void clear() { size_ = 0; }
  size_t size() const { return size_; }
  Extension& operator[](size_t index) { return pool_[index]; }
  Extension* begin() { return pool_.data(); }
  Extension* end() { return pool_.data() + size_; }
  void add(const Step& step) {
    if (size_ == pool_.size()) pool_.emplace_back();
    Extension& added = pool_[size_++];
    added.step = step, added.last_graph = UINT32_MAX, added.weight = 0;
    added.hits.clear();
  }

 private:
  std::vector<Extension> pool_;
  size_t size_ = 0;
};

// For each node, the kinds that are worth looking at.
using WantedKinds = std::array<KindBits, kMaxNodes>;

class Scanner {
 public:
  explicit Scanner(const Shard& shard);

  // Lists every wanted extension that could give a minimal code.
  void discover(const Pattern& pattern, Embeddings& rows, const WantedKinds& wanted,
                Extensions& found);
  // Fills in the extensions that are already listed, and no others.
  void locate(const Pattern& pattern, Embeddings& rows, Extensions& listed);

 private:
  void begin(const Pattern& pattern, Extensions& extensions, bool discovers);
  void scan(Embeddings& rows, const WantedKinds& wanted);
  void scan_fixed_node(int node, Vertex vertex, KindBits wanted);
  void scan_crowded_run(int node, Kind kind, std::span<const Vertex> run);
  void scan_loose_row(Vertex* vertices, const WantedKinds& wanted);
  void scan_loose_node(int node, KindBits wanted);
  void scan_loose_backward(KindBits wanted);
  const std::vector<Vertex>& domain(int node);
  void narrow_to_supporters(int node);

  int32_t& slot(const Step& step);
  Extension* extension(const Step& step);
  bool could_be_minimal(const Step& step) const;
  void hit(Extension& extension, Vertex vertex);
  bool is_fixed(Vertex vertex) const { return holder_[vertex] & kFixedHere; }

  static constexpr uint16_t kFixedHere = 0x100, kWitnessHere = 0x200;
  static constexpr int32_t kUnseen = -1, kRejected = -2;

  const Shard& shard_;
  const Pattern* pattern_ = nullptr;
  Extensions* extensions_ = nullptr;
  bool discovers_ = false;
  std::vector<int> path_;
  std::array<int, kMaxNodes> place_on_path_;  // -1 off the path
  std::vector<int32_t> slots_;                // from a step to its extension
  std::vector<Step> rejected_;

  // The row at hand.
  uint32_t row_ = 0, graph_ = 0;
  Vertex* vertices_ = nullptr;
  VertexMap<uint16_t> holder_;  // the node on it, with kFixedHere or kWitnessHere
  std::array<std::vector<Vertex>, kMaxNodes> domains_;
  std::array<int, kMaxNodes> anchors_;  // the neighbour that leads towards a fixed node
  std::vector<int> domain_order_;
  NodeSet has_domain_ = 0;
  VertexMap<uint64_t> stamps_;  // to mark sets
  uint64_t stamp_ = 0;
};

}  // namespace archml::mining
