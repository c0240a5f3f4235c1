#pragma once

#include <array>
#include <optional>

#include "exec/tensor/panel.hpp"
#include "exec/tensor/sparsity.hpp"

namespace warpsim::exec {

/// The bits of what one warp of a group multiplies: its 16 rows of A, and all of B.
struct WarpGroupFactors {
  static constexpr int kStoredCores = 2;  ///< of A along k, whatever the type
  static constexpr int kMaxTiles = 32;

  /// In the order of A's registers, which alternate between its upper and lower rows.
  alignas(64) std::array<CoreMatrix, std::size_t{2} * kStoredCores> a;
  /// For each tile of 8 columns, its core matrices along k.
  alignas(64) std::array<std::array<CoreMatrix, std::size_t{2} * kStoredCores>, kMaxTiles> b;
  std::optional<SparsePlaces> places;
  bool b_is_transposed = false;
  bool negates = false;

  [[nodiscard]] int b_cores() const { return places ? 2 * kStoredCores : kStoredCores; }
};

}  // namespace warpsim::exec
