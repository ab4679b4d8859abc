// The kinds of edge, numbered in the order that DFS codes compare them.
//
// A kind is an edge as one of its ends sees it: both labels, the edge's label and its direction.
// Numbers differ from shard to shard, but their order does not, so neither do minimal codes.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <vector>

namespace archml::mining {

// Both ends see an undirected edge as kOut.
enum Direction : int32_t { kOut = 0, kIn = 1, kLoop = 2 };

struct KindKey {
  int32_t from_label, to_label, edge_label, direction;

  bool operator==(const KindKey&) const = default;
  std::strong_ordering operator<=>(const KindKey& other) const;
  KindKey reversed(bool directed) const;
};

using Kind = uint32_t;

// How many edges of each kind a node has. Kinds that share a lane add up, which is still a bound.
struct Signature {
  static constexpr int kLanes = 16;
  using Counts = uint8_t __attribute__((vector_size(kLanes)));
  Counts counts = {};

  bool covers(const Signature& needed) const {
    using Halves = uint64_t __attribute__((vector_size(kLanes)));
    const auto lacking = (Halves)(counts < needed.counts);
    return !(lacking[0] | lacking[1]);
  }
};

// A set of one node's kinds. Kinds may share a bit, so it can only rule a kind out.
using KindBits = uint32_t;

class Kinds {
 public:
  struct Tally {
    KindKey key;
    uint64_t edges;
  };

  Kinds() = default;
  // Each key is listed once, and so is its reverse.
  Kinds(std::vector<Tally> tallies, bool directed);

  size_t size() const { return keys_.size(); }
  const KindKey& key(Kind kind) const { return keys_[kind]; }
  Kind reverse(Kind kind) const { return reverses_[kind]; }
  int lane(Kind kind) const { return ranks_[kind] % Signature::kLanes; }
  KindBits bit(Kind kind) const { return KindBits{1} << ranks_[kind]; }
  std::optional<Kind> find(const KindKey& key) const;

 private:
  std::vector<KindKey> keys_;
  std::vector<Kind> reverses_;
  std::vector<uint8_t> ranks_;  // by frequency among the kinds of one label, modulo 32
};

}  // namespace archml::mining
