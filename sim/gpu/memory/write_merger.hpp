#pragma once

#include <cstddef>
#include <vector>

#include "gpu/memory/packet.hpp"

namespace warpsim::memory {

/// An SM's last few writes. Until one of them leaves the SM, a new write to its line can join it.
class WriteMerger {
 public:
  struct Entry {
    LineAddress line{~std::uint64_t{0}};
    Picoseconds link_free;  ///< when it would leave, were it not held for others to join
    Picoseconds closes;     ///< from then on `packet` is not ours to look at
    Packet* packet = nullptr;
    LaunchSlot launch_slot = 0;
  };

  explicit WriteMerger(int window) : recent_(window) {}

  /// The latest write to the same line, or null.
  [[nodiscard]] const Entry* find(const Packet& write) const;
  /// The write's time is when it leaves.
  void remember(Packet& write, Picoseconds link_free);
  /// Closes the writes that only wait for company. On an H100, stores with loads between them do not merge.
  void end_holds();
  void host_prefetch() const { host_prefetch_items(recent_); }

 private:
  std::vector<Entry> recent_;
  std::size_t oldest_ = 0;
  bool holds_any_ = false;
};

/// Makes `into` cover the bytes of `write` too.
void merge_written_bytes(Packet& into, const Packet& write, Pool<ByteMask>& masks);

}  // namespace warpsim::memory
