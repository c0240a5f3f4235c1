#pragma once

#include <array>
#include <cstdint>

#include "exec/execution.hpp"
#include "support/arithmetic.hpp"

namespace warpsim {

/// How an array lies in memory, so that a cache line holds neighbours above and below too. A sector is 16 bytes of 2
/// rows, half a line 16 bytes of 4 and a line 32 bytes of 4, as on an H100. A tile is 64 bytes of 8. Tiles go row by
/// row, and slice by slice.
struct TiledImage {
  /// This much of a row lies together.
  static constexpr std::uint64_t kRunBytes = 16;
  static constexpr std::uint64_t kTileWidth = 64;
  static constexpr std::uint64_t kTileRows = 8;

  DeviceAddress address = 0;
  std::uint64_t row_bytes = 0;
  std::uint64_t rows = 1;
  std::uint64_t slices = 1;

  [[nodiscard]] std::uint64_t padded_row_bytes() const { return round_up(row_bytes, kTileWidth); }
  [[nodiscard]] std::uint64_t slice_bytes() const { return padded_row_bytes() * round_up(rows, kTileRows); }
  [[nodiscard]] std::uint64_t size() const { return slice_bytes() * slices; }

  /// `x` is in bytes.
  [[nodiscard]] DeviceAddress at(std::uint64_t x, std::uint64_t y, std::uint64_t z) const {
    const std::uint64_t tile = (y - y % kTileRows) * padded_row_bytes() + (x - x % kTileWidth) * kTileRows;
    const std::uint64_t line = x / 32 % 2 * 2 + y / 4 % 2;
    const std::uint64_t run = x / kRunBytes % 2 * 4 + y % 4;
    return address + z * slice_bytes() + tile + line * 128 + run * kRunBytes + x % kRunBytes;
  }

  /// The (x, y, z) of the byte that would be at `packed` if rows followed one another from `address` on.
  [[nodiscard]] std::array<std::uint64_t, 3> place_of(DeviceAddress packed) const {
    const std::uint64_t row = (packed - address) / row_bytes;
    return {(packed - address) % row_bytes, row % rows, row / rows};
  }
};

}  // namespace warpsim
