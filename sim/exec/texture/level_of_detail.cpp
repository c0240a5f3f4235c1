#include "exec/texture/level_of_detail.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "exec/texture/texture.hpp"

namespace warpsim::exec {
namespace {

/// Beyond any bias.
constexpr float kFarthestLevel = 32;

/// The logarithms of 1 + i / 256, as an H100 has them.
constexpr std::array<std::uint8_t, kWhole> kLogarithms{
    0,   2,   4,   5,   6,   8,   9,   11,  12,  13,  15,  16,  18,  19,  20,  22,  23,  24,  26,  27,  28,  30,
    31,  32,  34,  35,  36,  38,  39,  40,  42,  43,  44,  45,  47,  48,  49,  50,  52,  53,  54,  55,  57,  58,
    59,  60,  62,  63,  64,  65,  66,  68,  69,  70,  71,  72,  74,  75,  76,  77,  78,  79,  81,  82,  83,  84,
    85,  86,  88,  89,  90,  91,  92,  93,  94,  95,  97,  98,  99,  100, 101, 102, 103, 104, 105, 106, 107, 109,
    110, 111, 112, 113, 114, 115, 116, 117, 118, 119, 120, 121, 122, 123, 124, 125, 126, 127, 128, 129, 130, 131,
    132, 133, 135, 136, 137, 137, 138, 139, 140, 141, 142, 143, 144, 145, 146, 147, 148, 149, 150, 151, 152, 153,
    154, 155, 156, 157, 158, 159, 160, 161, 162, 162, 163, 164, 165, 166, 167, 168, 169, 170, 171, 172, 173, 173,
    174, 175, 176, 177, 178, 179, 180, 181, 181, 182, 183, 184, 185, 186, 187, 188, 188, 189, 190, 191, 192, 193,
    194, 195, 195, 196, 197, 198, 199, 200, 200, 201, 202, 203, 204, 205, 205, 206, 207, 208, 209, 210, 210, 211,
    212, 213, 214, 214, 215, 216, 217, 218, 218, 219, 220, 221, 222, 222, 223, 224, 225, 226, 226, 227, 228, 229,
    229, 230, 231, 232, 233, 233, 234, 235, 236, 236, 237, 238, 239, 239, 240, 241, 242, 242, 243, 244, 245, 245,
    246, 247, 248, 248, 249, 250, 251, 251, 252, 253, 253, 254, 255, 255};

// Lengths are worked out in floats with 9 bits of fraction.

/// The value of the last of those bits.
double last_place(double value) { return value == 0 ? 0 : std::ldexp(1.0, std::ilogb(value) - 9); }

double cut(double value, double unit) { return unit == 0 ? 0 : std::trunc(value / unit) * unit; }
double shortened(double value) { return cut(value, last_place(value)); }

/// The significands' product is rounded, and loses a further bit if it is 2 or more.
double short_product(double magnitude, double factor) {
  return shortened(magnitude * factor + std::ldexp(last_place(magnitude), std::ilogb(factor) - 1));
}

/// The magnitude of the sum, which has one guard bit.
double short_sum(double a, double b) {
  const double unit = last_place(std::max(std::abs(a), std::abs(b))) / 2;
  return shortened(std::abs(cut(a, unit) + cut(b, unit)));
}

/// The multiplier keeps three extra bits of each partial product, and makes up for the rest with a constant.
double in_texels(float gradient, int size) {
  constexpr int kExtraBits = 3;
  const double magnitude = std::isnan(gradient) ? 0 : shortened(std::min(std::abs(gradient), 0x1p40F));
  const int top = static_cast<int>(std::bit_width(static_cast<unsigned>(size))) - 1;
  const double unit = std::ldexp(last_place(magnitude), top - kExtraBits);
  double product = 7 * unit;
  for (const int place : SetBits(static_cast<std::uint64_t>(shortened(size))))
    product += cut(std::ldexp(magnitude, place), unit);
  return std::copysign(shortened(product), gradient);
}

/// `factor` times the length of (u, v), which is taken as the longer side and 11 / 32 of the shorter.
double rough_length(double u, double v, double factor) {
  const auto [shorter, longer] = std::minmax({std::abs(u), std::abs(v)});
  return short_sum(short_product(longer, factor), short_product(shorter, factor * 11 / 32));
}

}  // namespace

int stated_level(float level) {
  return std::isnan(level) ? 0 : static_cast<int>(std::clamp(level, -kFarthestLevel, kFarthestLevel) * kWhole);
}

int level_of_gradients(const std::array<float, 4>& gradients, const std::array<int, 2>& scale) {
  const double ux = in_texels(gradients[0], scale[0]);
  const double uy = in_texels(gradients[1], scale[0]);
  const double vx = in_texels(gradients[2], scale[1]);
  const double vy = in_texels(gradients[3], scale[1]);
  // The longest of the footprint's axes and diagonals.
  constexpr double kRootOfHalf = 11.0 / 16;
  const double length = std::max({rough_length(ux, vx, 1), rough_length(uy, vy, 1),
                                  rough_length(short_sum(ux, uy), short_sum(vx, vy), kRootOfHalf),
                                  rough_length(short_sum(ux, -uy), short_sum(vx, -vy), kRootOfHalf)});
  if (length == 0) return stated_level(-kFarthestLevel);
  const int exponent = std::ilogb(length);
  return exponent * kWhole + kLogarithms[static_cast<int>(std::ldexp(length, kFractionBits - exponent)) - kWhole];
}

}  // namespace warpsim::exec
