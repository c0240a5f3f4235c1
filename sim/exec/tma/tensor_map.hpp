#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "exec/async_operation.hpp"
#include "support/enum_array.hpp"

namespace warpsim {

/// In the order of CUtensorMapDataType.
enum class TensorType : std::uint8_t { U8, U16, U32, S32, U64, S64, F16, F32, F64, Bf16, F32Ftz, Tf32, Tf32Ftz, Count };

inline constexpr EnumArray<TensorType, std::string_view> kTensorTypeNames{
    {"u8", "u16", "u32", "i32", "u64", "i64", "f16", "f32", "f64", "bf16", "f32_ftz", "tf32", "tf32_ftz"}};
inline constexpr EnumArray<TensorType, std::uint32_t> kTensorTypeBytes{{1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4}};

/// What the TMA is told of a tensor: the arguments of cuTensorMapEncodeTiled or cuTensorMapEncodeIm2col. Dimension 0 is
/// the innermost.
struct TensorMap {
  static constexpr int kMostDimensions = 5;
  static constexpr std::size_t kBytes = 128;
  using Encoded = std::array<std::uint32_t, kBytes / 4>;

  /// How far the first and the last position of a filter's corner lie from each spatial dimension's two ends.
  struct Im2col {
    std::array<int, kMostDimensions - 2> lower{};
    std::array<int, kMostDimensions - 2> upper{};
  };

  DeviceAddress address = 0;
  TensorType type = TensorType::U8;
  int rank = 1;
  std::array<std::uint64_t, kMostDimensions> sizes{1, 1, 1, 1, 1};
  std::array<std::uint64_t, kMostDimensions - 1> strides{};  ///< in bytes, from dimension 1 on
  /// For im2col, the channels and the pixels.
  std::array<std::uint32_t, kMostDimensions> box{1, 1, 1, 1, 1};
  std::array<std::uint32_t, kMostDimensions> steps{1, 1, 1, 1, 1};
  std::uint32_t interleave_bytes = 0;  ///< 0, 16 or 32
  std::uint32_t swizzle_bytes = 0;     ///< 0, 32, 64 or 128
  L2Promotion promotion = L2Promotion::None;
  bool fills_with_nan = false;
  std::optional<Im2col> im2col{};

  /// Throws InputError, saying why, for one that the driver would not encode.
  void check() const;
  /// As `tensormap.replace` lays out the fields that it can change. The others have places of warpsim's own.
  [[nodiscard]] Encoded encode() const;
  /// Empty for bits that name no type or rank.
  static std::optional<TensorMap> decode(const Encoded& words);
  /// Whether `encode` made these.
  static bool is_encoded(const Encoded& words);

  /// How many of the box's positions in a dimension a tiled copy takes.
  [[nodiscard]] std::uint32_t taken_of(int dimension) const;
  /// Of a position in dimension 0.
  [[nodiscard]] std::uint32_t unit_bytes() const {
    return interleave_bytes != 0 ? interleave_bytes : kTensorTypeBytes[type];
  }
};

}  // namespace warpsim
