#include "gpu/sm/tma_unit.hpp"

#include <utility>

#include "gpu/sm/coalescer.hpp"
#include "gpu/sm/eviction_hints.hpp"
#include "support/arithmetic.hpp"

namespace warpsim {
namespace {

using AsyncKind = AsyncOperation::Kind;

/// It sends this many requests at an event, when the last of them is due.
constexpr std::int64_t kTmaBurst = 16;

bool writes_global_memory(const AsyncOperation& operation) {
  return operation.kind == AsyncKind::Store || operation.kind == AsyncKind::Reduction;
}

}  // namespace

TmaUnit::TmaUnit(const SmConfig& sm, DataStage& stage, ClusterNetwork& network, MemoryPort& port,
                 Completions& completions)
    : sm_(sm),
      config_(sm.tma),
      stage_(stage),
      network_(network),
      port_(port),
      completions_(completions),
      request_time_(fine_cycles(1 / config_.requests_per_cycle)),
      sector_time_(fine_cycles(kSectorBytes / config_.store_bytes_per_cycle)),
      queue_(config_.queue_depth) {}

OperationTimes TmaUnit::issue(const Issue& issue) {
  const Cycles now = issue.now;
  const Cycles operands_read = now + config_.operand_release;
  std::shared_ptr<AsyncOperation> operation = std::move(issue.effect.started);
  if (!operation) return {operands_read, operands_read};
  if (operation->kind == AsyncKind::MapInvalidation) {
    std::erase_if(maps_, [&](const CachedMap& map) { return map.address == operation->tensor_map; });
    return {operands_read, operands_read};
  }
  const Cycles map_ready = operation->tensor_map == 0 ? now : fetch_map(operation->tensor_map, now);
  if (operation->kind == AsyncKind::MapPrefetch) return {operands_read, operands_read};

  ++issue.kernel_state.counters.tma_copies;
  const Cycles ready = map_ready + config_.start_latency;
  queue_.enter(now);
  waiting_.push_back(
      copies_.add({{issue.ticket, &issue.block}, std::move(operation), issue.pc, issue.effect.l2_policy, ready}));
  if (waiting_.size() == 1) advance(now);
  return {operands_read, OperationTimes::kPending};
}

/// Returns when it is at hand.
Cycles TmaUnit::fetch_map(DeviceAddress address, Cycles now) {
  CachedMap map{address, now + config_.map_miss_latency};
  if (const auto known = std::ranges::find(maps_, address, &CachedMap::address); known != maps_.end()) {
    map = *known;
    maps_.erase(known);
  }
  if (std::ssize(maps_) == config_.cached_maps) maps_.erase(maps_.begin());
  maps_.push_back(map);
  return std::max(now, map.ready);
}

void TmaUnit::advance(Cycles now) {
  if (std::exchange(awaits_credit_, false)) engine_free_at_ = std::max(engine_free_at_, fine(now));
  next_event_ = Cycles::never();
  for (; !waiting_.empty() && send_requests(waiting_.front(), now); waiting_.pop_front()) finish(waiting_.front(), now);
}

/// Sends those that are due, and returns whether that was all.
bool TmaUnit::send_requests(CopyId id, Cycles now) {
  Copy& copy = copies_[id];
  const std::vector<GlobalPiece>& pieces = copy.operation->pieces;
  if (!std::exchange(copy.started, true)) engine_free_at_ = std::max(engine_free_at_, fine(copy.ready));
  const bool writes = writes_global_memory(*copy.operation);
  for (; whole(engine_free_at_) <= now; ++copy.sent) {
    if (copy.sent == pieces.size()) return true;
    awaits_credit_ = writes ? write_sectors_out_ >= config_.pending_write_sectors
                            : read_sectors_out_ >= config_.pending_read_sectors;
    if (awaits_credit_) return false;
    send(id, pieces[copy.sent], now);
  }
  const auto left = static_cast<std::int64_t>(pieces.size() - copy.sent);
  next_event_ = whole(engine_free_at_ + request_time_ * std::clamp<std::int64_t>(left - 1, 0, kTmaBurst - 1));
  return false;
}

void TmaUnit::send(CopyId id, const GlobalPiece& piece, Cycles now) {
  Copy& copy = copies_[id];
  const AsyncOperation& operation = *copy.operation;
  SmKernelState& state = *copy.sender.block->kernel_state;
  const LineAccess line = line_access(piece.address, piece.bytes);
  const int sectors = memory::count_sectors(line.sectors);
  Request request{&state, Pool<Copy>::kNone, static_cast<std::uint8_t>(sectors), !writes_global_memory(operation)};
  RequestKind kind = RequestKind::Read;
  if (request.is_read) {
    // Data that starts inside a sector takes a second pass, to be shifted.
    spend(copy, request_time_ * (piece.address % kSectorBytes == 0 ? 1 : 2));
    read_sectors_out_ += sectors;
  } else {
    kind = operation.kind == AsyncKind::Store ? RequestKind::Write : RequestKind::Reduction;
    const bool has_mask = line.partial_sectors != 0 || kind == RequestKind::Reduction;
    spend(copy, std::max(request_time_, sector_time_ * (sectors + (has_mask ? 1 : 0))));
    stage_.reserve_bulk(state, now, fine_cycles(static_cast<double>(piece.bytes) / sm_.shared_memory.bytes_per_cycle));
    write_sectors_out_ += sectors;
    state.counters.tma_store_bytes += Bytes(piece.bytes);
  }
  if (operation.kind == AsyncKind::Load) {
    request.load = id;
    ++copy.awaited;
    state.counters.tma_load_bytes += Bytes(piece.bytes);
  }
  const RequestHints hints{
      .priority = eviction_priority(line.line, EvictionPriority::Unchanged, copy.l2_policy, state.access_window),
      .promotion = operation.promotion,
      .atomic_type = operation.adds_floats ? AtomicType::Float : AtomicType::Integer,
      .is_bulk = true,
      .is_prefetch = operation.kind == AsyncKind::Prefetch};
  const std::uint32_t tag = requests_.add(request) | MemoryPort::kTmaTag;
  port_.send(request_for(line, kind, hints, {tag, copy.pc, copy.sender.ticket.warp}), now, state);
}

void TmaUnit::spend(const Copy& copy, FineCycles time) {
  engine_free_at_ += time;
  copy.sender.block->kernel_state->unit_time[SmUnit::Tma] += time;
}

/// The copy has sent its last request.
void TmaUnit::finish(CopyId id, Cycles now) {
  const Copy& copy = copies_[id];
  const AsyncOperation& operation = *copy.operation;
  spend(copy, request_time_ * operation.rows_outside);
  if (operation.kind == AsyncKind::PeerCopy) {
    spend(copy, fine(network_.carry(*copy.sender.block, operation, now) - now));
  }
  const Cycles end = std::max(now, whole(engine_free_at_));
  queue_.leave(end);
  completions_.push_back({Completion::Kind::CommonQueueHasRoom, end, {}});
  if (operation.kind == AsyncKind::Load) return settle_load(id, now, end);
  if (operation.kind == AsyncKind::PeerCopy) {
    network_.deliver(copy.sender, copy.operation, now, end + sm_.cluster.store_latency);
  } else {
    completions_.push_back({Completion::Kind::Done, end + config_.store_latency, copy.sender.ticket});
  }
  release(id);
}

[[gnu::noinline]] void TmaUnit::accept_reply(std::uint32_t tag, Cycles now) {
  const Request request = requests_[tag & ~MemoryPort::kTmaTag];
  requests_.remove(tag & ~MemoryPort::kTmaTag);
  request.kernel_state->note_reply(now);
  (request.is_read ? read_sectors_out_ : write_sectors_out_) -= request.sectors;
  if (awaits_credit_) next_event_ = now;
  if (request.load != Pool<Copy>::kNone) {
    std::optional<Cycles>& first_data = copies_[request.load].first_data;
    if (!first_data) first_data = now + config_.landing_latency;
    settle_load(request.load, now, now);
  }
}

void TmaUnit::settle_load(CopyId id, Cycles now, Cycles at) {
  Copy& copy = copies_[id];
  if (--copy.awaited > 0) return;
  const AsyncOperation& operation = *copy.operation;
  const ResidentBlock& block = *copy.sender.block;
  block.kernel_state->counters.remote_shared_bytes +=
      Bytes(operation.shared_bytes) * std::popcount(operation.blocks & ~bit(block.rank));
  network_.deliver(copy.sender, copy.operation, now, at + config_.landing_latency, copy.first_data.value_or(now));
  release(id);
}

void TmaUnit::release(CopyId id) {
  copies_[id].operation.reset();
  copies_.remove(id);
}

}  // namespace warpsim
