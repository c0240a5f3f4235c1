#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "warpsim/units.hpp"

namespace warpsim {

/// Groups of operations that a warp waits for in order, as in "all but the two latest groups of copies".
class GroupSeries {
 public:
  using GroupId = std::uint32_t;  ///< they wrap round

  /// Adds an operation to the open group.
  GroupId join() {
    ++open_.pending;
    return first_ + static_cast<GroupId>(closed_.size());
  }

  void complete(GroupId id, Cycles at) {
    Group& group = id - first_ < closed_.size() ? closed_[id - first_] : open_;
    --group.pending;
    group.done = std::max(group.done, at);
  }

  [[gnu::noinline]] void close_group() {
    closed_.push_back(open_);
    open_ = {};
    // No wait can name more groups than this, so a program that never waits need not pile them up.
    constexpr std::size_t kMostAllowed = 256;
    if (closed_.size() > kMostAllowed && closed_.front().pending == 0) forget_first();
  }

  /// When all but the latest `allowed` closed groups are done; empty while that is not known.
  [[gnu::noinline]] std::optional<Cycles> done_except(std::size_t allowed) {
    while (closed_.size() > allowed) {
      if (closed_.front().pending > 0) return std::nullopt;
      forget_first();
    }
    return forgotten_done_;
  }

  /// Nothing is pending.
  void reset() {
    closed_.clear();
    open_ = {};
    forgotten_done_ = {};
  }

 private:
  struct Group {
    int pending = 0;
    Cycles done;
  };

  void forget_first() {
    forgotten_done_ = std::max(forgotten_done_, closed_.front().done);
    closed_.erase(closed_.begin());
    ++first_;
  }

  std::vector<Group> closed_;
  Group open_;
  GroupId first_ = 0;
  Cycles forgotten_done_;
};

}  // namespace warpsim
