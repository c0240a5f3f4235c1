#include "gpu/occupancy.hpp"

#include <algorithm>
#include <limits>

#include "support/arithmetic.hpp"

namespace warpsim {
namespace {

/// A warp takes all its registers from its own scheduler's file, so what is left over in each file is lost.
std::optional<int> blocks_by_register_file(const SmConfig& sm, int file_size, int per_warp, int warps_per_block) {
  if (per_warp == 0) return std::nullopt;
  return file_size / per_warp * sm.schedulers / warps_per_block;
}

/// The largest, if none does.
Bytes carve_out_holding(const SharedMemoryConfig& shared, Bytes size) {
  const auto fit = std::ranges::lower_bound(shared.carve_outs, size);
  return fit == shared.carve_outs.end() ? shared.carve_outs.back() : *fit;
}

/// The smallest that holds the resident blocks, unless the driver leaves spare room. That rule is fitted to what an
/// H100 reports: room for twice the blocks, each counted as at least twice the reserved space.
Bytes choose_carve_out(const SmConfig& sm, const Occupancy& occupancy) {
  const SharedMemoryConfig& shared = sm.shared_memory;
  const Bytes needed = occupancy.shared_per_block * occupancy.blocks_per_sm;
  const Bytes doubled =
      std::max(occupancy.shared_per_block, shared.reserved_per_block * 2) * occupancy.blocks_per_sm * 2;
  const Bytes roomy = std::min({doubled, occupancy.shared_per_block * sm.max_blocks, shared.spare_room_limit});
  return carve_out_holding(shared, std::max(needed, roomy));
}

Bytes preferred_bytes(const SharedMemoryConfig& shared, int percent) {
  return Bytes(shared.carve_outs.back().count() * percent / 100);
}

/// A wish for some amount of shared memory gives way only as far as one block needs.
Occupancy occupancy_within(const SmConfig& sm, const BlockDemand& demand, std::optional<Bytes> wish) {
  const RegisterFileConfig& file = sm.register_file;
  const SharedMemoryConfig& shared = sm.shared_memory;

  Occupancy result;
  const int warps = result.warps_per_block = ceil_div(std::max(demand.threads, 1), demand.lanes);
  result.registers_per_warp = round_up(demand.registers_per_thread * sm.warp_size, file.allocation_unit);
  result.scalar_registers_per_warp = round_up(demand.scalar_registers, file.scalar_allocation_unit);
  result.shared_per_block =
      Bytes(round_up((demand.shared + shared.reserved_per_block).count(), shared.allocation_unit.count()));

  auto& allowed = result.blocks_allowed;
  allowed[Limiter::Warps] = sm.max_warps / warps;
  if (warps > 1 || !sm.single_warp_blocks_exempt) allowed[Limiter::Blocks] = sm.max_blocks;
  if (demand.in_cluster) allowed[Limiter::Blocks] = std::min(sm.max_blocks, sm.cluster.max_blocks_per_sm);
  allowed[Limiter::Registers] =
      blocks_by_register_file(sm, file.registers / sm.schedulers, result.registers_per_warp, warps);
  if (demand.registers_per_thread > file.max_per_thread) allowed[Limiter::Registers] = 0;
  if (file.scalar_registers > 0) {
    allowed[Limiter::ScalarRegisters] =
        blocks_by_register_file(sm, file.scalar_registers, result.scalar_registers_per_warp, warps);
    if (demand.scalar_registers > file.scalar_max_per_warp) allowed[Limiter::ScalarRegisters] = 0;
  }
  const Bytes shared_room =
      wish ? carve_out_holding(shared, std::max(*wish, result.shared_per_block)) : shared.carve_outs.back();
  if (result.shared_per_block > Bytes(0)) {
    allowed[Limiter::SharedMemory] =
        demand.shared > shared.max_per_block ? 0 : static_cast<int>(shared_room / result.shared_per_block);
  }

  result.barriers_per_block = demand.barriers;
  // With no more than its slot's share, a block is limited by the slots.
  if (sm.barriers_per_block_slot > 0 && demand.barriers > sm.barriers_per_block_slot) {
    allowed[Limiter::Barriers] = sm.barriers_per_block_slot * sm.max_blocks / demand.barriers;
  }

  result.blocks_per_sm = std::numeric_limits<int>::max();
  for (const Limiter limiter : all_values<Limiter>()) {
    const int blocks = allowed[limiter].value_or(result.blocks_per_sm);
    if (blocks >= result.blocks_per_sm) continue;
    result.blocks_per_sm = blocks;
    result.limiter = limiter;
  }
  result.theoretical_pct = 100.0 * result.blocks_per_sm * warps / sm.max_warps;
  result.carve_out = wish ? shared_room : choose_carve_out(sm, result);
  result.least_carve_out = carve_out_holding(shared, result.shared_per_block * result.blocks_per_sm);
  result.most_carve_out = shared_room;
  return result;
}

}  // namespace

BlockDemand demand_of(const Program& program, int threads, Bytes dynamic_shared, std::optional<int> carve_out_percent) {
  return {.threads = threads,
          .lanes = program.lanes,
          .registers_per_thread = program.registers,
          .scalar_registers = program.uniform_registers,
          .shared = program.static_shared + dynamic_shared,
          .barriers = count_named_barriers(program),
          .carve_out_percent = carve_out_percent};
}

Occupancy compute_occupancy(const SmConfig& sm, const BlockDemand& demand) {
  if (!demand.carve_out_percent) return occupancy_within(sm, demand, std::nullopt);
  return occupancy_within(sm, demand, preferred_bytes(sm.shared_memory, *demand.carve_out_percent));
}

Occupancy launch_occupancy(const SmConfig& sm, const BlockDemand& demand) {
  const Occupancy unbounded = occupancy_within(sm, demand, std::nullopt);
  if (!demand.carve_out_percent) return unbounded;
  const Bytes preferred = preferred_bytes(sm.shared_memory, *demand.carve_out_percent);
  std::int64_t blocks = unbounded.blocks_per_sm;
  if (demand.shared > Bytes(0)) blocks = std::min(blocks, preferred / demand.shared);
  return occupancy_within(sm, demand, std::max(preferred, unbounded.shared_per_block * blocks));
}

}  // namespace warpsim
