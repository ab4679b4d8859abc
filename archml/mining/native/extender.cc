#include "extender.h"

#include <algorithm>
#include "tune.h"

namespace archml::mining {
namespace {

// Each thorough search adds to its graph's allowance of work, up to a ceiling of some seconds. So
// a graph is refused for one endless search or a long series of slow ones, never for their number.
constexpr uint64_t kMostAllowance = 500'000'000, kAllowancePerSearch = 1'000'000;

}  // namespace

Extender::Extender(const Shard& shard)
    : shard_(shard),
      backtracker_(shard),
      solver_(shard),
      allowances_(shard.graphs().size(), kMostAllowance) {}

int64_t Extender::extend(const Pattern& pattern, Embeddings& parents, const Extension& extension,
                         int64_t needed, Embeddings& rows) {
  pattern_ = &pattern, plans_built_ = 0, knows_symmetries_ = false;
  const Step& step = extension.step;
  const int copied = parents.nodes() + 1;
  rows.reset(pattern.size(), extension.hits.size());
  int64_t support = extension.weight;
  for (auto hit = extension.hits.begin(); hit != extension.hits.end() && support >= needed;) {
    const uint32_t graph = parents.graph(hit->row);
    const size_t first = rows.size();
    size_t cost = 0;
    for (; hit != extension.hits.end() && parents.graph(hit->row) == graph; ++hit) {
      uint32_t* row = rows.row(rows.size());
      std::copy_n(parents.row(hit->row), copied, row);
      if (step.forward()) row[copied] = hit->vertex;
      if (is_loose(row[0] | hit->vertex)) {
        row[0] |= kLoose; ++stats[2];
        if (!witness_extends(step, row + 1, hit->vertex) && !search(graph, row + 1)) continue;
        cost += kLooseRowCost;
      } else {
        ++cost;
      }
      rows.resize(rows.size() + 1);
    }
    if (cost > kMostRowsAtPivot) merger_.merge(pattern, rows, first);
    if (rows.size() == first) support -= shard_.graphs()[graph].weight;
  }
  return support;
}

bool Extender::witness_extends(const Step& step, Vertex* vertices, Vertex vertex) const {
  const Vertex from = plain(vertices[step.from]);
  if (!step.forward()) return shard_.has_edge(from, step.kind, plain(vertices[step.to]));
  const auto is_free = [&](Vertex candidate) {
    bool taken = false;
    for (int node = 0; node < step.to; ++node) taken |= plain(vertices[node]) == candidate;
    return !taken;
  };
  if (vertex != kAnyVertex) return is_free(vertex);
  // Searches fill a run from its start.
  const auto run = shard_.neighbours(from, step.kind);
  const auto found = std::find_if(run.rbegin(), run.rend(), is_free);
  if (found != run.rend()) vertices[step.to] = *found | kLoose;
  return found != run.rend();
}

bool Extender::search(uint32_t graph, Vertex* vertices) {
  const Pattern& pattern = *pattern_;
  NodeSet loose = 0;
  for (int node = pattern.size(); node-- > 0;) loose = loose << 1 | is_loose(vertices[node]);
  const Plan& order = plan(loose);
  Verdict verdict = backtracker_.search(pattern, order, vertices); ++stats[3]; stats[7] += verdict == Verdict::kFound;
  if (verdict == Verdict::kUndecided) {
    if (!knows_symmetries_) symmetries_.is_minimal(pattern);
    knows_symmetries_ = true;
    uint64_t& allowance = allowances_[graph];
    allowance = std::min(kMostAllowance, allowance + kAllowancePerSearch);
    const uint64_t before = solver_.work();
    verdict = solver_.search(pattern, order, symmetries_.automorphisms(), vertices, allowance); ++stats[4]; stats[5] += verdict == Verdict::kFound;
    if (verdict == Verdict::kUndecided) throw GraphTooHard(shard_.graphs()[graph].row);
    allowance -= std::min(allowance, solver_.work() - before);
  }
  return verdict == Verdict::kFound;
}

const Plan& Extender::plan(NodeSet loose) {
  for (size_t i = 0; i < std::min(plans_built_, plans_.size()); ++i) {
    if (plans_[i].loose == loose) return plans_[i];
  }
  Plan& fresh = plans_[plans_built_++ % plans_.size()]; ++stats[8];
  fresh.build(*pattern_, loose);
  return fresh;
}

}  // namespace archml::mining
