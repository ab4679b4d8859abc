#include "walker.h"

namespace archml::mining {

bool Walker::follow(const Tree& tree, const Visitor& visit, int32_t index, int64_t support) {
  if (!visit(index, support)) return false;
  Level& level = levels_[pattern_.edges()];
  level.extensions.clear(), level.children.clear();
  for (int32_t child : tree.children(index)) {
    if (const auto kind = shard_.kinds().find(tree[child].key)) {
      level.extensions.add({tree[child].from, tree[child].to, *kind});
      level.children.push_back(child);
    }
  }
  if (level.children.empty()) return true;
  scanner_.locate(pattern_, level.rows, level.extensions);
  for (size_t i = 0; i < level.children.size(); ++i) {
    const Extension& extension = level.extensions[i];
    if (extension.hits.empty()) continue;
    pattern_.push(extension.step);
    const int64_t found = extender_.extend(pattern_, level.rows, extension, 1, rows());
    const bool goes_on = found == 0 || follow(tree, visit, level.children[i], found);
    ascend();
    if (!goes_on) return false;
  }
  return true;
}

}  // namespace archml::mining
