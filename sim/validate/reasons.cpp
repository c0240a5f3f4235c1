#include "validate/reasons.hpp"

#include <cmath>
#include <map>

namespace warpsim {
namespace {

constexpr std::string_view kStallGroup = "stall_cycles_per_instruction.";

/// Of its warps' time, by state.
Figures state_shares(const Observation& kernel) {
  Figures shares;
  double all = 0;
  for (const auto& [key, cycles] : kernel.figures) {
    if (key.starts_with(kStallGroup) && cycles > 0) all += shares[key.substr(kStallGroup.size())] = cycles;
  }
  for (auto& [state, share] : shares) share /= all;
  return shares;
}

std::optional<double> misplaced_share(const Pairing& pairing) {
  const Figures on_card = state_shares(pairing.measured);
  if (on_card.empty()) return std::nullopt;
  Figures in_model = state_shares(pairing.simulated);
  double missing = 0;
  for (const auto& [state, share] : on_card) missing += std::max(0.0, share - in_model[state]);
  return missing;
}

}  // namespace

std::string largest_stall(const Observation& kernel) {
  Figures shares = state_shares(kernel);
  shares.erase("selected");
  const auto largest = std::ranges::max_element(shares, {}, &Figures::value_type::second);
  return largest == shares.end() ? "" : largest->first;
}

StallAgreement compare_stalls(const std::vector<WorkloadComparison>& workloads) {
  StallAgreement agreement{.misplaced = summarise(workloads, Subject::Kernel, misplaced_share)};
  for (const WorkloadComparison& workload : workloads) {
    for (const Pairing& pairing : workload.pairings) {
      const std::string on_card = largest_stall(pairing.measured);
      if (on_card.empty()) continue;
      ++agreement.count;
      if (largest_stall(pairing.simulated) != on_card) agreement.differing.push_back(&pairing);
    }
  }
  return agreement;
}

ErrorSummary summarise_hit_rate(const std::vector<WorkloadComparison>& workloads, std::string_view key) {
  return summarise(workloads, Subject::Kernel, [key](const Pairing& pairing) -> std::optional<double> {
    const auto on_card = pairing.measured.find(key);
    if (!on_card || pairing.measured.find("l2_sectors").value_or(0) < kLeastL2Sectors) return std::nullopt;
    const auto in_model = pairing.simulated.find(key);
    return in_model ? (*in_model - *on_card) / 100 : 1;
  });
}

}  // namespace warpsim
