#include "driver/arrays.hpp"

#include <algorithm>
#include <bit>
#include <functional>

#include "driver/memory_operations.hpp"
#include "driver/texture_limits.hpp"
#include "exec/texture/cube_faces.hpp"

namespace warpsim::driver {
namespace {

bool is_within_limits(const ArrayShape& shape, bool is_mipmapped) {
  const auto fits = [&](const largest::Size& limit) {
    return std::ranges::equal(shape.size, limit, std::less_equal());
  };
  const auto [width, height, depth] = shape.size;
  const bool is_surface = shape.has(ArrayShape::Surface);
  if (width == 0) return false;
  if (shape.has(ArrayShape::Gather))
    return !shape.has(ArrayShape::Layered) && !shape.has(ArrayShape::Cubemap) && height > 0 &&
           fits(largest::kMipmapped);
  if (shape.has(ArrayShape::Cubemap)) {
    const bool has_whole_cubes = depth > 0 && depth % exec::kCubeFaces == 0;
    return width == height && has_whole_cubes && (shape.has(ArrayShape::Layered) || depth == exec::kCubeFaces) &&
           fits(largest::kLayeredCubemap);
  }
  if (shape.has(ArrayShape::Layered)) return depth > 0 && fits(largest::kLayered);
  if (depth > 0) return height > 0 && (fits(largest::kTexture3d) || (!is_surface && fits(largest::kDeepTexture3d)));
  if (is_mipmapped) return fits(largest::kMipmapped);
  return fits(height == 0 && is_surface ? largest::kSurface1d : largest::kTexture2d);
}

Array level_of(ArrayShape shape, unsigned level) {
  for (int axis = 0; axis < (shape.is_solid() ? 3 : 2); ++axis) {
    if (shape.size[axis] > 0) shape.size[axis] = std::max<std::uint64_t>(shape.size[axis] >> level, 1);
  }
  const auto [width, height, depth] = shape.size;
  return {.shape = shape,
          .image = {0, width * shape.format.bytes(), std::max<std::uint64_t>(height, 1),
                    std::max<std::uint64_t>(depth, 1)}};
}

/// The levels share one region.
std::vector<Handle> create_levels(const Caller& caller, const ArrayShape& shape, unsigned count, bool is_mipmapped) {
  require(is_within_limits(shape, is_mipmapped));
  caller.driver.observer.on_other_work("the program uses CUDA arrays", true);
  std::uint64_t size = 0;
  for (unsigned level = 0; level < count; ++level) size += level_of(shape, level).image.size();
  Address address = allocate(caller, RegionKind::Device, size);
  std::vector<Handle> handles;
  for (unsigned level = 0; level < count; ++level) {
    Array array = level_of(shape, level);
    array.context = caller.context().handle;
    array.is_level = is_mipmapped;
    array.image.address = address;
    address += array.image.size();
    handles.push_back(caller.driver.textures.arrays.add(array).handle);
  }
  return handles;
}

void destroy_levels(const Caller& caller, const std::vector<Handle>& levels) {
  HandleTable<Array>& arrays = caller.driver.textures.arrays;
  free(caller, caller.driver.regions.starting_at(arrays[levels.front()].image.address, {RegionKind::Device}));
  for (const Handle level : levels) arrays.remove(level);
}

bool lies_within(std::uint64_t start, std::uint64_t count, std::uint64_t size) {
  return start <= size && count <= size - start;
}

}  // namespace

Handle create_array(const Caller& caller, const ArrayShape& shape) {
  return create_levels(caller, shape, 1, false).front();
}

Handle create_mipmapped_array(const Caller& caller, const ArrayShape& shape, unsigned levels) {
  const std::uint64_t longest = std::max({shape.size[0], shape.size[1], shape.is_solid() ? shape.size[2] : 1});
  const unsigned count = std::clamp(levels, 1U, static_cast<unsigned>(std::bit_width(longest)));
  return caller.driver.textures.mipmapped_arrays
      .add({.context = caller.context().handle, .levels = create_levels(caller, shape, count, true)})
      .handle;
}

void destroy_array(const Caller& caller, Handle handle) {
  // A level lasts as long as its mipmapped array.
  if (!caller.driver.textures.arrays[handle].is_level) destroy_levels(caller, {handle});
}

void destroy_mipmapped_array(const Caller& caller, Handle handle) {
  destroy_levels(caller, caller.driver.textures.mipmapped_arrays[handle].levels);
  caller.driver.textures.mipmapped_arrays.remove(handle);
}

Box box_in(const Array& array, const Extent& position, const Extent& extent) {
  const TiledImage& image = array.image;
  require(extent.is_empty() || (lies_within(position.width, extent.width, image.row_bytes) &&
                                lies_within(position.height, extent.height, image.rows) &&
                                lies_within(position.depth, extent.depth, image.slices)));
  const std::uint64_t slice = image.row_bytes * image.rows;
  return {image.address + position.depth * slice + position.height * image.row_bytes + position.width, extent,
          image.row_bytes, slice, image};
}

Box line_in(const Array& array, const Extent& position, std::uint64_t size) {
  Box box = box_in(array, position, {std::min<std::uint64_t>(size, 1)});
  require(lies_within(box.address - array.image.address, size, box.slice_pitch));
  box.extent.width = size;
  return box;
}

}  // namespace warpsim::driver
