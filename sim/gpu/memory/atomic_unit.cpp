#include "gpu/memory/atomic_unit.hpp"

#include <algorithm>
#include <cmath>

#include "gpu/memory/link.hpp"
#include "gpu/memory/sectors.hpp"

namespace warpsim::memory {

AtomicUnit::AtomicUnit(const L2Config& config)
    : least_time_(time_of_cycles(config.atomics.cycles, config.clock)),
      sector_time_(time_of_cycles(config.atomics.sector_cycles, config.clock)),
      double_sector_time_(time_of_cycles(config.atomics.double_sector_cycles, config.clock)),
      repeated_float_time_(time_of_cycles(config.atomics.repeated_float_cycles, config.clock)),
      repeat_turns_(config.atomics.queue_depth) {}

bool AtomicUnit::take(Packet& atomic, bool hits, Picoseconds& free_at) {
  const bool repeats = hits && arrived_.share_like(atomic) > 0;
  arrived_.add(atomic);
  if (hits && waiting_.empty()) {
    run(atomic, repeats, free_at);
    return true;
  }
  waiting_.push_back({&atomic, repeats, hits});
  waiting_repeats_ += repeats ? 1 : 0;
  return false;
}

void AtomicUnit::note_data(const Packet& miss) {
  std::ranges::find(waiting_, &miss, &Waiting::atomic)->has_data = true;
}

Packet* AtomicUnit::run_next(Picoseconds now, Picoseconds& free_at) {
  if (waiting_.empty() || !waiting_.front().has_data) return nullptr;
  const Waiting next = waiting_.front();
  waiting_.pop_front();
  waiting_repeats_ -= next.repeats ? 1 : 0;
  next.atomic->time = std::max(next.atomic->time, now);
  run(*next.atomic, next.repeats, free_at);
  return next.atomic;
}

// A floating-point sum has to be finished before the next one adds to it.
[[gnu::noinline]] void AtomicUnit::run(Packet& atomic, bool repeats, Picoseconds& free_at) {
  const AtomicType type = atomic.hints.atomic_type;
  const Picoseconds repeat = type == AtomicType::Integer ? least_time_ : std::max(least_time_, repeated_float_time_);
  const Picoseconds sector_time = type == AtomicType::Double ? double_sector_time_ : sector_time_;
  const int sectors = count_sectors(atomic.sectors);
  const int partial = count_sectors(atomic.partial_sectors);
  const Picoseconds first_round = std::max(least_time_, least_time_ * partial + sector_time * (sectors - partial));

  // Where requests queue, their rounds interleave, so a round waits only if one of the two before it had its sector.
  const double share = (free_at > atomic.time ? recent_.share_like(atomic) : 1) / sectors;
  const Picoseconds unhindered = partial == 0 ? sector_time : sector_time_;
  const double hindrance = std::max(Picoseconds(0), repeat - unhindered).real() * (share + (1 - share) * share / 2);
  const Picoseconds later_rounds = (unhindered + Picoseconds(std::llround(hindrance))) * (atomic.atomic_rounds - 1);

  const Picoseconds ready = recent_.last_is_like(atomic) ? std::max(atomic.time, last_round_ + repeat) : atomic.time;
  const Picoseconds start = std::max(free_at, ready);
  free_at = start + first_round + later_rounds;
  recent_.add(atomic);
  last_round_ = start + later_rounds;
  atomic.time = last_round_;
  if (!repeats) return;
  repeat_turns_[oldest_turn_] = start;
  oldest_turn_ = (oldest_turn_ + 1) % repeat_turns_.size();
}

}  // namespace warpsim::memory
