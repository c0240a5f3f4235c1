#pragma once

#include <cstdint>
#include <vector>

#include "support/operation_class.hpp"

namespace warpsim {

using DeviceAddress = std::uint64_t;

/// An address in a cluster's shared memory has its block's rank from this bit on.
inline constexpr unsigned kRankShift = 24;

/// Bytes of global memory within one line.
struct GlobalPiece {
  DeviceAddress address = 0;
  std::uint32_t bytes = 0;
  std::uint32_t shared_offset = 0;  ///< before any swizzle
};

/// What an instruction has started, and goes on by itself. It has been checked, so nothing in it can fault. Whoever
/// runs the warps lands it, once in each of its blocks; what goes to global memory has been written already.
class AsyncOperation {
 public:
  enum class Kind : std::uint8_t {
    Load,
    Store,
    Reduction,
    Prefetch,  ///< into the L2
    PeerCopy,  ///< from one block's shared memory to another's
    MapPrefetch,
    MapInvalidation,
    Message,      ///< from registers to blocks' shared memory, or only to their mbarriers
    CopyArrival,  ///< at an mbarrier, once the warp's earlier cp.async have landed
  };

  explicit AsyncOperation(Kind what) : kind(what) {}
  AsyncOperation(const AsyncOperation&) = delete;
  AsyncOperation& operator=(const AsyncOperation&) = delete;
  virtual ~AsyncOperation() = default;

  /// Puts its data in a block's shared memory, and tells the mbarrier there.
  virtual void land(int /*rank*/) {}

  Kind kind;
  std::uint32_t blocks = 0;        ///< a bit for each rank that it lands in
  std::uint32_t shared_bytes = 0;  ///< that a copy brings to each, or a message to all
  std::vector<GlobalPiece> pieces;
  int rows_outside = 0;  ///< of its tensor, which take time but no request
  DeviceAddress tensor_map = 0;
  L2Promotion promotion = L2Promotion::None;
  bool adds_floats = false;
};

}  // namespace warpsim
