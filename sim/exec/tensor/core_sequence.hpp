#pragma once

#include "exec/operands.hpp"
#include "support/host_prefetch.hpp"

namespace warpsim::exec {

/// Core matrices, `stride` words apart.
template <class Word>
struct CoreSequenceOf {
  Word* first = nullptr;
  std::ptrdiff_t stride = 0;

  [[nodiscard]] Word* operator[](int index) const { return first + index * stride; }
  [[nodiscard]] CoreSequenceOf from(int index) const { return {(*this)[index], stride}; }

  void host_prefetch(int count) const {
    for (int line = 0; line < 2 * count; ++line) host_prefetch_line((*this)[line / 2] + line % 2 * kChunkLanes / 2);
  }
};
using CoreSequence = CoreSequenceOf<const std::uint32_t>;
using WritableCores = CoreSequenceOf<std::uint32_t>;

inline CoreSequence cores_to_read(const Warp& warp, RegisterBlock block) {
  return {block.read(warp, 0), block.first == kNoRegister ? 0 : warp.lanes};
}

inline WritableCores cores_to_write(const Warp& warp, RegisterBlock block) {
  return {block.write(warp, 0), block.first == kNoRegister ? 0 : warp.lanes};
}

}  // namespace warpsim::exec
