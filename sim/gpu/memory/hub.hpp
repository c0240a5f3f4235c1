#pragma once

#include <vector>

#include "gpu/memory/surroundings.hpp"
#include "gpu/memory/wiring.hpp"

namespace warpsim::memory {

/// The crossbar's way out of the GPU. It takes the requests whose lines are not in the GPU's own memory, or not yet:
/// it sends them over PCIe or NVLink, uncached, or holds them until the driver has served their faults.
class Hub final : public LogicalProcess {
 public:
  /// Nothing that it replays may reach a slice sooner than `replay_lead`.
  Hub(const GpuConfig& config, const PolicyRegistry& registry, HostPartition& host_partition, Picoseconds replay_lead);

  void connect(Surroundings& surroundings) override { surroundings_ = &surroundings; }
  void run(Picoseconds until) override;

 private:
  /// One direction of a link.
  class Wire {
   public:
    Wire(double bytes_per_second, Bytes overhead, Picoseconds interval)
        : rate_(bytes_per_second), overhead_(overhead), interval_(interval) {}
    /// Returns when the packet has gone.
    Picoseconds send(Picoseconds ready, Bytes payload);

   private:
    double rate_;
    Bytes overhead_;
    Picoseconds interval_;
    Picoseconds free_at_;
  };

  struct Port {
    Wire out;
    Wire in;
  };

  /// A read or an atomic that is under way. Another of the same sectors waits for it.
  struct Open {
    LineAddress line{};
    SectorMask sectors = 0;
    Picoseconds until;
  };

  [[nodiscard]] Translation translate(const Packet& packet) const;
  [[nodiscard]] bool uses_nvlink(Processor holder) const;
  [[nodiscard]] Picoseconds round_trip_to(Processor holder) const;
  void enter(Packet& packet);
  void serve_faults(Picoseconds now);
  void replay(Packet& packet, Picoseconds time);
  void queue_for_link(Packet& packet, Processor holder, Picoseconds time);
  void cross_link(Packet& packet);

  const GpuConfig& config_;
  Picoseconds replay_lead_;
  Surroundings* surroundings_ = nullptr;
  Port pcie_;
  Port nvlink_;
  std::vector<Open> open_;  ///< by a hash of the line
  std::vector<Packet*> faulted_;
};

}  // namespace warpsim::memory
