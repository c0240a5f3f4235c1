#include <array>

#include "cuda/calls.hpp"
#include "cuda/channel_formats.hpp"
#include "driver/arrays.hpp"

namespace warpsim::cuda {
namespace {

using driver::ArrayShape;
using ArraySize = std::array<std::uint64_t, 3>;  // cudaExtent

struct FlatArrayDescription {  // CUDA_ARRAY_DESCRIPTOR
  std::uint64_t width;
  std::uint64_t height;
  ArrayFormat format;
};

struct ArrayDescription {  // CUDA_ARRAY3D_DESCRIPTOR
  ArraySize size;
  ArrayFormat format;
  unsigned flags;
};

ArrayShape array_shape(const TexelFormat& format, const ArraySize& size, unsigned flags) {
  constexpr unsigned kModelled = ArrayShape::Layered | ArrayShape::Surface | ArrayShape::Cubemap | ArrayShape::Gather;
  constexpr unsigned kDocumented = 0x1ff;
  require(flags <= kDocumented);
  if (flags > kModelled) refuse("makes an array that is sparse, mapped later, or for graphics or video");
  return {format, size, flags};
}

ArrayShape array_shape(Pointer<ArrayDescription> given) {
  const auto [size, format, flags] = given.read();
  return array_shape(texel_format_of(format), size, flags);
}

/// Only once the result is known to have somewhere to go.
void make_array(Call& call, Pointer<Handle> result, const ArrayShape& shape) {
  result.write(0);
  result.write(create_array(call, shape));
}

void make_mipmapped_array(Call& call, Pointer<Handle> result, const ArrayShape& shape, unsigned levels) {
  result.write(0);
  result.write(create_mipmapped_array(call, shape, levels));
}

void get_level(Call& call, Pointer<Handle> result, Handle mipmapped, unsigned level) {
  const std::vector<Handle>& levels = call.driver.textures.mipmapped_arrays[mipmapped].levels;
  require(level < levels.size());
  result.write(levels[level]);
}

void get_array_info(Call& call, Pointer<ChannelDescription> format, Pointer<ArraySize> size, Pointer<unsigned> flags,
                    Handle array) {
  const ArrayShape& shape = call.driver.textures.arrays[array].shape;
  format.offer(channel_description_of(shape.format));
  size.offer(shape.size);
  flags.offer(shape.flags);
}

void add_runtime_array_calls(CallTable& calls) {
  using Format = Pointer<ChannelDescription>;
  calls.add({"cudaMallocArray"}, [](Call& call, Pointer<Handle> result, Format format, std::uint64_t width,
                                    std::uint64_t height, unsigned flags) {
    make_array(call, result, array_shape(texel_format_of(format.read()), {width, height}, flags));
  });
  calls.add({"cudaMalloc3DArray"},
            [](Call& call, Pointer<Handle> result, Format format, Pointer<ArraySize> size, unsigned flags) {
              make_array(call, result, array_shape(texel_format_of(format.read()), size.read(), flags));
            });
  calls.add({"cudaMallocMipmappedArray"}, [](Call& call, Pointer<Handle> result, Format format, Pointer<ArraySize> size,
                                             unsigned levels, unsigned flags) {
    make_mipmapped_array(call, result, array_shape(texel_format_of(format.read()), size.read(), flags), levels);
  });
  calls.add({"cudaArrayGetInfo"}, get_array_info);
  calls.add({"cudaGetChannelDesc"}, [](Call& call, Format format, Handle array) {
    format.write(channel_description_of(call.driver.textures.arrays[array].shape.format));
  });
}

void add_driver_array_calls(CallTable& calls) {
  calls.add({"cuArrayCreate_v2"}, [](Call& call, Pointer<Handle> result, Pointer<FlatArrayDescription> given) {
    const auto [width, height, format] = given.read();
    make_array(call, result, {texel_format_of(format), {width, height}});
  });
  calls.add({"cuArray3DCreate_v2"}, [](Call& call, Pointer<Handle> result, Pointer<ArrayDescription> given) {
    make_array(call, result, array_shape(given));
  });
  calls.add({"cuMipmappedArrayCreate"},
            [](Call& call, Pointer<Handle> result, Pointer<ArrayDescription> given, unsigned levels) {
              make_mipmapped_array(call, result, array_shape(given), levels);
            });
  calls.add({"cuArrayGetDescriptor_v2"}, [](Call& call, Pointer<FlatArrayDescription> result, Handle array) {
    const ArrayShape& shape = call.driver.textures.arrays[array].shape;
    result.write({shape.size[0], shape.size[1], array_format_of(shape.format)});
  });
  calls.add({"cuArray3DGetDescriptor_v2"}, [](Call& call, Pointer<ArrayDescription> result, Handle array) {
    const ArrayShape& shape = call.driver.textures.arrays[array].shape;
    result.write({shape.size, array_format_of(shape.format), shape.flags});
  });
}

}  // namespace

void add_array_calls(CallTable& calls) {
  add_runtime_array_calls(calls);
  add_driver_array_calls(calls);
  calls.add({"cudaGetMipmappedArrayLevel", "cuMipmappedArrayGetLevel"}, get_level);
  calls.add({"cudaFreeArray", "cuArrayDestroy"}, [](Call& call, Handle array) {
    if (array != 0 || !call.is_runtime()) destroy_array(call, array);
  });
  calls.add({"cudaFreeMipmappedArray", "cuMipmappedArrayDestroy"}, [](Call& call, Handle array) {
    if (array != 0 || !call.is_runtime()) destroy_mipmapped_array(call, array);
  });
}

}  // namespace warpsim::cuda
