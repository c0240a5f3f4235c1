#pragma once

#include <array>
#include <cstdint>

#include "exec/binder.hpp"
#include "isa/matrix_form.hpp"

namespace warpsim::exec {

/// The k of each element that a sparse A stores, by row.
using SparsePlaces = std::array<std::array<std::uint8_t, 64>, 16>;

/// A sparse A's metadata: two bits for each stored element, in the registers of some of each four lanes.
class Sparsity {
 public:
  /// Takes the metadata's register, and the selector that says which lanes hold it.
  Sparsity(Binder& in, const MatrixForm& form, bool has_selector);

  [[nodiscard]] SparsePlaces places(const Warp& warp) const;

 private:
  RegisterBlock metadata_;
  MatrixType type_;
  int cores_;  ///< of the stored A, along k
  int selector_ = 0;
};

}  // namespace warpsim::exec
