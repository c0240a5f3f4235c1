#pragma once

#include <array>
#include <cstdint>

#include "exec/texture/texture.hpp"
#include "exec/warp.hpp"

namespace warpsim::exec {

/// Faults if the lane's handle has never been an object's.
const Texture& texture_of(Warp& warp, int lane, std::uint32_t handle);

/// Reads one lane's texels, and notes their addresses in Warp::issued.
struct TexelReader {
  Warp& warp;
  int lane;
  const Texture& texture;

  /// `place` is within the level. Faults if the memory has gone.
  [[nodiscard]] Texel read(const TiledImage& level, const std::array<int, 3>& place) const;
};

}  // namespace warpsim::exec
