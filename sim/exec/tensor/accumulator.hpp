#pragma once

#include <algorithm>
#include <limits>

#include "exec/floating/lane_math.hpp"
#include "exec/operands.hpp"
#include "exec/tensor/panel.hpp"
#include "support/host_prefetch.hpp"

namespace warpsim::exec {

/// The C and D of a matrix multiply-add, in tiles of 8 columns.
struct Accumulator {
  RegisterBlock result{};
  RegisterBlock addend{};
  MatrixType type = MatrixType::F32;
  int rows = 16;
  bool saturates = false;

  /// D = C + products, for one tile.
  void add(const Warp& warp, int tile, const Products& products) const {
    alignas(32) std::array<CoreMatrix, 4> sums;
    if (type == MatrixType::F32 && rows == 16) [[likely]] {
      for (int reg = 0; reg < 4; ++reg)
        add_floats(addend.read(warp, 4 * tile + reg), products.registers[reg], sums[reg]);
      for (int reg = 0; reg < 4; ++reg) store_lanes(result.write(warp, 4 * tile + reg), sums[reg].data(), ~0U);
      return;
    }
    const int count = type == MatrixType::F16 ? rows / 8 : rows / 4;
    for (int reg = 0; reg < count; ++reg) {
      const std::uint32_t* old = addend.read(warp, tile * count + reg);
      if (type == MatrixType::F32) {
        add_floats(old, products.registers[reg], sums[reg]);
      } else if (type == MatrixType::F16) {
        add_halves(old, products, reg, sums[reg]);
      } else {
        add_integers(old, products.registers[reg], sums[reg]);
      }
    }
    for (int reg = 0; reg < count; ++reg) store_lanes(result.write(warp, tile * count + reg), sums[reg].data(), ~0U);
  }

  /// Asked a tile ahead, misses in the host's cache overlap the arithmetic.
  void host_prefetch(const Warp& warp, int tile) const {
    const int count = type == MatrixType::F16 ? 2 : 4;
    host_prefetch_bytes(addend.read(warp, count * tile), count * sizeof(CoreMatrix));
  }

 private:
  using Row = std::array<float, kCoreWords>;

  static void add_floats(const std::uint32_t* old, const Row& terms, CoreMatrix& sums) {
    for (int lane = 0; lane < kCoreWords; ++lane) sums[lane] = bits_of(canonical(as_float(old[lane]) + terms[lane]));
  }

  static void add_halves(const std::uint32_t* old, const Products& products, std::size_t reg, CoreMatrix& sums) {
    for (int lane = 0; lane < kCoreWords; ++lane) {
      sums[lane] = Half::narrow(Half::widen(old[lane]) + products.registers[2 * reg][lane]) |
                   Half::narrow(Half::widen(old[lane] >> 16) + products.registers[2 * reg + 1][lane]) << 16;
    }
  }

  /// One instruction's integer products sum to less than 2^24, so their floats are exact.
  void add_integers(const std::uint32_t* old, const Row& terms, CoreMatrix& sums) const {
    const std::uint32_t limits = all_if(saturates);
    for (int lane = 0; lane < kCoreWords; ++lane) {
      const auto term = static_cast<std::uint32_t>(static_cast<std::int32_t>(terms[lane]));
      const std::uint32_t sum = old[lane] + term;
      const bool overflows = ((sum ^ old[lane]) & (sum ^ term) & limits) >= kFloatSign;
      sums[lane] = choose(overflows, 0x7fffffffU + (term >> 31), sum);
    }
  }
};

/// For single-bit matrices: counts the ones of `a` AND (or XOR) `b`, row by column, into eight rows of `products`.
inline void count_bits(const std::uint32_t* a, const std::uint32_t* b, bool exclusive, int half, Products& products) {
  for (int row = 0; row < kCoreRows; ++row) {
    for (int column = 0; column < kCoreRows; ++column) {
      int count = 0;
      for (int word = 0; word < 4; ++word) {
        const std::uint32_t x = a[4 * row + word];
        const std::uint32_t y = b[4 * column + word];
        count += std::popcount(exclusive ? x ^ y : x & y);
      }
      products.at(half * kCoreRows + row, column) += static_cast<float>(count);
    }
  }
}

}  // namespace warpsim::exec
