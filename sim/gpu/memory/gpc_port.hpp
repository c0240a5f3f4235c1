#pragma once

#include <cstdint>
#include <vector>

#include "gpu/memory/link.hpp"
#include "gpu/memory/surroundings.hpp"
#include "gpu/memory/tlb.hpp"
#include "gpu/memory/wiring.hpp"

namespace warpsim::memory {

/// The part of the crossbar that one GPC has, or on AMD's GPUs a shader engine. It carries requests from its SMs' ports
/// to the slices, and replies back, over each SM's own links and the links that they share. It translates their
/// addresses, and sends those that are not in the GPU's own memory to the hub.
class GpcPort final : public LogicalProcess {
 public:
  GpcPort(const GpuConfig& config, const PolicyRegistry& registry, HostPartition& host_partition, int index);

  /// Cards deal SMs to the L2's partitions in no simple pattern, so an SM's number should not tell its side.
  static std::uint8_t partition_of(int port, int partitions);

  void connect(Surroundings& surroundings) override;
  [[nodiscard]] SmPort& port(int sm) { return links_of(sm).port; }

  /// Takes the ports' requests that are earlier than `horizon`, and sends on those of the ticks that end by then.
  /// Returns the time of the first that has yet to be sent on.
  Picoseconds send_requests(Picoseconds horizon);
  /// Puts in the ports the replies that have reached the GPC by `until`.
  void run(Picoseconds until) override;

  /// Appends the SMs that have had a reply since the last call.
  void report_deliveries(std::vector<Delivery>& deliveries);
  [[nodiscard]] bool owes_replies() const { return unanswered_ > 0; }

 private:
  struct SmLinks {
    SmPort port;
    Link requests;
    Link replies;
    int sm;
    bool answered = false;
  };

  [[nodiscard]] SmLinks& links_of(int sm) { return sms_[sm / config_.clusters]; }
  void accept(SmLinks& links, const MemoryRequest& request);
  void send_on(Packet& packet);
  [[nodiscard]] bool is_local(const Packet& packet) const;
  void deliver(Packet& packet);

  const CrossbarConfig& config_;
  std::uint8_t partition_;
  std::int64_t unanswered_ = 0;
  std::vector<Delivery> deliveries_;
  Link request_link_;
  Link reply_link_;
  Tlb l2_tlb_;
  Tlb l1_tlb_;
  const PageTable* page_table_ = nullptr;
  int gpu_ = 0;
  std::vector<SmLinks> sms_;
  EventQueue requests_;  ///< on their way from an SM to the shared link
};

}  // namespace warpsim::memory
