#pragma once

#include <array>
#include <cstring>

#include "exec/binder.hpp"
#include "exec/memory/global_view.hpp"
#include "exec/tma/tensor_map.hpp"

// What atomics and reductions compute.
namespace warpsim::exec {

enum class AtomicKind : std::uint8_t { Add, Min, Max, And, Or, Xor, Increment, Decrement };

/// Replaces each of `Count` elements with `Combine(old, operand)`, and returns the old ones.
template <class T, T (*Combine)(T, T), std::size_t Count = 1>
void combine_update(std::byte* place, LaneData& data) {
  std::array<T, Count> old{};
  std::array<T, Count> updated{};
  std::memcpy(old.data(), place, sizeof old);
  std::memcpy(updated.data(), data.value.data(), sizeof updated);
  for (std::size_t i = 0; i < Count; ++i) updated[i] = Combine(old[i], updated[i]);
  std::memcpy(place, updated.data(), sizeof updated);
  std::memcpy(data.value.data(), old.data(), sizeof old);
}

// Each takes the instruction's modifiers.
AtomicKind bind_atomic_kind(Binder& in);
Update bind_combination(Binder& in);
/// Of 16 bytes, as the TMA reduces them.
Update bind_chunk_reduction(Binder& in);

/// Null if the type has no such reduction.
Update chunk_reduction(AtomicKind kind, TensorType type);
Update word_sum();

}  // namespace warpsim::exec
