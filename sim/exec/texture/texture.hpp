#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "exec/texture/tiled_image.hpp"

// What a kernel's texture or surface handle stands for.
namespace warpsim {

/// The bits of each channel: as memory holds them, or as a register does.
using Texel = std::array<std::uint32_t, 4>;

struct TexelFormat {
  /// The last three are read as floats: from -1 to 1, from 0 to 1, and from 0 to 1 along sRGB's curve.
  enum class Number : std::uint8_t { Signed, Unsigned, Float, Snorm, Unorm, Srgb };

  Number number = Number::Unsigned;
  int bits = 32;  ///< of each channel
  int channels = 1;

  [[nodiscard]] std::uint32_t bytes() const { return static_cast<std::uint32_t>(bits / 8 * channels); }
  [[nodiscard]] bool is_integer() const { return number == Number::Signed || number == Number::Unsigned; }
  /// Alpha is linear, and so is the second channel of two.
  [[nodiscard]] Number number_in(int channel) const {
    return number == Number::Srgb && channel > 0 && channel == channels - 1 ? Number::Unorm : number;
  }
};

/// As CUDA numbers them.
enum class AddressMode : std::uint32_t { Wrap, Clamp, Mirror, Border };

/// A fraction of a texel, a level or a filter's weight counts in these parts.
inline constexpr int kFractionBits = 8;
inline constexpr int kWhole = 1 << kFractionBits;

struct Sampler {
  std::array<AddressMode, 3> address_modes{};
  bool normalized_coordinates = false;
  bool blends_texels = false;
  bool blends_levels = false;
  bool is_seamless = false;
  bool is_anisotropic = false;
  // Levels of detail, in parts of kWhole.
  int bias = 0;
  int finest = 0;
  int coarsest = 0;
  Texel border{};  ///< in the texture's format
};

struct Texture {
  /// A Line is linear memory. An array of one dimension is Flat, with one row, unless it is layered.
  enum class Shape : std::uint8_t { Line, LayeredLine, Flat, Solid, Cube };

  Shape shape = Shape::Flat;
  bool is_layered = false;
  /// Whether it was made with no height.
  bool has_one_dimension = false;
  TexelFormat format{};
  /// The finest first. Layers and faces are slices.
  std::vector<TiledImage> levels{};
  /// Linear and pitched memory is not tiled: its rows are `pitch` apart.
  bool is_tiled = true;
  std::uint64_t pitch = 0;
  /// The longest side that a texture of its sort may have. It bears on the precision of coordinates.
  int size_limit = 1 << 17;
  Sampler sampler{};

  /// Of a level, in texels.
  [[nodiscard]] std::array<int, 3> size_of(const TiledImage& level) const {
    return {static_cast<int>(level.row_bytes / format.bytes()), static_cast<int>(level.rows),
            static_cast<int>(level.slices)};
  }
};

}  // namespace warpsim
