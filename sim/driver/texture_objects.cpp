#include "driver/texture_objects.hpp"

#include <algorithm>
#include <cmath>

#include "driver/texture_limits.hpp"
#include "exec/texture/texel_formats.hpp"
#include "warpsim/errors.hpp"

namespace warpsim::driver {
namespace {

using Number = TexelFormat::Number;
using Shape = Texture::Shape;

bool is_in_array(const Resource& resource) { return resource.type <= Resource::Type::MipmappedArray; }

std::vector<Handle> levels_of(Driver& driver, const Resource& resource) {
  if (resource.type == Resource::Type::Array) return {resource.source};
  return driver.textures.mipmapped_arrays[resource.source].levels;
}

const ArrayShape& shape_of(Driver& driver, const Resource& resource) {
  return driver.textures.arrays[levels_of(driver, resource).front()].shape;
}

Texture texture_on_array(Driver& driver, const Resource& resource) {
  const ArrayShape& shape = shape_of(driver, resource);
  Texture texture{
      .is_layered = shape.has(ArrayShape::Layered), .has_one_dimension = shape.size[1] == 0, .format = shape.format};
  if (shape.is_solid()) texture.shape = Shape::Solid;
  if (shape.has(ArrayShape::Cubemap)) texture.shape = Shape::Cube;
  if (texture.is_layered && texture.has_one_dimension) texture.shape = Shape::LayeredLine;
  const bool is_plain = resource.type == Resource::Type::Array && shape.size[2] == 0 && !shape.has(ArrayShape::Gather);
  texture.size_limit = static_cast<int>((is_plain ? largest::kTexture2d : largest::kMipmapped)[0]);
  for (const Handle level : levels_of(driver, resource)) texture.levels.push_back(driver.textures.arrays[level].image);
  return texture;
}

/// CUDA does not check that the memory is there.
Texture texture_on_memory(const Resource& resource) {
  constexpr std::uint64_t kAlignment = 512;
  constexpr std::uint64_t kPitchAlignment = 32;
  const std::uint64_t bytes = resource.format.bytes();
  require(resource.source != 0 && resource.source % kAlignment == 0);
  Texture texture{.format = resource.format, .is_tiled = false, .pitch = resource.pitch};
  if (resource.type == Resource::Type::Linear) {
    require(resource.width <= std::min(largest::kLinearBytes, largest::kLinearTexels * bytes));
    texture.shape = Shape::Line;
    texture.levels = {{resource.source, resource.width - resource.width % bytes}};
  } else {
    const auto [width, height, pitch] = largest::kPitched;
    require(resource.width <= width && resource.height > 0 && resource.height <= height && resource.pitch <= pitch &&
            resource.pitch % kPitchAlignment == 0);
    texture.levels = {{resource.source, resource.width * bytes, resource.height}};
  }
  return texture;
}

/// Views number their formats from 1, each type with 1, 2 and 4 channels.
TexelFormat viewed_format(std::uint32_t number) {
  constexpr auto kTypes = std::to_array<TexelFormat>({{Number::Unsigned, 8},
                                                      {Number::Signed, 8},
                                                      {Number::Unsigned, 16},
                                                      {Number::Signed, 16},
                                                      {Number::Unsigned, 32},
                                                      {Number::Signed, 32},
                                                      {Number::Float, 16},
                                                      {Number::Float, 32}});
  constexpr std::uint32_t kLastCompressed = 0x22;
  require(number > 0 && number <= kLastCompressed);
  if (number > 3 * kTypes.size())
    throw InputError("the program views an array as compressed blocks, which is not modelled");
  TexelFormat format = kTypes[(number - 1) / 3];
  format.channels = 1 << (number - 1) % 3;
  return format;
}

void apply_view(Texture& texture, const ArrayShape& shape, const ResourceView& view, bool is_mipmapped) {
  texture.format = viewed_format(view.format);
  require(texture.format.bytes() == shape.format.bytes() && view.size == shape.size);
  require(view.first_level <= view.last_level && view.first_level < texture.levels.size() &&
          (is_mipmapped || view.last_level == 0));
  require(view.first_layer <= view.last_layer && (texture.is_layered || view.last_layer == 0));
  texture.levels.resize(std::min<std::size_t>(texture.levels.size(), view.last_level + std::size_t{1}));
  texture.levels.erase(texture.levels.begin(), texture.levels.begin() + view.first_level);
  if (!texture.is_layered) return;
  if (texture.shape == Shape::Cube)
    throw InputError("the program views the layers of a cubemap, which is not modelled");
  for (TiledImage& level : texture.levels) {
    require(view.first_layer < level.slices);
    level.address += view.first_layer * level.slice_bytes();
    level.slices = std::min(level.slices, view.last_layer + std::uint64_t{1}) - view.first_layer;
  }
}

/// Narrow integers are read as floats unless the program says otherwise. sRGB concerns only unsigned bytes.
TexelFormat format_as_read(TexelFormat format, const Sampling& sampling) {
  if (format.is_integer() && format.bits < 32 && !sampling.has(Sampling::ReadsIntegers)) {
    format.number = format.number == Number::Signed ? Number::Snorm : Number::Unorm;
  }
  if (format.number == Number::Unorm && format.bits == 8 && sampling.has(Sampling::Srgb)) format.number = Number::Srgb;
  return format;
}

int in_level_parts(float level) {
  constexpr float kFarthest = 15;
  return std::isnan(level) ? 0 : static_cast<int>(std::clamp(level, -kFarthest, kFarthest) * kWhole);
}

/// Only coordinates that the program calls normalised can repeat, or a cubemap's. Seams leave no edge to address.
std::array<AddressMode, 3> address_modes_for(const Texture& texture, const Sampling& sampling) {
  const bool can_repeat = sampling.has(Sampling::NormalizedCoordinates) || texture.shape == Shape::Cube;
  std::array<AddressMode, 3> modes = sampling.address_modes;
  for (AddressMode& mode : modes) {
    if (sampling.has(Sampling::Seamless) || (mode != AddressMode::Border && !can_repeat)) mode = AddressMode::Clamp;
  }
  return modes;
}

Sampler sampler_for(const Texture& texture, const Sampling& sampling, bool is_mipmapped) {
  using Filter = Sampling::Filter;
  constexpr unsigned kAllFlags = Sampling::ReadsIntegers | Sampling::NormalizedCoordinates | Sampling::Srgb |
                                 Sampling::ExactTrilinear | Sampling::Seamless;
  require((sampling.flags & ~kAllFlags) == 0 && std::max(sampling.filter, sampling.level_filter) <= Filter::Linear &&
          std::ranges::max(sampling.address_modes) <= AddressMode::Border);
  require(!sampling.has(Sampling::Seamless) || texture.shape == Shape::Cube);
  const bool is_normalized =
      sampling.has(Sampling::NormalizedCoordinates) || is_mipmapped || texture.shape == Shape::Cube;
  const Sampler sampler{.address_modes = address_modes_for(texture, sampling),
                        .normalized_coordinates = is_normalized,
                        .blends_texels = sampling.filter == Filter::Linear && texture.shape != Shape::Line,
                        .blends_levels = sampling.level_filter == Filter::Linear && is_mipmapped,
                        .is_seamless = sampling.has(Sampling::Seamless),
                        .is_anisotropic = sampling.anisotropy > 1,
                        .bias = in_level_parts(sampling.bias),
                        .finest = in_level_parts(sampling.finest),
                        .coarsest = in_level_parts(sampling.coarsest),
                        .border = exec::border_in(texture.format, sampling.border)};
  if (texture.format.is_integer() && (sampler.blends_texels || sampler.blends_levels)) {
    throw InputError(
        "the program filters a texture that is read as integers, which is not modelled; read it as floats");
  }
  // It changes how levels blend, even where the kernel states the level.
  if (sampler.is_anisotropic && sampler.blends_levels) {
    throw InputError("the program asks for anisotropic filtering, which is not modelled; set maxAnisotropy to 1");
  }
  return sampler;
}

std::uint64_t add_object(const Caller& caller, Texture texture, TextureObject object) {
  Driver& driver = caller.driver;
  const Context& context = caller.context();
  driver.observer.on_other_work("the program uses textures or surfaces", true);
  const std::uint64_t handle = driver.device.system().memory().of_gpu(context.gpu).textures().add(std::move(texture));
  object.context = context.handle;
  driver.textures.objects[{context.gpu, handle}] = object;
  return handle;
}

}  // namespace

TexelFormat format_of(Driver& driver, const Resource& resource) {
  return is_in_array(resource) ? shape_of(driver, resource).format : resource.format;
}

std::uint64_t create_texture(const Caller& caller, const Resource& resource, const Sampling& sampling,
                             const std::optional<ResourceView>& view) {
  Driver& driver = caller.driver;
  const bool is_mipmapped = resource.type == Resource::Type::MipmappedArray;
  Texture texture = is_in_array(resource) ? texture_on_array(driver, resource) : texture_on_memory(resource);
  if (view && is_in_array(resource)) apply_view(texture, shape_of(driver, resource), *view, is_mipmapped);
  texture.format = format_as_read(texture.format, sampling);
  texture.sampler = sampler_for(texture, sampling, is_mipmapped);
  return add_object(caller, std::move(texture), {0, resource, format_of(driver, resource), sampling, view});
}

std::uint64_t create_surface(const Caller& caller, const Resource& resource) {
  require(resource.type == Resource::Type::Array);
  return add_object(caller, texture_on_array(caller.driver, resource),
                    {0, resource, format_of(caller.driver, resource)});
}

}  // namespace warpsim::driver
