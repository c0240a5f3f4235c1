#pragma once

#include <functional>
#include <memory>

#include "runtime/task_scheduler.hpp"

namespace warpsim {

class SimulatedSystem;

/// Times copies, memsets and all-reduces on the links, and moves their data as each ends.
class TransferEngine {
 public:
  /// `system` must outlive this.
  explicit TransferEngine(SimulatedSystem& system) : system_(system) {}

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
  std::size_t log(const Stream& stream, SystemResource slowest, TransferResult description);
  void finish(std::size_t entry, Picoseconds start, Task& task);
  void run_ring_round(const std::shared_ptr<const Ring>& ring, int round, Task& task);
  void store_sums(const Reduction& reduction);

  SimulatedSystem& system_;
};

}  // namespace warpsim
