#include "exec/texture/sampling.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>

#include "exec/texture/cube_faces.hpp"
#include "exec/texture/filter.hpp"
#include "exec/texture/texel_formats.hpp"

namespace warpsim::exec {
namespace {

using Shape = Texture::Shape;
using Indices = std::array<int, 3>;

/// Stands for the index of a texel of the border.
constexpr int kOnBorder = -1;

/// Two neighbours along an axis, and how far towards the second the lookup falls.
struct Between {
  int first = 0;
  int fraction = 0;
};

/// How many bits of a normalised coordinate's fraction count. A large level has one or two more.
int coordinate_bits(const Texture& texture, const Indices& size, int axis) {
  // On an H100 it lies between 2250 and 3000.
  constexpr int kDeep = 2560;
  const auto extra = [&](int texels, int large) {
    return texels > texture.size_limit / 2 ? 2 : texels > large ? 1 : 0;
  };
  const int for_depth = texture.shape == Shape::Solid ? extra(size[2], kDeep) : 0;
  return 21 + std::max(for_depth, axis < 2 ? extra(std::max(size[0], size[1]), 8192) : 0);
}

int addressed(int index, int size, AddressMode mode) {
  if (index >= 0 && index < size) return index;
  if (mode == AddressMode::Border) return kOnBorder;
  if (mode == AddressMode::Clamp) return std::clamp(index, 0, size - 1);
  const int period = mode == AddressMode::Mirror ? 2 * size : size;
  const int wrapped = (index % period + period) % period;
  return wrapped < size ? wrapped : period - 1 - wrapped;
}

/// The texels that one lookup takes, from one level or two.
class Footprint {
 public:
  Footprint(const TexelReader& reader, const Lookup& lookup)
      : reader_(reader), texture_(reader.texture), offsets_(lookup.offsets) {
    const bool is_cube = texture_.shape == Shape::Cube;
    const int faces = is_cube ? kCubeFaces : 1;
    const auto layers = static_cast<std::uint32_t>(texture_.levels[0].slices / faces);
    slice_ = static_cast<int>(std::min(lookup.layer, layers - 1)) * faces;
    for (std::size_t axis = 0; axis < coordinates_.size(); ++axis) {
      const float given = lookup.coordinates[axis];
      coordinates_[axis] = std::isnormal(given) || std::isinf(given) ? given : 0;
    }
    if (is_cube) {
      const auto [face, x, y] = face_towards(coordinates_);
      slice_ += face;
      coordinates_ = {x, y};
    }
  }

  void add_nearest(const TiledImage& level, int weight) {
    const Indices size = texture_.size_of(level);
    Indices place{0, 0, slice_};
    for (int axis = 0; axis < axes(); ++axis) place[axis] = position(axis, size, false).first;
    next_quad()[0] = {read(level, place), weight, true};
  }

  void add_neighbours(const TiledImage& level, int weight) {
    const Indices size = texture_.size_of(level);
    std::array<Between, 3> around{{{}, {}, {slice_}}};
    for (int axis = 0; axis < axes(); ++axis) {
      around[axis] = position(axis, size, true);
      const bool is_at_edge = around[axis].first < 0 || around[axis].first >= size[axis] - 1;
      if (is_at_edge && mode(axis) == AddressMode::Clamp && !is_seamless()) {
        around[axis] = {std::clamp(around[axis].first, 0, size[axis] - 1)};
      }
    }
    const auto [x, y, z] = around;
    const int in_front = part_of(weight, kWhole - z.fraction);
    for (const int step : {0, 1}) {
      const int share = step == 0 ? in_front : weight - in_front;
      if (share == 0) continue;
      Quad& quad = next_quad();
      weigh(quad, share, x.fraction, y.fraction);
      fill(quad, level, {x.first, y.first, z.first + step});
    }
  }

  /// With no weights.
  void add_all_four(const TiledImage& level) {
    const Indices size = texture_.size_of(level);
    Quad& quad = next_quad();
    for (Tap& tap : quad) tap.is_used = true;
    fill(quad, level, {position(0, size, true).first, position(1, size, true).first, slice_});
  }

  [[nodiscard]] std::span<const Quad> quads() const { return std::span(quads_).first(count_); }

 private:
  [[nodiscard]] int axes() const {
    return texture_.shape == Shape::Solid ? 3 : texture_.shape == Shape::LayeredLine ? 1 : 2;
  }
  [[nodiscard]] bool is_seamless() const { return texture_.sampler.is_seamless; }
  [[nodiscard]] AddressMode mode(int axis) const { return texture_.sampler.address_modes[axis]; }
  Quad& next_quad() { return quads_[count_++]; }

  /// The texel that holds the coordinate; or if `from_centres`, the centres on either side of it.
  [[nodiscard]] Between position(int axis, const Indices& size, bool from_centres) const {
    double coordinate = coordinates_[axis];
    if (texture_.sampler.normalized_coordinates) {
      const bool repeats = mode(axis) == AddressMode::Wrap || mode(axis) == AddressMode::Mirror;
      if (repeats && std::abs(coordinate) > 2) coordinate = std::isinf(coordinate) ? 0 : std::fmod(coordinate, 2);
      const auto steps = static_cast<double>(1 << coordinate_bits(texture_, size, axis));
      coordinate = std::floor(coordinate * steps) / steps * size[axis];
    }
    const double parts = std::clamp(coordinate, -0x1p20, 0x1p20) * kWhole;
    const int fixed = static_cast<int>(std::floor(from_centres ? parts + 0.5 - kWhole / 2.0 : parts));
    return {(fixed >> kFractionBits) + offsets_[axis], fixed & (kWhole - 1)};
  }

  [[nodiscard]] Texel read(const TiledImage& level, Indices place) const {
    const Indices size = texture_.size_of(level);
    for (int axis = 0; axis < axes(); ++axis) {
      place[axis] = addressed(place[axis], size[axis], mode(axis));
      if (place[axis] == kOnBorder) return texture_.sampler.border;
    }
    return reader_.read(level, place);
  }

  void fill(Quad& quad, const TiledImage& level, const Indices& top_left) const {
    const auto straddles = [last = static_cast<int>(level.rows) - 1](int first) { return first < 0 || first == last; };
    if (is_seamless() && straddles(top_left[0]) && straddles(top_left[1])) {
      for (Tap& tap : quad) tap.is_used = true;
    }
    for (int i = 0; i < std::ssize(quad); ++i) {
      if (!quad[i].is_used) continue;
      Indices place{top_left[0] + i % 2, top_left[1] + i / 2, top_left[2]};
      if (is_seamless() && !cross_seam(place, static_cast<int>(level.rows))) {
        share_out_corner(quad, i);
      } else {
        quad[i].texel = read(level, place);
      }
    }
  }

  /// Returns false for a place beyond a corner of the cube, where there is no texel.
  static bool cross_seam(Indices& place, int size) {
    const auto is_outside = [size](int index) { return index < 0 || index >= size; };
    if (is_outside(place[0]) == is_outside(place[1])) return !is_outside(place[0]);
    const int face = place[2] % kCubeFaces;
    const OnFace<int> across = over_the_edge({face, place[0], place[1]}, size);
    place = {across.x, across.y, place[2] - face + across.face};
    return true;
  }

  static void share_out_corner(Quad& quad, int corner) {
    const int third = (quad[corner].weight + 1) / 3;
    quad[corner ^ 1].weight += third;
    quad[corner ^ 2].weight += third;
    quad[corner ^ 3].weight += quad[corner].weight - 2 * third;
    quad[corner] = {};
  }

  const TexelReader& reader_;
  const Texture& texture_;
  std::array<double, 3> coordinates_{};
  Indices offsets_;
  int slice_ = 0;
  std::array<Quad, 4> quads_{};
  std::size_t count_ = 0;
};

/// In parts of kWhole.
int chosen_level(const Texture& texture, int asked) {
  const Sampler& sampler = texture.sampler;
  const int limited = std::max(std::min(asked + sampler.bias, sampler.coarsest), sampler.finest);
  const int level = std::clamp(limited, 0, static_cast<int>(texture.levels.size() - 1) * kWhole);
  return sampler.blends_levels ? level : (level + kWhole / 2) / kWhole * kWhole;
}

/// A pass takes four texels of 32 bits, or a single one of 64.
int passes_for(const TexelFormat& format, bool is_single) {
  return static_cast<int>(ceil_div(format.bytes(), is_single ? 8U : 4U));
}

}  // namespace

Fetched sample(const TexelReader& reader, const Lookup& lookup) {
  const Texture& texture = reader.texture;
  const Sampler& sampler = texture.sampler;
  const int level = chosen_level(texture, lookup.level);
  const int coarser = level % kWhole;
  Footprint footprint(reader, lookup);
  const auto add = sampler.blends_texels ? &Footprint::add_neighbours : &Footprint::add_nearest;
  (footprint.*add)(texture.levels[level / kWhole], kWhole - coarser);
  if (coarser > 0) (footprint.*add)(texture.levels[level / kWhole + 1], coarser);

  const std::span<const Quad> quads = footprint.quads();
  Fetched fetched{.rounds = static_cast<int>(quads.size()) * passes_for(texture.format, !sampler.blends_texels)};
  if (!sampler.blends_texels && !sampler.blends_levels) {
    fetched.value = widened(quads[0][0].texel, texture.format);
  } else {
    for (int i = 0; i < texture.format.channels; ++i) fetched.value[i] = blend(quads, texture.format, i);
  }
  return fetched;
}

Fetched gather(const TexelReader& reader, const Lookup& lookup, int channel) {
  const TexelFormat& format = reader.texture.format;
  Footprint footprint(reader, lookup);
  footprint.add_all_four(reader.texture.levels[0]);
  Fetched fetched{.rounds = format.bits > 8 ? 2 : 1};
  constexpr std::array kOrder{2, 3, 1, 0};
  for (std::size_t i = 0; i < kOrder.size() && channel < format.channels; ++i) {
    const Texel& texel = footprint.quads()[0][kOrder[i]].texel;
    const Quad alone{{{texel, kWhole, true}}};
    fetched.value[i] = format.is_integer() ? widened(texel, format)[channel] : blend({&alone, 1}, format, channel);
  }
  return fetched;
}

Fetched load_texel(const TexelReader& reader, Indices place, std::uint32_t level, bool clamps) {
  const Texture& texture = reader.texture;
  Fetched fetched{.rounds = passes_for(texture.format, true)};
  if (level >= texture.levels.size()) return fetched;
  const Indices size = texture.size_of(texture.levels[level]);
  for (std::size_t axis = 0; axis < size.size(); ++axis) {
    place[axis] =
        addressed(place[axis], size[axis], clamps && size[axis] > 0 ? AddressMode::Clamp : AddressMode::Border);
    if (place[axis] == kOnBorder) return fetched;
  }
  fetched.value = widened(reader.read(texture.levels[level], place), texture.format);
  return fetched;
}

}  // namespace warpsim::exec
