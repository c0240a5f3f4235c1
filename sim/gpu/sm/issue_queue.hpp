#pragma once

#include <cstdint>
#include <vector>

#include "engine/throughput.hpp"
#include "gpu/sm/gate.hpp"

namespace warpsim {

/// The queue in front of a unit. Instructions leave it in order, often at a time that is
/// known as they enter; the gate is closed while it is full.
class IssueQueue {
 public:
  explicit IssueQueue(int depth) : departures_(depth), depth_(depth) {}

  [[nodiscard]] const Gate& gate() const { return gate_; }

  void enter(Cycles now) {
    departures_[next_entry_] = Cycles::never();
    next_entry_ = after(next_entry_);
    gate_.close(now, departures_[next_entry_]);
  }

  /// The cycle in which the oldest instruction that is still waiting reads its registers, `earliest` or later.
  Cycles read_operands(Cycles earliest, Cycles interval) { return operand_port_.reserve(earliest, fine(interval)); }

  [[nodiscard]] Cycles operands_free_at() const { return operand_port_.free_at(); }

  /// That instruction's place is free from `at`.
  void leave(Cycles at) {
    departures_[next_departure_] = at;
    if (next_departure_ == next_entry_) gate_.open(at);
    next_departure_ = after(next_departure_);
  }

  void host_prefetch() const;

 private:
  [[nodiscard]] std::uint32_t after(std::uint32_t place) const { return place + 1 == depth_ ? 0 : place + 1; }

  Gate gate_;
  Server operand_port_;
  std::vector<Cycles> departures_;  ///< a ring
  std::uint32_t depth_;
  std::uint32_t next_entry_ = 0;
  std::uint32_t next_departure_ = 0;
};

}  // namespace warpsim
