// Asks the host for an SM's state ahead of its turn. None of this is part of the model.
#include "support/host_prefetch.hpp"

#include "gpu/sm/sm.hpp"

namespace warpsim {

// Each step follows the pointers that the one before has asked for.
void Sm::host_prefetch(Cycles end) {
  host_prefetch_between(this, &issued_.addresses);
  for (const SubCore& sub_core : sub_cores_) sub_core.host_prefetch();

  pipes_.host_prefetch();
  port_.host_prefetch();
  host_prefetch_end(completions_, 4);
  host_prefetch_items(warps_);
  lsu_.host_prefetch(Lsu::PrefetchStep::Lists, end);
  for (const SubCore& sub_core : sub_cores_) sub_core.host_prefetch_warps(!arrivals_.empty());
  mio_.host_prefetch();
  lsu_.host_prefetch(Lsu::PrefetchStep::Requests, end);

  // Or the list of blocks would come link by link.
  for (SubCore& sub_core : sub_cores_) {
    for (const int position : SetBits(sub_core.occupied())) {
      const Warp& warp = sub_core.warp(position);
      if (warp.index_in_block == 0) host_prefetch_object(*warp.block);
    }
  }
  const SmKernelState* state = nullptr;
  for (const ResidentBlock& block : blocks_) {
    host_prefetch_bytes(block.execution.get(), 5 * kHostLineBytes);
    host_prefetch_items(block.warps);
    if (state != block.kernel_state) host_prefetch_object(*(state = block.kernel_state));
  }
  lsu_.host_prefetch(Lsu::PrefetchStep::Mshrs, end);

  for (SubCore& sub_core : sub_cores_) {
    for (const int position : SetBits(sub_core.running_warps())) {
      const Warp& warp = sub_core.warp(position);
      if (warp.status != WarpStatus::Scheduled || warp.booked_until >= end) continue;
      host_prefetch_execution(warp);
      if (warp.instruction->unit == UnitKind::Lsu) host_prefetch_access(warp);
    }
  }
  if (state != nullptr) {
    state->code.host_prefetch();
    const std::size_t starting = std::min(arrivals_.size(), state->spent_blocks.size());
    for (const auto& spent : std::span(state->spent_blocks).last(starting)) spent->host_prefetch_warps();
  }
  lsu_.host_prefetch(Lsu::PrefetchStep::Lines, end);
}

[[gnu::noinline]] void Sm::host_prefetch_execution(const Warp& warp) {
  warp.block->execution->host_prefetch_warp(warp.index_in_block, warp.pc + warp.ahead.size - warp.ahead.issued);
}

[[gnu::noinline, gnu::flatten]] void Sm::host_prefetch_access(const Warp& warp) const {
  if (warp.ahead.next_address == 0) return;
  host_prefetch_items(warp.ahead.next_data);
  l1_.host_prefetch_set(line_of(warp.ahead.next_address));
}

void SubCore::host_prefetch() const { host_prefetch_between(this, wheel_.end_of_near_alarms()); }

void SubCore::host_prefetch_warps(bool vacant_too) const {
  const std::size_t used = vacant_too ? warps_.size() : std::bit_width(occupied_);
  host_prefetch_items(warps_, used);
  host_prefetch_items(infos_, used);
}

void InstructionCache::Code::host_prefetch() const {
  host_prefetch_bytes(lines.get(), std::min<std::size_t>(size, 64) * sizeof(Line));
}

void ArithmeticPipes::host_prefetch() const { host_prefetch_items(pipes_); }
void IssueQueue::host_prefetch() const { host_prefetch_items(departures_); }

void AccessQueues::host_prefetch() const {
  for (const IssueQueue& queue : own_) queue.host_prefetch();
  common_.host_prefetch();
  host_prefetch_items(replays_end_);
}

void Mio::host_prefetch() const { queues_.host_prefetch(); }

void MemoryPort::host_prefetch() const {
  host_prefetch_items(std::span(port_.replies).subspan(taken_));
  host_prefetch_end(port_.requests, 16);
}

void Lsu::host_prefetch(PrefetchStep step, Cycles end) const {
  const L1Cache& cache = wiring_.cache;
  if (step == PrefetchStep::Lists) {
    host_prefetch_items(backlogs_);
    operations_.host_prefetch_free_list();
    requests_.host_prefetch_free_list();
    cache.host_prefetch();
    return;
  }
  if (step == PrefetchStep::Requests) {
    queues_.host_prefetch();
    operations_.host_prefetch_free_items();
    requests_.host_prefetch_free_items();
    cache.host_prefetch_free_mshrs();
    for (const Backlog& backlog : backlogs_) {
      host_prefetch_end(backlog.lines, 4);
      backlog.unforwarded.host_prefetch();
    }
    forwarded_.host_prefetch();
    write_buffer_.host_prefetch();
    writes_out_.host_prefetch();
    host_prefetch_items(unacknowledged_writes_);
  }
  wiring_.port.preview(end, [&](std::uint32_t tag) {
    const Request& request = requests_[tag];
    if (step == PrefetchStep::Requests) {
      host_prefetch_line(&request);
    } else if (request.kind == RequestKind::Read && step == PrefetchStep::Mshrs) {
      cache.host_prefetch_mshr(request.owner);
    } else if (request.kind == RequestKind::Read) {
      const L1Cache::Waiter waiter = cache.host_prefetch_line_of(request.owner);
      if (waiter != L1Cache::kNobody) host_prefetch_object(operations_[waiter]);
    }
  });
}

void L1Cache::host_prefetch() const {
  mshrs_.host_prefetch_free_list();
  waiters_.host_prefetch_free_list();
}

void L1Cache::host_prefetch_set(LineAddress line) const {
  if (!tags_) return;
  const int set = tags_->hashed_set(line);
  tags_->host_prefetch(set);
  const Line* const ways = &lines_[static_cast<std::size_t>(set) * shape_.ways];
  host_prefetch_line(ways);
  host_prefetch_line(ways + shape_.ways - 1);
}

void L1Cache::host_prefetch_free_mshrs() const {
  mshrs_.host_prefetch_free_items();
  waiters_.host_prefetch_free_items();
}

void L1Cache::host_prefetch_mshr(MshrId id) const { host_prefetch_object(mshrs_[id]); }

L1Cache::Waiter L1Cache::host_prefetch_line_of(MshrId id) const {
  const Mshr& mshr = mshrs_[id];
  if (mshr.slot != TagArray::kAbsent && tags_ && mshr.slot < tags_->slots()) {
    host_prefetch_line(&lines_[mshr.slot]);
    tags_->host_prefetch_slot(mshr.slot);
  }
  if (mshr.later_waiters != Pool<WaiterLink>::kNone) host_prefetch_line(&waiters_[mshr.later_waiters]);
  return mshr.first_waiter;
}

}  // namespace warpsim
