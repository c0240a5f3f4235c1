#pragma once

#include <cstdint>

#include "exec/branchless.hpp"
#include "exec/operands.hpp"

namespace warpsim::exec {

/// Calls `body(first lane, mask)` for each chunk of 32 lanes that holds any of `lanes`.
template <class Body>
void for_each_chunk(LaneMask lanes, Body body) {
  for (int first = 0; lanes != 0; lanes >>= kChunkLanes, first += kChunkLanes) {
    if (const auto mask = static_cast<std::uint32_t>(lanes); mask != 0) body(first, mask);
  }
}

/// All ones if the lane is in `mask`: a condition that vector code can use.
inline std::uint32_t if_in(std::uint32_t mask, int lane) { return all_if((mask & kLaneBits[lane]) != 0); }

/// Gives the lanes in `mask` of one chunk, or a uniform register, the same value.
inline void broadcast(Warp& warp, const Word& to, int first, std::uint32_t mask, std::uint32_t value) {
  if (to.place != Word::Place::Register) return to.set(warp, first, value);
  alignas(32) ChunkWords words;
  words.fill(value);
  to.store(warp, first, words, mask);
}

/// The same for all the executed lanes.
inline void broadcast(Warp& warp, const Word& to, std::uint32_t value) {
  if (to.place != Word::Place::Register) return to.set(warp, 0, value);
  if (warp.executed == ~0U) return broadcast(warp, to, 0, ~0U, value);
  for_each_chunk(warp.executed, [&](int first, std::uint32_t mask) { broadcast(warp, to, first, mask, value); });
}

}  // namespace warpsim::exec
