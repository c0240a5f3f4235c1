#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "program/descriptor.hpp"
#include "runtime/page_placement.hpp"

namespace warpsim::program {

/// This computer's, in bytes.
std::uint64_t page_size();

/// What Linux tells of another process, through /proc.
class ProcessView {
 public:
  struct Status {
    std::int64_t page_faults = 0;
    int threads = 0;
  };
  struct Thread {
    int id = 0;
    bool is_running = false;
  };

  explicit ProcessView(int id);

  [[nodiscard]] int id() const { return id_; }
  /// Nothing once it has ended.
  [[nodiscard]] std::optional<Status> status() const;
  [[nodiscard]] std::vector<Thread> threads() const;
  /// It waits on a lock or a condition with no deadline, so only another thread can wake it.
  [[nodiscard]] bool waits_for_others(int thread) const;
  /// It has a child, or handles a signal that a timer or another process would send.
  [[nodiscard]] bool may_hear_from_outside() const;
  /// The pages of a range that its page table holds, in runs.
  [[nodiscard]] std::vector<AddressRange> mapped_pages(AddressRange range) const;

 private:
  int id_;
  Descriptor status_;
  Descriptor page_table_;
};

}  // namespace warpsim::program
