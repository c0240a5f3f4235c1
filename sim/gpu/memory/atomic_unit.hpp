#pragma once

#include <deque>
#include <vector>

#include "config/memory_config.hpp"
#include "gpu/memory/packet.hpp"
#include "gpu/memory/recent_sectors.hpp"

namespace warpsim::memory {

/// Runs a slice's atomics in order of arrival, so one whose sectors are being fetched holds up all behind it. Only so
/// many can wait that repeat: that hit in a sector which one of the last few had too.
class AtomicUnit {
 public:
  explicit AtomicUnit(const L2Config& config);

  [[nodiscard]] bool is_full() const { return waiting_repeats_ == repeat_turns_.size(); }
  /// When the queue, which must not be full, next has a place.
  [[nodiscard]] Picoseconds room_at() const {
    return repeat_turns_[(oldest_turn_ + waiting_repeats_) % repeat_turns_.size()];
  }

  /// Runs an atomic, and returns true, unless it has to wait. The slice is busy until `free_at`. An atomic that has run
  /// has the time at which its last round starts.
  bool take(Packet& atomic, bool hits, Picoseconds& free_at);
  void note_data(const Packet& miss);
  /// Runs the oldest one that waits, if its data has come.
  Packet* run_next(Picoseconds now, Picoseconds& free_at);

 private:
  struct Waiting {
    Packet* atomic;
    bool repeats;
    bool has_data;
  };

  void run(Packet& atomic, bool repeats, Picoseconds& free_at);

  Picoseconds least_time_;
  Picoseconds sector_time_;
  Picoseconds double_sector_time_;
  Picoseconds repeated_float_time_;

  std::deque<Waiting> waiting_;
  std::size_t waiting_repeats_ = 0;
  /// A ring of when the latest repeats left the queue, one for each of its places.
  std::vector<Picoseconds> repeat_turns_;
  std::size_t oldest_turn_ = 0;
  RecentSectors<8> arrived_;
  RecentSectors<8> recent_;
  Picoseconds last_round_;
};

}  // namespace warpsim::memory
