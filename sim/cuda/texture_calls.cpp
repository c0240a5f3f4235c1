#include <algorithm>
#include <array>

#include "cuda/calls.hpp"
#include "cuda/channel_formats.hpp"
#include "driver/texture_limits.hpp"
#include "driver/texture_objects.hpp"

namespace warpsim::cuda {
namespace {

using driver::Resource;
using driver::ResourceView;
using driver::Sampling;
using driver::TextureObject;
using AnyDescription = Pointer<std::byte>;

/// The start of cudaResourceDesc or CUDA_RESOURCE_DESC, as its largest member has it.
template <class Format>
struct ResourceDescription {
  Resource::Type type;
  std::uint64_t source;
  Format format;
  std::uint64_t width;
  std::uint64_t height;
  std::uint64_t pitch;
};

struct RuntimeSampling {  // cudaTextureDesc
  std::array<AddressMode, 3> address_modes;
  Sampling::Filter filter;
  int reads_floats;
  int is_srgb;
  Texel border;
  int has_normalized_coordinates;
  unsigned anisotropy;
  Sampling::Filter level_filter;
  float bias;
  float finest;
  float coarsest;
  int has_exact_trilinear;
  int is_seamless;
};

static_assert(sizeof(ResourceDescription<ChannelDescription>) == 64 && sizeof(RuntimeSampling) == 72 &&
              sizeof(Sampling) == 56 && sizeof(ResourceView) == 48);

template <class Format>
Resource resource_of(const ResourceDescription<Format>& given) {
  require(given.type <= Resource::Type::Pitched);
  if (given.type < Resource::Type::Linear) return {given.type, given.source};
  Resource resource{given.type, given.source, texel_format_of(given.format), given.width};
  if (given.type == Resource::Type::Pitched) {
    resource.height = given.height;
    resource.pitch = given.pitch;
  }
  return resource;
}

Resource read_resource(const Call& call, AnyDescription given) {
  return call.is_runtime() ? resource_of(given.as<ResourceDescription<ChannelDescription>>().read())
                           : resource_of(given.as<ResourceDescription<ArrayFormat>>().read());
}

void write_resource(const Call& call, AnyDescription result, const Resource& resource) {
  const auto write = [&]<class Format>(const Format& format) {
    result.as<ResourceDescription<Format>>().write({resource.type, resource.source,
                                                    resource.type < Resource::Type::Linear ? Format{} : format,
                                                    resource.width, resource.height, resource.pitch});
  };
  call.is_runtime() ? write(channel_description_of(resource.format)) : write(array_format_of(resource.format));
}

/// The runtime is stricter than the driver, and judges by the resource's own format even where there is a view.
Sampling sampling_of(const RuntimeSampling& given, const TexelFormat& format) {
  const bool reads_floats = given.reads_floats != 0;
  const bool can_be_normalized = format.number != TexelFormat::Number::Float && format.bits < 32;
  require(reads_floats ? can_be_normalized : format.is_integer() || !can_be_normalized, Error::InvalidNormSetting);
  require(reads_floats || !format.is_integer() || given.filter != Sampling::Filter::Linear,
          Error::InvalidFilterSetting);
  const auto flag = [](Sampling::Flag which, int is_set) { return is_set != 0 ? unsigned{which} : 0; };
  const unsigned flags =
      (reads_floats || !format.is_integer() ? 0 : unsigned{Sampling::ReadsIntegers}) |
      flag(Sampling::Srgb, given.is_srgb) | flag(Sampling::NormalizedCoordinates, given.has_normalized_coordinates) |
      flag(Sampling::ExactTrilinear, given.has_exact_trilinear) | flag(Sampling::Seamless, given.is_seamless);
  return {given.address_modes, given.filter, flags,          given.anisotropy, given.level_filter,
          given.bias,          given.finest, given.coarsest, given.border};
}

RuntimeSampling runtime_sampling_of(const Sampling& sampling, const TexelFormat& format) {
  const auto flag = [&](Sampling::Flag which) { return sampling.has(which) ? 1 : 0; };
  const bool reads_floats =
      !sampling.has(Sampling::ReadsIntegers) && format.number != TexelFormat::Number::Float && format.bits < 32;
  return {sampling.address_modes,  sampling.filter,       reads_floats ? 1 : 0,
          flag(Sampling::Srgb),    sampling.border,       flag(Sampling::NormalizedCoordinates),
          sampling.anisotropy,     sampling.level_filter, sampling.bias,
          sampling.finest,         sampling.coarsest,     flag(Sampling::ExactTrilinear),
          flag(Sampling::Seamless)};
}

void create_texture_object(Call& call, Pointer<std::uint64_t> result, AnyDescription source, AnyDescription how,
                           Pointer<ResourceView> view) {
  require(static_cast<bool>(result));
  const Resource resource = read_resource(call, source);
  const TexelFormat format = format_of(call.driver, resource);
  require(static_cast<bool>(how), call.is_runtime() ? Error::InvalidHandle : Error::InvalidValue);
  const Sampling sampling =
      call.is_runtime() ? sampling_of(how.as<RuntimeSampling>().read(), format) : how.as<Sampling>().read();
  result.write(create_texture(call, resource, sampling, view ? std::optional(view.read()) : std::nullopt));
}

const TextureObject& texture_object(const Call& call, std::uint64_t handle) {
  const auto found = call.driver.textures.objects.find({call.context().gpu, handle});
  require(found != call.driver.textures.objects.end());
  return found->second;
}

void get_sampling(Call& call, AnyDescription result, std::uint64_t handle) {
  const TextureObject& object = texture_object(call, handle);
  require(object.sampling.has_value());
  if (!call.is_runtime()) return result.as<Sampling>().write(*object.sampling);
  result.as<RuntimeSampling>().write(runtime_sampling_of(*object.sampling, object.format));
}

void get_widest_linear_texture(Call& call, Pointer<std::uint64_t> result, const TexelFormat& format, int gpu) {
  require_gpu(call.driver, gpu);
  result.write(std::min(driver::largest::kLinearTexels, driver::largest::kLinearBytes / format.bytes()));
}

}  // namespace

void add_texture_calls(CallTable& calls) {
  calls.add({"cudaCreateTextureObject", "cuTexObjectCreate"}, create_texture_object);
  calls.add({"cudaCreateSurfaceObject", "cuSurfObjectCreate"},
            [](Call& call, Pointer<std::uint64_t> result, AnyDescription source) {
              result.write(create_surface(call, read_resource(call, source)));
            });
  // On a card, too, any handle will do.
  calls.add({"cudaDestroyTextureObject", "cudaDestroySurfaceObject", "cuTexObjectDestroy", "cuSurfObjectDestroy"},
            [](Call& call, std::uint64_t handle) { call.driver.textures.objects.erase({call.context().gpu, handle}); });
  calls.add({"cudaGetTextureObjectResourceDesc", "cudaGetSurfaceObjectResourceDesc", "cuTexObjectGetResourceDesc",
             "cuSurfObjectGetResourceDesc"},
            [](Call& call, AnyDescription result, std::uint64_t handle) {
              write_resource(call, result, texture_object(call, handle).resource);
            });
  calls.add({"cudaGetTextureObjectTextureDesc", "cuTexObjectGetTextureDesc"}, get_sampling);
  calls.add({"cudaGetTextureObjectResourceViewDesc", "cuTexObjectGetResourceViewDesc"},
            [](Call& call, Pointer<ResourceView> result, std::uint64_t handle) {
              result.write(texture_object(call, handle).view.value_or(ResourceView{}));
            });
  calls.add_host_only({"cudaDeviceGetTexture1DLinearMaxWidth"},
                      [](Call& call, Pointer<std::uint64_t> result, Pointer<ChannelDescription> format, int gpu) {
                        get_widest_linear_texture(call, result, texel_format_of(format.read()), gpu);
                      });
  calls.add_host_only({"cuDeviceGetTexture1DLinearMaxWidth"},
                      [](Call& call, Pointer<std::uint64_t> result, std::uint32_t format, int channels, int gpu) {
                        get_widest_linear_texture(call, result, texel_format_of(ArrayFormat{format, channels}), gpu);
                      });
}

}  // namespace warpsim::cuda
