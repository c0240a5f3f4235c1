#pragma once

#include <functional>
#include <map>
#include <set>

#include "gpu/paging/page_migrator.hpp"
#include "workload/operations.hpp"

namespace warpsim {

class SimulatedSystem;

/// Where the pages lie that a GPU's kernels reach beyond its own memory, and so what reaching them costs.
class PagePlacement {
 public:
  /// `system` is still being built, but for its config, and must outlive this.
  explicit PagePlacement(SimulatedSystem& system);

  [[nodiscard]] PageMigrator& migrator() { return migrator_; }

  /// From now on the GPU's kernels reach pinned host memory, managed memory, or the device memory of `owner`.
  void map(int gpu, AddressRange range, MemoryKind kind, int owner);
  void unmap(int gpu, AddressRange range);

  // These are for managed memory, and are called in simulated order.
  void advise(AddressRange range, Advice advice, Processor processor, bool holds);
  /// Starts to move the pages now, and calls `on_arrival` at the end.
  void prefetch(const Stream& stream, AddressRange range, Processor to, const std::function<void()>& on_arrival);
  /// The host has read or written these pages. Returns what that cost it.
  Picoseconds touch_from_host(AddressRange range);

  /// The runs of a managed allocation's pages at which a touch by the host would fault.
  [[nodiscard]] std::vector<AddressRange> absent_from_host(AddressRange allocation);

  /// At the end of a run, adds migrations and kernels' accesses to what the links have carried.
  void count_link_use();

 private:
  SimulatedSystem& system_;
  PageMigrator migrator_;
  std::map<DeviceAddress, std::set<int>> mapped_by_;
};

}  // namespace warpsim
