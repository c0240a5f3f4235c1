#include "runtime/sampling/memory_pressure.hpp"

#include <algorithm>

namespace warpsim {
namespace {

double bytes_written_by(const LaunchStatistics& counts) {
  return static_cast<double>(counts.memory.l2_write_sectors_from_l1 * kSectorBytes);
}

double bytes_taken_by(const LaunchStatistics& counts) {
  return counts.memory.dram_read.real() + bytes_written_by(counts);
}

double share_of_peak(const MemoryConfig& memory, const LaunchStatistics& counts, double bytes) {
  return bytes / (counts.cycles.real() / counts.sm_clock.real()) / peak_dram_bandwidth(memory).real();
}

}  // namespace

bool awaits_write_backs(const MemoryConfig& memory, const LaunchStatistics& before, const Stretch& stretch,
                        double stretches_left) {
  // Of the DRAM's peak: writes that are too few to matter, and traffic that leaves room for any.
  constexpr double kFewWrites = 0.02;
  constexpr double kLightTraffic = 0.25;
  if (memory.flat) return false;
  const LaunchStatistics& counts = stretch.counts();
  if (share_of_peak(memory, counts, bytes_taken_by(counts)) <= kLightTraffic) return false;
  const double others_writes = counts.memory.dram_written.real() - 1.25 * bytes_written_by(counts);
  if (share_of_peak(memory, counts, others_writes) > kFewWrites) return true;
  if (share_of_peak(memory, counts, bytes_written_by(counts)) <= kFewWrites) return false;

  const auto in_the_end = [&](auto count) { return count(before) + count(counts) * (1 + stretches_left); };
  const L2Config& l2 = memory.l2;
  const double dirty_room = l2.size.real() * l2.dirty_share;
  const bool has_begun = bytes_written_by(before) >= dirty_room || bytes_taken_by(before) >= l2.size.real();
  // What is read may take room in every partition.
  return !has_begun &&
         (in_the_end(bytes_written_by) > dirty_room || in_the_end(bytes_taken_by) > l2.size.real() / l2.partitions);
}

double dram_boundness(const MemoryConfig& memory, const Stretch& stretch) {
  constexpr double kAmpleRoom = 0.5;
  constexpr double kSaturated = 0.85;
  if (memory.flat) return 0;
  const LaunchStatistics& counts = stretch.counts();
  const double use = share_of_peak(memory, counts, (counts.memory.dram_read + counts.memory.dram_written).real());
  return std::clamp((use - kAmpleRoom) / (kSaturated - kAmpleRoom), 0.0, 1.0);
}

double l2_boundness(const GpuConfig& config, const Stretch& stretch) {
  // Reads that are merged on the way let SMs have more than the crossbar carries.
  constexpr double kAmpleRoom = 0.8;
  constexpr double kSaturated = 1.2;
  if (config.memory.flat) return 0;
  const LaunchStatistics& counts = stretch.counts();
  const double sm_cycles = counts.cycles.real() * counts.sms_used;
  const double read = static_cast<double>(counts.l1_read_sectors_requested * kSectorBytes);
  const CrossbarConfig& crossbar = config.memory.crossbar;
  const double use = read / counts.cycles.real() / (crossbar.clusters * crossbar.cluster_reply_bytes_per_cycle);
  const double idle = std::max(0.0, 1 - std::ranges::max(counts.pipe_busy_cycles.items) / sm_cycles);
  return idle * std::clamp((use - kAmpleRoom) / (kSaturated - kAmpleRoom), 0.0, 1.0);
}

}  // namespace warpsim
