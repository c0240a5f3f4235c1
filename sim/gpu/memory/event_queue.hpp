#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "gpu/memory/packet.hpp"
#include "support/arithmetic.hpp"
#include "support/host_prefetch.hpp"

namespace warpsim::memory {

/// Packets waiting for their time: a timing wheel. It orders them by tick, about a nanosecond, and within a tick as
/// they were posted, so that nothing is ever sorted. Packets keep their exact times.
class EventQueue {
 public:
  static constexpr int kTickBits = 10;
  static constexpr Picoseconds kTick{1 << kTickBits};

  static constexpr Picoseconds start_of_tick(Picoseconds time) { return kTick * tick_of(time); }

  void post(Packet& packet, Step step, Picoseconds time) {
    packet.step = step;
    packet.time = time;
    add(&packet, time);
  }

  /// For a packet that knows its step and time already. It is not touched.
  void add(Packet* packet, Picoseconds time) {
    const Tick tick = std::max(tick_of(time), now_);
    if (tick - now_ < kTicks) {
      put_on_wheel(packet, tick);
    } else {
      keep_distant(packet, tick);
    }
  }

  /// No packet is due before this; `never()` when there is none.
  [[nodiscard]] Picoseconds next_time() const {
    const Tick tick = first_tick_from(now_);
    return tick == kNoTick ? Picoseconds::never() : kTick * tick;
  }

  /// Nothing is or will be due before `time`.
  void skip_to(Picoseconds time) { move_to(std::max(now_, tick_of(time))); }

  /// Asks the host for the wheel as far as `until`, and for the entries.
  void host_prefetch(Picoseconds until) const {
    constexpr Tick kSlotsInLine = kHostLineBytes / sizeof(Slot);
    constexpr std::size_t kMostEntries = 2048;
    const Tick end = std::min(tick_of(until), now_ + kTicks / 4);
    for (Tick tick = now_; tick < end + kSlotsInLine; tick += kSlotsInLine) host_prefetch_line(&wheel_[slot_of(tick)]);
    host_prefetch_items(entries_, kMostEntries);
    host_prefetch_end(entries_, kFewEntries);
    host_prefetch_object(used_);
  }

  using Preview = std::array<const Packet*, 1024>;
  /// Asks the host for the first packets that are due by `until`, and lists them so that it can be asked for more.
  std::span<const Packet*> preview(Picoseconds until, Preview& room) const {
    const Tick end = std::min(tick_of(until), now_ + kTicks / 2);
    std::size_t count = 0;
    for (Tick tick = first_tick_from(now_); tick < end; tick = first_tick_from(tick + 1)) {
      for (EntryId id = wheel_[slot_of(tick)].first; id != kNoEntry; id = entries_[id].next) {
        if (count == room.size()) return room;
        host_prefetch_line(room[count++] = entries_[id].packet);
      }
    }
    return std::span(room).first(count);
  }
  void preview(Picoseconds until) const {
    Preview room;
    preview(until, room);
  }

  /// Hands over the packets of every tick that ends by `until`, those that `handle` posts among them.
  template <class Handle>
  void run(Picoseconds until, Handle handle) {
    const Tick end = tick_of(until);
    for (Tick tick = first_tick_from(now_); tick < end; tick = first_tick_from(now_)) {
      move_to(tick);
      const unsigned slot = slot_of(tick);
      for (EntryId id = wheel_[slot].first; id != kNoEntry; id = wheel_[slot].first) {
        Entry& entry = entries_[id];
        wheel_[slot].first = entry.next;
        entry.next = free_;
        free_ = id;
        --entries_in_use_;
        handle(*entry.packet);
      }
      std::uint64_t& word = used_[slot / 64];
      word &= ~bit(static_cast<int>(slot % 64));
      if (word == 0) used_words_ &= ~bit(static_cast<int>(slot / 64));
    }
    skip_to(until);
    if (entries_.size() > 2 * entries_in_use_ + kFewEntries) pack_entries();
  }

 private:
  using Tick = std::int64_t;
  using EntryId = std::uint32_t;
  static constexpr Tick kTicks = Tick{64} * 64;
  static constexpr Tick kNoTick = Picoseconds::never().count();
  static constexpr std::size_t kFewEntries = 32;
  static constexpr EntryId kNoEntry = ~EntryId{0};

  struct Entry {
    Packet* packet = nullptr;
    EntryId next = kNoEntry;
  };

  struct Slot {
    EntryId first = kNoEntry;
    EntryId last = kNoEntry;
  };

  static constexpr Tick tick_of(Picoseconds time) { return time.count() >> kTickBits; }
  static constexpr unsigned slot_of(Tick tick) { return static_cast<unsigned>(tick & (kTicks - 1)); }

  void put_on_wheel(Packet* packet, Tick tick) {
    EntryId id = free_;
    if (id == kNoEntry) {
      id = static_cast<EntryId>(entries_.size());
      entries_.push_back({packet, kNoEntry});
    } else {
      free_ = std::exchange(entries_[id], {packet, kNoEntry}).next;
    }
    ++entries_in_use_;
    const unsigned index = slot_of(tick);
    Slot& slot = wheel_[index];
    (slot.first == kNoEntry ? slot.first : entries_[slot.last].next) = id;
    slot.last = id;
    used_[index / 64] |= bit(static_cast<int>(index % 64));
    used_words_ |= bit(static_cast<int>(index / 64));
  }

  /// From a tick after `now_`, the search may go round the wheel, and then gives a tick that is a whole turn late.
  [[nodiscard]] Tick first_tick_from(Tick from) const {
    if (used_words_ == 0) return distant_.empty() ? kNoTick : distant_.begin()->first;
    const auto slot = static_cast<int>(slot_of(from));
    if (const std::uint64_t rest = used_[slot / 64] >> (slot % 64); rest != 0) return from + std::countr_zero(rest);
    const int following = slot / 64 + 1;
    const int word = following + std::countr_zero(std::rotr(used_words_, following));
    return from - slot + Tick{word} * 64 + std::countr_zero(used_[word % 64]);
  }

  void move_to(Tick tick) {
    now_ = tick;
    if (!distant_.empty()) [[unlikely]]
      take_in_distant();
  }
  [[gnu::noinline]] void keep_distant(Packet* packet, Tick tick) { distant_.emplace(tick, packet); }
  [[gnu::noinline]] void take_in_distant() {
    for (; !distant_.empty() && distant_.begin()->first - now_ < kTicks; distant_.erase(distant_.begin())) {
      put_on_wheel(distant_.begin()->second, distant_.begin()->first);
    }
  }

  /// After a burst the entries that are left lie far apart, each in a line of the host's cache.
  [[gnu::noinline]] void pack_entries() {
    spare_entries_.clear();
    for (const int word : SetBits(used_words_)) {
      for (const int place : SetBits(used_[word])) {
        Slot& slot = wheel_[word * 64 + place];
        EntryId id = std::exchange(slot.first, static_cast<EntryId>(spare_entries_.size()));
        for (; id != kNoEntry; id = entries_[id].next) {
          slot.last = static_cast<EntryId>(spare_entries_.size());
          spare_entries_.push_back({entries_[id].packet, slot.last + 1});
        }
        spare_entries_.back().next = kNoEntry;
      }
    }
    entries_.assign(spare_entries_.begin(), spare_entries_.end());
    free_ = kNoEntry;
  }

  Tick now_ = 0;
  EntryId free_ = kNoEntry;
  std::size_t entries_in_use_ = 0;
  std::uint64_t used_words_ = 0;
  std::vector<Entry> entries_;
  std::vector<Entry> spare_entries_;
  std::vector<Slot> wheel_ = std::vector<Slot>(kTicks);
  std::multimap<Tick, Packet*> distant_;  ///< beyond one turn of the wheel
  std::array<std::uint64_t, kTicks / 64> used_{};
};

}  // namespace warpsim::memory
