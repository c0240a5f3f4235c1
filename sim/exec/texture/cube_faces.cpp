#include "exec/texture/cube_faces.hpp"

#include <algorithm>
#include <cmath>

namespace warpsim::exec {
namespace {

/// The axes of space along which a face's x and y run, and their signs.
struct FaceAxes {
  int x_axis;
  int x_sign;
  int y_axis;
  int y_sign;
};

constexpr std::array<FaceAxes, kCubeFaces> kFaceAxes{
    {{2, -1, 1, -1}, {2, 1, 1, -1}, {0, 1, 2, 1}, {0, 1, 2, -1}, {0, 1, 1, -1}, {0, -1, 1, -1}}};

/// From the middle of the face. In a tie, the later axis wins.
template <class T>
OnFace<T> projected(const std::array<T, 3>& direction) {
  int axis = 2;
  for (const int other : {1, 0}) {
    if (std::abs(direction[other]) > std::abs(direction[axis])) axis = other;
  }
  const int face = 2 * axis + (direction[axis] < 0 ? 1 : 0);
  const FaceAxes& axes = kFaceAxes[face];
  return {face, direction[axes.x_axis] * axes.x_sign, direction[axes.y_axis] * axes.y_sign};
}

}  // namespace

OnFace<double> face_towards(const std::array<double, 3>& direction) {
  const auto [face, x, y] = projected(direction);
  return {face, (x + 1) / 2, (y + 1) / 2};
}

OnFace<int> over_the_edge(const OnFace<int>& texel, int size) {
  // In half texels from the cube's centre.
  const FaceAxes& axes = kFaceAxes[texel.face];
  std::array<int, 3> centre{};
  centre[texel.face / 2] = texel.face % 2 == 0 ? size : -size;
  centre[axes.x_axis] = (2 * texel.x + 1 - size) * axes.x_sign;
  centre[axes.y_axis] = (2 * texel.y + 1 - size) * axes.y_sign;
  const auto [face, x, y] = projected(centre);
  return {face, std::min((x + size) / 2, size - 1), std::min((y + size) / 2, size - 1)};
}

}  // namespace warpsim::exec
