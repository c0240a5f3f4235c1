// A block's and a cluster's barriers, and the instructions that only make a warp wait.
#include <fmt/format.h>

#include <array>

#include "exec/binder.hpp"
#include "exec/block.hpp"
#include "exec/chunks.hpp"

namespace warpsim::exec {
namespace {

Operation bind_block_barrier(Binder& in) {
  const int mode = in.require_one_of({"SYNC", "ARV", "RED"});
  const bool reduces = mode == 2;
  const auto reduction = static_cast<BarrierArrival::Reduction>(reduces ? in.require_one_of({"POPC", "AND", "OR"}) : 0);
  in.take("DEFER_BLOCKING");
  const auto barrier = in.source<std::uint32_t>();
  const auto threads = in.remaining() > (reduces ? 1U : 0U) ? in.source<std::uint32_t>() : Source<std::uint32_t>{};
  const Source<bool> vote = reduces ? in.source<bool>() : Source<bool>{};
  // One register that gives both has the count in its upper half.
  const bool packed = barrier.low.place == Word::Place::Register && threads.low.place == Word::Place::Register;
  if (barrier.low.place == Word::Place::Immediate && barrier.low.where >= kNamedBarriers) {
    Binder::refuse(fmt::format("a block has only {} barriers", kNamedBarriers));
  }
  return Operation::of([=](Warp& warp) {
    const int lane = std::countr_zero(warp.executed);
    BarrierArrival& arrival = warp.block->next_arrival(warp);
    arrival.barrier = static_cast<int>(barrier.at(warp, lane) % kNamedBarriers);
    arrival.warps = ceil_div(static_cast<int>(threads.at(warp, lane) >> (packed ? 16 : 0) & 0xfff), warp.lanes);
    arrival.waits = mode != 1;
    if (reduces) {
      arrival.reduction = reduction;
      arrival.voters += std::popcount(warp.executed);
      arrival.votes += std::popcount(warp.executed & vote.mask(warp));
    }
    warp.simt_stack->await_block_barrier(warp);
  });
}

Operation bind_barrier_result(Binder& in) {
  in.require_one_of({"RESULT"});
  const auto count = in.destination<std::uint32_t>();
  const Destination<bool> truth = in.optional_predicate_destination();
  return Operation::of([=](Warp& warp) {
    const std::uint32_t result = warp.block->barrier_result(warp);
    broadcast(warp, count.low, result);
    truth.assign(warp, warp.executed, result != 0 ? warp.executed : 0);
  });
}

Operation bind_counter_wait(Binder& in) {
  if (!in.take("LE")) {
    in.immediate();
    return Operation::nothing();
  }
  in.next(OperandKind::Name);
  in.immediate();
  if (in.remaining() > 0) in.immediate();
  const Usage& usage = in.instruction().usage;
  return Operation::of([counter = usage.counter, allowed = usage.groups_allowed](const Warp& warp) {
    if (RaceChecker* checker = warp.block->checker()) checker->await_groups(warp, counter, allowed);
  });
}

Operation bind_copy_commit(Binder& in) {
  return Operation::of([counter = in.instruction().control.write_counter](const Warp& warp) {
    if (RaceChecker* checker = warp.block->checker()) checker->commit_group(warp, Way::Copy, counter);
  });
}

Operation bind_cluster_arrival(Binder& /*in*/) {
  return Operation::of([](Warp& warp) { warp.block->arrive_at_cluster_barrier(warp); });
}

Operation bind_cluster_wait(Binder& /*in*/) {
  return Operation::of([](Warp& warp) { warp.block->await_cluster_barrier(warp); });
}

Operation bind_performance_trigger(Binder& in) {
  in.immediate();
  return Operation::nothing();
}

/// Every warp has room for all the registers that the kernel names, so only their count changes hands.
Operation bind_register_limit(Binder& in) {
  in.require_one_of({"TRY_ALLOC", "DEALLOC"});
  in.take("CTAPOOL");
  const Destination<bool> granted = in.optional_predicate_destination();
  const auto registers = static_cast<int>(std::clamp<std::int64_t>(in.immediate(), 0, kMaxRegisters));
  return Operation::of([=](Warp& warp) {
    granted.assign(warp, warp.executed, warp.block->resize_registers(warp, registers) ? warp.executed : 0);
  });
}

Operation bind_no_operation(Binder& /*in*/) { return Operation::nothing(); }

constexpr std::array kBarrierSemantics{
    Semantics{"BAR", bind_block_barrier},         Semantics{"B2R", bind_barrier_result},
    Semantics{"DEPBAR", bind_counter_wait},       Semantics{"PMTRIG", bind_performance_trigger},
    Semantics{"USETMAXREG", bind_register_limit}, Semantics{"NOP", bind_no_operation},
    Semantics{"LDGDEPBAR", bind_copy_commit},     Semantics{"UCGABAR_ARV", bind_cluster_arrival},
    Semantics{"UCGABAR_WAIT", bind_cluster_wait}, Semantics{"ERRBAR", bind_no_operation},
    Semantics{"CGAERRBAR", bind_no_operation},    Semantics{"PREEXIT", bind_no_operation},
    Semantics{"ACQBULK", bind_no_operation},
};

}  // namespace

std::span<const Semantics> barrier_semantics() { return kBarrierSemantics; }

}  // namespace warpsim::exec
