#pragma once

#include <array>

// The faces of a cubemap: +x, -x, +y, -y, +z and -z.
namespace warpsim::exec {

inline constexpr int kCubeFaces = 6;

template <class Coordinate>
struct OnFace {
  int face = 0;
  Coordinate x{};
  Coordinate y{};
};

/// Gives normalised coordinates. The compiler has scaled `direction` so that its longest component is 1.
OnFace<double> face_towards(const std::array<double, 3>& direction);

/// The neighbouring face's texel, for one that is just over one edge of a face with `size` texels a side.
OnFace<int> over_the_edge(const OnFace<int>& texel, int size);

}  // namespace warpsim::exec
