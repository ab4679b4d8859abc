// Turns the hits of an extension into the rows of the larger pattern, and counts its support.
//
// A hit that the row's witness bears out is copied. For any other, a search moves the loose nodes.
#pragma once

#include <stdexcept>
#include <string>

#include "scanner.h"
#include "solver.h"

namespace archml::mining {

// The searches in one graph have taken more than their allowance. The message is its row.
struct GraphTooHard : std::runtime_error {
  explicit GraphTooHard(uint32_t row) : std::runtime_error(std::to_string(row)) {}
};

class Extender {
 public:
  explicit Extender(const Shard& shard);

  // `pattern` already ends in the extension's step. Gives up, with a support below `needed`, as
  // soon as `needed` is out of reach.
  int64_t extend(const Pattern& pattern, Embeddings& parents, const Extension& extension,
                 int64_t needed, Embeddings& rows);
  uint64_t work() const { return backtracker_.work() + solver_.work(); }

 private:
  bool witness_extends(const Step& step, Vertex* vertices, Vertex vertex) const;
  bool search(uint32_t graph, Vertex* vertices);
  const Plan& plan(NodeSet loose);

  const Shard& shard_;
  const Pattern* pattern_ = nullptr;
  RowMerger merger_;
  Backtracker backtracker_;
  Solver solver_;
  CanonicalCheck symmetries_;
  bool knows_symmetries_ = false;
  std::array<Plan, 16> plans_;
  size_t plans_built_ = 0;
  std::vector<uint64_t> allowances_;  // by graph
};

}  // namespace archml::mining
