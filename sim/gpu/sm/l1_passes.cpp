#include "gpu/sm/l1_passes.hpp"

#include <algorithm>

namespace warpsim {
namespace {

int deepest_tag_bank(std::span<const LineAccess> lines, int tag_banks) {
  std::array<int, 16> depth{};
  int deepest = 0;
  for (const LineAccess& access : lines) {
    // Folding the upper bits in spreads any power-of-two stride evenly, as the card does.
    std::uint64_t folded = line_number(access.line);
    for (unsigned shift = 16; shift >= 2; shift /= 2) folded ^= folded >> shift;
    deepest = std::max(deepest, ++depth[static_cast<unsigned>(folded & 0xFFFFU) % static_cast<unsigned>(tag_banks)]);
  }
  return deepest;
}

}  // namespace

[[gnu::noinline, gnu::flatten]] GlobalCost global_cost(const IssuedInstruction& access, const MemoryUsage& usage,
                                                       bool splits_copy, std::vector<LineAccess>& lines) {
  const std::size_t before = lines.size();
  const bool atomic = usage.action == MemoryAction::Atomic || usage.action == MemoryAction::Reduction;
  GlobalCost cost{coalesce(access.addresses, access.global_lanes, usage.bytes_per_lane, atomic, lines),
                  std::max(1, usage.bytes_per_lane / 4)};
  if (splits_copy) {
    lines.resize(before);
    coalesce_copy(access, lines);
  }
  if (lines.size() == before + 1 && access.local_lanes == 0) return cost;

  constexpr int kDataBanks = kLineBytes / 4;
  LaneOffsets offsets;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled next
  for (int lane = 0; lane < kMaxLanes; ++lane) offsets[lane] = static_cast<std::uint32_t>(access.addresses[lane]);
  const MemoryUsage as_store{.action = MemoryAction::Store, .bytes_per_lane = usage.bytes_per_lane};
  cost.data_passes =
      std::max(cost.data_passes, shared_cost(offsets, access.global_lanes, as_store, kDataBanks).wavefronts);
  return cost;
}

int l1_passes(const GlobalCost& cost, std::span<const LineAccess> lines, int tag_banks) {
  if (std::ssize(lines) <= cost.data_passes) return cost.data_passes;
  return std::max(cost.data_passes, deepest_tag_bank(lines, tag_banks));
}

}  // namespace warpsim
