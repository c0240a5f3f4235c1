#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "workload/operations.hpp"

namespace warpsim {

class SimulatedSystem;

struct AddressRange {
  DeviceAddress address = 0;
  Bytes size;
};

/// A GPU's number, or nothing for the host.
using Processor = std::optional<int>;

/// What cudaMemAdvise can say of managed pages.
enum class Advice : std::uint8_t { ReadMostly, PreferredLocation, AccessedBy };

/// Where the pages lie that a GPU's kernels reach beyond its own memory, and so what reaching them costs.
class PagePlacement {
 public:
  /// `system` is still being built, and must outlive this.
  explicit PagePlacement(SimulatedSystem& /*system*/) {}

  /// From now on the GPU's kernels reach pinned host memory, managed memory, or the device memory of `owner`.
  void map(int /*gpu*/, AddressRange /*range*/, MemoryKind /*kind*/, int /*owner*/) {}
  void unmap(int /*gpu*/, AddressRange /*range*/) {}

  // These are for managed memory, and are called in simulated order.
  void advise(AddressRange /*range*/, Advice /*advice*/, Processor /*processor*/, bool /*holds*/) {}
  /// Starts to move the pages now, and calls `on_arrival` at the end.
  void prefetch(const Stream& /*stream*/, AddressRange /*range*/, Processor /*to*/,
                const std::function<void()>& on_arrival) {
    on_arrival();
  }
  /// The host has read or written these pages. Returns what that cost it.
  Picoseconds touch_from_host(AddressRange /*range*/) { return {}; }
};

}  // namespace warpsim
