#include "scanner.h"

#include <algorithm>
#include "tune.h"

namespace archml::mining {

Scanner::Scanner(const Shard& shard)
    : shard_(shard), holder_(shard), stamps_(shard) {}

void Scanner::discover(const Pattern& pattern, Embeddings& rows, const WantedKinds& wanted,
                       Extensions& found) {
  found.clear();
  begin(pattern, found, true);
  scan(rows, wanted);
}

void Scanner::locate(const Pattern& pattern, Embeddings& rows, Extensions& listed) {
  begin(pattern, listed, false);
  WantedKinds wanted = {};
  for (size_t index = 0; index < listed.size(); ++index) {
    const Step& step = listed[index].step;
    slot(step) = index;
    wanted[step.from] |= shard_.kinds().bit(step.kind);
  }
  scan(rows, wanted);
}

void Scanner::begin(const Pattern& pattern, Extensions& extensions, bool discovers) {
  pattern_ = &pattern, extensions_ = &extensions, discovers_ = discovers;
  pattern.rightmost_path(path_);
  std::fill_n(place_on_path_.begin(), pattern.size(), -1);
  for (size_t place = 0; place < path_.size(); ++place) place_on_path_[path_[place]] = place;
  slots_.resize(std::max(slots_.size(), 2 * path_.size() * shard_.kinds().size()), kUnseen);
}

inline int32_t& Scanner::slot(const Step& step) {
  const size_t line = step.forward() ? 2 * place_on_path_[step.from] : 2 * place_on_path_[step.to] + 1;
  return slots_[line * shard_.kinds().size() + step.kind];
}

inline Extension* Scanner::extension(const Step& step) {
  int32_t& index = slot(step);
  if (index == kUnseen) [[unlikely]] {
    if (discovers_ && could_be_minimal(step)) {
      index = extensions_->size();
      extensions_->add(step);
    } else {
      index = kRejected;
      rejected_.push_back(step);
    }
  }
  return index == kRejected ? nullptr : &(*extensions_)[index];
}

// The rules of a minimal code that one step can break.
bool Scanner::could_be_minimal(const Step& step) const {
  const Pattern& pattern = *pattern_;
  const Kind reverse = shard_.kinds().reverse(step.kind);
  if (pattern.edges() == 0) return step.kind <= reverse;
  if (std::min(step.kind, reverse) < pattern.code()[0].kind) return false;
  const auto follows_branch = [&](int node, Kind kind) {
    return node == path_.back() || kind >= pattern[path_[place_on_path_[node] + 1]].kind_from_parent;
  };
  if (step.forward()) return follows_branch(step.from, step.kind);
  const Step& last = pattern.code().back();
  return follows_branch(step.to, reverse) && !has(pattern.neighbours(step.from, step.kind), step.to) &&
         (last.forward() || std::pair(last.to, last.kind) < std::pair(step.to, step.kind));
}

inline void Scanner::hit(Extension& extension, Vertex vertex) {
  ++stats[9];extension.hits.push_back({row_, vertex});
  extension.weight += extension.last_graph != graph_ ? shard_.graphs()[graph_].weight : 0;
  extension.last_graph = graph_;
}

inline void Scanner::scan_fixed_node(int node, Vertex vertex, KindBits wanted) {
  if (!(shard_.kind_bits(vertex) & wanted)) return;
  const int size = pattern_->size();
  for (const Shard::Run& run : shard_.runs(vertex)) {
    if (!(shard_.kinds().bit(run.kind) & wanted)) continue;
    const auto neighbours = shard_.neighbours(run);
    if (neighbours.size() > 1) {
      scan_crowded_run(node, run.kind, neighbours);
      continue;
    }
    const uint16_t holder = holder_[neighbours[0]];
    int to = size;
    if (holder & kFixedHere) {
      to = holder & UINT8_MAX;
      if (node != size - 1 || place_on_path_[to] < 0) continue;
    }
    if (Extension* found = extension({node, to, run.kind})) hit(*found, neighbours[0]);
  }
}

// Of twins, one is enough. Among many choices, the new node is loose.
void Scanner::scan_crowded_run(int node, Kind kind, std::span<const Vertex> run) {
  if (node == path_.back()) {
    // In a long run, asking the ancestors is quicker than reading it.
    const bool is_long = run.size() > 8;
    for (size_t i = 0; i < (is_long ? path_.size() - 1 : run.size()); ++i) {
      const Vertex vertex = is_long ? plain(vertices_[path_[i]]) : run[i];
      const int to = holder_[vertex] & UINT8_MAX;
      if (!is_fixed(vertex) || place_on_path_[to] < 0) continue;
      Extension* found = extension({node, to, kind});
      if (found && (!is_long || shard_.has_edge(vertices_[node], kind, vertex))) hit(*found, vertex);
    }
  }
  Extension* found = extension({node, pattern_->size(), kind});
  if (!found) return;
  for (const Pattern::Group& group : (*pattern_)[node].groups) {
    if (group.kind == kind && size_t(group.size) >= run.size()) return;
  }
  std::array<Vertex, 64> choices;
  size_t count = 0;
  for (size_t first = 0, end; first < run.size(); first = end) {
    end = first + shard_.twins_from(run[first]);
    Vertex choice = kAnyVertex;
    for (size_t i = first; i < end; ++i) {
      if (!is_fixed(run[i])) choice = run[i];
      if (!holder_[run[i]]) break;
    }
    if (choice == kAnyVertex) continue;
    if (count == kWidestFixedRun) return hit(*found, kAnyVertex);
    choices[count++] = choice;
  }
  for (size_t i = 0; i < count; ++i) hit(*found, choices[i]);
}

void Scanner::scan(Embeddings& rows, const WantedKinds& wanted) {
  const int size = pattern_->size();
  std::array<int, kMaxNodes> active;
  const auto active_end = std::copy_if(path_.begin(), path_.end(), active.begin(),
                                       [&](int node) { return wanted[node]; });
  for (row_ = 0; row_ < rows.size(); ++row_) {
    if (row_ + 12 < rows.size()) {
      const Vertex *far = rows.row(row_ + 12) + 1, *near = rows.row(row_ + 6) + 1;
      for (auto node = active.begin(); node != active_end; ++node) {
        shard_.prefetch_head(plain(far[*node]));
        shard_.prefetch_runs(plain(near[*node]));
      }
    }
    uint32_t* row = rows.row(row_);
    Vertex* vertices = row + 1;
    graph_ = plain(row[0]), vertices_ = vertices;
    if (is_loose(row[0])) { ++stats[1];
      scan_loose_row(vertices, wanted);
      if (std::none_of(vertices, vertices + size, is_loose)) row[0] = graph_;
    } else { ++stats[0];
      for (int node = 0; node < size; ++node) holder_[vertices[node]] = kFixedHere | node;
      for (auto node = active.begin(); node != active_end; ++node) {
        scan_fixed_node(*node, vertices[*node], wanted[*node]);
      }
    }
    for (int node = 0; node < size; ++node) holder_[plain(vertices[node])] = 0;
  }
  for (const Step& step : rejected_) slot(step) = kUnseen;
  for (const Extension& extension : *extensions_) slot(extension.step) = kUnseen;
  rejected_.clear();
}

void Scanner::scan_loose_row(Vertex* vertices, const WantedKinds& wanted) {
  const Pattern& pattern = *pattern_;
  int first_fixed = -1;
  for (int node = pattern.size(); node-- > 0;) {
    holder_[plain(vertices[node])] = (is_loose(vertices[node]) ? kWitnessHere : kFixedHere) | node;
    anchors_[node] = pattern[node].parent;
    if (!is_loose(vertices[node])) first_fixed = node;
  }
  for (int node = first_fixed; node > 0; node = pattern[node].parent) {
    anchors_[pattern[node].parent] = node;
  }

  has_domain_ = 0;
  domain_order_.clear();
  for (int node : path_) domain(node);
  for (size_t i = domain_order_.size(); i-- > 0;) narrow_to_supporters(domain_order_[i]);
  for (int node : domain_order_) {
    if (domains_[node].size() > 1) continue;
    vertices[node] = plain(vertices[node]);
    domains_[node][0] = vertices[node];
    holder_[vertices[node]] = kFixedHere | node;
  }

  for (int node : path_) {
    if (!wanted[node]) continue;
    if (is_loose(vertices[node])) {
      scan_loose_node(node, wanted[node]);
    } else {
      scan_fixed_node(node, vertices[node], wanted[node]);
    }
  }
  scan_loose_backward(wanted[path_.back()]);
}

// All the vertices that a node can take, and perhaps more. One stands for its twins.
const std::vector<Vertex>& Scanner::domain(int node) {
  std::vector<Vertex>& own = domains_[node];
  if (has(has_domain_, node)) return own;
  has_domain_ |= only(node);
  own.clear();
  if (!is_loose(vertices_[node])) {
    own.push_back(vertices_[node]);
    return own;
  }
  const Pattern& pattern = *pattern_;
  const int anchor = anchors_[node];
  const Kind kind = anchor < node ? pattern[node].kind_from_parent
                                  : shard_.kinds().reverse(pattern[anchor].kind_from_parent);
  const std::vector<Vertex>& sources = domain(anchor);
  const Signature& needed = pattern[node].signature;
  ++stamp_;
  for (Vertex source : sources) {
    const auto run = shard_.neighbours(source, kind);
    for (size_t i = 0; i < run.size();) {
      const Vertex vertex = run[i];
      if (is_fixed(vertex)) {
        ++i;
        continue;
      }
      i += shard_.twins_from(vertex);
      if (stamps_[vertex] != stamp_ && shard_.signature(vertex).covers(needed)) own.push_back(vertex);
      stamps_[vertex] = stamp_;
    }
  }
  // Its other edges to fixed nodes.
  if (pattern[node].degree > 1 && own.size() > 1) {
    for (const Pattern::Group& group : pattern[node].groups) {
      for (NodeSet ends = group.nodes & ~only(anchor); ends;) {
        const Vertex end = vertices_[take_lowest(ends)];
        if (is_loose(end)) continue;
        std::erase_if(own, [&](Vertex vertex) { return !shard_.has_edge(vertex, group.kind, end); });
      }
    }
  }
  domain_order_.push_back(node);
  return own;
}

// Keeps, of the anchor's vertices, those next to one of this node's.
void Scanner::narrow_to_supporters(int node) {
  const int anchor = anchors_[node];
  if (domains_[anchor].size() == 1) return;
  const Pattern& pattern = *pattern_;
  const Kind kind = anchor < node ? pattern[node].kind_from_parent
                                  : shard_.kinds().reverse(pattern[anchor].kind_from_parent);
  ++stamp_;
  for (Vertex vertex : domains_[node]) stamps_[vertex] = stamp_;
  std::erase_if(domains_[anchor], [&](Vertex vertex) {
    return std::ranges::none_of(shard_.neighbours(vertex, kind),
                                [&](Vertex neighbour) { return stamps_[neighbour] == stamp_; });
  });
}

void Scanner::scan_loose_node(int node, KindBits wanted) {
  const Pattern& pattern = *pattern_;
  for (Vertex vertex : domains_[node]) {
    if (!(shard_.kind_bits(vertex) & wanted)) continue;
    for (const Shard::Run& run : shard_.runs(vertex)) {
      if (!(shard_.kinds().bit(run.kind) & wanted)) continue;
      if (shard_.kinds().key(run.kind).direction == kLoop) continue;
      Extension* found = extension({node, pattern.size(), run.kind});
      if (!found || (!found->hits.empty() && found->hits.back().row == row_)) continue;
      int spare = 0;
      for (NodeSet ends = pattern.neighbours(node, run.kind); ends;) {
        spare -= is_loose(vertices_[take_lowest(ends)]);
      }
      for (Vertex neighbour : shard_.neighbours(run)) {
        if (!is_fixed(neighbour) && ++spare > 0) {
          hit(*found, kAnyVertex);
          break;
        }
      }
    }
  }
}

// The backward steps that have a loose end.
void Scanner::scan_loose_backward(KindBits wanted) {
  const int last = path_.back();
  const uint64_t first_stamp = stamp_ + 1;
  // A vertex's stamp says which of the path's nodes may take it: the one, or `several`.
  const uint64_t several = stamp_ += kMaxNodes + 1;
  for (int node : path_) {
    if (!is_loose(vertices_[node]) && !is_loose(vertices_[last])) continue;
    for (Vertex vertex : domains_[node]) {
      stamps_[vertex] = stamps_[vertex] >= first_stamp ? several : first_stamp + node;
    }
  }
  const auto suggest = [&](int to, Kind kind, Vertex vertex, bool is_certain) {
    Extension* found = extension({last, to, kind});
    if (!found || (!found->hits.empty() && found->hits.back().row == row_)) return;
    if (is_certain || std::ranges::count(domains_[to], vertex)) hit(*found, kAnyVertex);
  };
  for (Vertex vertex : domains_[last]) {
    for (const Shard::Run& run : shard_.runs(vertex)) {
      if (!(shard_.kinds().bit(run.kind) & wanted)) continue;
      for (Vertex neighbour : shard_.neighbours(run)) {
        const uint64_t stamp = stamps_[neighbour];
        if (stamp < first_stamp) continue;
        if (neighbour == vertex) {
          suggest(last, run.kind, neighbour, true);
        } else if (stamp != several) {
          if (int(stamp - first_stamp) != last) suggest(stamp - first_stamp, run.kind, neighbour, true);
        } else {
          for (int to : path_) {
            if (to != last) suggest(to, run.kind, neighbour, false);
          }
        }
      }
    }
  }
}

}  // namespace archml::mining
