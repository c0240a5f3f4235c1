#pragma once

#include <cstdint>
#include <vector>

#include "gpu/cache/scramble.hpp"
#include "gpu/memory/packet.hpp"

namespace warpsim::memory {

/// In front of a slice, it remembers the reads under way. Later ones of the same sectors by the same GPC ride on them.
class ReadCoalescer {
 public:
  struct OpenRead {
    LineAddress line{};
    Picoseconds turn;  ///< at the slice's tags
    std::uint16_t gpc = 0;
    SectorMask sectors = 0;
    std::uint8_t room = 0;
  };

  explicit ReadCoalescer(const MemoryConfig& config)
      : gpcs_(config.crossbar.clusters),
        riders_(static_cast<std::uint8_t>(config.crossbar.reads_per_reply - 1)),
        open_(riders_ == 0 ? 0 : std::max(1, config.crossbar.open_reads * gpcs_ / config.l2.slices)) {}

  [[nodiscard]] bool takes(const Packet& read) const {
    return riders_ > 0 && read.kind == RequestKind::Read && read.is_from_sm() && !read.hints.is_prefetch;
  }

  /// An earlier read like this one that has room for it, or null. Its reply may have left already.
  OpenRead* find(const Packet& read) {
    OpenRead& open = open_[index_of(read)];
    const bool is_alike = open.line == read.line && open.gpc == gpc_of(read) && open.sectors == read.sectors;
    return is_alike && open.room > 0 ? &open : nullptr;
  }

  /// The read's time is its turn.
  void open(const Packet& read) { open_[index_of(read)] = {read.line, read.time, gpc_of(read), read.sectors, riders_}; }

  void host_prefetch(const Packet& read) const {
    if (takes(read)) host_prefetch_line(&open_[index_of(read)]);
  }

 private:
  [[nodiscard]] std::uint16_t gpc_of(const Packet& read) const { return static_cast<std::uint16_t>(read.sm % gpcs_); }
  [[nodiscard]] int index_of(const Packet& read) const {
    return hash_below(line_number(read.line) * gpcs_ + gpc_of(read), static_cast<int>(open_.size()));
  }

  int gpcs_;
  std::uint8_t riders_;
  std::vector<OpenRead> open_;
};

}  // namespace warpsim::memory
