#include "scanner.h"

#include <algorithm>

namespace archml::mining {
namespace {

// With more choices than this, a new node is loose.
constexpr size_t kWidestFixedRun = 4;

}  // namespace

void Scanner::scan(const Pattern& pattern, Embeddings& rows, const Wanted& wanted,
                   Extensions& extensions) {
  pattern_ = &pattern, wanted_ = &wanted, extensions_ = &extensions;
  pattern.rightmost_path(path_);
  growing_.clear(), knows_backward_lanes_ = false;
  for (int node : path_) {
    if (wanted.forward[node]) growing_.push_back(node);
  }
  if (growing_.empty() && !wanted.backward) return;
  for (row_ = 0; row_ < rows.size(); ++row_) {
    if (row_ + kRowsAhead < rows.size()) {
      for (int node : growing_) {
        shard_.prefetch(plain(rows.row(row_ + kRowsAhead)[1 + node]));
        shard_.prefetch_runs(plain(rows.row(row_ + kRowsAhead / 2)[1 + node]));
      }
    }
    uint32_t* row = rows.row(row_);
    graph_ = plain(row[0]), vertices_ = row + 1;
    if (is_loose(row[0])) [[unlikely]] {
      scan_loose_row();
      if (std::none_of(vertices_, vertices_ + pattern.size(), is_loose)) row[0] = graph_;
    } else {
      scan_fixed_row();
    }
  }
}

inline void Scanner::hit(Extension& extension, Vertex vertex) {
  extension.hits.push_back({row_, vertex});
  extension.weight += shard_.graphs()[graph_].weight & -uint32_t(extension.last_graph != graph_);
  extension.last_graph = graph_;
}

inline void Scanner::scan_fixed_row() {
  const Pattern& pattern = *pattern_;
  const auto lanes = [&](int node) {
    return shard_.signature(vertices_[node]).surplus(pattern[node].signature) &
           wanted_->forward[node];
  };
  Lanes any = 0;
  for (int node : growing_) any |= lanes(node);
  const bool goes_back = wanted_->backward && may_close_cycle(shard_, path_, vertices_);
  if (!(any | goes_back)) return;
  const int size = pattern.size();
  for (int node = 0; node < size; ++node) holders_.set(node, plain(vertices_[node]));
  for (int node : growing_) {
    if (const Lanes spare = lanes(node)) scan_forward(node, spare);
  }
  if (goes_back) scan_backward();
  for (int node = 0; node < size; ++node) holders_.clear(vertices_[node]);
}

inline void Scanner::scan_forward(int node, Lanes lanes) {
  shard_.each_run(vertices_[node], lanes, [&](const Shard::Run& run) {
    Extension* extension = extensions_->find({node, pattern_->size(), run.kind});
    if (!extension) return;
    if (run.has_twins || run.size > kWidestFixedRun) return scan_crowded_run(*extension, run);
    for (Vertex vertex : shard_.neighbours(run)) {
      if (!holders_.is_fixed(vertex)) hit(*extension, vertex);
    }
  });
}

// Of twins, one is enough. Among many choices, the new node is loose.
void Scanner::scan_crowded_run(Extension& extension, const Shard::Run& run) {
  const auto vertices = shard_.neighbours(run);
  std::array<Vertex, kWidestFixedRun> choices;
  size_t count = 0;
  for (size_t first = 0, end; first < run.size; first = end) {
    end = first + (run.has_twins ? shard_.twins_from(vertices[first]) : 1);
    Vertex choice = kAnyVertex;
    for (size_t i = first; i < end; ++i) {
      if (!holders_.is_fixed(vertices[i])) choice = vertices[i];
      if (holders_.is_free(vertices[i])) break;
    }
    if (choice == kAnyVertex) continue;
    if (count == kWidestFixedRun) return hit(extension, kAnyVertex);
    choices[count++] = choice;
  }
  for (size_t i = 0; i < count; ++i) hit(extension, choices[i]);
}

// The backward steps between fixed nodes.
void Scanner::scan_backward() {
  const int last = path_.back();
  const Vertex from = vertices_[last];
  const Lanes lanes =
      shard_.signature(from).surplus((*pattern_)[last].signature) & wanted_->backward;
  shard_.each_run(from, lanes, [&](const Shard::Run& run) {
    // Asking the ancestors is quicker than reading a long run.
    const bool is_long = run.size > 2 * path_.size();
    for (size_t i = 0; i < (is_long ? path_.size() : run.size); ++i) {
      const Vertex vertex = is_long ? plain(vertices_[path_[i]]) : shard_.neighbours(run)[i];
      const int to = holders_.node(vertex);
      if (!holders_.is_fixed(vertex) || !extensions_->is_on_path(to)) continue;
      if (is_long && !shard_.has_edge(from, run.kind, vertex)) continue;
      if (Extension* extension = extensions_->find({last, to, run.kind})) hit(*extension, vertex);
    }
  });
}

void Scanner::scan_loose_row() {
  const Pattern& pattern = *pattern_;
  for (int node = 0; node < pattern.size(); ++node) holders_.set(node, vertices_[node]);
  effort_.spend_on(
      graph_, domains_.find(pattern, wanted_->backward ? path_ : growing_, vertices_, holders_));
  for (int node : growing_) {
    if (is_loose(vertices_[node])) {
      scan_loose_forward(node);
    } else {
      const Lanes spare = shard_.signature(vertices_[node]).surplus(pattern[node].signature);
      scan_forward(node, spare & wanted_->forward[node]);
    }
  }
  if (wanted_->backward) {
    if (!is_loose(vertices_[path_.back()])) scan_backward();
    if (!knows_backward_lanes_) find_backward_lanes();
    for (int to : path_) {
      if (is_loose(vertices_[path_.back()] | vertices_[to])) scan_loose_backward(to);
    }
  }
  for (int node = 0; node < pattern.size(); ++node) holders_.clear(vertices_[node]);
}

void Scanner::scan_loose_forward(int node) {
  const Pattern& pattern = *pattern_;
  const Kinds& kinds = shard_.kinds();
  Lanes unsettled = wanted_->forward[node];
  for (auto vertex = domains_[node].begin(); unsettled && vertex != domains_[node].end();
       ++vertex) {
    const Lanes lanes = shard_.signature(*vertex).surplus(pattern[node].signature) & unsettled;
    shard_.each_run(*vertex, lanes, [&](const Shard::Run& run) {
      Extension* extension = extensions_->find({node, pattern.size(), run.kind});
      if (extension && !has_hit(*extension)) {
        int spare = 0;
        for (NodeSet ends = pattern.neighbours(node, run.kind); ends;) {
          spare -= is_loose(vertices_[take_lowest(ends)]);
        }
        const auto is_spare = [&](Vertex next) { return !holders_.is_fixed(next) && ++spare > 0; };
        if (std::ranges::none_of(shard_.neighbours(run), is_spare)) return;
        hit(*extension, kAnyVertex);
      }
      if (!kinds.shares_lane(run.kind)) unsettled &= ~kinds.bit(run.kind);
    });
  }
}

void Scanner::find_backward_lanes() {
  const Kind last = (*pattern_)[path_.back()].groups[0].kind;
  for (int to : path_) {
    const Kind own = (*pattern_)[to].groups[0].kind;
    backward_lanes_[to] = {shard_.kinds().lanes_between(last, own) & wanted_->backward,
                           shard_.kinds().lanes_between(own, last)};
  }
  knows_backward_lanes_ = true;
}

// A backward step that has a loose end is sought from the end with fewer choices.
void Scanner::scan_loose_backward(int to) {
  if (!backward_lanes_[to].first) return;
  const Kinds& kinds = shard_.kinds();
  const int last = path_.back();
  const bool reversed = domains_[to].size() < domains_[last].size();
  const int near = reversed ? to : last;
  domains_.mark(reversed ? last : to);
  Lanes unsettled = reversed ? backward_lanes_[to].second : backward_lanes_[to].first;
  for (Vertex vertex : domains_[near]) {
    const Lanes lanes = shard_.signature(vertex).surplus((*pattern_)[near].signature) & unsettled;
    shard_.each_run(vertex, lanes, [&](const Shard::Run& run) {
      const auto closes = [&](Vertex end) {
        return domains_.is_marked(end) && (end == vertex) == (to == last);
      };
      if (std::ranges::none_of(shard_.neighbours(run), closes)) return;
      Extension* extension =
          extensions_->find({last, to, reversed ? kinds.reverse(run.kind) : run.kind});
      if (extension && !has_hit(*extension)) hit(*extension, kAnyVertex);
      if (!kinds.shares_lane(run.kind)) unsettled &= ~kinds.bit(run.kind);
    });
  }
}

}  // namespace archml::mining
