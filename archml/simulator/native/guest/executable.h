// A static RV64 Linux ELF file, checked. No offset or size in it is trusted.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "memory.h"

namespace archml {

struct Segment {
  uint64_t address, size;
  std::string_view content;
  uint8_t rights;
};

struct Function {
  uint64_t address, size;
  std::string_view name;
};

class Executable {
 public:
  // `image` must outlive this object. Throws BadExecutable.
  explicit Executable(std::string_view image);

  // Maps the segments, and returns the first page above them.
  uint64_t Load(Memory& memory) const;

  const std::vector<Segment>& segments() const { return segments_; }

  // An index into `functions`. Code without a symbol belongs to the first, "(unknown)".
  uint32_t FunctionAt(uint64_t address) const;

  uint64_t entry = 0, program_headers = 0, program_header_count = 0;
  bool executable_stack = false;
  std::vector<Function> functions;

 private:
  void ReadSegments(std::string_view image, uint64_t table);
  void ReadFunctions(std::string_view image, uint64_t table, uint64_t count);

  std::vector<Segment> segments_;
};

}  // namespace archml
