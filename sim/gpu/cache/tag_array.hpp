#pragma once

#include <bit>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "gpu/cache/divider.hpp"
#include "gpu/cache/scramble.hpp"
#include "support/host_prefetch.hpp"
#include "warpsim/cache_policies.hpp"
#include "warpsim/policy.hpp"

namespace warpsim {

/// Which lines a set-associative cache holds. A cache keeps what else it knows of a line in arrays indexed by Slot.
class TagArray {
 public:
  using Slot = int;
  static constexpr Slot kAbsent = -1;

  struct Insertion {
    Slot slot = 0;
    std::optional<LineAddress> evicted;
  };

  TagArray(CacheShape shape, std::unique_ptr<CacheReplacement> replacement);

  [[nodiscard]] CacheShape shape() const { return shape_; }
  [[nodiscard]] int slots() const { return shape_.sets * shape_.ways; }

  /// Spreads lines over the sets by a hash, so that strides do not collide. Consecutive lines fill the sets evenly.
  [[nodiscard]] int hashed_set(LineAddress line) const {
    const auto [lap, position] = sets_.divide(line_number(line));
    return rotate_by_hash(lap, position, shape_.sets);
  }

  [[nodiscard]] Slot find(int set, LineAddress line) const {
    const std::uint64_t wanted = fingerprint(line) * kEveryByte;
    for (int word = 0; word < words_per_set_; ++word) {
      std::uint64_t matches = zero_bytes(fingerprints_[set * words_per_set_ + word] ^ wanted);
      for (; matches != 0; matches &= matches - 1) {
        const Slot slot = set * shape_.ways + word * kWaysPerWord + std::countr_zero(matches) / 8;
        if (lines_[slot] == line) return slot;
      }
    }
    return kAbsent;
  }

  /// Tells the replacement policy of a hit.
  void touch(int set, Slot slot, const CacheAccess& access) {
    replacement_->on_hit(set, slot - set * shape_.ways, access);
  }
  /// Gives the access's line, which is absent, a slot: none of `kept_ways`, which are not all.
  Insertion insert(int set, const CacheAccess& access, std::uint64_t kept_ways = 0);
  /// Likewise, in place of the line in a way that is in use.
  Insertion replace(int set, int way, const CacheAccess& access);
  [[nodiscard]] bool is_full(int set) const { return ways_in_use(set) == shape_.ways; }
  [[nodiscard]] bool holds(Slot slot, LineAddress line) const { return lines_[slot] == line; }
  /// The line in a slot that is in use.
  [[nodiscard]] LineAddress line_in(Slot slot) const { return lines_[slot]; }
  /// By slot. An empty one has a line beyond all addresses.
  [[nodiscard]] std::span<const LineAddress> lines() const { return lines_; }
  void clear();

  /// Asks the host to bring a set into its own caches, ahead of a `find`.
  void host_prefetch(int set) const {
    host_prefetch_line(&fingerprints_[static_cast<std::size_t>(set) * words_per_set_]);
    host_prefetch_bytes(&lines_[static_cast<std::size_t>(set) * shape_.ways], shape_.ways * sizeof(LineAddress));
    replacement_->prefetch_state(set);
  }
  void host_prefetch_slot(Slot slot) const { host_prefetch_line(&lines_[slot]); }

 private:
  static constexpr LineAddress kNoLine{~std::uint64_t{0}};
  static constexpr int kWaysPerWord = 8;
  static constexpr std::uint64_t kEveryByte = 0x0101010101010101;

  /// One byte, never zero.
  static std::uint64_t fingerprint(LineAddress line) { return (scramble(line_number(line)) >> 57) | 0x80; }

  /// The top bit of each byte that is zero.
  static std::uint64_t zero_bytes(std::uint64_t word) {
    constexpr std::uint64_t kLowBits = 0x7F * kEveryByte;
    return ~(((word & kLowBits) + kLowBits) | word | kLowBits);
  }

  [[nodiscard]] int ways_in_use(int set) const;

  CacheShape shape_;
  Divider sets_;
  int words_per_set_;
  /// A byte a way, zero while it is empty, so that `find` compares eight ways at once. Ways fill in order.
  std::vector<std::uint64_t> fingerprints_;
  std::vector<LineAddress> lines_;
  std::unique_ptr<CacheReplacement> replacement_;
};

}  // namespace warpsim
