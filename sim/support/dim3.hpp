#pragma once

#include <cstdint>

namespace warpsim {

/// The size of a grid or block, or a position in one.
struct Dim3 {
  std::int64_t x = 1;
  std::int64_t y = 1;
  std::int64_t z = 1;

  [[nodiscard]] constexpr std::int64_t volume() const { return x * y * z; }
  /// The position of the `index`th element, x running fastest.
  [[nodiscard]] constexpr Dim3 position_of(std::int64_t index) const {
    return {index % x, index / x % y, index / x / y};
  }
  [[nodiscard]] constexpr std::int64_t index_of(const Dim3& position) const {
    return position.x + x * (position.y + y * position.z);
  }
  friend constexpr bool operator==(const Dim3&, const Dim3&) = default;
};

}  // namespace warpsim
