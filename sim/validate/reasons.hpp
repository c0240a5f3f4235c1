#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "validate/comparison.hpp"

// Whether kernels take their time for the card's reasons.
namespace warpsim {

/// The state in which a kernel's warps wait longest. Empty where it has no figures for them.
std::string largest_stall(const Observation& kernel);

struct StallAgreement {
  std::int64_t count = 0;  ///< of the kernels whose stalls the card gave
  /// Those whose largest stall is another than the card's.
  std::vector<const Pairing*> differing{};
  /// Of all warps' time, the share that is booked to another state than on the card.
  ErrorSummary misplaced{};

  [[nodiscard]] std::int64_t agreeing() const { return count - std::ssize(differing); }
};

StallAgreement compare_stalls(const std::vector<WorkloadComparison>& workloads);

inline constexpr auto kHitRateKeys = std::to_array<std::string_view>({"l1_hit_pct", "l2_hit_pct"});

/// Of differences, so that 0.01 is one percentage point. A launch with little traffic is left out: the card's counters
/// include some of its own.
ErrorSummary summarise_hit_rate(const std::vector<WorkloadComparison>& workloads, std::string_view key);

}  // namespace warpsim
