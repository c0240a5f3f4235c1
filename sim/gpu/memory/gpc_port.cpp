#include "gpu/memory/gpc_port.hpp"

#include <algorithm>
#include <utility>

namespace warpsim::memory {

std::uint8_t GpcPort::partition_of(int port, int partitions) {
  return static_cast<std::uint8_t>(rotate_by_hash(port / partitions, port % partitions, partitions));
}

GpcPort::GpcPort(const GpuConfig& config, const PolicyRegistry& registry, HostPartition& host_partition, int index)
    : LogicalProcess(config.memory, registry, host_partition),
      config_(config.memory.crossbar),
      partition_(partition_of(index, config.memory.l2.partitions)),
      request_link_(config_.cluster_request_bytes_per_cycle, config.memory.l2.clock),
      reply_link_(config_.cluster_reply_bytes_per_cycle, config.memory.l2.clock),
      l2_tlb_(config.memory.l2_tlb, config.sm.clock, nullptr),
      l1_tlb_(config.memory.l1_tlb, config.sm.clock, &l2_tlb_),
      open_reads_(config_.open_reads) {
  for (int sm = index; sm < config.sm.count; sm += config_.clusters) {
    sms_.push_back({{},
                    Link(config_.sm_request_bytes_per_cycle, config.sm.clock),
                    Link(config_.sm_reply_bytes_per_cycle, config.sm.clock),
                    WriteMerger(config_.write_merge_window),
                    sm});
  }
}

void GpcPort::connect(Surroundings& surroundings) {
  page_table_ = surroundings.pages == nullptr ? nullptr : &surroundings.pages->table();
  gpu_ = surroundings.gpu;
}

Picoseconds GpcPort::send_requests(Picoseconds horizon) {
  host_prefetch_object(*this);
  host_prefetch_items(sms_);
  wiring().outbox.host_prefetch(wiring().host_partition.first_slice_group(),
                                wiring().host_partition.first_channel_group());
  for (const SmLinks& links : sms_) {
    host_prefetch_items(links.port.requests);
    if (!links.port.requests.empty()) links.writes.host_prefetch();
  }
  wiring().packets.host_prefetch();
  Picoseconds first = requests_.next_time();
  for (const SmLinks& links : sms_) {
    if (!links.port.requests.empty()) first = std::min(first, links.port.requests.front().time);
  }
  requests_.skip_to(std::min(first, horizon));
  requests_.host_prefetch(horizon + config_.latency);

  Picoseconds next = Picoseconds::never();
  for (SmLinks& links : sms_) {
    std::vector<MemoryRequest>& waiting = links.port.requests;
    auto later = waiting.begin();
    for (; later != waiting.end() && later->time < horizon; ++later) accept(links, *later);
    if (later != waiting.end()) next = std::min(next, later->time);
    waiting.erase(waiting.begin(), later);
  }
  requests_.run(horizon, [this](Packet& packet) { send_on(packet); });
  return std::min(next, requests_.next_time());
}

void GpcPort::run(Picoseconds until) {
  host_prefetch_items(sms_);
  wiring().events.preview(until, [](const Packet& packet) { host_prefetch_line(&packet); });
  for (const SmLinks& links : sms_) host_prefetch_end(links.port.replies, 16);
  wiring().packets.host_prefetch();
  wiring().events.preview(until, [this](const Packet& packet) {
    host_prefetch_line(packet.companion);
    if (packet.kind == RequestKind::Read) host_prefetch_line(&open_read_for(packet.line));
  });
  wiring().events.run(until, [this](Packet& packet) { receive(packet); });
  for (SmLinks& links : sms_) links.answered = false;
}

void GpcPort::report_deliveries(std::vector<Delivery>& deliveries) {
  deliveries.insert(deliveries.end(), deliveries_.begin(), deliveries_.end());
  deliveries_.clear();
}

void GpcPort::accept(SmLinks& links, const MemoryRequest& request) {
  Packet& packet = wiring().packets.add({.time = request.time,
                                         .line = request.line,
                                         .place = wiring().addresses.in_l2(request.line),
                                         .tag = request.tag,
                                         .pc = request.pc,
                                         .sm = static_cast<std::uint16_t>(links.sm),
                                         .warp = request.warp,
                                         .kind = request.kind,
                                         .origin = partition_,
                                         .sectors = request.sectors,
                                         .atomic_rounds = std::max<std::uint8_t>(1, request.atomic_rounds),
                                         .hints = request.hints,
                                         .launch_slot = request.launch_slot});
  packet.partial_sectors = request.partial_sectors;
  ++unanswered_;
  if (request.kind == RequestKind::Write) {
    if (packet.partial_sectors != 0)
      packet.written_bytes = wiring().host_partition.byte_masks(links.sm).add(request.written_bytes);
    accept_write(packet, links);
  } else {
    links.writes.end_holds();
    host_prefetch_line(&open_read_for(packet.line));
    requests_.post(packet, Step::EnterSlice, links.requests.send(request.time, request_flits(packet)));
  }
}

void GpcPort::accept_write(Packet& write, SmLinks& links) {
  const WriteMerger::Entry* const earlier = links.writes.find(write);
  if (earlier != nullptr && earlier->closes > write.time) {
    merge_write(*earlier->packet, write, links.requests);
    return;
  }
  const Picoseconds held = config_.write_merge_window > 0 ? config_.write_merge_time : Picoseconds(0);
  const Picoseconds link_free = links.requests.send(write.time, request_flits(write));
  requests_.post(write, Step::EnterSlice, std::max(link_free, write.time + held));
  links.writes.remember(write, link_free);
}

void GpcPort::merge_write(Packet& into, Packet& write, Link& link) {
  const int flits_before = request_flits(into);
  wiring().counters[write.launch_slot].merged_write_sectors += count_sectors(into.sectors & write.sectors);
  merge_written_bytes(into, write, wiring().host_partition.byte_masks(write.sm));
  link.send(write.time, std::max(0, request_flits(into) - flits_before));
  write.companion = std::exchange(into.companion, &write);
}

void GpcPort::send_on(Packet& packet) {
  const Picoseconds start = l1_tlb_.translate(packet.line, request_link_.send(packet.time, payload_flits(packet)));
  if (packet.kind == RequestKind::Read && config_.reads_per_reply > 1 && !packet.hints.is_prefetch &&
      joins_open_read(packet))
    return;
  if (page_table_ == nullptr || page_table_->empty() || is_local(packet)) {
    wiring().send_to_slice(packet, Step::EnterSlice, start + config_.latency);
  } else {
    wiring().outbox.post(wiring().host_partition.hub(), packet, Step::EnterHub, start + config_.latency);
  }
}

bool GpcPort::is_local(const Packet& packet) const {
  const Translation found = page_table_->translate(gpu_, packet.line, packet.kind != RequestKind::Read);
  return !found.faults && found.holder == gpu_ && found.ready <= packet.time;
}

bool GpcPort::joins_open_read(Packet& read) {
  OpenRead& open = open_read_for(read.line);
  if (open.line != read.line || open.room == 0 || without(read.sectors, open.packet->sectors) != 0) {
    open = {read.line, &read, config_.reads_per_reply - 1};
    return false;
  }
  --open.room;
  read.companion = std::exchange(open.packet->companion, &read);
  wiring().counters[read.launch_slot].merged_read_sectors += count_sectors(read.sectors);
  return true;
}

GpcPort::OpenRead& GpcPort::open_read_for(LineAddress line) {
  return open_reads_[hash_below(line_number(line), static_cast<int>(open_reads_.size()))];
}

void GpcPort::receive(Packet& packet) {
  if (packet.step == Step::SharedReply) {
    deliver(packet, packet.time);
    return;
  }
  const Picoseconds arrival = reply_link_.send(packet.time, reply_flits(packet));
  if (packet.kind == RequestKind::Read && config_.reads_per_reply > 1) {
    OpenRead& open = open_read_for(packet.line);
    if (open.packet == &packet) open = {};
  }
  for (Packet* next = packet.companion; next != nullptr;) {
    Packet& sharer = *std::exchange(next, next->companion);
    // The SMs run ahead by a round trip, so not even a request that joined late can be answered sooner.
    const Picoseconds soonest = sharer.time + config_.latency + wiring().reply_latency;
    if (soonest <= arrival) {
      deliver(sharer, arrival);
    } else {
      wiring().events.post(sharer, Step::SharedReply, soonest);
    }
  }
  deliver(packet, arrival);
}

void GpcPort::deliver(Packet& packet, Picoseconds time) {
  SmLinks& links = links_of(packet.sm);
  const Picoseconds arrival = links.replies.send_all(time, packet.hints.is_bulk ? 0 : reply_flits(packet));
  links.port.replies.push_back({arrival, packet.tag});
  if (!std::exchange(links.answered, true)) deliveries_.push_back({links.sm, arrival});
  --unanswered_;
  if (packet.kind == RequestKind::Write && packet.partial_sectors != 0) {
    wiring().host_partition.byte_masks(packet.sm).remove(packet.written_bytes);
  }
  wiring().packets.remove(packet);
}

}  // namespace warpsim::memory
