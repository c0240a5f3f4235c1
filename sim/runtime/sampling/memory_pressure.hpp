#pragma once

#include "config/gpu_config.hpp"
#include "runtime/sampling/progress_log.hpp"

// What a stretch of a launch says of the memory system.
namespace warpsim {

/// Stores are cheap until the L2 is full, or holds all the dirty lines that it can; and what earlier launches left
/// dirty is written back only once. A pace from before either has happened would not last for `stretches_left` more.
bool awaits_write_backs(const MemoryConfig& memory, const LaunchStatistics& before, const Stretch& stretch,
                        double stretches_left);

/// From 0, if SMs that have nothing to do would not speed up the others, to 1, if they all wait for DRAM.
double dram_boundness(const MemoryConfig& memory, const Stretch& stretch);

/// The share of its time in which SMs may be waiting for the L2's bandwidth: what their busiest pipe leaves, if they
/// read at near the crossbar's rate.
double l2_boundness(const GpuConfig& config, const Stretch& stretch);

}  // namespace warpsim
