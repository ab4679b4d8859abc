#include "core.h"

namespace archml {
namespace {

// By Transfer: cycles from a block's last dispatch to the next block's first.
constexpr Cycle kFetchGap[] = {0, 1, 1 + kDecodeRedirectCycles, 0};

}  // namespace

Core::Core(const Machine& machine)
    : machine_(machine),
      slots_(machine),
      dividers_{std::vector<Cycle>(machine.units())},
      float_dividers_(dividers_),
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
      dispatch = Later(dispatch, Later(a_width_ago.dispatch, a_window_ago.commit));
      const Cycle commit_slot = Later(commit, a_width_ago.commit);

      Cycle ready =
          Later(Later(dispatch + 1, register_ready_[instruction.rs3]),
                Later(register_ready_[instruction.rs1], register_ready_[instruction.rs2]));
      if constexpr (kInOrder) ready = Later(ready, issue);

      const Kind kind = instruction.kind;
      if (kind < kLoad) [[likely]] {
        issue = slots_.Book(ready, kind);
        done = issue + kLatency[kind];
      } else if (kind == kLoad) {
        const auto stores = memory_.FindStores(access->address, instruction.mode);
        issue = slots_.Book(Later(ready, stores.ready), kLoad);
        done = memory_.Load(*access++, issue + kLatency[kLoad], issue < stores.until, dispatch);
      } else if (kind == kStore) {
        issue = slots_.Book(ready, kStore);
        const Cycle executed = issue + kLatency[kStore];
        done = Later(Later(executed, commit_slot), memory_.StoreBufferFree());
        memory_.Store(*access++, instruction.mode, executed, done, dispatch);
      } else {
        issue =
            kind == kSystem ? slots_.Book(Later(ready, commit), kind) : IssueDivision(kind, ready);
        done = issue + kLatency[kind];
      }

      register_ready_[instruction.rd] = done;
      commit = Later(commit_slot, done);
      passed_[position++ % kLargestWindow] = {dispatch + 1, commit + 1};
    }

    const Cycle restart = (done + kRefillCycles) & -Cycle{visit.exit == kMispredicted};
    dispatch = Later(dispatch + kFetchGap[visit.exit], restart);
    functions[block.function].cycles += weight * (commit - commit_before);
    functions[block.function].instructions += weight * visit.length;
  }

  next_dispatch_ = dispatch;
  last_issue_ = issue;
  last_commit_ = commit;
  position_ = position;
}

Cycle Core::IssueDivision(Kind kind, Cycle ready) {
  Dividers& dividers = kind == kDivide ? dividers_ : float_dividers_;
  Cycle& free_at = *std::ranges::min_element(dividers.free_at);
  dividers.last_issue = slots_.Book(Later(ready, Later(free_at, dividers.last_issue)), kind);
  free_at = dividers.last_issue + kLatency[kind];
  return dividers.last_issue;
}

}  // namespace archml
