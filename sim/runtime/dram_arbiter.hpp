#pragma once

#include <functional>
#include <map>

#include "gpu/link/topology.hpp"
#include "gpu/paging/page_table.hpp"

namespace warpsim {

class SimulatedSystem;

/// Shares each GPU's DRAM between the copies, which flow along links, and the kernels, whose requests are timed one by
/// one. Each side is sure of half, and can have what the other leaves.
class DramArbiter {
 public:
  /// `system` must outlive this.
  explicit DramArbiter(SimulatedSystem& system) : system_(system) {}

  /// Sends `size` bytes from one processor's memory to another's, or through one GPU's DRAM if the two are the same.
  void send(const TransferPath& path, Bytes size, Processor from, Processor to,
            const std::function<void()>& on_arrival);

 private:
  struct Demand {
    BytesPerSecond of_copies;
    int copies_within = 0;
  };

  void send_within(int gpu, TransferPath path, Bytes left, double kernels_rate,
                   const std::function<void()>& on_arrival);
  void add_demand(Processor gpu, double bytes_per_second);

  SimulatedSystem& system_;
  std::map<int, Demand> demands_;
};

}  // namespace warpsim
