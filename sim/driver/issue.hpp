#pragma once

#include "driver/driver.hpp"

// Gives work to the device.
namespace warpsim::driver {

/// Into one of the device's queues, in which CUDA's own ordering has been seen to. `priority` is that of kernels.
void issue(Driver& driver, const Stream& queue, const Work& work, int priority);
/// A copy whose bytes the driver has taken from the host.
void issue_staged(Driver& driver, const Stream& queue, const Box& to, std::vector<std::byte> bytes);

/// Cuts the graph into chains of nodes, each with a queue of its own, which follow all that `queue` has been given.
/// Returns the number of its nodes.
std::size_t issue_graph(Driver& driver, const Stream& queue, ExecutableGraph& executable, int priority);

}  // namespace warpsim::driver
