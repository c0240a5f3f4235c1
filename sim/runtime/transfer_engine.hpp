#pragma once

#include <functional>
#include <memory>

#include "runtime/dram_arbiter.hpp"
#include "runtime/task_scheduler.hpp"

namespace warpsim {

class SimulatedSystem;

/// Times copies, memsets and all-reduces on the links, and moves their data as each ends. It tells the GPUs what each
/// leaves in their caches.
class TransferEngine {
 public:
  /// `system` must outlive this.
  explicit TransferEngine(SimulatedSystem& system) : system_(system), dram_(system) {}

  /// Each enters the work in the run's log, and returns the task that does it.
  TaskRequest prepare(const Stream& stream, Transfer transfer);
  TaskRequest prepare(const Stream& first_stream, const Reduction& reduction);

 private:
  struct Route {
    TransferResult::Kind kind;
    TransferPath path;
    bool pinned = true;
  };
  struct Ring;

  /// Nothing, for a transfer within the host.
  [[nodiscard]] std::optional<Route> route_of(const Transfer& transfer) const;
  /// Whose memory holds the address; a managed page is brought to the GPU that allocated it.
  [[nodiscard]] Processor holder_of(DeviceAddress address) const;
  [[nodiscard]] Processor holder_of_source(const Transfer& transfer) const;
  /// Returns how long the transfer waits for its managed pages.
  Picoseconds fetch_pages(const Transfer& transfer);
  void leave_footprints(const Transfer& transfer);
  std::size_t log(const Stream& stream, SystemResource slowest, TransferResult description);
  void finish(std::size_t entry, Picoseconds start, Task& task);
  void run_ring_round(const std::shared_ptr<const Ring>& ring, int round, Task& task);
  void store_sums(const Reduction& reduction);

  SimulatedSystem& system_;
  DramArbiter dram_;
};

}  // namespace warpsim
