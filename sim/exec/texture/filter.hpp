#pragma once

#include <array>
#include <span>

#include "exec/texture/texture.hpp"

// The arithmetic of an H100's texture filter.
namespace warpsim::exec {

struct Tap {
  Texel texel{};
  int weight = 0;  ///< in parts of kWhole
  /// Its weight may still have been rounded to zero. Even then a NaN or an infinity shows in the result.
  bool is_used = false;
};

/// What the filter blends in one pass: top left, top right, bottom left, bottom right.
using Quad = std::array<Tap, 4>;

/// The nearest to `fraction` of `weight`.
inline int part_of(int weight, int fraction) { return (weight * fraction + kWhole / 2) >> kFractionBits; }

/// Shares out `weight` for a place so far right and down from the top left texel.
void weigh(Quad& quad, int weight, int right, int down);

/// One channel's weighted sum, as a float's bits. The weights add up to kWhole, and the format is not read as integers.
std::uint32_t blend(std::span<const Quad> quads, const TexelFormat& format, int channel);

}  // namespace warpsim::exec
