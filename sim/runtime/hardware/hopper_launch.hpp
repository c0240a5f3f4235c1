#pragma once

#include <cstddef>
#include <span>

#include "runtime/hardware/cuda_driver.hpp"
#include "workload/operations.hpp"

// The driver's calls for tensor maps and clusters. Older drivers lack them, so they are looked up only when needed.
namespace warpsim {

/// Replaces the tensor map that `bytes` start with, as warpsim encodes it, with the driver's.
void encode_for_card(const cuda::Driver& driver, std::span<std::byte> bytes);

void launch_in_clusters(const cuda::Driver& driver, cuda::Handle function, const Launch& launch, cuda::Handle queue,
                        void** arguments);

}  // namespace warpsim
