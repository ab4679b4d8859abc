// Physical addresses, by which the data cache and the L2 choose their sets. As under demand
// paging, a page gets the next free frame when it is first touched.
#pragma once

#include <vector>

#include "../guest/memory.h"
#include "machine.h"

namespace archml {

class Frames {
 public:
  uint32_t PhysicalLine(uint32_t line) {
    uint32_t& frame = frames_[line / kLinesPerPage];
    if (!frame) frame = ++used_;
    return frame * kLinesPerPage + line % kLinesPerPage;
  }

 private:
  static constexpr uint32_t kLinesPerPage = kPageSize / kLineSize;

  uint32_t used_ = 0;
  std::vector<uint32_t> frames_ = std::vector<uint32_t>(kAddressSpace / kPageSize);  // By page.
};

}  // namespace archml
