#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "config/gpu_config.hpp"
#include "exec/execution.hpp"
#include "support/enum_array.hpp"

namespace warpsim {

/// What a block asks for.
struct BlockDemand {
  int threads = 0;
  int lanes = 32;  ///< threads that share a warp slot: the program's, which may be fewer than the GPU's
  int registers_per_thread = 0;
  int scalar_registers = 0;
  Bytes shared;  ///< static and dynamic, without the reserved space
  int barriers = 1;
  /// How much of the largest carve-out the kernel prefers, from 0 to 100. With none, the driver chooses.
  std::optional<int> carve_out_percent{};
  bool in_cluster = false;
};

BlockDemand demand_of(const Program& program, int threads, Bytes dynamic_shared,
                      std::optional<int> carve_out_percent = {});

enum class Limiter : std::uint8_t { Warps, Blocks, Registers, ScalarRegisters, SharedMemory, Barriers, Count };

inline constexpr EnumArray<Limiter, std::string_view> kLimiterNames{
    {"warps", "blocks", "registers", "scalar_registers", "shared_memory", "barriers"}};

struct Occupancy {
  // What one block takes, after rounding to the allocation units.
  int warps_per_block = 0;
  int registers_per_warp = 0;
  int scalar_registers_per_warp = 0;
  Bytes shared_per_block;
  int barriers_per_block = 0;

  /// The blocks that each resource allows an SM; empty where it sets no limit.
  EnumArray<Limiter, std::optional<int>> blocks_allowed;
  Limiter limiter = Limiter::Warps;
  int blocks_per_sm = 0;
  double theoretical_pct = 0;
  /// The part of the L1 that the driver sets aside as shared memory.
  Bytes carve_out;
  /// An SM changes its carve-out only while it is empty. Blocks join others under any within these bounds.
  Bytes least_carve_out;
  Bytes most_carve_out;
};

/// As CUDA's occupancy calculator has it. `blocks_per_sm` is 0 for a block that does not fit.
Occupancy compute_occupancy(const SmConfig& sm, const BlockDemand& demand);

/// As a launch has it: the same, but for a preferred carve-out, which the driver enlarges by the reserved space of the
/// blocks that it was meant for.
Occupancy launch_occupancy(const SmConfig& sm, const BlockDemand& demand);

/// Throws InputError, saying why, for a grid or block of a size that the GPU would refuse.
void check_shape(const GpuConfig& gpu, const LaunchShape& shape);

/// Throws InputError, saying why, for a block of a size that the kernel was not compiled for.
void check_launch_bounds(const Program& program, const Dim3& block);

/// Throws InputError, saying why, for a cluster, or the lack of one, that does not suit the grid or the kernel.
void check_cluster_shape(const GpuConfig& gpu, const ClusterDemands& demands, const LaunchShape& shape);

/// Likewise for one that no GPC can hold.
void check_cluster_size(const GpuConfig& gpu, const Dim3& cluster);

/// Throws InputError, saying why, for a block that the GPU would refuse.
Occupancy check_block(const GpuConfig& gpu, const BlockDemand& demand);

/// The occupancy of a launch. Throws InputError, saying why, for one that the GPU would refuse.
Occupancy check_launch(const GpuConfig& gpu, const Program& program, const LaunchShape& shape,
                       std::optional<int> carve_out_percent = {});

}  // namespace warpsim
