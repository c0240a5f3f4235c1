#pragma once

#include <cstdint>
#include <deque>

#include "gpu/paging/page_migrator.hpp"

namespace warpsim {

/// Equal rows of bytes, `pitch` apart. There are none if `width` is 0.
struct Rows {
  std::uint64_t address = 0;
  std::uint64_t width = 0;
  std::uint64_t pitch = 0;
  std::uint64_t count = 1;

  friend auto operator<=>(const Rows&, const Rows&) = default;
};

/// What a finished copy, memset or migration has read and written of one GPU's memory.
struct Footprint {
  enum class Agent : std::uint8_t {
    Sms,         ///< a memset or a copy within the GPU, which is a kernel
    CopyEngine,  ///< a copy to or from the host or a peer
    Migration,   ///< the pages are new, so nothing of them is cached
  };

  Agent agent = Agent::Sms;
  Rows read{};
  Rows written{};

  friend auto operator<=>(const Footprint&, const Footprint&) = default;
};

/// What one GPU's memory system shares with the rest of the machine. It is there before the GPU's timing model is, and
/// the runtime uses it only while that stands still.
struct Surroundings {
  /// A program that only copies must not fill the host's memory. So old a copy has long been evicted.
  static constexpr std::size_t kMostFootprints = 4096;

  void leave(const Footprint& footprint) {
    if (footprints.size() == kMostFootprints) footprints.pop_front();
    footprints.push_back(footprint);
  }

  int gpu = 0;
  PageMigrator* pages = nullptr;  ///< null if all memory is the GPU's own
  /// Oldest first. The L2 takes them in when a kernel next runs, so that those which no kernel meets cost nothing.
  std::deque<Footprint> footprints{};
  double copies_dram_share = 0;  ///< of every channel's bus, now
  Crossings accessed{};          ///< what its kernels have read and written elsewhere
};

}  // namespace warpsim
