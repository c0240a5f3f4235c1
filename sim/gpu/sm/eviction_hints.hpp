#pragma once

#include <cstdint>

#include "gpu/memory/memory_system.hpp"

namespace warpsim {

/// As the policy word of an instruction's descriptor has it, which `createpolicy` makes.
EvictionPriority priority_by_policy(LineAddress line, std::uint32_t l2_policy);
EvictionPriority priority_by_window(LineAddress line, const AccessWindow& window);

/// How an access asks the L2 to keep its line: by its policy, else by its own modifier, else by its launch's window.
inline EvictionPriority eviction_priority(LineAddress line, EvictionPriority stated, std::uint32_t l2_policy,
                                          const AccessWindow* window) {
  if (l2_policy != 0) [[unlikely]]
    return priority_by_policy(line, l2_policy);
  return stated != EvictionPriority::Unchanged || window == nullptr ? stated : priority_by_window(line, *window);
}

}  // namespace warpsim
