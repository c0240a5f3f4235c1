#pragma once

#include <cstdint>
#include <optional>

#include "support/operation_class.hpp"
#include "warpsim/units.hpp"

namespace warpsim {

/// Addresses whose accesses ask the L2 for a priority, as cudaAccessPolicyWindow gives them.
struct AccessWindow {
  std::uint64_t base = 0;
  std::uint64_t bytes = 0;
  double hit_ratio = 1;  ///< the share of its lines that get `hit`
  EvictionPriority hit = EvictionPriority::Last;
  EvictionPriority miss = EvictionPriority::First;

  friend bool operator==(const AccessWindow&, const AccessWindow&) = default;
};

/// What the program has said, before a launch, of the lines that are to be evicted last.
struct PersistingLines {
  std::optional<Bytes> set_aside{};  ///< for them; with none, the config's
  std::uint64_t resets = 0;          ///< how often it has made them ordinary lines

  friend bool operator==(const PersistingLines&, const PersistingLines&) = default;
};

}  // namespace warpsim
