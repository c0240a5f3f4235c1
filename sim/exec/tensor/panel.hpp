#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "isa/matrix_form.hpp"

// A tensor core's operands come as core matrices: 8 rows of 16 bytes, which is one register across a warp, or 8 pieces
// of shared memory. Here they are widened to floats, which hold every product of two elements exactly, and multiplied.
namespace warpsim::exec {

inline constexpr int kCoreRows = 8;
inline constexpr int kCoreRowBytes = 16;
inline constexpr int kCoreWords = 32;

using CoreMatrix = std::array<std::uint32_t, kCoreWords>;

/// Eight rows of A, or eight columns of B, along k.
struct Panel {
  static constexpr int kSide = 8;
  static constexpr int kMaxDepth = 128;
  using Square = std::array<float, std::size_t{kSide} * kSide>;

  /// Square i holds k from 8 * i, a row at a time.
  alignas(32) std::array<Square, kMaxDepth / kSide> squares;

  /// Widens the `index`th core matrix along k. They must be given in order.
  void widen(int index, const std::uint32_t* core, MatrixType type);
  [[nodiscard]] float at(int row, int k) const { return squares[k / kSide][row * kSide + k % kSide]; }
  float& at(int row, int k) { return squares[k / kSide][row * kSide + k % kSide]; }
};

/// 16 by 8 results, as four registers of a warp hold them: lane 4 * g + t of register r has row g + 8 * (r / 2) and
/// column 2 * t + r % 2.
struct Products {
  alignas(32) std::array<std::array<float, kCoreWords>, 4> registers;

  float& at(int row, int column) {
    return registers[row / kCoreRows * 2 + column % 2][row % kCoreRows * 4 + column / 2];
  }
};

/// The upper and lower eight rows of A.
using RowPanels = std::array<Panel, 2>;

/// Sums the products over `depth` values of k, in order.
void multiply_panels(const RowPanels& a, const Panel& b, int depth, Products& products);
/// The same results with no vector instructions, for hosts that lack them.
void multiply_panels_plainly(const RowPanels& a, const Panel& b, int depth, Products& products);

/// Of a core matrix with 16-bit elements.
CoreMatrix transposed(const std::uint32_t* core);

}  // namespace warpsim::exec
