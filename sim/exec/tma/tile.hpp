#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "exec/tma/tensor_map.hpp"

namespace warpsim::exec {

/// Bytes of shared memory, before any swizzle.
struct SharedSpan {
  std::uint32_t offset = 0;
  std::uint32_t bytes = 0;
};

/// Where one bulk copy's bytes lie in global and in shared memory.
struct Tile {
  /// Swizzles move chunks of this size, and all pieces start on one.
  static constexpr std::uint32_t kChunkBytes = 16;

  std::vector<GlobalPiece> pieces;
  std::vector<SharedSpan> outside;  ///< the tensor: a load fills them
  int rows_outside = 0;
  SharedSpan extent;  ///< with the padding of narrow rows, and whatever a swizzle can reach
  std::uint32_t bytes = 0;
  std::uint32_t swizzle_bytes = 0;

  void add(DeviceAddress address, SharedSpan span);

  /// Calls `visit(offset in shared memory, offset in the span, bytes)` for each run that stays together.
  template <class Visit>
  void for_each_run(SharedSpan span, Visit visit) const {
    if (swizzle_bytes == 0) return visit(span.offset, 0U, span.bytes);
    for (std::uint32_t done = 0; done < span.bytes;) {
      const std::uint32_t offset = span.offset + done;
      const std::uint32_t run = std::min(kChunkBytes - offset % kChunkBytes, span.bytes - done);
      visit(offset ^ (offset >> 3U & (swizzle_bytes - kChunkBytes)), done, run);
      done += run;
    }
  }
};

/// What an instruction asks of a tensor map.
struct TileRequest {
  std::array<std::int64_t, TensorMap::kMostDimensions> start{};
  std::array<std::int64_t, TensorMap::kMostDimensions - 2> filter_offsets{};  ///< of im2col
  std::uint32_t shared_offset = 0;
  bool writes = false;
};

Tile plain_tile(DeviceAddress address, SharedSpan span);
Tile tensor_tile(const TensorMap& map, const TileRequest& request);

}  // namespace warpsim::exec
