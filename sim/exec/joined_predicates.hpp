#pragma once

#include <cstdint>

#include "exec/binder.hpp"
#include "exec/branchless.hpp"

namespace warpsim::exec {

/// How a comparison's result is joined with a predicate: .AND, .OR or .XOR.
class Join {
 public:
  explicit Join(Binder& in) : Join(in.require_one_of({"AND", "OR", "XOR"})) {}

  template <class Mask>
  Mask operator()(Mask result, Mask other) const {
    return (result & other & static_cast<Mask>(both_)) | ((result ^ other) & static_cast<Mask>(one_));
  }

 private:
  explicit Join(int choice) : both_(all_if<LaneMask>(choice != 2)), one_(all_if<LaneMask>(choice != 0)) {}

  LaneMask both_;
  LaneMask one_;
};

/// A destination for lanewise that joins each lane's result with a predicate. A second predicate can take the same from
/// the result's opposite. It works on whole masks, which costs less than a lane at a time.
struct JoinedPredicates {
  using Value = bool;
  using Chunk = Destination<bool>::Chunk;

  Join join;
  Destination<bool> result{};
  Destination<bool> opposite{};
  Source<bool> other{};
  LaneMask inversion = 0;  ///< all ones to take the opposite of each lane's result

  [[nodiscard]] bool is_uniform() const { return result.is_uniform() || opposite.is_uniform(); }

  void assign(Warp& warp, LaneMask lanes, LaneMask values) const {
    const LaneMask others = other.mask(warp);
    result.assign(warp, lanes, join(values ^ inversion, others));
    if (!opposite.is_discarded()) opposite.assign(warp, lanes, join(~values ^ inversion, others));
  }
  void set(Warp& warp, int lane, bool value) const { assign(warp, LaneMask{1} << lane, all_if<LaneMask>(value)); }
  void store(Warp& warp, int first, const Chunk& chunk, std::uint32_t mask) const {
    assign(warp, LaneMask{mask} << first, LaneMask{chunk.bits()} << first);
  }
};

}  // namespace warpsim::exec
