#pragma once

#include <vector>

#include "gpu/memory/memory_system.hpp"
#include "support/host_prefetch.hpp"

namespace warpsim::memory {

/// The counters of every launch.
class CountersByLaunch {
 public:
  MemoryCounters& operator[](LaunchSlot launch_slot) {
    if (launch_slot >= slots_.size()) [[unlikely]]
      slots_.resize(launch_slot + 1);
    return slots_[launch_slot];
  }

  [[nodiscard]] MemoryCounters of(LaunchSlot launch_slot) const {
    return launch_slot < slots_.size() ? slots_[launch_slot] : MemoryCounters{};
  }
  void host_prefetch() const { host_prefetch_items(slots_, 1); }

 private:
  std::vector<MemoryCounters> slots_;
};

}  // namespace warpsim::memory
