#include "kinds.h"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace archml::mining {

// Loops come first, as backward edges do in a DFS code.
std::strong_ordering KindKey::operator<=>(const KindKey& other) const {
  const auto fields = [](const KindKey& key) {
    return std::tuple(key.from_label, key.direction != kLoop, key.to_label, key.edge_label,
                      key.direction);
  };
  return fields(*this) <=> fields(other);
}

KindKey KindKey::reversed(bool directed) const {
  const bool flips = directed && direction != kLoop;
  return {to_label, from_label, edge_label, flips ? kIn - direction : direction};
}

Kinds::Kinds(std::vector<Tally> tallies, bool directed) {
  std::ranges::sort(tallies, {}, &Tally::key);
  for (const Tally& tally : tallies) keys_.push_back(tally.key);
  for (const KindKey& key : keys_) reverses_.push_back(*find(key.reversed(directed)));

  std::vector<Kind> by_frequency(size());
  std::iota(by_frequency.begin(), by_frequency.end(), 0);
  std::ranges::sort(by_frequency, {}, [&](Kind kind) {
    return std::tuple(keys_[kind].from_label, ~tallies[kind].edges, kind);
  });
  ranks_.resize(size());
  for (size_t i = 1; i < size(); ++i) {
    const Kind kind = by_frequency[i], before = by_frequency[i - 1];
    if (keys_[kind].from_label == keys_[before].from_label) {
      ranks_[kind] = (ranks_[before] + 1) % (8 * sizeof(KindBits));
    }
  }
}

std::optional<Kind> Kinds::find(const KindKey& key) const {
  const auto found = std::lower_bound(keys_.begin(), keys_.end(), key);
  if (found == keys_.end() || *found != key) return std::nullopt;
  return found - keys_.begin();
}

}  // namespace archml::mining
