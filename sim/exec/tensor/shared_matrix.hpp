#pragma once

#include <cstdint>

#include "exec/tensor/shared_rows.hpp"

namespace warpsim::exec {

/// A matrix in shared memory, as wgmma's 64-bit descriptor lays it out.
class SharedMatrix {
 public:
  SharedMatrix(std::uint32_t low, std::uint32_t high, bool is_transposed)
      : start_(field(low)),
        leading_(field(low >> 16)),
        stride_(field(high)),
        base_offset_(high >> 17 & 7),
        width_log_(-(high >> 30) & 3),
        is_transposed_(is_transposed) {}

  /// The core matrix that is `across` along m or n, and `deep` along k. A transposed one has a row for each k.
  void read(const SharedRows& shared, std::uint32_t across, std::uint32_t deep, CoreMatrix& core) const {
    const std::uint32_t first = start_ + core_offset(across, deep);
    const std::uint32_t row_bytes = kCoreRowBytes << width_log_;
    const std::uint32_t base_offset = base_offset_;
    for (std::size_t row = 0; row < kCoreRows; ++row) {
      const std::uint32_t plain = first + static_cast<std::uint32_t>(row) * row_bytes;
      // The swizzle spreads a column of 16-byte pieces over the banks.
      const std::uint32_t address = plain ^ (((plain >> 7) - base_offset) * kCoreRowBytes & (row_bytes - 1));
      shared.read(0, address, &core[4 * row]);
    }
  }

 private:
  static std::uint32_t field(std::uint32_t bits) { return (bits & 0x3fff) * kCoreRowBytes; }

  [[nodiscard]] std::uint32_t core_offset(std::uint32_t across, std::uint32_t deep) const {
    if (width_log_ == 0) return across * stride_ + deep * leading_;
    return is_transposed_ ? along_rows(across) + deep * stride_ : along_rows(deep) + across * stride_;
  }

  /// Core matrices lie side by side until they fill a swizzled row.
  [[nodiscard]] std::uint32_t along_rows(std::uint32_t index) const {
    return (index >> width_log_) * leading_ + (index & ((1U << width_log_) - 1)) * kCoreRowBytes;
  }

  std::uint32_t start_;
  std::uint32_t leading_;
  std::uint32_t stride_;
  std::uint32_t base_offset_;
  std::uint32_t width_log_;  ///< of a swizzled row's 16-byte pieces: modes 1 to 3 have 8, 4 and 2
  bool is_transposed_;
};

}  // namespace warpsim::exec
