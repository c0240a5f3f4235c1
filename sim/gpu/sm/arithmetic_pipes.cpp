#include "gpu/sm/arithmetic_pipes.hpp"

#include "support/arithmetic.hpp"

namespace warpsim {

Pipes::Pipes(const SmConfig& sm)
    : busy_from_(sm.pooled_pipes ? 0 : 1), warp_group_queue_depth_(sm.tensor.warp_group_queue_depth) {
  for (const Arithmetic kind : all_values<Arithmetic>()) {
    const ArithmeticConfig& config = sm.arithmetic[kind];
    RouteState& route = routes_.at(static_cast<std::size_t>(kind));
    route.pipe = config.pipe;
    route.second_pipe = config.second_pipe == Pipe::None ? config.pipe : config.second_pipe;
    route.queued_work = whole(fine_cycles(config.queue_depth * sm.warp_size * sm.schedulers / config.lanes));
  }
  for (std::size_t index = 0; index < kRoutes; ++index) {
    routes_through_[routes_.at(index).pipe] |= 1U << index;
    routes_through_[routes_.at(index).second_pipe] |= 1U << index;
  }
}

Entrance Pipes::entrance(Route route) const {
  const RouteState& state = routes_.at(static_cast<std::size_t>(route));
  // Nsight Compute counts a full queue in front of a slow pipe with the other queues.
  return {&state.gate, state.queued_work > Cycles(0) ? WarpState::MioThrottle : WarpState::MathPipeThrottle};
}

Pipes::Start Pipes::issue(const TimedInstruction& instruction, Cycles now, Cycles operand_overrun) {
  const RouteState& route = routes_[static_cast<std::size_t>(instruction.route)];
  const bool first_is_sooner = servers_[route.pipe].free_at() <= std::max(now, servers_[route.second_pipe].free_at());
  const Pipe pipe = first_is_sooner ? route.pipe : route.second_pipe;
  const Cycles start = servers_[pipe].reserve(now, instruction.pipe_time + fine(operand_overrun));
  if (instruction.route == Route::Tensor) {
    const int depth = instruction.kind == InstructionKind::WarpGroupTensor ? warp_group_queue_depth_ : 0;
    routes_.back().queued_work = whole(instruction.pipe_time * depth);
  }
  for (const int index : SetBits(routes_through_[pipe])) {
    RouteState& affected = routes_[index];
    const Cycles free_at = std::min(servers_[affected.pipe].free_at(), servers_[affected.second_pipe].free_at());
    affected.gate.close(now + busy_from_, free_at - affected.queued_work);
  }
  return {start, pipe};
}

}  // namespace warpsim
