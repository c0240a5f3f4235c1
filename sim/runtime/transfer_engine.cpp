#include "runtime/transfer_engine.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "runtime/ring_all_reduce.hpp"
#include "runtime/simulated_system.hpp"

namespace warpsim {
namespace {

// The driver puts small transfers among its commands, as an H100's does.
constexpr Bytes kLargestInlineMemset = kibibytes(4);
constexpr Bytes kLargestInlinePinned = kibibytes(1);
constexpr Bytes kLargestInlineStaged = kibibytes(64);

/// The slices of a 3D box are taken to follow one another without a gap.
Rows rows_of(const Box& box) {
  if (box.is_contiguous()) return {box.address, box.size()};
  const std::uint64_t pitch = box.extent.height == 1 ? box.slice_pitch : box.pitch;
  return {box.address, box.extent.width, pitch, pitch == 0 ? 1 : ceil_div(box.span(), pitch)};
}

}  // namespace

struct TransferEngine::Ring {
  Reduction request;
  std::vector<TransferPath> hops{};  ///< from each position to the next
  std::size_t entry = 0;
  Picoseconds start{};
};

TaskRequest TransferEngine::prepare(const Stream& stream, Transfer transfer) {
  using Kind = TransferResult::Kind;
  const std::optional<Route> route = route_of(transfer);
  if (!route) {
    return {[this, moved = std::move(transfer)](Task& task) {
      system_.memory().carry_out(moved);
      system_.scheduler().finish(task);
    }};
  }
  const Bytes size = as_bytes(transfer.to.size());
  const std::size_t entry = log(stream, route->path.slowest, {route->kind, transfer.name, size, route->pinned});
  // A copy within a GPU both reads and writes its memory.
  Message message{route->path, size * (route->kind == Kind::DeviceToDevice ? 2 : 1)};
  const Box* const from = std::get_if<Box>(&transfer.source);
  const Picoseconds row_time = system_.config().system.queues.row_time;
  const bool is_one_row = transfer.to.is_contiguous() && (from == nullptr || from->is_contiguous());
  if (message.path.engine && row_time > Picoseconds(0) && !is_one_row) {
    double& rate = message.path.route.rate_limit;
    rate = std::min(rate, static_cast<double>(transfer.to.extent.width) / in_seconds(row_time));
  }
  const auto start = [this, entry, message, kind = route->kind,
                      moved = std::make_shared<const Transfer>(std::move(transfer))](Task& task) {
    TransferPath path = message.path;
    path.latency += fetch_pages(*moved);
    const auto arrive = [this, entry, kind, moved, &task, began = system_.scheduler().now()] {
      system_.memory().carry_out(*moved);
      leave_footprints(*moved);
      if (kind == Kind::HostToDevice) system_.note_upload(moved->to.address, as_bytes(moved->to.span()));
      finish(entry, began, task);
    };
    dram_.send(path, message.size, holder_of_source(*moved), holder_of(moved->to.address), arrive);
  };
  return {start, route->path.slowest, route->path.engine, route->path.carrier};
}

Processor TransferEngine::holder_of(DeviceAddress address) const {
  const MemoryPlace place = system_.memory().place_of(address);
  return place.is_on_gpu() ? Processor(place.gpu) : std::nullopt;
}

Processor TransferEngine::holder_of_source(const Transfer& transfer) const {
  if (std::holds_alternative<Transfer::Staged>(transfer.source)) return std::nullopt;
  const Box* const from = std::get_if<Box>(&transfer.source);
  return holder_of(from != nullptr ? from->address : transfer.to.address);
}

Picoseconds TransferEngine::fetch_pages(const Transfer& transfer) {
  Picoseconds wait;
  for (const Box* box : {std::get_if<Box>(&transfer.source), &transfer.to}) {
    const Processor gpu = box != nullptr && box->size() > 0 ? holder_of(box->address) : std::nullopt;
    if (!gpu) continue;
    const Migration migration = system_.placement().migrator().fetch_for_copy(
        *gpu, {box->address, as_bytes(box->span())}, box == &transfer.to, system_.scheduler().now());
    wait = std::max(wait, migration.duration);
  }
  return wait;
}

void TransferEngine::leave_footprints(const Transfer& transfer) {
  using Agent = Footprint::Agent;
  if (transfer.to.size() == 0) return;
  const Box* const source = std::get_if<Box>(&transfer.source);
  const Rows read = source != nullptr ? rows_of(*source) : Rows{};
  const Processor from = holder_of_source(transfer);
  const Processor to = holder_of(transfer.to.address);
  if (from && from != to) system_.leave(*from, {Agent::CopyEngine, read});
  if (to)
    system_.leave(*to, {from == to ? Agent::Sms : Agent::CopyEngine, from == to ? read : Rows{}, rows_of(transfer.to)});
}

std::optional<TransferEngine::Route> TransferEngine::route_of(const Transfer& transfer) const {
  using Kind = TransferResult::Kind;
  const Topology& topology = system_.topology();
  const MemoryPlace to = system_.memory().place_of(transfer.to.address);
  const Bytes size = as_bytes(transfer.to.size());
  if (std::holds_alternative<Transfer::Pattern>(transfer.source)) {
    return Route{Kind::Memset, to.is_on_gpu() ? topology.within(to.gpu, size <= kLargestInlineMemset)
                                              : topology.device_to_host(to.gpu, true, size)};
  }
  if (const auto* staged = std::get_if<Transfer::Staged>(&transfer.source)) {
    return Route{
        Kind::HostToDevice,
        size <= kLargestInlineStaged ? topology.inline_to_device(to.gpu) : topology.host_to_device(to.gpu, true),
        !staged->was_pageable};
  }
  const MemoryPlace from = system_.memory().place_of(std::get<Box>(transfer.source).address);
  const bool pinned = from.kind != MemoryKind::PageableHost && to.kind != MemoryKind::PageableHost;
  if (from.kind == MemoryKind::Disk) return Route{Kind::DiskToHost, topology.disk_to_host(), pinned};
  if (!from.is_on_gpu() && !to.is_on_gpu()) return std::nullopt;
  if (!from.is_on_gpu()) {
    TransferPath path = topology.host_to_device(to.gpu, pinned);
    if (size <= kLargestInlinePinned) {
      // The GPU fetches the bytes as it does its commands.
      path = topology.inline_to_device(to.gpu);
      path.latency += system_.config().system.pcie.latency;
    }
    return Route{Kind::HostToDevice, path, pinned};
  }
  if (!to.is_on_gpu()) return Route{Kind::DeviceToHost, topology.device_to_host(from.gpu, pinned, size), pinned};
  if (from.gpu == to.gpu) return Route{Kind::DeviceToDevice, topology.within(to.gpu)};
  return Route{Kind::PeerToPeer, topology.peer_to_peer(from.gpu, to.gpu, transfer.allow_nvlink)};
}

TaskRequest TransferEngine::prepare(const Stream& first_stream, const Reduction& reduction) {
  const auto ring = std::make_shared<Ring>(Ring{reduction});
  const std::vector<DeviceAddress>& parts = reduction.parts;
  SystemResource slowest = SystemResource::Nvlink;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const int gpu = system_.memory().place_of(parts[i]).gpu;
    const int next = system_.memory().place_of(parts[(i + 1) % parts.size()]).gpu;
    ring->hops.push_back(system_.topology().peer_to_peer(gpu, next, reduction.allow_nvlink));
    if (ring->hops.back().slowest != SystemResource::Nvlink) slowest = ring->hops.back().slowest;
  }
  ring->entry = log(first_stream, slowest,
                    {TransferResult::Kind::AllReduce, reduction.name, size_of(reduction.type, reduction.count)});
  const auto start = [this, ring](Task& task) {
    ring->start = system_.scheduler().now();
    run_ring_round(ring, 0, task);
  };
  return {start, slowest, std::nullopt, Carrier::Kernel};
}

std::size_t TransferEngine::log(const Stream& stream, SystemResource slowest, TransferResult description) {
  description.gpu = stream.gpu;
  description.stream = stream.name;
  description.link = kSystemResourceNames[slowest];
  return system_.log().add(std::move(description));
}

void TransferEngine::finish(std::size_t entry, Picoseconds start, Task& task) {
  system_.log().finish_transfer(entry, start, system_.scheduler().now());
  system_.scheduler().finish(task);
}

void TransferEngine::run_ring_round(const std::shared_ptr<const Ring>& ring, int round, Task& task) {
  const Reduction& request = ring->request;
  const auto gpus = static_cast<int>(ring->hops.size());
  if (round == 2 * (gpus - 1)) {
    store_sums(request);
    finish(ring->entry, ring->start, task);
    return;
  }
  std::vector<Message> messages;
  messages.reserve(ring->hops.size());
  for (const TransferPath& hop : ring->hops) {
    const auto position = static_cast<int>(messages.size());
    messages.push_back({hop, ring_message_size(request.type, request.count, gpus, position, round)});
  }
  system_.send(messages, [this, ring, round, &task] { run_ring_round(ring, round + 1, task); });
}

void TransferEngine::store_sums(const Reduction& reduction) {
  std::vector<Contents> parts;
  parts.reserve(reduction.parts.size());
  for (const DeviceAddress part : reduction.parts) {
    parts.push_back(system_.memory().snapshot(part, size_of(reduction.type, reduction.count)));
  }
  const Contents sums = ring_sum(parts, reduction.type);
  for (const DeviceAddress part : reduction.parts) {
    system_.memory().overwrite(part, sums);
    system_.leave(system_.memory().place_of(part).gpu, {Footprint::Agent::Sms, {}, {part, as_size(sums.size())}});
  }
}

}  // namespace warpsim
