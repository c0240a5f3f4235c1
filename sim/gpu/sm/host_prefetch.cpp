// Asks the host for an SM's state ahead of its turn. None of this is part of the model.
#include "support/host_prefetch.hpp"

#include "gpu/sm/sm.hpp"

namespace warpsim {

// Each step follows the pointers that the one before has asked for.
void Sm::host_prefetch(Cycles end) {
  host_prefetch_between(this, &mbarriers_);
  for (const std::unique_ptr<SubCore>& sub_core : sub_cores_) host_prefetch_object(*sub_core);
  pipes_.host_prefetch();
  port_.host_prefetch();
  host_prefetch_end(completions_, 4);
  host_prefetch_items(warps_);
  lsu_.host_prefetch(Lsu::PrefetchStep::Lists, end);

  for (const std::unique_ptr<SubCore>& sub_core : sub_cores_) sub_core->host_prefetch();
  mio_.host_prefetch();
  lsu_.host_prefetch(Lsu::PrefetchStep::Requests, end);
  const SmKernelState* state = nullptr;
  for (const ResidentBlock& block : blocks_) {
    host_prefetch_bytes(block.execution.get(), 3 * kHostLineBytes);
    host_prefetch_items(block.warps);
    if (state != block.kernel_state) host_prefetch_object(*(state = block.kernel_state));
  }

  lsu_.host_prefetch(Lsu::PrefetchStep::Mshrs, end);
  for (const ResidentBlock& block : blocks_) {
    block.execution->host_prefetch_warps();
    for (const Warp* warp : block.warps) warp->scoreboard.host_prefetch();
  }
  if (state != nullptr) {
    state->code.host_prefetch();
    if (!arrivals_.empty()) {
      for (const std::unique_ptr<BlockExecution>& spent : state->spent_blocks) spent->host_prefetch_warps();
    }
  }

  lsu_.host_prefetch(Lsu::PrefetchStep::Lines, end);
  for (const ResidentBlock& block : blocks_) {
    for (const Warp* warp : block.warps) {
      if (warp->status == WarpStatus::Scheduled && warp->booked_until < end) {
        block.execution->host_prefetch_registers(warp->index_in_block);
      }
    }
  }
}

void SubCore::host_prefetch() const {
  for (const int position : SetBits(occupied_)) host_prefetch_bytes(&warps_[position], 3 * kHostLineBytes);
  host_prefetch_items(infos_, std::bit_width(occupied_));
  host_prefetch_line(policy_.get());
}

void Scoreboard::host_prefetch() const { host_prefetch_items(dependences_, kDependenceCounters); }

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
    for (const Backlog& backlog : backlogs_) host_prefetch_end(backlog.lines, 4);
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
  if (tags_) host_prefetch_object(*tags_);
  host_prefetch_line(bypass_.get());
  host_prefetch_line(prefetcher_.get());
  mshrs_.host_prefetch_free_list();
  waiters_.host_prefetch_free_list();
}

void L1Cache::host_prefetch_sets(std::span<const LineAccess> lines) const {
  if (!tags_) return;
  for (const LineAccess& access : lines) tags_->host_prefetch(tags_->hashed_set(access.line));
}

void L1Cache::host_prefetch_states(std::span<const LineAccess> lines) const {
  if (!tags_ || lines.size() <= 2) return;
  for (const LineAccess& access : lines) {
    const TagArray::Slot slot = tags_->find(tags_->hashed_set(access.line), access.line);
    if (slot != TagArray::kAbsent) host_prefetch_object(lines_[slot]);
  }
}

void L1Cache::host_prefetch_mshr(MshrId id) const { host_prefetch_object(mshrs_[id]); }

L1Cache::Waiter L1Cache::host_prefetch_line_of(MshrId id) const {
  const Mshr& mshr = mshrs_[id];
  if (mshr.slot != TagArray::kAbsent && tags_ && mshr.slot < tags_->slots()) {
    host_prefetch_object(lines_[mshr.slot]);
    tags_->host_prefetch_slot(mshr.slot);
  }
  if (mshr.later_waiters != Pool<WaiterLink>::kNone) host_prefetch_line(&waiters_[mshr.later_waiters]);
  return mshr.first_waiter;
}

}  // namespace warpsim
