#include "growth.h"

#include <chrono>

namespace archml::mining {
namespace {

class Grower {
 public:
  Grower(const Shard& shard, const Tree& tree, const GrowthLimits& limits,
         const std::function<void()>& poll)
      : shard_(shard), tree_(tree), limits_(limits), poll_(poll), walker_(shard) {}

  Growth run() {
    std::vector<bool> grown(tree_.size());
    walker_.follow(tree_, [&](int32_t index, int64_t) {
      if (!tree_.children(index).empty()) return true;
      grown[index] = true;
      grow_below(index, all_kinds());
      return growth_.overflow == Overflow::kNone && !is_spent();
    });
    for (size_t index = 0; index < tree_.size(); ++index) {
      if (tree_.children(index).empty() && !grown[index]) growth_.open.push_back(index);
    }
    growth_.work = walker_.work();
    return std::move(growth_);
  }

 private:
  using Clock = std::chrono::steady_clock;

  bool is_spent() const {
    const std::chrono::duration<double> elapsed = Clock::now() - started_;
    return elapsed.count() > limits_.seconds || walker_.work() > limits_.work;
  }

  // The last step goes first: it leaves the shortest path, so its siblings inherit its verdict.
  void grow_below(int32_t parent, const WantedKinds& wanted) {
    poll_();
    Extensions& extensions = walker_.discover(wanted);
    std::sort(extensions.begin(), extensions.end(), [](const Extension& a, const Extension& b) {
      return std::tuple(!a.step.forward(), a.step.from, b.step.kind) <
             std::tuple(!b.step.forward(), b.step.from, a.step.kind);
    });
    for (Extension& extension : extensions) {
      const int64_t support = walker_.descend_if_frequent(extension, limits_.needed);
      if (support == 0) continue;
      const int32_t index = tree_.size() + growth_.rows.size();
      growth_.rows.push_back(walker_.tree_row(parent, extension.step));
      growth_.supports.push_back(support);
      if (walker_.pattern().too_large() || growth_.rows.size() > limits_.max_patterns) {
        growth_.overflow = walker_.pattern().too_large() ? Overflow::kTooLarge : Overflow::kTooMany;
        growth_.example_row = shard_.graphs()[walker_.rows().graph(0)].row;
      } else if (walker_.pattern().edges() < limits_.max_edges) {
        if (is_spent()) {
          growth_.open.push_back(index);
        } else {
          grow_below(index, inherited(extensions, extension.step));
        }
      }
      walker_.ascend();
      if (growth_.overflow != Overflow::kNone) return;
    }
  }

  // A step from an old node is frequent after `taken` only if it was frequent before.
  WantedKinds inherited(Extensions& siblings, const Step& taken) const {
    if (walker_.pattern().edges() == 1) return all_kinds();
    WantedKinds wanted = {};
    for (const Extension& sibling : siblings) {
      const Step& step = sibling.step;
      const bool precedes = !step.forward() || (step.from == taken.from && step.kind < taken.kind);
      if (sibling.weight >= limits_.needed && !(taken.forward() && precedes)) {
        wanted[step.from] |= shard_.kinds().bit(step.kind);
      }
    }
    if (taken.forward()) wanted[taken.to] = ~KindBits{0};
    return wanted;
  }

  const Shard& shard_;
  const Tree& tree_;
  const GrowthLimits& limits_;
  const std::function<void()>& poll_;
  const Clock::time_point started_ = Clock::now();
  Walker walker_;
  Growth growth_;
};

}  // namespace

Growth grow(const Shard& shard, const Tree& tree, const GrowthLimits& limits,
            const std::function<void()>& poll) {
  return std::make_unique<Grower>(shard, tree, limits, poll)->run();
}

}  // namespace archml::mining
