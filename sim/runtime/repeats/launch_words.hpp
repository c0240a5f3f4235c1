#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "workload/operations.hpp"

namespace warpsim {

/// What two launches must have in common for one to repeat the other: the kernel, the shape and the way of launching.
inline std::vector<std::int64_t> words_of_launch(const Launch& launch) {
  const auto& [grid, block, shared, cluster] = launch.shape;
  std::vector<std::int64_t> words{std::bit_cast<std::int64_t>(launch.kernel->program().get())};
  for (const Dim3& size : {grid, block, cluster.value_or(Dim3{0, 0, 0})})
    words.insert(words.end(), {size.x, size.y, size.z});
  words.insert(words.end(), {shared.count(), launch.carve_out_percent.value_or(-1), launch.in_graph ? 1 : 0});
  return words;
}

}  // namespace warpsim
