#include "exec/tensor/sparsity.hpp"

#include <fmt/format.h>

#include "exec/tensor/panel.hpp"

namespace warpsim::exec {
namespace {

/// An index moves a unit of 16 bits, or for narrower types of 8, within a group of four units.
template <int ElementBits>
SparsePlaces decode_places(const std::uint32_t* metadata, int first_core, int cores) {
  constexpr int kUnitBits = ElementBits >= 16 ? 16 : 8;
  constexpr int kUnitsInCore = 8 * kCoreRowBytes / kUnitBits;
  SparsePlaces places;
  for (int row = 0; row < 2 * kCoreRows; ++row) {
    const std::uint32_t* quad = metadata + std::ptrdiff_t{4} * (row % kCoreRows);
    const int half = row / kCoreRows;
    for (int stored = 0; stored < cores * 8 * kCoreRowBytes / ElementBits; ++stored) {
      const int unit = stored * ElementBits / kUnitBits;
      const int core = first_core + unit / kUnitsInCore;
      const std::uint32_t indices = kUnitBits == 16 ? quad[core] >> (16 * half) : quad[2 * core + half];
      const int place = unit / 2 * 4 + static_cast<int>(indices >> (2 * (unit % kUnitsInCore)) & 3);
      places[row][stored] =
          static_cast<std::uint8_t>((place * kUnitBits + stored * ElementBits % kUnitBits) / ElementBits);
    }
  }
  return places;
}

}  // namespace

Sparsity::Sparsity(Binder& in, const MatrixForm& form, bool has_selector)
    : metadata_(in.registers(1)), type_(form.a), cores_(form.a_registers() / 2) {
  if (!has_selector) return;
  const std::int64_t selector = in.immediate();
  const int choices = (kMatrixTypeBits[type_] >= 16 ? 4 : 2) / cores_;
  if (selector < 0 || selector >= choices) Binder::refuse(fmt::format("the selector must be below {}", choices));
  selector_ = static_cast<int>(selector);
}

SparsePlaces Sparsity::places(const Warp& warp) const {
  const std::uint32_t* metadata = metadata_.read(warp, 0);
  switch (kMatrixTypeBits[type_]) {
    case 4:
      return decode_places<4>(metadata, selector_ * cores_, cores_);
    case 8:
      return decode_places<8>(metadata, selector_ * cores_, cores_);
    case 16:
      return decode_places<16>(metadata, selector_ * cores_, cores_);
    default:
      return decode_places<32>(metadata, selector_ * cores_, cores_);
  }
}

}  // namespace warpsim::exec
