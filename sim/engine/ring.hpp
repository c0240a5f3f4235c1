#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "support/host_prefetch.hpp"

namespace warpsim {

/// First in, first out, for plain data. Unlike a deque it is small, and allocates only to grow.
template <class T>
class Ring {
 public:
  [[nodiscard]] bool empty() const { return first_ == end_; }
  [[nodiscard]] std::size_t size() const { return end_ - first_; }
  [[nodiscard]] const T& front() const { return items_[first_ & (capacity_ - 1)]; }

  void push_back(const T& item) {
    if (size() == capacity_) [[unlikely]]
      grow();
    items_[end_++ & (capacity_ - 1)] = item;
  }
  void pop_front() { ++first_; }
  void clear() { first_ = end_; }

  /// Asks the host for both ends.
  void host_prefetch() const {
    if (capacity_ == 0) return;
    host_prefetch_line(&front());
    host_prefetch_line(&items_[end_ & (capacity_ - 1)]);
  }

 private:
  [[gnu::noinline]] void grow() {
    std::vector<T> larger(std::max(8U, 2 * capacity_));
    for (std::uint32_t index = 0; index < capacity_; ++index)
      larger[index] = items_[(first_ + index) & (capacity_ - 1)];
    first_ = 0;
    end_ = std::exchange(capacity_, static_cast<std::uint32_t>(larger.size()));
    items_ = std::move(larger);
  }

  // The first two wrap round, and the third is a power of two.
  std::uint32_t first_ = 0;
  std::uint32_t end_ = 0;
  std::uint32_t capacity_ = 0;
  std::vector<T> items_;
};

}  // namespace warpsim
