#pragma once

#include <cstdint>
#include <deque>

#include "gpu/memory/surroundings.hpp"
#include "warpsim/units.hpp"

namespace warpsim {

/// The ranges of memory that have lately passed through the L2, whether simulated or not. It tells whether two launches
/// find the L2 alike, and is far too coarse to time either.
class CacheHistory {
 public:
  explicit CacheHistory(Bytes l2_size) : l2_size_(l2_size.real()) {}

  void note(const Footprint& footprint);

  /// From 0, if none of it can be in the L2, to 1, if all of it was used just now.
  [[nodiscard]] double warmth_of(const Rows& rows) const;
  /// Of the L2: what the next launch may have to write back.
  [[nodiscard]] double dirty_share() const;

 private:
  struct Use {
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
    double density = 1;
    bool is_written = false;
    double weight = 1;  ///< a copy engine's lines are kept less well

    [[nodiscard]] double bytes() const { return static_cast<double>(end - begin) * density; }
  };

  void add(const Rows& rows, bool is_written, double weight);
  /// Of a line after which so many other bytes have come.
  [[nodiscard]] double survival(double later_bytes) const;

  double l2_size_;
  std::deque<Use> uses_;  ///< the latest first; no two overlap
};

}  // namespace warpsim
