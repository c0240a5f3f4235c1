#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "gpu/sm/coalescer.hpp"
#include "support/arithmetic.hpp"
#include "support/host_prefetch.hpp"
#include "support/host_vectors.hpp"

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

  WriteBuffer(int lines, Cycles pause) : pause_(pause), keys_(lines + kWordsComparedAtOnce, kNoKey), entries_(lines) {}

  [[nodiscard]] bool exists() const { return !entries_.empty(); }
  [[nodiscard]] bool is_full() const { return size_ == entries_.size(); }

  /// When the oldest line is to leave, unless another store comes first.
  [[nodiscard]] Cycles due() const {
    return size_ == 0 ? Cycles::never() : std::min(last_store_ + pause_, entries_[oldest_].opened + kLongestHold);
  }

  [[nodiscard]] Entry* find(LineAddress line) {
    if (size_ == 0) return nullptr;
    const auto places = static_cast<int>(entries_.size());
    for (int first = 0; first < places; first += 64) {
      for (const int match : SetBits(matching_words(&keys_[first], std::min(64, places - first), key_of(line)))) {
        if (entries_[first + match].bytes.line == line) return &entries_[first + match];
      }
    }
    return nullptr;
  }

  /// A store keeps the buffer open for a pause after `end`.
  void note_store(Cycles end) { last_store_ = std::max(last_store_, end); }

  void add(const Entry& entry) {
    const std::size_t place = next_place();
    ++size_;
    keys_[place] = key_of(entry.bytes.line);
    entries_[place] = entry;
  }

  /// Valid until the next `add`.
  const Entry& take_oldest() {
    const std::size_t place = oldest_;
    keys_[place] = kNoKey;
    if (++oldest_ == entries_.size()) oldest_ = 0;
    --size_;
    return entries_[place];
  }

  void host_prefetch() const {
    if (!exists()) return;
    host_prefetch_items(keys_);
    host_prefetch_items(std::span(entries_).subspan(oldest_), 4);
    host_prefetch_items(std::span(entries_).subspan(next_place()), 4);
  }

 private:
  static constexpr std::uint32_t kNoKey = 0;
  /// Or a warp that stores without end would keep another at its fence for ever.
  static constexpr Cycles kLongestHold{4096};

  static std::uint32_t key_of(LineAddress line) { return static_cast<std::uint32_t>(line_number(line)) << 1U | 1U; }
  [[nodiscard]] std::size_t next_place() const {
    return oldest_ + size_ < entries_.size() ? oldest_ + size_ : oldest_ + size_ - entries_.size();
  }

  Cycles pause_;
  Cycles last_store_;
  std::vector<std::uint32_t> keys_;  ///< of `entries_`, apart so that a search is short
  std::vector<Entry> entries_;       ///< a ring
  std::size_t oldest_ = 0;
  std::size_t size_ = 0;
};

}  // namespace warpsim
