#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

#include "gpu/cache/divider.hpp"
#include "gpu/cache/scramble.hpp"
#include "warpsim/memory_policies.hpp"
#include "warpsim/policy.hpp"

namespace warpsim {

/// A run of as many stripes as there are targets takes each rotation once, in a shuffled order. So the rows of a matrix
/// spread evenly, as they do under a card's exclusive ors of address bits, and not just at random.
class HashedStripes final : public AddressHash {
 public:
  HashedStripes(const AddressHashShape& shape, const PolicyContext& /*context*/)
      : targets_(shape.targets), rotations_(shape.targets) {
    std::iota(rotations_.begin(), rotations_.end(), 0);
    std::ranges::sort(rotations_, {}, [](int rotation) { return scramble(rotation); });
  }

  [[nodiscard]] int target(std::uint64_t stripe, int position) const override {
    const auto [run, place] = targets_.divide(stripe);
    const int moved = position + rotations_[rotate_by_hash(run, place, targets_.divisor())];
    return moved >= targets_.divisor() ? moved - targets_.divisor() : moved;
  }

 private:
  Divider targets_;
  std::vector<int> rotations_;
};

}  // namespace warpsim
