#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "support/host_prefetch.hpp"

namespace warpsim {

/// Short-lived objects named by index, recycled without allocation. References last until the next `add`.
template <class T>
class Pool {
 public:
  using Id = std::uint32_t;
  static constexpr Id kNone = ~Id{0};

  Id add(const T& item) {
    if (free_.empty()) {
      items_.push_back(item);
      return static_cast<Id>(items_.size() - 1);
    }
    const Id id = free_.back();
    free_.pop_back();
    if (free_.size() >= kLookAhead) host_prefetch_object(items_[free_[free_.size() - kLookAhead]]);
    items_[id] = item;
    return id;
  }

  void remove(Id id) { free_.push_back(id); }
  T& operator[](Id id) { return items_[id]; }
  const T& operator[](Id id) const { return items_[id]; }

  void host_prefetch_free_list() const {
    if (!free_.empty()) host_prefetch_line(&free_.back());
    host_prefetch_end(free_, 32);
  }
  /// Once that has come.
  void host_prefetch_free_items() const {
    for (const Id id : std::span(free_).last(std::min(free_.size(), kLookAhead))) host_prefetch_object(items_[id]);
  }

 private:
  static constexpr std::size_t kLookAhead = 4;

  std::vector<T> items_;
  std::vector<Id> free_;
};

}  // namespace warpsim
