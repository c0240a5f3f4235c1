#pragma once

#include <cstring>

#include "exec/block.hpp"
#include "exec/branchless.hpp"
#include "exec/tensor/panel.hpp"

namespace warpsim::exec {

/// Reads rows of core matrices from shared memory. Only those that may fault or race take the checked path.
class SharedRows {
 public:
  explicit SharedRows(Warp& warp)
      : warp_(warp), unchecked_(warp.block->checker() == nullptr ? warp.block->shared() : std::span<std::byte>()) {}

  void read(int lane, std::size_t offset, std::uint32_t* row) const {
    const bool is_plain = offset % kCoreRowBytes == 0 && offset + kCoreRowBytes <= unchecked_.size();
    const std::byte* bytes =
        is_plain ? &unchecked_[offset]
                 : shared_to_read(warp_, lane, static_cast<std::uint32_t>(offset), kCoreRowBytes, kCoreRowBytes);
    std::memcpy(row, bytes, kCoreRowBytes);
  }

  /// The start of shared memory, if the first `rows` of a warp's offsets are all of rows that need no check.
  [[nodiscard]] const std::byte* unchecked_base(const std::uint32_t* offsets, int rows) const {
    if (unchecked_.size() < kCoreRowBytes) return nullptr;
    const auto highest = static_cast<std::uint32_t>(unchecked_.size() - kCoreRowBytes);
    std::uint32_t strays = 0;
    for (int lane = 0; lane < kCoreWords; ++lane)
      strays |= all_if(lane < rows) & (offsets[lane] % kCoreRowBytes | all_if(offsets[lane] > highest));
    return strays == 0 ? unchecked_.data() : nullptr;
  }

  /// The rows of a core matrix, at aligned offsets that all lie below `end`.
  template <class OffsetOf>
  void read_core(OffsetOf offset_of, std::size_t end, CoreMatrix& core) const {
    if (end > unchecked_.size()) [[unlikely]] {
#pragma GCC unroll 1
      for (std::size_t row = 0; row < kCoreRows; ++row) read(0, offset_of(row), &core[4 * row]);
      return;
    }
    const std::byte* bytes = unchecked_.data();
    for (std::size_t row = 0; row < kCoreRows; ++row)
      std::memcpy(&core[4 * row], bytes + offset_of(row), kCoreRowBytes);
  }

 private:
  Warp& warp_;
  std::span<std::byte> unchecked_;
};

}  // namespace warpsim::exec
