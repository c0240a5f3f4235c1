#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>

#include "warpsim/units.hpp"

namespace warpsim {

template <std::integral T>
constexpr T ceil_div(T value, T unit) {
  return (value + unit - 1) / unit;
}

template <std::integral T>
constexpr T round_up(T value, T unit) {
  return ceil_div(value, unit) * unit;
}

constexpr Bytes as_bytes(std::uint64_t count) { return Bytes(static_cast<std::int64_t>(count)); }
constexpr std::size_t as_size(Bytes size) { return static_cast<std::size_t>(size.count()); }

/// A mask of the lowest `count` bits, 0 to 64.
constexpr std::uint64_t low_bits(int count) {
  return count >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << count) - 1;
}

constexpr std::uint64_t bit(int index) { return std::uint64_t{1} << index; }

/// The indices of a mask's set bits, lowest first: `for (int lane : SetBits(mask))`.
class SetBits {
 public:
  constexpr explicit SetBits(std::uint64_t mask) : rest_(mask) {}
  [[nodiscard]] constexpr SetBits begin() const { return *this; }
  [[nodiscard]] static constexpr SetBits end() { return SetBits(0); }
  constexpr int operator*() const { return std::countr_zero(rest_); }
  constexpr void operator++() { rest_ &= rest_ - 1; }
  constexpr bool operator!=(SetBits other) const { return rest_ != other.rest_; }

 private:
  std::uint64_t rest_;
};

}  // namespace warpsim
