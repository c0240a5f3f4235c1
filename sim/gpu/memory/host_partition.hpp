#pragma once

#include <algorithm>
#include <vector>

#include "gpu/memory/packet.hpp"

namespace warpsim::memory {

/// Divides the memory system into logical processes, which can run at the same time: first come the GPCs of SMs, then
/// the groups of slices, then the groups of channels, then the hub. A group has the units of the same numbers in every
/// partition, because those slices talk to one another. The division depends on the GPU alone, never on the host's
/// threads.
class HostPartition {
 public:
  /// Enough to keep many cores busy; more would only mean more mail.
  static constexpr int kMostGroups = 40;

  HostPartition(const MemoryConfig& memory, int sms)
      : ports_(std::min(memory.crossbar.clusters, sms)),
        neighbours_(std::max(1, memory.l2.stalled_slices)),
        // A prefetcher in one slice asks any other for a line, with no delay.
        slice_groups_(
            memory.l2.prefetcher.name != "none" ? 1 : std::max(1, groups_for(memory.l2.slices / neighbours_, memory))),
        channel_groups_(groups_for(memory.dram.channels, memory)),
        byte_masks_(sms) {}

  [[nodiscard]] int ports() const { return ports_; }
  [[nodiscard]] int first_slice_group() const { return ports_; }
  [[nodiscard]] int first_channel_group() const { return ports_ + slice_groups_; }
  [[nodiscard]] int hub() const { return first_channel_group() + channel_groups_; }
  [[nodiscard]] int processes() const { return hub() + 1; }

  [[nodiscard]] int process_of_sm(int sm) const { return sm % ports_; }
  /// Slices and channels are numbered within their partition.
  [[nodiscard]] int process_of_slice(int slice) const {
    return first_slice_group() + slice / neighbours_ % slice_groups_;
  }
  [[nodiscard]] int process_of_channel(int channel) const { return first_channel_group() + channel % channel_groups_; }

  /// Of an SM's writes that have partial sectors. Its GPC changes them, and slices read them.
  [[nodiscard]] Pool<ByteMask>& byte_masks(int sm) { return byte_masks_[sm].pool; }

 private:
  struct alignas(64) ByteMasks {
    Pool<ByteMask> pool;
  };

  static int groups_for(int units, const MemoryConfig& memory) {
    return std::min(units / memory.l2.partitions, kMostGroups);
  }

  int ports_;
  int neighbours_;  ///< slices that stop together
  int slice_groups_;
  int channel_groups_;
  std::vector<ByteMasks> byte_masks_;
};

}  // namespace warpsim::memory
