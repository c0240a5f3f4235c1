#include "gpu/sm/lsu.hpp"

#include "gpu/sm/eviction_hints.hpp"
#include "gpu/sm/l1_passes.hpp"
#include "support/arithmetic.hpp"

namespace warpsim {
namespace {

/// Far above any buffer.
constexpr DeviceAddress kLocalMemoryBase = DeviceAddress{1} << 52U;

bool changes_memory(MemoryAction action) {
  return action == MemoryAction::Store || action == MemoryAction::Atomic || action == MemoryAction::Reduction;
}

bool returns_data(RequestKind kind) { return kind == RequestKind::Read || kind == RequestKind::Atomic; }

}  // namespace

Lsu::Lsu(const Wiring& wiring)
    : wiring_(wiring),
      sm_(wiring.config.sm),
      flat_(wiring.config.memory.flat),
      latency_(flat_ ? Cycles(0) : sm_.l1.latency),
      line_time_(fine_cycles(static_cast<double>(kLineBytes) / sm_.l1.bytes_per_cycle)),
      fill_time_(flat_ || sm_.l1.fill_bytes_per_cycle == 0
                     ? FineCycles(0)
                     : fine_cycles(static_cast<double>(kSectorBytes) / sm_.l1.fill_bytes_per_cycle)),
      address_time_(fine_cycles(static_cast<double>(sm_.warp_size) / sm_.load_store.lanes)),
      plain_time_(std::max(address_time_, line_time_ * (sm_.warp_size * 4 / kLineBytes))),
      queues_(sm_.schedulers, IssueQueue(sm_.load_store.queue_depth)),
      unacknowledged_writes_(round_up(sm_.max_warps, sm_.schedulers)),
      last_in_order_(unacknowledged_writes_.size()) {}

OperationTimes Lsu::issue(const Issue& issue, Detour detour) {
  const IssuedInstruction& effect = issue.effect;
  const MemoryUsage& usage = issue.usage().memory;
  const Cycles now = issue.now;
  const FineCycles shared_time = wiring_.mio.count_wavefronts(issue);
  const int lines = gather_lines(issue);
  const std::span<const LineAccess> gathered = std::span(lines_).last(usage.bypasses_l1 ? 0 : lines);
  wiring_.cache.host_prefetch_sets(gathered);
  Operation operation{.ticket = issue.ticket,
                      .kernel_state = &issue.kernel_state,
                      .done = now + Cycles(1),
                      .start = detour.earliest,
                      .tail = detour.latency,
                      .pc = issue.pc,
                      .l2_policy = effect.l2_policy,
                      .unsent_lines = lines,
                      .scheduler = static_cast<std::uint8_t>(issue.scheduler)};
  // An asynchronous copy goes from the lines straight into shared memory, so the two overlap.
  operation.stage_time = std::max({address_time_, shared_time, line_time_ * passes_of(issue, lines)});
  wiring_.cache.host_prefetch_states(gathered);
  if (effect.shared_lanes != 0) operation.done = now + sm_.shared_memory.latency;
  if (effect.completes_at_commit && issue.instruction().reads_global_memory)
    operation.done = now + wiring_.commit_delay;
  if (effect.remote_lanes != 0) [[unlikely]] {
    const OperationTimes remote = wiring_.network.access(issue);
    operation.start = remote.operands_read;
    operation.done = std::max(operation.done, remote.done);
  }
  if (changes_memory(usage.action)) unacknowledged_writes_[issue.ticket.warp] += lines;

  queues_[issue.scheduler].enter(now);
  waiting_.push_back(operations_.add(operation));
  if (detour.in_order) keep_in_order(waiting_.back());
  if (waiting_.size() == 1) advance(now);
  return {OperationTimes::kPending, OperationTimes::kPending};
}

void Lsu::keep_in_order(OperationId id) {
  Operation& operation = operations_[id];
  LastInOrder& last = last_in_order_[operation.ticket.warp];
  operation.in_order = true;
  operation.done = std::max(operation.done, last.done - operation.tail);
  if (last.pending != Pool<Operation>::kNone) {
    operations_[last.pending].follower = id;
    ++operation.awaited;
  }
  last.pending = id;
}

[[gnu::noinline]] void Lsu::pass_turn(const Operation& operation, Cycles done) {
  if (operation.follower == Pool<Operation>::kNone) {
    last_in_order_[operation.ticket.warp] = {.done = done};
  } else {
    settle(operation.follower, done - operations_[operation.follower].tail);
  }
}

int Lsu::gather_lines(const Issue& issue) {
  const IssuedInstruction& effect = issue.effect;
  const MemoryUsage& usage = issue.usage().memory;
  const bool store = usage.action == MemoryAction::Store;
  const bool atomic = changes_memory(usage.action) && !store;
  SmCounters& counters = issue.kernel_state.counters;
  const std::size_t before = lines_.size();
  if (effect.global_lanes != 0) {
    const CoalescedTotals totals =
        coalesce(effect.addresses, effect.global_lanes, usage.bytes_per_lane, atomic, lines_);
    ++issue.counters.global_requests;
    issue.counters.global_sectors += totals.sectors;
    issue.counters.global_bytes_used += Bytes(totals.bytes);
    if (atomic) {
      counters.global_atomic_sectors += totals.sectors;
    } else {
      (store ? counters.global_store_sectors : counters.global_load_sectors) += totals.sectors;
    }
    if (usage.action == MemoryAction::AsyncCopy) counters.async_copy_sectors += totals.sectors;
  }
  if (effect.local_lanes != 0) {
    const int sectors = gather_local_lines(issue).sectors;
    issue.counters.local_sectors += sectors;
    (store ? counters.local_store_sectors : counters.local_load_sectors) += sectors;
  }
  if (issue.instruction().kind == InstructionKind::Texture && effect.executed != 0) {
    counters.texture_sectors += coalesce_texels(effect.texels, lines_);
  }
  return static_cast<int>(lines_.size() - before);
}

// Local memory interleaves a warp's threads word by word, so that equal offsets coalesce.
CoalescedTotals Lsu::gather_local_lines(const Issue& issue) {
  constexpr std::uint64_t kWord = 4;
  const IssuedInstruction& effect = issue.effect;
  const Program& program = issue.block.launch->kernel.program();
  const std::uint64_t row = kWord * program.lanes;
  const std::uint64_t warp_bytes = ceil_div<std::uint64_t>(program.local_per_thread.count(), kWord) * row;
  const std::uint64_t slot = wiring_.sm * unacknowledged_writes_.size() + issue.ticket.warp;
  const int bytes = issue.usage().memory.bytes_per_lane;
  CoalescedTotals totals;
  LaneAddresses addresses{};
  for (std::uint64_t word = 0; word < ceil_div<std::uint64_t>(bytes, kWord); ++word) {
    for (const int lane : SetBits(effect.local_lanes)) {
      const std::uint64_t offset = effect.offsets[lane];
      addresses[lane] =
          kLocalMemoryBase + slot * warp_bytes + (offset / kWord + word) * row + lane * kWord + offset % kWord;
    }
    totals.sectors += coalesce(addresses, effect.local_lanes, std::min<int>(bytes, kWord), false, lines_).sectors;
  }
  return totals;
}

int Lsu::passes_of(const Issue& issue, int lines) {
  const IssuedInstruction& effect = issue.effect;
  if (effect.global_lanes == 0 || flat_) return lines;
  return l1_passes(effect.addresses, effect.global_lanes, issue.usage().memory, std::span(lines_).last(lines),
                   sm_.l1.tag_banks, issue.kernel_state.by_pc->bank_memos(issue.pc).l1);
}

void Lsu::advance(Cycles now) {
  for (; !waiting_.empty(); waiting_.pop_front()) {
    const OperationId id = waiting_.front();
    Operation& operation = operations_[id];
    const MemoryAction action = operation.usage().memory.action;
    Cycles turn = operation.unsent_lines == 0 ? take_turn(operation, now) : now;
    while (operation.unsent_lines > 0) {
      if (!has_credit(action)) return;
      turn = take_turn(operation, now);
      --operation.unsent_lines;
      const LineAccess line = lines_[lines_sent_++];
      const CacheAccess access{
          line.line,    operation.pc,          static_cast<std::uint16_t>(wiring_.sm), operation.ticket.warp,
          line.sectors, changes_memory(action)};
      if (access.is_write) {
        write_line(id, access, line, turn);
      } else {
        read_line(id, access, turn);
      }
    }
    leave_queue(id, turn);
    drop_used(lines_, lines_sent_);
  }
}

bool Lsu::has_credit(MemoryAction action) const {
  if (action == MemoryAction::Store || action == MemoryAction::Reduction) {
    return write_sectors_out_ < sm_.l1.pending_write_sectors;
  }
  return read_sectors_out_ < sm_.l1.pending_read_sectors;
}

/// The cycle in which the operation's next line can go on. The crossbar spaces out lines that go together.
Cycles Lsu::take_turn(Operation& operation, Cycles now) {
  if (!operation.started) {
    operation.started = true;
    const Cycles turn = wiring_.stage.reserve_after_bulk(*operation.kernel_state, now, operation.stage_time);
    if (!flat_) operation.replays = replay_time(operation.stage_time, plain_time_, line_time_, sm_.load_store);
    const Cycles interval =
        std::max(sm_.load_store.global_interval, operation.replays + sm_.load_store.replay_interval);
    operation.start = queues_[operation.scheduler].form_addresses(std::max(turn, operation.start), interval);
  }
  return std::max(now, operation.start);
}

void Lsu::leave_queue(OperationId id, Cycles last_turn) {
  const Operation& operation = operations_[id];
  queues_[operation.scheduler].leave(last_turn);
  wiring_.completions.push_back({Completion::Kind::LeftQueue, last_turn, operation.ticket});
  const bool has_result = operation.ticket.instruction->reads_global_memory;
  settle(id, last_turn + (has_result ? operation.replays + latency_ : sm_.load_store.operand_release));
}

void Lsu::read_line(OperationId id, const CacheAccess& access, Cycles at) {
  Operation& operation = operations_[id];
  L1Cache& cache = wiring_.cache;
  const MemoryUsage& usage = operation.usage().memory;
  const bool awaited = usage.action != MemoryAction::Prefetch;
  const L1Cache::ReadResult result = cache.read(access, !flat_ && !usage.bypasses_l1, awaited ? id : L1Cache::kNobody);
  operation.kernel_state->by_pc->instructions[operation.pc].l1_hit_sectors += memory::count_sectors(result.hit);
  if (awaited) operation.awaited += result.awaited_mshrs;
  if (result.fetch != 0) {
    send(operation, {.owner = result.mshr, .fills_l1 = usage.action != MemoryAction::AsyncCopy},
         {access.line, result.fetch}, at);
  }

  for (const LineAddress line : cache.suggestions()) {
    if (!has_credit(MemoryAction::Prefetch)) break;
    CacheAccess ahead = access;
    ahead.line = line;
    const L1Cache::ReadResult fetched = cache.prefetch(ahead);
    if (fetched.fetch != 0) send(operation, {.owner = fetched.mshr}, {line, fetched.fetch}, at);
  }
}

void Lsu::write_line(OperationId id, const CacheAccess& access, const LineAccess& line, Cycles at) {
  Operation& operation = operations_[id];
  const MemoryAction action = operation.usage().memory.action;
  RequestKind kind = action == MemoryAction::Atomic ? RequestKind::Atomic : RequestKind::Reduction;
  if (action == MemoryAction::Store) {
    kind = RequestKind::Write;
    if (!flat_) wiring_.cache.write(access, line.sectors & ~line.partial_sectors);
  }
  const bool awaited = kind == RequestKind::Atomic || sm_.load_store.suspends_warp;
  if (awaited) ++operation.awaited;
  send(operation, {.owner = awaited ? id : Pool<Operation>::kNone, .writer = operation.ticket.warp, .kind = kind}, line,
       at);
}

void Lsu::send(const Operation& operation, Request request, const LineAccess& line, Cycles at) {
  SmKernelState& state = *operation.kernel_state;
  const Usage& usage = operation.usage();
  request.kernel_state = &state;
  request.sectors = static_cast<std::uint8_t>(memory::count_sectors(line.sectors));
  (returns_data(request.kind) ? read_sectors_out_ : write_sectors_out_) += request.sectors;
  const RequestHints hints{
      .priority = eviction_priority(line.line, usage.memory.priority, operation.l2_policy, state.access_window),
      .promotion = usage.memory.promotion,
      .floating_point = usage.arithmetic == Arithmetic::Fp32};
  wiring_.port.send(
      request_for(line, request.kind, hints, {requests_.add(request), operation.pc, operation.ticket.warp}), at, state);
}

void Lsu::accept_reply(std::uint32_t tag, Cycles now) {
  const Request request = requests_[tag];
  requests_.remove(tag);
  request.kernel_state->note_reply(now);
  (returns_data(request.kind) ? read_sectors_out_ : write_sectors_out_) -= request.sectors;
  if (request.kind == RequestKind::Read) {
    // A fill goes ahead of the accesses that wait for the banks, and so delays them rather than itself.
    if (request.fills_l1 && fill_time_ > FineCycles(0)) {
      wiring_.stage.reserve(*request.kernel_state, now, fill_time_ * request.sectors);
    }
    wiring_.cache.fill(request.owner, [&](OperationId waiter) { settle(waiter, now + latency_); });
    return;
  }
  if (--unacknowledged_writes_[request.writer] == 0) {
    wiring_.completions.push_back({Completion::Kind::WritesAcknowledged, now, {.warp = request.writer}});
  }
  if (request.owner != Pool<Operation>::kNone) settle(request.owner, now + latency_);
}

/// One of the things that the operation waits for is done at `done`.
void Lsu::settle(OperationId id, Cycles done) {
  Operation& operation = operations_[id];
  operation.done = std::max(operation.done, done);
  if (--operation.awaited > 0) return;
  wiring_.completions.push_back({Completion::Kind::Done, operation.done + operation.tail, operation.ticket});
  if (operation.in_order) pass_turn(operation, operation.done + operation.tail);
  operations_.remove(id);
}

}  // namespace warpsim
