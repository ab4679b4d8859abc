#include "core.h"

namespace archml {
namespace {

// By Transfer: cycles from a block's last dispatch to the next block's first.
constexpr Cycle kFetchGap[] = {0, 1, 1 + kDecodeRedirectCycles, 0};

}  // namespace

Core::Core(const Machine& machine)
    : machine_(machine),
      slots_(machine),
      dividers_(machine.units()),
      float_dividers_(machine.units()),
      memory_(machine) {}

void Core::Run(const Trace& trace, uint64_t weight, FunctionSample* functions) {
  machine_.in_order ? Time<true>(trace, weight, functions) : Time<false>(trace, weight, functions);
}

template <bool kInOrder>
void Core::Time(const Trace& trace, uint64_t weight, FunctionSample* functions) {
  const uint32_t width = machine_.issue_width, window = machine_.window_size;
  const Access* access = trace.accesses.data();
  Cycle dispatch = next_dispatch_, issue = last_issue_, commit = last_commit_;
  uint32_t position = position_;

  for (const Visit& visit : trace.visited()) {
    const Block& block = *visit.block;
    if (visit.traffic) [[unlikely]]
      dispatch = memory_.Fetch(block.line, visit.traffic, dispatch);
    const Cycle commit_before = commit;
    Cycle done = 0;

    for (const Instruction& instruction : std::span(block.instructions, visit.length)) {
      const Passed& a_width_ago = passed_[(position - width) % kLargestWindow];
      const Passed& a_window_ago = passed_[(position - window) % kLargestWindow];
      dispatch = std::max(dispatch, std::max(a_width_ago.dispatch, a_window_ago.commit));
      const Cycle commit_slot = std::max(commit, a_width_ago.commit);

      Cycle ready =
          std::max(std::max(dispatch + 1, register_ready_[instruction.rs3]),
                   std::max(register_ready_[instruction.rs1], register_ready_[instruction.rs2]));
      if constexpr (kInOrder) ready = std::max(ready, issue);

      const Kind kind = instruction.kind;
      if (kind < kLoad) [[likely]] {
        issue = slots_.Book(ready, kind);
        done = issue + kLatency[kind];
      } else if (kind == kLoad) {
        const auto stores = memory_.FindStores(access->address, instruction.mode);
        issue = slots_.Book(std::max(ready, stores.ready), kLoad);
        done = memory_.Load(*access++, issue + kLatency[kLoad], issue < stores.until, dispatch);
      } else if (kind == kStore) {
        issue = slots_.Book(ready, kStore);
        const Cycle executed = issue + kLatency[kStore];
        done = std::max(std::max(executed, commit_slot), memory_.StoreBufferFree());
        memory_.Store(*access++, instruction.mode, executed, done, dispatch);
      } else {
        issue = kind == kSystem ? slots_.Book(std::max(ready, commit), kind)
                                : IssueDivision(kind, ready);
        done = issue + kLatency[kind];
      }

      register_ready_[instruction.rd] = done;
      commit = std::max(commit_slot, done);
      passed_[position++ % kLargestWindow] = {dispatch + 1, commit + 1};
    }

    const Cycle restart = (done + kRefillCycles) & -Cycle{visit.exit == kMispredicted};
    dispatch = std::max(dispatch + kFetchGap[visit.exit], restart);
    functions[block.function].cycles += weight * (commit - commit_before);
    functions[block.function].instructions += weight * visit.length;
  }

  next_dispatch_ = dispatch;
  last_issue_ = issue;
  last_commit_ = commit;
  position_ = position;
}

// Dividers are not pipelined, and take their work in program order.
Cycle Core::IssueDivision(Kind kind, Cycle ready) {
  Cycle& last = kind == kDivide ? last_division_ : last_float_division_;
  ready = std::max(ready, last);
  Cycle& free_at = (kind == kDivide ? dividers_ : float_dividers_).Choose(ready);
  last = slots_.Book(std::max(ready, free_at), kind);
  free_at = last + kLatency[kind];
  return last;
}

}  // namespace archml
