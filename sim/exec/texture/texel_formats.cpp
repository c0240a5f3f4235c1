#include "exec/texture/texel_formats.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "exec/floating/float_format.hpp"
#include "support/arithmetic.hpp"

namespace warpsim::exec {
namespace {

using Number = TexelFormat::Number;

/// As an H100 returns them. They have 8 significant bits or fewer, and are not all the nearest to sRGB's formula.
constexpr std::array<int, 256> kLinearOfSrgb{
    0,     20,    40,    60,    80,    100,   120,   140,   160,   180,   200,   220,   240,   264,   288,   312,
    340,   368,   396,   428,   460,   492,   524,   560,   600,   636,   676,   720,   760,   804,   852,   896,
    944,   1000,  1048,  1104,  1160,  1216,  1272,  1328,  1392,  1456,  1520,  1584,  1648,  1720,  1792,  1864,
    1936,  2016,  2096,  2176,  2256,  2336,  2416,  2496,  2592,  2688,  2768,  2864,  2960,  3056,  3152,  3264,
    3360,  3456,  3584,  3680,  3776,  3904,  4000,  4128,  4256,  4352,  4480,  4608,  4736,  4864,  4992,  5120,
    5248,  5408,  5536,  5664,  5824,  5952,  6112,  6240,  6400,  6560,  6688,  6848,  7008,  7168,  7328,  7488,
    7680,  7808,  8000,  8192,  8320,  8512,  8704,  8896,  9088,  9280,  9472,  9664,  9856,  10048, 10240, 10432,
    10624, 10816, 11008, 11264, 11456, 11648, 11904, 12096, 12288, 12544, 12736, 12992, 13184, 13440, 13696, 13888,
    14144, 14400, 14656, 14848, 15104, 15360, 15616, 15872, 16128, 16384, 16640, 16896, 17152, 17408, 17664, 18048,
    18304, 18560, 18816, 19072, 19456, 19712, 19968, 20224, 20608, 20864, 21120, 21504, 21760, 22144, 22400, 22784,
    23040, 23296, 23680, 24064, 24320, 24704, 24960, 25344, 25600, 25984, 26368, 26752, 27008, 27392, 27776, 28032,
    28416, 28800, 29184, 29568, 29952, 30336, 30720, 30976, 31488, 31744, 32256, 32512, 33024, 33280, 33792, 34048,
    34560, 35072, 35328, 35840, 36096, 36608, 37120, 37376, 37888, 38400, 38656, 39168, 39680, 39936, 40448, 40960,
    41216, 41728, 42240, 42752, 43264, 43520, 44032, 44544, 45056, 45568, 45824, 46336, 46848, 47360, 47872, 48384,
    48896, 49408, 49920, 50432, 50944, 51456, 51968, 52480, 52992, 53504, 54016, 54528, 55040, 55552, 56064, 56576,
    57088, 57600, 58112, 58624, 59392, 59904, 60416, 60928, 61440, 61952, 62464, 62976, 64000, 64512, 65024, 65536};

/// Unlike a conversion instruction, this leaves a signalling NaN as it is.
std::uint32_t float_of_half(std::uint32_t half) {
  constexpr std::uint32_t kExponent = 0x7c00;
  if ((half & kExponent) == kExponent) return (half & 0x8000) << 16 | 0x7f80'0000 | (half & 0x3ff) << 13;
  return std::bit_cast<std::uint32_t>(static_cast<float>(kF16.decode(half)));
}

std::uint32_t widened_channel(std::uint32_t channel, Number number, int bits) {
  const auto quotient = [](std::int64_t value, std::uint64_t unit) {
    return std::bit_cast<std::uint32_t>(std::max(-1.0F, static_cast<float>(value) / static_cast<float>(unit)));
  };
  // clang-format off
  switch (number) {
    case Number::Signed: return static_cast<std::uint32_t>(sign_extended(channel, bits));
    case Number::Float: return bits == 16 ? float_of_half(channel) : channel;
    case Number::Snorm: return quotient(sign_extended(channel, bits), low_bits(bits - 1));
    case Number::Unorm: return quotient(channel, low_bits(bits));
    case Number::Srgb: return quotient(linear_of_srgb(channel), bit(16));
    default: return channel;
  }
  // clang-format on
}

/// Of a value from 0 to 1, which first loses all but 4 bits more than the result has. A tie rounds down.
std::uint32_t normalized_code(float value, int bits) {
  const int kept = bits + 4;
  const auto fixed = static_cast<std::uint64_t>(std::ldexp(value, kept));
  return static_cast<std::uint32_t>((fixed * low_bits(bits) + low_bits(kept - 1)) >> kept);
}

std::uint32_t srgb_code(double linear) {
  const double curved = linear <= 0.0031308 ? 12.92 * linear : 1.055 * std::pow(linear, 1 / 2.4) - 0.055;
  return static_cast<std::uint32_t>(std::lround(255 * curved));
}

std::uint32_t border_channel(std::uint32_t colour, Number number, int bits) {
  const auto real = std::bit_cast<float>(colour);
  const float within_one = std::isnan(real) ? 0 : std::clamp(real, -1.0F, 1.0F);
  switch (number) {
    case Number::Float:
      return bits == 16 ? static_cast<std::uint32_t>(kF16.encode(real, Rounding::TowardZero)) : colour;
    case Number::Snorm: {
      const std::uint32_t magnitude = normalized_code(std::abs(within_one), bits - 1);
      return within_one < 0 ? 0 - magnitude : magnitude;
    }
    case Number::Unorm:
      return normalized_code(std::max(within_one, 0.0F), bits);
    case Number::Srgb:
      return srgb_code(std::max(within_one, 0.0F));
    default:
      return colour;
  }
}

}  // namespace

Texel widened(const Texel& texel, const TexelFormat& format) {
  Texel result{};
  for (int i = 0; i < format.channels; ++i) result[i] = widened_channel(texel[i], format.number_in(i), format.bits);
  return result;
}

Texel border_in(const TexelFormat& format, const Texel& colour) {
  Texel border{};
  for (int i = 0; i < format.channels; ++i) {
    border[i] = border_channel(colour[i], format.number_in(i), format.bits) & low_bits(format.bits);
  }
  return border;
}

int linear_of_srgb(std::uint32_t code) { return kLinearOfSrgb[code]; }

}  // namespace warpsim::exec
