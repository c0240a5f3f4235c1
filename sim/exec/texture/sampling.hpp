#pragma once

#include <array>
#include <cstdint>

#include "exec/texture/texel_reader.hpp"

// From a lane's coordinates to its result: the choice of levels and texels, and their weights.
namespace warpsim::exec {

struct Lookup {
  /// A direction, for a cubemap.
  std::array<float, 3> coordinates{};
  std::array<int, 3> offsets{};  ///< in texels
  std::uint32_t layer = 0;
  int level = 0;  ///< in parts of kWhole
};

struct Fetched {
  Texel value{};
  int rounds = 1;  ///< see IssuedInstruction
};

Fetched sample(const TexelReader& reader, const Lookup& lookup);

/// One channel of the four texels that a linear filter would blend, from the bottom left one anticlockwise.
Fetched gather(const TexelReader& reader, const Lookup& lookup, int channel);

/// A texel by its indices, with no sampler. Outside the texture it is zeros; `clamps` takes the level's nearest.
Fetched load_texel(const TexelReader& reader, std::array<int, 3> place, std::uint32_t level, bool clamps);

}  // namespace warpsim::exec
