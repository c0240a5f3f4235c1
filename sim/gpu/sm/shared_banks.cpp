#include "gpu/sm/shared_banks.hpp"

#include <algorithm>

#include "gpu/cache/divider.hpp"
#include "support/arithmetic.hpp"
#include "support/host_vectors.hpp"

namespace warpsim {
namespace {

constexpr int kWordBytes = 4;

/// A wide load serves twice the lanes at once when they come in equal pairs, next to each other or two apart.
bool lanes_pair_up(const LaneOffsets& offsets, LaneMask lanes) {
  const auto equal_at = [&](int distance) {
    for (const int lane : SetBits(lanes)) {
      const int partner = lane ^ distance;
      if ((lanes & bit(partner)) != 0 && offsets[partner] != offsets[lane]) return false;
    }
    return true;
  };
  return equal_at(1) || equal_at(2);
}

void add_group(const LaneOffsets& first_words, LaneMask lanes, const MemoryUsage& usage, const Divider& banks,
               SharedCost& cost) {
  const bool atomic = usage.action == MemoryAction::Atomic || usage.action == MemoryAction::Reduction;
  const bool broadcast = !atomic || usage.combines_lanes;
  const unsigned words = std::max(1, usage.bytes_per_lane / kWordBytes);
  // A wide access is aligned, so its first word stands for all of them.
  std::array<std::uint8_t, 64> depth{};
  std::array<std::uint32_t, 64> rows_of_bank{};  // a filter, which spares most searches
  int deepest = 0;
  for (const int lane : SetBits(lanes)) {
    const auto [row, bank] = banks.divide(first_words[lane]);
    const std::uint32_t row_mark = 1U << (row % 32);
    const bool seen = (rows_of_bank[bank] & row_mark) != 0 &&
                      (matching_words(first_words.data(), lane, first_words[lane]) & lanes & low_bits(lane)) != 0;
    rows_of_bank[bank] |= row_mark;
    if (!seen) cost.bytes += static_cast<int>(words) * kWordBytes;
    if (!seen || !broadcast) deepest = std::max<int>(deepest, ++depth[bank]);
  }
  cost.wavefronts += deepest;
  cost.conflicts += deepest - 1;
}

}  // namespace

[[gnu::noinline]] SharedCost shared_cost(const LaneOffsets& offsets, LaneMask lanes, const MemoryUsage& usage,
                                         int banks) {
  const int words = std::max(1, usage.bytes_per_lane / kWordBytes);
  int group_lanes = std::max(1, banks / words);
  if (words > 1 && usage.action == MemoryAction::Load && !usage.is_matrix && lanes_pair_up(offsets, lanes)) {
    group_lanes *= 2;
  }
  LaneOffsets first_words;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled next
  for (int lane = 0; lane < kMaxLanes; ++lane) first_words[lane] = offsets[lane] / kWordBytes;
  const Divider by_banks(banks);
  SharedCost cost;
  for (int first = 0; first < kMaxLanes && (lanes >> first) != 0; first += group_lanes) {
    const LaneMask group = lanes & (low_bits(group_lanes) << first);
    if (group != 0) add_group(first_words, group, usage, by_banks, cost);
  }
  return cost;
}

}  // namespace warpsim
