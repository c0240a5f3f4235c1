#include "gpu/policies/lru.hpp"

namespace warpsim {

int LeastRecentlyUsed::way_by_last_use(int set, int older) const {
  const auto uses = std::span(last_uses_).subspan(static_cast<std::size_t>(set) * ways_, ways_);
  if (older == 0) return static_cast<int>(std::ranges::min_element(uses) - uses.begin());
  std::vector<std::int64_t> sorted(uses.begin(), uses.end());
  std::ranges::nth_element(sorted, sorted.begin() + older);
  return static_cast<int>(std::ranges::find(uses, sorted[older]) - uses.begin());
}

void register_lru(PolicyRegistry& registry) {
  registry.add<CacheReplacement, LeastRecentlyUsed>(
      {"lru",
       "Evicts the line that has gone unused for longest.",
       {{"candidates", "lines",
         "Evicts any one of this many oldest lines, as hardware that only approximates LRU does.", 1, 1, 1024}}});
}

}  // namespace warpsim
