#pragma once

#include <cstdint>

#include "exec/chunks.hpp"
#include "exec/operation.hpp"
#include "support/arithmetic.hpp"

// Operations in which each lane's result is a function of that lane's sources:
//
//   const auto d = in.destination<float>();
//   const auto [a, b] = in.sources<float, 2>();
//   return lanewise(d, [](float x, float y) { return x * y; }, a, b);
//
// The same binding serves an opcode's uniform twin, which runs once.
namespace warpsim::exec {

/// Calls `function` for the executed lanes, one at a time. For what is rare, or too branchy to vectorise.
template <class Result, class Function, class... Sources>
Operation each_lane(Result result, Function function, Sources... sources) {
  return Operation::of([=, once = result.is_uniform()](Warp& warp) {
    for (const int lane : SetBits(warp.executed)) {
      result.set(warp, lane, function(sources.at(warp, lane)...));
      if (once) break;
    }
  });
}

template <class Result, class Function, class... Chunks>
void compute_chunk(Warp& warp, int first, std::uint32_t mask, const Result& result, Function function,
                   const Chunks&... chunks) {
  typename Result::Chunk values;
  for (int lane = 0; lane < kChunkLanes; ++lane) values.set(lane, function(chunks[lane]...));
  result.store(warp, first, values, mask);
}

/// Runs `function` on the host's vector units. It is called for idle lanes too, so it must be safe for any values.
template <class Result, class Function, class... Sources>
Operation lanewise(Result result, Function function, Sources... sources) {
  if (result.is_uniform() || !host_has_vector_units()) return each_lane(result, function, sources...);
  return Operation::chunkwise([=](Warp& warp, int first) {
    compute_chunk(warp, first, static_cast<std::uint32_t>(warp.executed >> first), result, function,
                  typename Sources::Chunk(sources, warp, first)...);
  });
}

/// For a costly function, whose operand is often the same in all lanes, as a divisor or a row's sum is.
template <class Function>
Operation lanewise_or_once(Destination<std::uint32_t> result, Function function, Source<std::uint32_t> source) {
  if (result.is_uniform() || !host_has_vector_units()) return each_lane(result, function, source);
  return Operation::chunkwise([=](Warp& warp, int first) {
    const auto mask = static_cast<std::uint32_t>(warp.executed >> first);
    const Source<std::uint32_t>::Chunk values(source, warp, first);
    std::uint32_t differences = 0;
    for (int lane = 0; lane < kChunkLanes; ++lane) differences |= values[lane] ^ values[0];
    if (differences == 0) return broadcast(warp, result.low, first, mask, function(values[0]));
    compute_chunk(warp, first, mask, result, function, values);
  });
}

}  // namespace warpsim::exec
