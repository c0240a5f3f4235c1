#pragma once

#include "gpu/memory/address_map.hpp"
#include "gpu/memory/floorplan.hpp"
#include "gpu/memory/ledger.hpp"
#include "gpu/memory/mail.hpp"

namespace warpsim::memory {

/// All that joins one station's units to one another and to the other stations. Units never call one another: each is
/// handed the packets that are due, and posts packets for later. A test can therefore stand in for its neighbours.
struct alignas(64) Wiring {
  Wiring(const MemoryConfig& memory, const PolicyRegistry& registry, Floorplan& floorplan)
      : config(memory),
        policies(registry),
        plan(floorplan),
        addresses(memory, registry, policy_counters),
        outbox(floorplan.stations()),
        reply_latency(memory.l2.latency + memory.crossbar.latency) {}

  /// Sends a served request back to its SM from a slice of `partition`. The L2's latency is all spent here.
  void answer(Packet& packet, int partition, Picoseconds time) {
    const Picoseconds fabric = packet.origin == partition ? Picoseconds(0) : config.l2.fabric_latency;
    outbox.post(plan.station_of_sm(packet.sm), packet, Step::Reply, time + fabric + reply_latency);
  }

  /// From a cluster or a channel, to the slice of the packet's origin.
  void send_to_slice(Packet& packet, Step step, Picoseconds time) {
    packet.place.partition = packet.origin;
    outbox.post(plan.station_of_slice(packet.place.slice), packet, step, time);
  }

  /// From a slice, to the packet's slice in `partition`.
  void pass_to_slice(Packet& packet, int partition, Step step, Picoseconds time) {
    packet.place.partition = static_cast<std::uint8_t>(partition);
    agenda.post(packet, step, time);
  }

  void send_to_channel(Packet& packet, Picoseconds time) {
    const int channel = addresses.channel_of(packet.line, packet.place.slice);
    outbox.post(plan.station_of_channel(channel), packet, Step::EnterChannel, time);
  }

  const MemoryConfig& config;
  const PolicyRegistry& policies;
  Floorplan& plan;
  PolicyCounters policy_counters;
  AddressMap addresses;
  PacketPool packets;  ///< a packet goes back to the station that made it
  Outbox outbox;
  Inbox inbox;
  Picoseconds reply_latency;
  Ledger ledger;
  Agenda agenda;
};

/// A part of the memory system that runs alone through a stretch of time.
class Station {
 public:
  Station(const MemoryConfig& memory, const PolicyRegistry& registry, Floorplan& floorplan)
      : wiring_(memory, registry, floorplan) {}
  Station(const Station&) = delete;
  Station& operator=(const Station&) = delete;
  virtual ~Station() = default;

  /// Handles what is due on its agenda in the ticks that end by `until`.
  virtual void run(Picoseconds until) = 0;
  virtual void empty_caches() {}
  virtual void connect(Surroundings& /*surroundings*/) {}

  [[nodiscard]] Wiring& wiring() { return wiring_; }

 private:
  Wiring wiring_;
};

}  // namespace warpsim::memory
