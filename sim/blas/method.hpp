#pragma once

#include <cstdint>
#include <vector>

#include "blas/product.hpp"

// The ways in which a product can be computed, and the choice among them.
namespace warpsim::blas {

enum class Family : std::uint8_t { Fma, Mma, Wgmma, GemvAlong, GemvAcross };

struct Method {
  Family family = Family::Fma;
  Tiling tiling{};
  int slices = 1;
  int lanes = 0;
  int cluster = 1;
};

/// For a product whose sizes are all positive. There is at least one.
std::vector<Method> methods_for(const Product& product, const Machine& machine);
/// A rough time in cycles, by which to rank them.
double estimate_cycles(const Product& product, const Method& method, const Machine& machine);
Method choose_method(const Product& product, const Machine& machine);

std::int64_t count_tiles(const Product& product, const Tiling& tiling);
/// Whole steps, so that each slice is aligned as the first is.
int slice_depth(const Product& product, const Method& method);
/// Dynamic, for a block.
int shared_bytes(const Product& product, const Method& method);
/// Whether its contiguous lines are whole, aligned vectors of 16 bytes.
bool has_vectors(const Matrix& matrix, int rows, int columns, int element_bytes);
/// Likewise for all of a product. As with cuBLAS, one odd size makes it all slow.
bool has_vectors(const Product& product);
/// Whether the TMA can take it.
bool suits_tma(const Matrix& matrix, int element_bytes);
/// wgmma takes tf32 only with its depth contiguous, so another operand is transposed first.
bool is_transposed_first(const Product& product, const Method& method, const Matrix& operand);

}  // namespace warpsim::blas
