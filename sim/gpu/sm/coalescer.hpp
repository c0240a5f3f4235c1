#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "exec/execution.hpp"
#include "gpu/memory/memory_system.hpp"

namespace warpsim {

/// The part of a warp's access that falls in one line.
struct LineAccess {
  LineAddress line{};
  SectorMask sectors = 0;
  SectorMask partial_sectors = 0;  ///< those that it does not cover whole
  std::uint8_t rounds = 1;         ///< the most lanes that name one word; counted for atomics only
  ByteMask bytes{};                ///< given where there are partial sectors
};

struct CoalescedTotals {
  int sectors = 0;
  int bytes = 0;  ///< distinct
};

using LaneAddresses = std::array<DeviceAddress, kMaxLanes>;

/// Appends the lines that the lanes touch, in order of first touch. Each lane's access is aligned to its size.
CoalescedTotals coalesce(const LaneAddresses& addresses, LaneMask lanes, int bytes_per_lane, bool count_rounds,
                         std::vector<LineAccess>& lines);

/// Likewise for a texture fetch. Returns the sectors.
int coalesce_texels(std::span<const DeviceAddress> texels, std::vector<LineAccess>& lines);

/// For bytes within one line.
LineAccess line_access(DeviceAddress address, std::uint32_t bytes);

/// Who a request is from.
struct Requester {
  std::uint32_t tag = 0;
  Pc pc = 0;
  std::uint16_t warp = 0;
};

inline MemoryRequest request_for(const LineAccess& line, RequestKind kind, RequestHints hints, const Requester& from) {
  return {{},          line.line, from.tag, from.pc,   from.warp, kind, line.sectors, line.partial_sectors,
          line.rounds, {},        hints,    line.bytes};
}

}  // namespace warpsim
