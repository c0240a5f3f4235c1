#pragma once

#include <memory>
#include <vector>

#include "gpu/memory/dram_channel.hpp"
#include "gpu/memory/l2_slice.hpp"

namespace warpsim::memory {

/// The L2 slices that the host partition puts in one logical process.
class SliceGroup final : public LogicalProcess {
 public:
  SliceGroup(const MemoryConfig& memory, const PolicyRegistry& registry, HostPartition& host_partition, int process);

  void run(Picoseconds until) override;
  void empty_caches() override;
  /// Enters its own in a list of all slices, by number and then by partition.
  void list_slices(std::vector<L2Slice*>& all) const;

 private:
  [[nodiscard]] L2Slice& slice_for(const Packet& packet) const {
    return *slices_[packet.place.slice * partitions_ + packet.place.partition];
  }
  void handle(Packet& packet);

  int partitions_;
  std::vector<std::unique_ptr<L2Slice>> slices_;  ///< null for those of other groups
  std::vector<L2Slice*> own_;
};

/// Likewise the DRAM channels.
class ChannelGroup final : public LogicalProcess {
 public:
  ChannelGroup(const MemoryConfig& memory, const PolicyRegistry& registry, HostPartition& host_partition, int process);

  void run(Picoseconds until) override;
  void empty_caches() override;
  [[nodiscard]] const std::vector<DramChannel*>& channels() const { return own_; }

 private:
  [[nodiscard]] DramChannel& channel(int index, const Packet& packet) const {
    return *channels_[index * partitions_ + packet.place.home];
  }

  int partitions_;
  std::vector<std::unique_ptr<DramChannel>> channels_;
  std::vector<DramChannel*> own_;
};

}  // namespace warpsim::memory
