#include "gpu/memory/unit_groups.hpp"
#include <algorithm>

namespace warpsim::memory {
namespace {

/// Follows all the lists side by side. Some may be empty.
void host_prefetch_lists(std::span<const Packet*> heads) {
  while (!heads.empty()) {
    heads = heads.first(std::remove(heads.begin(), heads.end(), nullptr) - heads.begin());
    for (const Packet*& head : heads) host_prefetch_line(head = head->next);
  }
}

}  // namespace

SliceGroup::SliceGroup(const MemoryConfig& memory, const PolicyRegistry& registry, HostPartition& host_partition,
                       int process)
    : LogicalProcess(memory, registry, host_partition), partitions_(memory.l2.partitions), slices_(memory.l2.slices) {
  std::vector<std::shared_ptr<SliceInputs>> inputs(partitions_);
  for (int index = 0; index < memory.l2.slices; ++index) {
    if (host_partition.process_of_slice(index / partitions_) != process) continue;
    const int partition = index % partitions_;
    if (index / partitions_ % std::max(1, memory.l2.stalled_slices) == 0)
      inputs[partition] = std::make_shared<SliceInputs>();
    slices_[index] = std::make_unique<L2Slice>(wiring(), partition, inputs[partition]);
    own_.push_back(slices_[index].get());
  }
}

[[gnu::flatten]] void SliceGroup::run(Picoseconds until) {
  EventQueue& events = wiring().events;
  const HostPartition& host_partition = wiring().host_partition;
  // Each pass follows the links that the one before has fetched, so that the host's cache misses overlap.
  for (const L2Slice* slice : own_) slice->host_prefetch();
  wiring().packets.host_prefetch();
  EventQueue::Preview room;
  const std::span<const Packet*> due = events.preview(until, room);
  wiring().outbox.host_prefetch(0, host_partition.first_slice_group());
  wiring().outbox.host_prefetch_if_busy(host_partition.first_channel_group(), host_partition.hub());
  for (const Packet* packet : due) slice_for(*packet).prepare(*packet);
  for (const L2Slice* slice : own_) slice->host_prefetch_mshrs();
  for (const Packet*& packet : due) packet = slice_for(*packet).prepare_further(*packet);
  host_prefetch_lists(due);
  events.run(until, [this](Packet& packet) { handle(packet); });
}

void SliceGroup::empty_caches() {
  for (L2Slice* slice : own_) slice->empty();
}

void SliceGroup::list_slices(std::vector<L2Slice*>& all) const {
  all.resize(slices_.size());
  for (std::size_t index = 0; index < slices_.size(); ++index) {
    if (slices_[index]) all[index] = slices_[index].get();
  }
}

void SliceGroup::handle(Packet& packet) {
  switch (packet.step) {
    case Step::EnterSlice:
      slice_for(packet).enter(packet);
      break;
    case Step::LookUp:
      slice_for(packet).look_up(packet);
      break;
    case Step::Fill:
      slice_for(packet).fill(packet);
      break;
    case Step::Invalidate:
      slice_for(packet).invalidate(packet);
      break;
    default:
      wiring().packets.remove(packet);  // Step::Discard
  }
}

ChannelGroup::ChannelGroup(const MemoryConfig& memory, const PolicyRegistry& registry, HostPartition& host_partition,
                           int process)
    : LogicalProcess(memory, registry, host_partition),
      partitions_(memory.l2.partitions),
      channels_(memory.dram.channels) {
  for (int index = 0; index < memory.dram.channels; ++index) {
    if (host_partition.process_of_channel(index / partitions_) != process) continue;
    channels_[index] = std::make_unique<DramChannel>(wiring(), index % partitions_, index / partitions_);
    own_.push_back(channels_[index].get());
  }
}

[[gnu::flatten]] void ChannelGroup::run(Picoseconds until) {
  for (const DramChannel* one : own_) host_prefetch_object(*one);
  wiring().events.preview(until);
  const HostPartition& host_partition = wiring().host_partition;
  wiring().outbox.host_prefetch_if_busy(host_partition.first_slice_group(), host_partition.first_channel_group());
  wiring().packets.host_prefetch();
  for (const DramChannel* one : own_) one->host_prefetch();
  wiring().events.run(until, [this](Packet& packet) {
    if (packet.step == Step::WakeChannel) {
      channel(static_cast<int>(packet.tag), packet).wake(packet);
    } else {
      const DramPlace place = wiring().addresses.in_dram(packet.line, packet.place.slice);
      channel(place.channel, packet).enter(packet, place);
    }
  });
}

void ChannelGroup::empty_caches() {
  for (DramChannel* one : own_) one->forget_writes();
}

}  // namespace warpsim::memory
