#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "isa/instruction.hpp"

namespace warpsim::exec {

/// A set of a block's warps.
using WarpMask = std::uint64_t;

/// What a warp brings to one of its block's barriers.
struct BarrierArrival {
  enum class Reduction : std::uint8_t { Count, And, Or };

  int barrier = 0;
  int warps = 0;  ///< how many must arrive; 0 for all that have not exited
  bool waits = true;
  Reduction reduction = Reduction::Count;
  int voters = 0;
  int votes = 0;

  bool operator==(const BarrierArrival&) const = default;
};

/// A block's named barriers, and then one for each warpgroup. They count warps, as the hardware does.
class BlockBarriers {
 public:
  static constexpr int kWarpGroupWarps = 4;
  static constexpr int kCount = kNamedBarriers + 32 / kWarpGroupWarps;
  static constexpr int of_warp_group(int warp) { return kNamedBarriers + warp / kWarpGroupWarps; }

  /// A barrier that has just opened; `arrived` is empty if none has.
  struct Opening {
    WarpMask arrived = 0;
    WarpMask released = 0;
    int barrier = 0;
    std::uint32_t result = 0;
  };

  void reset(int warps);
  Opening arrive(int warp, const BarrierArrival& arrival);
  Opening exit();
  [[nodiscard]] int live_warps() const { return live_warps_; }
  /// Empty if the warp is at no barrier.
  [[nodiscard]] std::string describe_wait(int warp, int lanes) const;

 private:
  struct Barrier {
    BarrierArrival total;
    int arrivals = 0;
    WarpMask arrived = 0;
    WarpMask waiting = 0;
  };

  [[nodiscard]] int needed(const Barrier& barrier) const {
    return barrier.total.warps == 0 ? live_warps_ : barrier.total.warps;
  }
  Opening open_if_complete(int index);

  int live_warps_ = 0;
  std::uint32_t in_use_ = 0;
  std::array<Barrier, kCount> barriers_{};
};

}  // namespace warpsim::exec
