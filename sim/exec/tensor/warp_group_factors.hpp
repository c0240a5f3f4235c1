#pragma once

#include <array>
#include <functional>
#include <optional>

#include "exec/tensor/panel.hpp"
#include "exec/tensor/sparsity.hpp"

namespace warpsim::exec {

/// The bits of what one warp of a group multiplies: its 16 rows of A, and all of B.
struct WarpGroupFactors {
  static constexpr int kStoredCores = 2;  ///< of A along k, whatever the type
  using Cores = std::array<CoreMatrix, std::size_t{2} * kStoredCores>;

  /// In the order of A's registers, which alternate between its upper and lower rows.
  alignas(64) Cores a;
  /// Gives a tile of 8 columns of B, as its `b_cores()` core matrices along k.
  std::function<void(int tile, Cores&)> read_b;
  std::optional<SparsePlaces> places;
  bool b_is_transposed = false;
  bool negates = false;

  [[nodiscard]] int b_cores() const { return places ? 2 * kStoredCores : kStoredCores; }
};

}  // namespace warpsim::exec
