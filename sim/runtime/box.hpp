#pragma once

#include <cstdint>
#include <optional>

#include "exec/execution.hpp"
#include "exec/texture/tiled_image.hpp"

namespace warpsim {

struct Extent {
  std::uint64_t width = 0;  ///< in bytes
  std::uint64_t height = 1;
  std::uint64_t depth = 1;

  [[nodiscard]] bool is_empty() const { return width == 0 || height == 0 || depth == 0; }
  friend bool operator==(const Extent&, const Extent&) = default;
};

/// One end of a copy, or a memset's target: rows of bytes, in slices.
struct Box {
  DeviceAddress address = 0;
  Extent extent;
  std::uint64_t pitch = 0;
  std::uint64_t slice_pitch = 0;
  /// In an array, addresses count as if its rows were packed; only the moving of bytes minds its tiles.
  std::optional<TiledImage> image{};

  [[nodiscard]] std::uint64_t rows() const { return extent.height * extent.depth; }
  [[nodiscard]] std::uint64_t size() const { return extent.width * rows(); }
  [[nodiscard]] DeviceAddress row(std::uint64_t index) const {
    return address + index / extent.height * slice_pitch + index % extent.height * pitch;
  }
  /// From its first byte to its last.
  [[nodiscard]] std::uint64_t span() const { return row(rows() - 1) + extent.width - address; }
  [[nodiscard]] bool is_contiguous() const { return span() == size(); }
};

inline Box line_at(DeviceAddress address, std::uint64_t size) { return {address, {size}, size}; }

}  // namespace warpsim
