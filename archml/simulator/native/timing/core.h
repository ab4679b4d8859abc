// The out-of-order core, timed in one pass with no loop over cycles.
//
// In program order, each instruction gets its cycles of dispatch, issue, result and commit, each
// the latest of a few bounds that older instructions have set. tests/simulator/twin.cc steps
// through the same machine cycle by cycle.
#pragma once

#include "memory_system.h"

namespace archml {

// What the measured windows saw of one function, times their weights.
struct FunctionSample {
  uint64_t cycles = 0, instructions = 0;
};

class Core {
 public:
  explicit Core(const Machine& machine);

  // Times a trace that follows the last one, and adds `weight` times its cost to `functions`.
  void Run(const Trace& trace, uint64_t weight, FunctionSample* functions);

  // When the last instruction committed.
  Cycle cycle() const { return last_commit_; }

 private:
  static constexpr uint32_t kLargestWindow = 512;

  // For each recent instruction, the cycle after it passed a stage.
  struct Passed {
    Cycle dispatch = 0, commit = 0;
  };

  // They are not pipelined, and take their work in program order.
  struct Dividers {
    std::vector<Cycle> free_at;
    Cycle last_issue = 0;
  };

  template <bool kInOrder>
  void Time(const Trace& trace, uint64_t weight, FunctionSample* functions);
  Cycle IssueDivision(Kind kind, Cycle ready);

  const Machine machine_;
  Cycle next_dispatch_ = 0, last_issue_ = 0, last_commit_ = 0;
  uint32_t position_ = 0;
  std::array<Cycle, kRegisterCount> register_ready_{};
  std::array<Passed, kLargestWindow> passed_{};
  IssueSlots slots_;
  Dividers dividers_, float_dividers_;
  MemorySystem memory_;
};

}  // namespace archml
