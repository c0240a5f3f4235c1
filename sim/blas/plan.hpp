#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "blas/method.hpp"
#include "exec/tma/tensor_map.hpp"

// From a product to launches. Nothing here needs the simulator, so tools/blas_probes runs the same plans on a card.
namespace warpsim::blas {

struct KernelCall {
  std::string_view source;  ///< its file in blas/kernels, with no extension
  std::string kernel;
  std::int64_t blocks = 0;
  int threads = 0;
  int shared_bytes = 0;
  Arguments arguments;
  /// Its further parameters.
  std::vector<TensorMap> maps{};
};

/// The same sums, in the form that the methods take: a product of one column becomes one of one row.
Product normalised(Product product);

std::uint64_t workspace_bytes(const Product& product, const Method& method);
/// To run in order. `workspace` is aligned to 256 bytes.
std::vector<KernelCall> plan_product(const Product& product, const Method& method, const Machine& machine,
                                     std::uint64_t workspace);

/// With no product: X, if `slices` is 1, stands in for it. It has the sums' type, and D's shape.
KernelCall plan_finish(const Product& product);

}  // namespace warpsim::blas
