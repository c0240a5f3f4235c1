#pragma once

#include "exec/tma/tensor_map.hpp"
#include "workload/buffers.hpp"

namespace warpsim {

/// Reads the object of a "tensor_map" argument. The map's address counts from the start of `buffer`.
TensorMap parse_tensor_map(const JsonInput& input, const Buffer& buffer, const Parameters& parameters);

}  // namespace warpsim
