// Bookings of shared hardware. Instructions book in program order but for any time, so a younger
// one can take a gap that lies before an older one's booking.
#pragma once

#include <algorithm>
#include <vector>

#include "machine.h"

namespace archml {

// Issue slots and pipelined units, cycle by cycle. Booking in program order gives the oldest ready
// instruction the first choice, as a real scheduler does.
//
// A cycle is one word: its number above five counters of five bits. Each counter starts at 15 less
// its capacity, so one addition books an instruction, and a carry into any fifth bit shows a
// conflict.
class IssueSlots {
 public:
  explicit IssueSlots(const Machine& machine) {
    empty_ = (15 - machine.issue_width) * kSlot +
             (15 - machine.units()) * (kMultiplier + kFloatAdder + kFloatMultiplier + kMemoryPort);
    cycles_.fill(empty_);
  }

  Cycle Book(Cycle cycle, Kind kind) {
    for (;; ++cycle) {
      uint64_t& entry = cycles_[cycle % cycles_.size()];
      const uint64_t fresh = cycle << kCounterBits | empty_;
      // A select by arithmetic: the host cannot predict whether a cycle has been booked before.
      const uint64_t difference = entry ^ fresh;
      const uint64_t same_cycle = -uint64_t{difference < uint64_t{1} << kCounterBits};
      const uint64_t booked = (fresh ^ (difference & same_cycle)) + kDemand[kind];
      if (booked & kCarries) [[unlikely]]
        continue;
      entry = booked;
      return cycle;
    }
  }

 private:
  static constexpr int kCounterBits = 25;
  static constexpr uint32_t kSlot = 1, kMultiplier = 1 << 5, kFloatAdder = 1 << 10,
                            kFloatMultiplier = 1 << 15, kMemoryPort = 1 << 20;
  static constexpr uint64_t kCarries =
      16 * (kSlot + kMultiplier + kFloatAdder + kFloatMultiplier + kMemoryPort);
  static constexpr std::array<uint64_t, kKindCount> kDemand = {kSlot,
                                                               kSlot + kMultiplier,
                                                               kSlot + kFloatAdder,
                                                               kSlot + kFloatMultiplier,
                                                               kSlot + kFloatMultiplier,
                                                               kSlot + kMemoryPort,
                                                               kSlot + kMemoryPort,
                                                               kSlot,
                                                               kSlot,
                                                               kSlot,
                                                               kSlot};

  uint64_t empty_;
  std::array<uint64_t, 1024> cycles_;
};

// Like units that are each held for a while: miss registers, dividers.
class UnitPool {
 public:
  explicit UnitPool(uint32_t count) : free_at_(count) {}

  // When a unit is free for a request at `cycle`; the caller moves this on to when it is done.
  // Of the units free by then it is the last to become so, which spares the others for requests
  // that are later in the program but earlier in time.
  Cycle& Choose(Cycle cycle) {
    // Free units rank by idle time, and below all busy ones, which rank by their wait.
    const auto rank = [cycle](Cycle free_at) {
      return free_at <= cycle ? cycle - free_at : free_at;
    };
    return *std::ranges::min_element(free_at_, {}, rank);
  }

 private:
  std::vector<Cycle> free_at_;
};

// A bus or a DRAM bank: the disjoint intervals in which it is busy, in order.
class Calendar {
 public:
  // Returns the first free cycle from `earliest`. If the gap there is too short, the later work
  // moves back, so no bandwidth is lost or made up. No request will ever be earlier than `now`.
  Cycle Book(Cycle earliest, Cycle length, Cycle now) {
    if (!busy_.empty() && busy_.front().end <= now) {
      std::erase_if(busy_, [now](const Interval& interval) { return interval.end <= now; });
    }
    auto after = busy_.end();
    while (after != busy_.begin() && after[-1].start > earliest) --after;
    const bool queues = after != busy_.begin() && after[-1].end >= earliest;
    const auto booked = queues ? after - 1 : busy_.insert(after, {earliest, earliest});
    const Cycle start = booked->end;
    booked->end += length;
    while (booked + 1 != busy_.end() && booked[1].start <= booked->end) {
      booked->end += booked[1].end - booked[1].start;
      busy_.erase(booked + 1);
    }
    return start;
  }

 private:
  struct Interval {
    Cycle start, end;
  };
  std::vector<Interval> busy_;
};

}  // namespace archml
