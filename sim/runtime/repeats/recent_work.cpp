#include "runtime/repeats/recent_work.hpp"

#include <algorithm>

#include "gpu/cache/scramble.hpp"

namespace warpsim {

std::optional<std::uint64_t> RecentWork::note(Id id) {
  constexpr std::size_t kMostEntries = 4096;
  constexpr std::int64_t kPartsOfL2 = 4;
  const auto known = places_.find(id);
  if (known == places_.end()) {
    places_[id] = entries_.insert(entries_.begin(), {id});
    if (entries_.size() > kMostEntries) {
      places_.erase(entries_.back().id);
      entries_.pop_back();
    }
    return std::nullopt;
  }
  std::uint64_t between = 0;
  Bytes touched;
  for (auto later = entries_.begin(); later != known->second; ++later) {
    between = scramble(between ^ later->id);
    touched += later->footprint;
  }
  entries_.splice(entries_.begin(), entries_, known->second);
  return fills_l2(id) ? std::min(touched * kPartsOfL2 / l2_size_, kPartsOfL2) : between;
}

void RecentWork::set_footprint(Id id, Bytes size) {
  if (const auto known = places_.find(id); known != places_.end()) known->second->footprint = size;
}

void RecentWork::rename(Id id, Id other) {
  if (places_.contains(other) || !places_.contains(id)) return;
  const auto entry = places_.extract(id).mapped();
  entry->id = other;
  places_.emplace(other, entry);
}

bool RecentWork::exceeds_l2(Id id, std::int64_t times) const {
  const auto known = places_.find(id);
  return l2_size_ > Bytes(0) && known != places_.end() && known->second->footprint >= l2_size_ * times;
}

}  // namespace warpsim
