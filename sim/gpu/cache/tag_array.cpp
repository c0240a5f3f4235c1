#include "gpu/cache/tag_array.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "support/arithmetic.hpp"
#include "warpsim/errors.hpp"

namespace warpsim {

TagArray::TagArray(CacheShape shape, std::unique_ptr<CacheReplacement> replacement)
    : shape_(shape),
      sets_(shape.sets),
      words_per_set_(ceil_div(shape.ways, kWaysPerWord)),
      fingerprints_(static_cast<std::size_t>(shape.sets) * words_per_set_),
      lines_(slots(), kNoLine),
      replacement_(std::move(replacement)) {}

TagArray::Insertion TagArray::insert(int set, const CacheAccess& access, std::uint64_t kept_ways) {
  if (const int way = ways_in_use(set); way < shape_.ways) return replace(set, way, access);
  for (int tries = 0; tries < shape_.ways; ++tries) {
    const int way = replacement_->victim(set, access);
    if (way < 0 || way >= shape_.ways) {
      throw InputError(fmt::format("a cache replacement policy chose way {} of a set of {}", way, shape_.ways));
    }
    if ((kept_ways & bit(way)) == 0) return replace(set, way, access);
    // To the policy, a kept line has just been used.
    replacement_->on_hit(set, way, {lines_[set * shape_.ways + way]});
  }
  return replace(set, std::countr_one(kept_ways), access);
}

TagArray::Insertion TagArray::replace(int set, int way, const CacheAccess& access) {
  Insertion insertion{set * shape_.ways + way, std::nullopt};
  if (lines_[insertion.slot] != kNoLine) insertion.evicted = lines_[insertion.slot];
  lines_[insertion.slot] = access.line;

  std::uint64_t& word = fingerprints_[set * words_per_set_ + way / kWaysPerWord];
  const int shift = way % kWaysPerWord * 8;
  word = (word & ~(std::uint64_t{0xFF} << shift)) | fingerprint(access.line) << shift;
  replacement_->on_insert(set, way, access);
  return insertion;
}

void TagArray::clear() {
  std::ranges::fill(fingerprints_, 0);
  std::ranges::fill(lines_, kNoLine);
}

int TagArray::ways_in_use(int set) const {
  int word = words_per_set_ - 1;
  while (word > 0 && fingerprints_[set * words_per_set_ + word] == 0) --word;
  return (word + 1) * kWaysPerWord - std::countl_zero(fingerprints_[set * words_per_set_ + word]) / 8;
}

}  // namespace warpsim
