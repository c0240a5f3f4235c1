#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "driver/handles.hpp"
#include "exec/texture/texture.hpp"

// Arrays, and texture and surface objects, as the program described them.
namespace warpsim::driver {

struct ArrayShape {
  enum Flag : std::uint8_t { Layered = 1, Surface = 2, Cubemap = 4, Gather = 8 };

  TexelFormat format;
  /// In texels; a dimension that it lacks is zero. Layers and faces count as depth.
  std::array<std::uint64_t, 3> size{};
  unsigned flags = 0;

  [[nodiscard]] bool has(Flag flag) const { return (flags & flag) != 0; }
  [[nodiscard]] bool is_solid() const { return size[2] > 0 && !has(Layered) && !has(Cubemap); }
};

struct Array {
  Handle handle = 0;
  Handle context = 0;
  ArrayShape shape;
  TiledImage image;
  bool is_level = false;  ///< of a mipmapped array, which owns it
};

struct MipmappedArray {
  Handle handle = 0;
  Handle context = 0;
  std::vector<Handle> levels{};
};

/// What a texture or surface reads.
struct Resource {
  /// As CUDA numbers them.
  enum class Type : std::uint32_t { Array, MipmappedArray, Linear, Pitched };

  Type type = Type::Array;
  std::uint64_t source = 0;  ///< a handle or an address
  // Of memory that is not an array.
  TexelFormat format{};
  std::uint64_t width = 0;  ///< in texels if it is pitched, and else in bytes
  std::uint64_t height = 0;
  std::uint64_t pitch = 0;
};

/// Laid out as the start of CUDA_TEXTURE_DESC.
struct Sampling {
  enum Flag : std::uint8_t {
    ReadsIntegers = 1,
    NormalizedCoordinates = 2,
    Srgb = 0x10,
    ExactTrilinear = 0x20,
    Seamless = 0x40
  };
  enum class Filter : std::uint32_t { Point, Linear };

  std::array<AddressMode, 3> address_modes{};
  Filter filter = Filter::Point;
  unsigned flags = 0;
  unsigned anisotropy = 0;
  Filter level_filter = Filter::Point;
  float bias = 0;
  float finest = 0;
  float coarsest = 0;
  Texel border{};

  [[nodiscard]] bool has(Flag flag) const { return (flags & flag) != 0; }
};

/// Some of an array's levels and layers, in another format of the same size. Laid out as cudaResourceViewDesc.
struct ResourceView {
  std::uint32_t format = 0;
  std::array<std::uint64_t, 3> size{};
  unsigned first_level = 0;
  unsigned last_level = 0;
  unsigned first_layer = 0;
  unsigned last_layer = 0;
};

struct TextureObject {
  Handle context = 0;
  Resource resource;
  TexelFormat format;                  ///< of the resource
  std::optional<Sampling> sampling{};  ///< a surface has none
  std::optional<ResourceView> view{};
};

struct TextureState {
  explicit TextureState(HandleSource& handles) : arrays(handles), mipmapped_arrays(handles) {}

  /// The arrays' memory goes with the context's other regions.
  void remove_those_of(Handle context) {
    const auto is_its = [context](const auto& object) { return object.context == context; };
    arrays.remove_if(is_its);
    mipmapped_arrays.remove_if(is_its);
    std::erase_if(objects, [&](const auto& entry) { return is_its(entry.second); });
  }

  HandleTable<Array> arrays;
  HandleTable<MipmappedArray> mipmapped_arrays;
  /// By GPU, and the handle in its TextureTable.
  std::map<std::pair<int, std::uint64_t>, TextureObject> objects;
};

}  // namespace warpsim::driver
