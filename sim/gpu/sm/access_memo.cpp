#include "gpu/sm/access_memo.hpp"

#include <bit>

#include "support/arithmetic.hpp"
#include "support/host_vectors.hpp"

namespace warpsim {
namespace {

constexpr int kLanesInChunk = LanePattern::kChunkWords;

int chunks_of(LaneMask lanes) { return lanes >> kLanesInChunk == 0 ? 1 : 2; }

/// All of it that an access's cost depends on.
std::uint32_t kind_of(const MemoryUsage& usage, bool splits_copy) {
  return usage.bytes_per_lane | static_cast<unsigned>(usage.action) << 8U | unsigned{usage.is_matrix} << 16U |
         unsigned{usage.combines_lanes} << 17U | unsigned{splits_copy} << 18U;
}

/// Notes how far each of a chunk's lanes is from `origin`, and zero for an idle one. False if a word cannot say that.
template <class Place>
bool note_distances(const Place* places, Place origin, std::uint32_t lanes, LanePattern::Chunk& distances) {
  static constexpr LanePattern::Chunk kLaneBits = [] {
    LanePattern::Chunk bits{};
    for (int lane = 0; lane < kLanesInChunk; ++lane) bits[lane] = 1U << lane;
    return bits;
  }();
  constexpr std::uint64_t kFarthest = std::uint64_t{1} << 31U;
  std::uint32_t too_far = 0;
  for (int lane = 0; lane < kLanesInChunk; ++lane) {
    const std::uint32_t if_active = (lanes & kLaneBits[lane]) != 0 ? ~0U : 0;
    distances[lane] = static_cast<std::uint32_t>(places[lane] - origin) & if_active;
    if constexpr (sizeof(Place) == 8)
      too_far |= static_cast<std::uint32_t>((places[lane] - origin + kFarthest) >> 32U) & if_active;
  }
  return too_far == 0;
}

template <class Place>
bool note_pattern(const std::array<Place, kMaxLanes>& places, Place origin, LanePattern& pattern) {
  pattern.chunks_used = chunks_of(pattern.lanes);
  bool fits = true;
  for (int chunk = 0; chunk < pattern.chunks_used; ++chunk) {
    const int first = chunk * kLanesInChunk;
    fits &= note_distances(&places[first], origin, static_cast<std::uint32_t>(pattern.lanes >> first),
                           pattern.chunks[chunk]);
  }
  return fits;
}

/// The commonest case: 32 lanes on consecutive elements that fill whole lines.
bool fills_whole_lines(const LaneAddresses& addresses, LaneMask lanes, unsigned bytes_per_lane) {
  if (lanes != low_bits(kLanesInChunk) || bytes_per_lane < 4 || addresses[0] % kLineBytes != 0 ||
      addresses[kLanesInChunk - 1] != addresses[0] + DeviceAddress{kLanesInChunk - 1} * bytes_per_lane) {
    return false;
  }
  DeviceAddress difference = 0;
  for (int lane = 0; lane < kLanesInChunk - 4; ++lane)
    difference |= (addresses[lane + 4] - addresses[lane]) ^ DeviceAddress { 4 } * bytes_per_lane;
  return difference == 0 && addresses[1] == addresses[0] + bytes_per_lane &&
         addresses[2] == addresses[1] + bytes_per_lane;
}

CoalescedTotals add_whole_lines(DeviceAddress address, int bytes_per_lane, std::vector<LineAccess>& lines) {
  const int bytes = kLanesInChunk * bytes_per_lane;
  for (int offset = 0; offset < bytes; offset += kLineBytes) lines.push_back({line_of(address + offset), 0xF});
  return {bytes / kSectorBytes, bytes};
}

void move_lines(std::span<LineAccess> lines, std::uint64_t distance) {
  for (LineAccess& access : lines) access.line = LineAddress{line_number(access.line) + distance};
}

}  // namespace

SharedCost AccessMemo::shared_cost(const LaneOffsets& offsets, LaneMask lanes, const MemoryUsage& usage, int banks) {
  return with_host_vectors([this, &offsets, lanes, &usage, banks] {
    LanePattern pattern;
    pattern.lanes = lanes;
    pattern.kind = kind_of(usage, false);
    // A move by whole words only turns the banks round.
    note_pattern(offsets, offsets[std::countr_zero(lanes)] / 4 * 4, pattern);
    const auto work_out = [&] { return warpsim::shared_cost(offsets, lanes, usage, banks); };
    const SharedCost* known = shared_.find(pattern, [&](SharedCost& cost) { cost = work_out(); });
    return known != nullptr ? *known : work_out();
  });
}

CoalescedTotals AccessMemo::coalesce(const LaneAddresses& addresses, LaneMask lanes, int bytes_per_lane,
                                     std::vector<LineAccess>& lines) {
  if (fills_whole_lines(addresses, lanes, bytes_per_lane)) return add_whole_lines(addresses[0], bytes_per_lane, lines);
  return warpsim::coalesce(addresses, lanes, bytes_per_lane, false, lines);
}

GlobalCost AccessMemo::global_cost(const IssuedInstruction& access, const MemoryUsage& usage, bool splits_copy,
                                   std::vector<LineAccess>& lines) {
  const auto work_out = [&](std::vector<LineAccess>& into) {
    return warpsim::global_cost(access, usage, splits_copy, into);
  };
  if (access.local_lanes != 0 || (splits_copy && chunks_of(access.global_lanes) > 1)) return work_out(lines);

  return with_host_vectors([&] {
    const int leader = std::countr_zero(access.global_lanes);
    const std::uint64_t first_line = access.addresses[leader] / kLineBytes;
    if (!splits_copy && fills_whole_lines(access.addresses, access.global_lanes, usage.bytes_per_lane)) {
      return GlobalCost{add_whole_lines(access.addresses[0], usage.bytes_per_lane, lines), usage.bytes_per_lane / 4};
    }

    LanePattern pattern;
    pattern.lanes = access.global_lanes;
    pattern.kind = kind_of(usage, splits_copy);
    if (!note_pattern(access.addresses, first_line * kLineBytes, pattern)) return work_out(lines);
    if (splits_copy) {
      note_distances(access.offsets.data(), access.offsets[leader] / kLineBytes * kLineBytes,
                     static_cast<std::uint32_t>(pattern.lanes), pattern.chunks[pattern.chunks_used++]);
    }
    const Coalesced* known = global_.find(pattern, [&](Coalesced& kept) {
      kept.lines.clear();
      kept.cost = work_out(kept.lines);
      move_lines(kept.lines, 0 - first_line);
    });
    if (known == nullptr) return work_out(lines);
    for (const LineAccess& line : known->lines) lines.push_back(line);
    move_lines(std::span(lines).last(known->lines.size()), first_line);
    return known->cost;
  });
}

}  // namespace warpsim
