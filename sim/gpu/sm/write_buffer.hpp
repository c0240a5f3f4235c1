#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "gpu/sm/coalescer.hpp"

namespace warpsim {

/// Holds an SM's latest stores while more keep coming, so that those to one line leave as one request. The oldest line
/// makes room for a new one, and all leave after a pause.
template <class Owner>
class WriteBuffer {
 public:
  struct Entry {
    LineAccess bytes;
    Cycles opened;
    Owner owner;
  };

  WriteBuffer(int lines, Cycles pause) : pause_(pause), lines_(lines, kNoLine), entries_(lines) {}

  [[nodiscard]] bool exists() const { return !entries_.empty(); }
  [[nodiscard]] bool is_full() const { return size_ == entries_.size(); }

  /// When the oldest line is to leave, unless another store comes first.
  [[nodiscard]] Cycles due() const {
    return size_ == 0 ? Cycles::never() : std::min(last_store_ + pause_, entries_[oldest_].opened + kLongestHold);
  }

  [[nodiscard]] Entry* find(LineAddress line) {
    if (size_ == 0) return nullptr;
    const auto found = std::ranges::find(lines_, line);
    return found == lines_.end() ? nullptr : &entries_[found - lines_.begin()];
  }

  /// A store keeps the buffer open for a pause after `end`.
  void note_store(Cycles end) { last_store_ = std::max(last_store_, end); }

  void add(const Entry& entry) {
    const std::size_t place = (oldest_ + size_++) % entries_.size();
    lines_[place] = entry.bytes.line;
    entries_[place] = entry;
  }

  /// Valid until the next `add`.
  const Entry& take_oldest() {
    const std::size_t place = oldest_;
    lines_[place] = kNoLine;
    if (++oldest_ == entries_.size()) oldest_ = 0;
    --size_;
    return entries_[place];
  }

 private:
  static constexpr LineAddress kNoLine{~std::uint64_t{0}};
  /// Or a warp that stores without end would keep another at its fence for ever.
  static constexpr Cycles kLongestHold{4096};

  Cycles pause_;
  Cycles last_store_;
  std::vector<LineAddress> lines_;  ///< of `entries_`, apart so that a search is short
  std::vector<Entry> entries_;      ///< a ring
  std::size_t oldest_ = 0;
  std::size_t size_ = 0;
};

}  // namespace warpsim
