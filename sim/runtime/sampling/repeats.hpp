#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <optional>
#include <vector>

#include "gpu/launch_statistics.hpp"
#include "runtime/sampling/access_watch.hpp"
#include "runtime/sampling/cache_history.hpp"

namespace warpsim {

/// What is known of a launch's work, wherever its buffers lie.
struct LaunchIdentity {
  /// Of its kernel, shape and attributes, and of all that its first and last blocks issue.
  std::uint64_t outline = 0;
  std::optional<std::uint64_t> digest{};  ///< of all that every block issues, if it has been rehearsed
  std::vector<AccessExtent> extents{};
};

/// Where a launch's extents lie, in the order in which they leave the L2 most as the launch would.
std::vector<Footprint> footprints_of(std::vector<AccessExtent> extents, const Pointers& pointers);

/// Finds the launches of one GPU that do the same work as earlier ones, perhaps in other buffers, and find the L2 as
/// those did. Most of them need not be timed.
class Repeats {
 public:
  /// Launches that have done the same work, in the same state of the L2.
  struct Series {
    LaunchIdentity identity;
    std::vector<std::byte> parameters;  ///< with no pointers
    Steering steering;                  ///< of the code that they executed
    std::vector<double> warmth;         ///< of each extent
    double dirty_share = 0;
    LaunchStatistics latest{};
    std::vector<double> cycles{};  ///< of the last few that were timed
    int gap = 0;                   ///< between timed launches
    int skips_left = 0;
  };

  /// `history` must outlive this, and hear of a launch only after this has.
  Repeats(const CacheHistory& history, Picoseconds dram_refresh) : history_(history), dram_refresh_(dram_refresh) {}

  /// Of the latest launch of this outline, if there has been one.
  [[nodiscard]] std::optional<std::int64_t> instructions_of(const LaunchIdentity& identity) const;
  /// Null if the launch is not shown to belong to any.
  [[nodiscard]] Series* find(const LaunchIdentity& identity, const Pointers& pointers);
  /// Whether a digest of the whole launch is worth making, as its arguments cannot show it to be like the others of
  /// its outline. That is so ever more rarely while no digest comes twice.
  bool wants_digest(const LaunchIdentity& identity, const Pointers& pointers);

  /// For a series with `skips_left`. Returns the figures that stand for the launch.
  LaunchStatistics skip(Series& series, bool has_waived_data) const;
  /// Returns the series that it has joined.
  const Series& note_timed(const LaunchIdentity& identity, const Pointers& pointers, const Program& program,
                           const LaunchStatistics& statistics);

 private:
  struct Family {
    std::list<Series> series;  ///< the latest first
    unsigned vain_digests = 0;
    std::int64_t last_use = 0;
  };

  [[nodiscard]] std::vector<double> warmth_of(const std::vector<AccessExtent>& extents, const Pointers& pointers) const;
  [[nodiscard]] bool finds_l2_alike(const Series& series, const Pointers& pointers) const;
  void forget_oldest();

  const CacheHistory& history_;
  Picoseconds dram_refresh_;
  std::map<std::uint64_t, Family> families_;  ///< by outline
  std::int64_t uses_ = 0;
  std::size_t kept_instructions_ = 0;  ///< whose counters the series hold
};

}  // namespace warpsim
