#include "exec/tma/tensor_map.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "support/arithmetic.hpp"
#include "warpsim/errors.hpp"

namespace warpsim {
namespace {

/// Bits of an encoded map.
struct MapField {
  int word;
  int first = 0;
  int width = 32;

  [[nodiscard]] std::uint32_t of(const TensorMap::Encoded& words) const {
    return words[word] >> first & low_bits(width);
  }
  void put(TensorMap::Encoded& words, std::uint64_t value) const {
    words[word] |= static_cast<std::uint32_t>((value & low_bits(width)) << first);
  }
};

// Where compiled `tensormap.replace` writes.
constexpr MapField kAddressLow{0};
constexpr MapField kAddressHigh{1};
constexpr MapField kRankLessOne{2, 4, 3};
constexpr MapField kTypeCode{2, 7, 4};
constexpr MapField kInterleaveMode{2, 11, 2};
constexpr MapField kSwizzleMode{2, 13, 2};
constexpr MapField kFillsWithNan{2, 15, 1};
constexpr MapField kRoundsToTf32{2, 16, 1};
constexpr MapField stride_low(int dimension) { return {3 + dimension}; }
constexpr MapField stride_high(int dimension) { return {7, 4 * dimension, 4}; }
constexpr MapField size_less_one(int dimension) { return {8 + dimension}; }
constexpr MapField step_less_one(int dimension) { return {13, 3 * dimension, 3}; }
constexpr MapField box_less_one(int dimension) {
  return dimension == 0 ? MapField{13, 24, 8} : MapField{14, 8 * (dimension - 1), 8};
}
// Our own, in words that it leaves alone. Zeros make a tiled map.
constexpr MapField kPromotion{16, 0, 2};
constexpr MapField kIm2colPixels{16, 16, 16};
constexpr MapField lower_corner(int dimension) { return {17 + dimension, 0, 16}; }
constexpr MapField upper_corner(int dimension) { return {17 + dimension, 16, 16}; }
constexpr MapField kMark{31};
constexpr std::uint32_t kMarkOfEncoded = 0x70616d74;

constexpr std::array kTypesByCode{TensorType::U8,     TensorType::U16, TensorType::U32, TensorType::S32,
                                  TensorType::U64,    TensorType::S64, TensorType::F16, TensorType::F32,
                                  TensorType::F32Ftz, TensorType::F64, TensorType::Bf16};
constexpr std::uint64_t kStrideUnit = 16;

template <class... Parts>
void demand(bool holds, fmt::format_string<Parts...> complaint, Parts&&... parts) {
  if (!holds) throw InputError(fmt::format(complaint, std::forward<Parts>(parts)...));
}

void check_corners(const TensorMap& map, const TensorMap::Im2col& corners) {
  // The corners of all the spatial dimensions share 16 bits.
  const int limit = 1 << (16 / (map.rank - 2) - 1);
  for (int dimension = 0; dimension < map.rank - 2; ++dimension) {
    const int lower = corners.lower[dimension];
    const int upper = corners.upper[dimension];
    demand(std::min(lower, upper) >= -limit && std::max(lower, upper) < limit,
           "in {} dimensions, a corner must be from {} to {}", map.rank, -limit, limit - 1);
    demand(static_cast<std::int64_t>(map.sizes[dimension + 1]) + upper > lower,
           "the corners leave no pixel in dimension {}", dimension + 1);
  }
}

void check_box(const TensorMap& map) {
  constexpr std::uint64_t kLargestBoxBytes = 228 << 10;
  const std::uint32_t row_bytes = map.box[0] * kTensorTypeBytes[map.type];
  std::uint64_t bytes = kTensorTypeBytes[map.type];
  for (int dimension = 0; dimension < (map.im2col ? 2 : map.rank); ++dimension) {
    const std::uint32_t most = map.im2col && dimension == 1 ? 1024 : 256;
    demand(map.box[dimension] >= 1 && map.box[dimension] <= most,
           "the box's size in dimension {} is {}; it must be from 1 to {}", dimension, map.box[dimension], most);
    bytes *= map.im2col ? map.box[dimension] : ceil_div(map.box[dimension], map.steps[dimension]);
  }
  demand(row_bytes % 16 == 0, "a row of the box has {} bytes, which is no multiple of 16", row_bytes);
  demand(bytes <= kLargestBoxBytes, "the box has {} bytes; the most is {}", bytes, kLargestBoxBytes);
  demand(map.swizzle_bytes == 0 || map.interleave_bytes != 0 || row_bytes <= map.swizzle_bytes,
         "a row of the box has {} bytes, more than the swizzle's {}", row_bytes, map.swizzle_bytes);
}

}  // namespace

void TensorMap::check() const {
  const int fewest = im2col || interleave_bytes != 0 ? 3 : 1;
  demand(rank >= fewest && rank <= kMostDimensions, "it has {} dimensions; it must have from {} to {}", rank, fewest,
         kMostDimensions);
  const std::uint64_t alignment = std::max<std::uint64_t>(kStrideUnit, interleave_bytes);
  demand(address % alignment == 0, "its address is no multiple of {}", alignment);
  demand(address < bit(57), "its address has more than 57 bits");
  for (int dimension = 0; dimension < rank; ++dimension) {
    demand(sizes[dimension] >= 1 && sizes[dimension] <= bit(32),
           "its size in dimension {} is {}; it must be from 1 to 2^32", dimension, sizes[dimension]);
    demand(steps[dimension] >= 1 && steps[dimension] <= 8,
           "its element stride in dimension {} is {}; it must be from 1 to 8", dimension, steps[dimension]);
    if (dimension == 0) continue;
    const std::uint64_t stride = strides[dimension - 1];
    demand(stride % alignment == 0 && stride < bit(40),
           "its stride in dimension {} is {} bytes; it must be a multiple of {}, below 2^40", dimension, stride,
           alignment);
  }
  demand(!fills_with_nan || type >= TensorType::F16, "only floating-point types can be filled with NaN");
  check_box(*this);
  if (im2col) check_corners(*this, *im2col);
}

std::uint32_t TensorMap::taken_of(int dimension) const {
  // As on an H100, which takes one slice of interleaved channels, and steps along dimension 0 only then.
  if (interleave_bytes == 0 ? dimension == 0 : dimension == rank - 2) return interleave_bytes == 0 ? box[0] : 1;
  return ceil_div(box[dimension], steps[dimension]);
}

TensorMap::Encoded TensorMap::encode() const {
  Encoded words{};
  const bool is_tf32 = type >= TensorType::Tf32;
  const TensorType stored = !is_tf32 ? type : type == TensorType::Tf32 ? TensorType::F32 : TensorType::F32Ftz;
  kAddressLow.put(words, address);
  kAddressHigh.put(words, address >> 32U);
  kRankLessOne.put(words, rank - 1);
  kTypeCode.put(words, std::ranges::find(kTypesByCode, stored) - kTypesByCode.begin());
  kInterleaveMode.put(words, interleave_bytes / 16);
  kSwizzleMode.put(words, std::bit_width(swizzle_bytes / 32));
  kFillsWithNan.put(words, fills_with_nan ? 1 : 0);
  kRoundsToTf32.put(words, is_tf32 ? 1 : 0);
  for (int dimension = 0; dimension < rank; ++dimension) {
    size_less_one(dimension).put(words, sizes[dimension] - 1);
    step_less_one(dimension).put(words, steps[dimension] - 1);
    if (!im2col || dimension == 0) box_less_one(dimension).put(words, box[dimension] - 1);
    if (dimension == 0) continue;
    stride_low(dimension - 1).put(words, strides[dimension - 1] / kStrideUnit);
    stride_high(dimension - 1).put(words, strides[dimension - 1] / kStrideUnit >> 32U);
  }
  kPromotion.put(words, static_cast<std::uint64_t>(promotion));
  if (im2col) kIm2colPixels.put(words, box[1]);
  for (int dimension = 0; im2col && dimension < rank - 2; ++dimension) {
    lower_corner(dimension).put(words, im2col->lower[dimension]);
    upper_corner(dimension).put(words, im2col->upper[dimension]);
  }
  kMark.put(words, kMarkOfEncoded);
  return words;
}

std::optional<TensorMap> TensorMap::decode(const Encoded& words) {
  if (kTypeCode.of(words) >= kTypesByCode.size() || kRankLessOne.of(words) >= kMostDimensions ||
      kInterleaveMode.of(words) == 3) {
    return std::nullopt;
  }
  TensorMap map{.address = DeviceAddress{kAddressHigh.of(words)} << 32U | kAddressLow.of(words),
                .type = kTypesByCode[kTypeCode.of(words)],
                .rank = static_cast<int>(kRankLessOne.of(words)) + 1,
                .interleave_bytes = kInterleaveMode.of(words) * 16,
                .swizzle_bytes = kSwizzleMode.of(words) == 0 ? 0 : 16U << kSwizzleMode.of(words),
                .promotion = static_cast<L2Promotion>(kPromotion.of(words)),
                .fills_with_nan = kFillsWithNan.of(words) != 0};
  if (kRoundsToTf32.of(words) != 0 && map.type == TensorType::F32) map.type = TensorType::Tf32;
  if (kRoundsToTf32.of(words) != 0 && map.type == TensorType::F32Ftz) map.type = TensorType::Tf32Ftz;
  for (int dimension = 0; dimension < map.rank; ++dimension) {
    map.sizes[dimension] = std::uint64_t{size_less_one(dimension).of(words)} + 1;
    map.steps[dimension] = step_less_one(dimension).of(words) + 1;
    map.box[dimension] = box_less_one(dimension).of(words) + 1;
    if (dimension == 0) continue;
    map.strides[dimension - 1] =
        (std::uint64_t{stride_high(dimension - 1).of(words)} << 32U | stride_low(dimension - 1).of(words)) *
        kStrideUnit;
  }
  if (kIm2colPixels.of(words) == 0) return map;
  map.box[1] = kIm2colPixels.of(words);
  Im2col& corners = map.im2col.emplace(Im2col{});
  for (int dimension = 0; dimension < map.rank - 2; ++dimension) {
    corners.lower[dimension] = static_cast<std::int16_t>(lower_corner(dimension).of(words));
    corners.upper[dimension] = static_cast<std::int16_t>(upper_corner(dimension).of(words));
  }
  return map;
}

bool TensorMap::is_encoded(const Encoded& words) {
  return kMark.of(words) == kMarkOfEncoded && decode(words).has_value();
}

}  // namespace warpsim
