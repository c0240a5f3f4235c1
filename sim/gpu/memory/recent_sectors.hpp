#pragma once

#include <algorithm>
#include <array>

#include "gpu/memory/packet.hpp"

namespace warpsim::memory {

/// What a unit's last few requests touched. Two requests are alike if they have a sector in common.
template <std::size_t Count>
class RecentSectors {
 public:
  void add(const Packet& packet) {
    last_ = (last_ + 1) % Count;
    recent_[last_] = {packet.line, packet.sectors};
  }

  [[nodiscard]] bool last_is_like(const Packet& packet) const { return recent_[last_].is_like(packet); }

  [[nodiscard]] double share_like(const Packet& packet) const {
    return static_cast<double>(std::ranges::count_if(recent_, [&](const Touch& one) { return one.is_like(packet); })) /
           Count;
  }

 private:
  struct Touch {
    LineAddress line{};
    SectorMask sectors = 0;

    [[nodiscard]] bool is_like(const Packet& packet) const {
      return line == packet.line && (sectors & packet.sectors) != 0;
    }
  };

  std::array<Touch, Count> recent_{};
  std::size_t last_ = 0;
};

}  // namespace warpsim::memory
