#pragma once

#include <deque>
#include <vector>

#include "config/memory_config.hpp"
#include "gpu/memory/packet.hpp"
#include "gpu/memory/recent_sectors.hpp"

namespace warpsim::memory {

/// Runs a slice's atomics in order of arrival, so one whose sectors are being fetched holds up all behind it. Misses
/// wait with their fetches, and hits in a queue of their own.
class AtomicUnit {
 public:
  explicit AtomicUnit(const L2Config& config);

  [[nodiscard]] bool is_full() const { return waiting_hits_ == hit_turns_.size(); }
  /// When the queue, which must not be full, next has a place.
  [[nodiscard]] Picoseconds room_at() const { return hit_turns_[(oldest_turn_ + waiting_hits_) % hit_turns_.size()]; }

  /// Runs an atomic, and returns true, unless it has to wait. The slice is busy until `free_at`. An atomic that has run
  /// has the time at which its last round starts.
  bool take(Packet& atomic, bool hits, Picoseconds& free_at);
  void note_data(const Packet& miss);
  /// Runs the oldest one that waits, if its data has come.
  Packet* run_next(Picoseconds now, Picoseconds& free_at);

 private:
  struct Waiting {
    Packet* atomic;
    bool hits;
    bool has_data;
  };

  void run(Packet& atomic, bool hits, Picoseconds& free_at);

  Picoseconds least_time_;
  Picoseconds sector_time_;
  Picoseconds double_sector_time_;
  Picoseconds repeated_float_time_;

  std::deque<Waiting> waiting_;
  std::size_t waiting_hits_ = 0;
  std::vector<Picoseconds> hit_turns_;  ///< a ring of when the latest hits left the queue, one for each of its places
  std::size_t oldest_turn_ = 0;
  RecentSectors<8> recent_;
  Picoseconds last_round_;
};

}  // namespace warpsim::memory
