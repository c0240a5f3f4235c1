#pragma once

#include <cstdint>
#include <span>

#include "exec/tensor/shared_rows.hpp"
#include "exec/tensor/warp_group_factors.hpp"

namespace warpsim::exec {

/// A matrix in shared memory, as wgmma's 64-bit descriptor lays it out.
class SharedMatrix {
 public:
  using Tiles = std::span<WarpGroupFactors::Cores>;

  SharedMatrix(std::uint32_t low, std::uint32_t high, bool is_transposed)
      : start_(field(low)),
        leading_(field(low >> 16)),
        stride_(field(high)),
        base_offset_(high >> 17 & 7),
        swizzle_(high >> 30),
        is_transposed_(is_transposed) {}

  /// `depth` core matrices along k for each of `tiles`, from the `first` along m or n. A transposed one has a row for
  /// each k.
  void read(const SharedRows& shared, std::uint32_t first, std::uint32_t depth, Tiles tiles) const {
    switch (swizzle_) {
      case 0:
        return read_cores<1>(shared, first, depth, tiles);
      case 1:
        return read_cores<8>(shared, first, depth, tiles);
      case 2:
        return read_cores<4>(shared, first, depth, tiles);
      default:
        return read_cores<2>(shared, first, depth, tiles);
    }
  }

 private:
  static std::uint32_t field(std::uint32_t bits) { return (bits & 0x3fff) * kCoreRowBytes; }

  /// `Width` is that of a swizzled row, in 16-byte pieces.
  template <std::uint32_t Width>
  void read_cores(const SharedRows& shared, std::uint32_t first, std::uint32_t depth, Tiles tiles) const {
    for (std::uint32_t tile = 0; tile < tiles.size(); ++tile) {
      for (std::uint32_t deep = 0; deep < depth; ++deep) {
        const std::uint32_t offset = start_ + core_offset<Width>(first + tile, deep);
        read_rows<std::size_t{Width} * kCoreRowBytes>(shared, offset, tiles[tile][deep]);
      }
    }
  }

  /// The swizzle spreads a column of 16-byte pieces over the banks.
  template <std::size_t RowBytes>
  void read_rows(const SharedRows& shared, std::size_t first, CoreMatrix& core) const {
    const auto read_from = [&](std::size_t pattern) {
      const auto offset_of = [=](std::size_t row) {
        return (first ^ ((pattern + row * RowBytes) >> 3 & (RowBytes - kCoreRowBytes))) + row * RowBytes;
      };
      shared.read_core(offset_of, first / RowBytes * RowBytes + kCoreRows * RowBytes, core);
    };
    // Most start where the pattern does, and their swizzle is then worked out by the compiler.
    const std::size_t pattern = (first - std::size_t{128} * base_offset_) % (kCoreRows * RowBytes);
    if (pattern < RowBytes) return read_from(0);
    read_from(pattern);
  }

  template <std::uint32_t Width>
  [[nodiscard]] std::uint32_t core_offset(std::uint32_t across, std::uint32_t deep) const {
    if (Width == 1) return across * stride_ + deep * leading_;
    // Core matrices lie side by side until they fill a swizzled row.
    const std::uint32_t along_rows = is_transposed_ ? across : deep;
    return along_rows / Width * leading_ + along_rows % Width * kCoreRowBytes +
           (is_transposed_ ? deep : across) * stride_;
  }

  std::uint32_t start_;
  std::uint32_t leading_;
  std::uint32_t stride_;
  std::uint32_t base_offset_;
  std::uint32_t swizzle_;
  bool is_transposed_;
};

}  // namespace warpsim::exec
