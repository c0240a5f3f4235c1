// Loads and stores of surfaces, which move an array's bytes as they are.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <optional>

#include "exec/memory/lane_access.hpp"
#include "exec/texture/texel_reader.hpp"
#include "exec/texture/texture_semantics.hpp"
#include "isa/texture_form.hpp"

namespace warpsim::exec {
namespace {

enum class Boundary : std::uint8_t { Trap, Ignore, Clamp };

struct SurfaceAccess {
  Access access;
  Geometry geometry;
  Boundary boundary = Boundary::Clamp;
  /// The byte of a row, the row, and the slice or layer.
  std::array<Word, 3> coordinates{};
  Word handle{};
};

bool has_geometry(const Texture& surface, const Geometry& geometry) {
  if (geometry.coordinates == 3) return surface.shape == Texture::Shape::Solid;
  return surface.is_tiled && surface.has_one_dimension == (geometry.coordinates == 1);
}

/// None for a lane that is out of bounds and ignores it.
std::optional<DeviceAddress> surface_address(Warp& warp, int lane, const SurfaceAccess& bound) {
  const Texture& surface = texture_of(warp, lane, bound.handle.at(warp, lane));
  const TiledImage& image = surface.levels[0];
  const auto bytes = static_cast<int>(bound.access.bytes);
  std::array<int, 3> place{};
  for (std::size_t axis = 0; axis < place.size(); ++axis) {
    place[axis] = static_cast<int>(bound.coordinates[axis].at(warp, lane));
  }
  const auto describe = [&](std::string_view what) {
    return fmt::format("{} {} of {} bytes at ({}) of a surface of {} bytes x {} x {}", what,
                       bound.access.intent == Intent::Read ? "read" : "write", bytes, fmt::join(place, ", "),
                       image.row_bytes, image.rows, image.slices);
  };
  if (place[0] % bytes != 0) fault(warp, lane, describe("misaligned"), FaultKind::Misaligned);
  // A layer has no sign.
  if (bound.geometry.is_layered) place[2] = surface.shape == Texture::Shape::Solid ? 0 : place[2] & 0xffff;

  const std::array last{(static_cast<int>(image.row_bytes) / bytes - 1) * bytes, static_cast<int>(image.rows) - 1,
                        static_cast<int>(image.slices) - 1};
  std::array<int, 3> nearest{};
  for (std::size_t axis = 0; axis < place.size(); ++axis)
    nearest[axis] = std::min(std::max(place[axis], 0), last[axis]);
  if (has_geometry(surface, bound.geometry) && last[0] >= 0 &&
      (nearest == place || bound.boundary == Boundary::Clamp)) {
    return image.at(nearest[0], nearest[1], nearest[2]);
  }
  if (bound.boundary == Boundary::Trap) fault(warp, lane, describe("out-of-bounds"), FaultKind::OutOfBounds);
  return std::nullopt;
}

template <class T>
Access surface_transfer_of(Intent intent) {
  return {intent == Intent::Read ? load_update<T> : store_update<T>, sizeof(T), intent};
}

Access take_surface_transfer(Binder& in, Intent intent) {
  const std::array by_size{surface_transfer_of<std::uint8_t>(intent), surface_transfer_of<std::uint16_t>(intent),
                           surface_transfer_of<std::uint64_t>(intent), surface_transfer_of<Texel>(intent),
                           surface_transfer_of<std::uint32_t>(intent)};
  return by_size[in.take_one_of({"U8", "U16", "64", "128"}).value_or(4)];
}

Operation bind_surface_access(Binder& in, Intent intent) {
  if (in.take("P")) Binder::refuse("a surface access that converts its format is not modelled");
  in.require_one_of({"D"});
  in.require_one_of({"BA"});
  in.require_one_of({"1D", "2D", "3D", "1D_ARRAY", "2D_ARRAY"});
  allow_cache_modifiers(in);
  SurfaceAccess bound{take_surface_transfer(in, intent), surface_geometry_of(in.instruction()),
                      static_cast<Boundary>(in.take_one_of({"TRAP", "IGN"}).value_or(2))};
  Access& access = bound.access;
  if (intent == Intent::Read) access.result = in.registers(access.words());
  const std::uint16_t first = in.next(OperandKind::Address).index;
  for (int axis = 0; axis < bound.geometry.coordinates; ++axis) bound.coordinates[axis] = in.general_word(first, axis);
  if (bound.geometry.is_layered) bound.coordinates[2] = in.general_word(first, bound.geometry.coordinates);
  if (intent == Intent::Write) access.value = in.registers(access.words());
  bound.handle = in.next_is(OperandKind::Register) ? in.source<std::uint32_t>().low : bind_uniform_handle(in);

  return Operation::of([bound](Warp& warp) {
    for (const int lane : SetBits(warp.executed)) {
      if (const std::optional<DeviceAddress> address = surface_address(warp, lane, bound)) {
        access_global(warp, lane, *address, bound.access);
      } else {
        for (int word = 0; word < bound.access.words(); ++word) bound.access.result.write(warp, word)[lane] = 0;
      }
    }
  });
}

}  // namespace

Operation bind_surface_load(Binder& in) { return bind_surface_access(in, Intent::Read); }
Operation bind_surface_store(Binder& in) { return bind_surface_access(in, Intent::Write); }

}  // namespace warpsim::exec
