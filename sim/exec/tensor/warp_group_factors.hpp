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
  using Cores = std::array<CoreMatrix, std::size_t{2} * kStoredCores>;

  /// In the order of A's registers, which alternate between its upper and lower rows.
  alignas(64) Cores a;
  /// Each tile of 8 columns, as its `b_cores()` core matrices along k.
  alignas(64) std::array<Cores, kMaxTiles> b;
  std::optional<SparsePlaces> places;
  bool b_is_transposed = false;
  bool negates = false;

  [[nodiscard]] int b_cores() const { return places ? 2 * kStoredCores : kStoredCores; }
};

}  // namespace warpsim::exec
