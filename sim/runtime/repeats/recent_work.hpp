#pragma once

#include <cstdint>
#include <list>
#include <optional>
#include <unordered_map>

#include "warpsim/units.hpp"

namespace warpsim {

/// A GPU's latest launches and transfers, each once, in order of recency. What has come between two runs of a launch
/// decides what it finds in the caches.
class RecentWork {
 public:
  using Id = std::uint64_t;

  explicit RecentWork(Bytes l2_size) : l2_size_(l2_size) {}

  /// Makes it the latest. Returns a number that is the same whenever the same has come since its last run, or nothing
  /// if it is new.
  std::optional<std::uint64_t> note(Id id);
  /// All that the latest run of it touched.
  void set_footprint(Id id, Bytes size);
  /// So large a launch finds little in the L2 whatever came before it, so only the amount of that counts.
  [[nodiscard]] bool fills_l2(Id id) const { return exceeds_l2(id, 1); }
  /// And this one finds next to nothing, so it does not matter which buffers it has.
  [[nodiscard]] bool dwarfs_l2(Id id) const { return exceeds_l2(id, 4); }
  void rename(Id id, Id other);

 private:
  struct Entry {
    Id id = 0;
    Bytes footprint{};
  };

  [[nodiscard]] bool exceeds_l2(Id id, std::int64_t times) const;

  Bytes l2_size_;
  std::list<Entry> entries_;  ///< the latest first
  std::unordered_map<Id, std::list<Entry>::iterator> places_;
};

}  // namespace warpsim
