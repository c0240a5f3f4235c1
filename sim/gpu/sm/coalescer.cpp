#include "gpu/sm/coalescer.hpp"

#include <algorithm>

#include "support/arithmetic.hpp"

namespace warpsim {
namespace {

LineAccess access_covering(LineAddress line, const ByteMask& coverage, CoalescedTotals& totals) {
  LineAccess access{.line = line, .bytes = coverage};
  for (int sector = 0; sector < kSectorsPerLine; ++sector) {
    const std::uint32_t bytes = coverage[sector];
    if (bytes == 0) continue;
    access.sectors |= 1U << sector;
    ++totals.sectors;
    if (bytes == ~0U) {
      totals.bytes += kSectorBytes;
    } else {
      access.partial_sectors |= 1U << sector;
      totals.bytes += std::popcount(bytes);
    }
  }
  return access;
}

/// The commonest case: 32 lanes on consecutive elements that fill whole lines.
bool fills_whole_lines(const LaneAddresses& addresses, LaneMask lanes, int bytes_per_lane) {
  constexpr int kLanes = 32;
  if (lanes != low_bits(kLanes) || bytes_per_lane < 4 || addresses[0] % kLineBytes != 0) return false;
  DeviceAddress difference = 0;
  DeviceAddress expected = addresses[0];
  for (int lane = 0; lane < kLanes; ++lane) {
    difference |= addresses[lane] ^ expected;
    expected += bytes_per_lane;
  }
  return difference == 0;
}

std::uint8_t most_lanes_on_one_word(const LaneAddresses& addresses, LaneMask lanes, LineAddress line) {
  std::array<std::uint8_t, kLineBytes / 4> counts{};
  std::uint8_t most = 0;
  for (const int lane : SetBits(lanes)) {
    if (line_of(addresses[lane]) == line) most = std::max(most, ++counts[addresses[lane] % kLineBytes / 4]);
  }
  return most;
}

}  // namespace

CoalescedTotals coalesce(const LaneAddresses& addresses, LaneMask lanes, int bytes_per_lane, bool count_rounds,
                         std::vector<LineAccess>& lines) {
  if (fills_whole_lines(addresses, lanes, bytes_per_lane)) {
    const int bytes = 32 * bytes_per_lane;
    for (int offset = 0; offset < bytes; offset += kLineBytes) lines.push_back({line_of(addresses[0] + offset), 0xF});
    return {bytes / kSectorBytes, bytes};
  }

  // Left uninitialised: only the first `count` are used.
  std::array<LineAddress, kMaxLanes> found;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  std::array<ByteMask, kMaxLanes> coverage;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  const auto lane_bytes = static_cast<std::uint32_t>(low_bits(bytes_per_lane));
  std::uint64_t filter = 0;  // a bit for each line's hash, which spares most searches
  int count = 0;
  int current = 0;
  for (const int lane : SetBits(lanes)) {
    const DeviceAddress address = addresses[lane];
    const LineAddress line = line_of(address);
    if (count == 0 || found[current] != line) {
      const std::uint64_t mark = bit(static_cast<int>((line_number(line) * 0x9E3779B97F4A7C15) >> 58U));
      current = (filter & mark) == 0
                    ? count
                    : static_cast<int>(std::find(found.begin(), found.begin() + count, line) - found.begin());
      filter |= mark;
      if (current == count) {
        found[count] = line;
        coverage[count++] = {};
      }
    }
    coverage[current][address % kLineBytes / kSectorBytes] |= lane_bytes << (address % kSectorBytes);
  }

  CoalescedTotals totals;
  for (int i = 0; i < count; ++i) {
    lines.push_back(access_covering(found[i], coverage[i], totals));
    if (count_rounds) lines.back().rounds = most_lanes_on_one_word(addresses, lanes, found[i]);
  }
  return totals;
}

int coalesce_texels(std::span<const DeviceAddress> texels, std::vector<LineAccess>& lines) {
  const auto first = std::ssize(lines);
  int sectors = 0;
  for (const DeviceAddress texel : texels) {
    const auto found = std::ranges::find(lines.rbegin(), lines.rend() - first, line_of(texel), &LineAccess::line);
    LineAccess& access = found != lines.rend() - first ? *found : lines.emplace_back(LineAccess{line_of(texel)});
    const auto sector = static_cast<SectorMask>(bit(static_cast<int>(texel % kLineBytes / kSectorBytes)));
    sectors += (access.sectors & sector) == 0 ? 1 : 0;
    access.sectors |= sector;
  }
  return sectors;
}

LineAccess line_access(DeviceAddress address, std::uint32_t bytes) {
  if (bytes == kLineBytes) return {line_of(address), 0xF};
  ByteMask coverage{};
  const auto begin = static_cast<int>(address % kLineBytes);
  for (int sector = 0; sector < kSectorsPerLine; ++sector) {
    const auto below = [sector](int byte) {
      return low_bits(std::clamp(byte - sector * kSectorBytes, 0, kSectorBytes));
    };
    coverage[sector] = static_cast<std::uint32_t>(below(begin + static_cast<int>(bytes)) & ~below(begin));
  }
  CoalescedTotals unused;
  return access_covering(line_of(address), coverage, unused);
}

}  // namespace warpsim
