#include "gpu/memory/hub.hpp"

#include <algorithm>
#include <utility>

#include "engine/throughput.hpp"
#include "gpu/memory/link.hpp"

namespace warpsim::memory {
namespace {

constexpr int kOpenLines = 4096;

}  // namespace

Picoseconds Hub::Wire::send(Picoseconds ready, Bytes payload) {
  free_at_ = std::max(free_at_, ready) + std::max(interval_, time_to_move(payload + overhead_, rate_));
  return free_at_;
}

// NVLink's packets were not measured, so its efficiency stands for their overhead.
Hub::Hub(const GpuConfig& config, const PolicyRegistry& registry, HostPartition& host_partition,
         Picoseconds replay_lead)
    : LogicalProcess(config.memory, registry, host_partition),
      config_(config),
      replay_lead_(replay_lead),
      pcie_{{config.system.pcie.bandwidth.real(), config.memory.mapped.packet_overhead, {}},
            {config.system.pcie.bandwidth.real(), config.memory.mapped.packet_overhead,
             config.memory.mapped.reply_interval}},
      nvlink_{{data_rate(config.system.nvlink), {}, {}}, {data_rate(config.system.nvlink), {}, {}}} {}

void Hub::run(Picoseconds until) {
  wiring().events.run(until, [this](Packet& packet) {
    if (packet.step == Step::EnterHub) {
      enter(packet);
    } else if (packet.step == Step::CrossLink) {
      cross_link(packet);
    } else {
      serve_faults(packet.time);
      wiring().packets.remove(packet);
    }
  });
}

Translation Hub::translate(const Packet& packet) const {
  return surroundings_->pages->table().translate(surroundings_->gpu, packet.line, packet.kind != RequestKind::Read);
}

bool Hub::uses_nvlink(Processor holder) const {
  return holder && nvlink_joins(config_.system, surroundings_->gpu, *holder);
}

/// Over PCIe, a peer is as far beyond the host's root complex again.
Picoseconds Hub::round_trip_to(Processor holder) const {
  return uses_nvlink(holder) ? config_.system.nvlink.latency : config_.memory.mapped.latency * (holder ? 2 : 1);
}

void Hub::enter(Packet& packet) {
  if (!translate(packet).faults) return replay(packet, packet.time);
  if (faulted_.empty()) {
    const Picoseconds batch = surroundings_->pages->next_batch(surroundings_->gpu, packet.time);
    wiring().events.post(wiring().packets.add({}), Step::ServeFaults, batch);
  }
  faulted_.push_back(&packet);
}

// Launches that fault together are counted as one, for the first.
void Hub::serve_faults(Picoseconds now) {
  std::vector<PageFault> batch;
  batch.reserve(faulted_.size());
  for (const Packet* packet : faulted_) batch.push_back({packet->line, packet->kind != RequestKind::Read});
  const Migration migration = surroundings_->pages->serve(surroundings_->gpu, std::move(batch), now);
  MemoryCounters& counters = wiring().counters[faulted_.front()->launch_slot];
  counters.page_faults += migration.faults;
  for (const auto& [way, size] : migration.moved) counters.migrated += size;
  for (Packet* packet : std::exchange(faulted_, {})) replay(*packet, now + migration.duration);
}

/// A page that its own batch has evicted again serves this one request first.
void Hub::replay(Packet& packet, Picoseconds time) {
  const Translation found = translate(packet);
  if (found.faults || found.holder == surroundings_->gpu) {
    wiring().send_to_slice(packet, Step::EnterSlice, std::max(time + replay_lead_, found.ready));
  } else {
    queue_for_link(packet, found.holder, std::max(time, found.ready));
  }
}

void Hub::queue_for_link(Packet& packet, Processor holder, Picoseconds time) {
  if (packet.kind != RequestKind::Write) {
    open_.resize(kOpenLines);
    Open& open = open_[hash_below(line_number(packet.line), kOpenLines)];
    const bool follows = open.line == packet.line && open.until > time && (open.sectors & packet.sectors) != 0;
    const SectorMask sectors = follows ? open.sectors | packet.sectors : packet.sectors;
    if (follows) time = open.until;
    // Each lane of an atomic that names the same word makes the round trip alone.
    time += round_trip_to(holder) * (packet.is_atomic() ? packet.atomic_rounds - 1 : 0);
    open = {packet.line, sectors, time + round_trip_to(holder)};
  }
  wiring().events.post(packet, Step::CrossLink, time);
}

/// Writes are posted: nothing waits for them to arrive. An atomic is a read and a write.
void Hub::cross_link(Packet& packet) {
  const Processor holder = translate(packet).holder;
  const Bytes read = packet.kind == RequestKind::Write ? Bytes(0) : bytes_of(packet.sectors);
  const Bytes written = packet.kind == RequestKind::Read ? Bytes(0) : bytes_of(packet.sectors);
  const Processor gpu = surroundings_->gpu;
  Picoseconds done = packet.time;
  // The page may have come here while the request waited.
  if (holder == gpu) return wiring().send_to_slice(packet, Step::EnterSlice, done + replay_lead_);
  Port& port = uses_nvlink(holder) ? nvlink_ : pcie_;
  if (read > Bytes(0)) {
    done = port.in.send(port.out.send(packet.time, Bytes(0)), read) + round_trip_to(holder);
    surroundings_->accessed[{holder, gpu}] += read;
  }
  if (written > Bytes(0)) {
    done = std::max(done, port.out.send(packet.time, written));
    surroundings_->accessed[{gpu, holder}] += written;
  }
  MemoryCounters& counters = wiring().counters[packet.launch_slot];
  (holder ? counters.peer_memory : counters.host_memory) += read + written;
  wiring().answer(packet, packet.origin, done);
}

}  // namespace warpsim::memory
