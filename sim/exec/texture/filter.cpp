#include "exec/texture/filter.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "exec/floating/float_format.hpp"
#include "exec/texture/texel_formats.hpp"
#include "support/arithmetic.hpp"

namespace warpsim::exec {
namespace {

using Number = TexelFormat::Number;

/// Floats are aligned to their quad's largest exponent, and keep this many bits below that one's last.
constexpr int kGuardBits = 4;
/// The sums of quads are aligned by whole digits of this many bits.
constexpr int kDigitBits = 4;

/// A texel's channel, in the making of a sum.
struct Term {
  std::int64_t significand = 0;
  int exponent = 0;  ///< biased
};

/// Adds up the quads' weighted terms. Bits that alignment shifts out are lost.
template <class TermOf>
Term aligned_sum(std::span<const Quad> quads, int channel, const TermOf& term_of) {
  Term total;
  for (const Quad& quad : quads) {
    std::array<Term, 4> terms;
    int largest = 0;
    for (std::size_t i = 0; i < terms.size(); ++i) {
      if (quad[i].weight != 0) terms[i] = term_of(quad[i].texel[channel]);
      largest = std::max(largest, terms[i].exponent);
    }
    std::int64_t sum = 0;
    for (std::size_t i = 0; i < terms.size(); ++i) {
      const std::int64_t magnitude = std::abs(terms[i].significand) >> std::min(largest - terms[i].exponent, 63);
      sum += (terms[i].significand < 0 ? -magnitude : magnitude) * quad[i].weight;
    }
    const int digit = largest - largest % kDigitBits;
    const int common = std::max(digit, total.exponent);
    total = {(total.significand >> std::min(common - total.exponent, 63)) +
                 (sum << (largest - digit) >> std::min(common - digit, 63)),
             common};
  }
  return total;
}

/// magnitude * 2^exponent in the precision of `format`. Ties round away from zero.
double rounded(std::uint64_t magnitude, int exponent, const FloatFormat& format) {
  const int lowest = 2 - (1 << (format.exponent_bits - 1)) - format.fraction_bits;
  const int excess = static_cast<int>(std::bit_width(magnitude)) - 1 - format.fraction_bits;
  const int dropped = std::clamp(format == kF32 ? excess : std::max(excess, lowest - exponent), 0, 63);
  return std::ldexp(static_cast<double>((magnitude + bit(dropped) / 2) >> dropped), exponent + dropped);
}

/// What the texels in use hold besides finite numbers.
struct Specials {
  bool has_nan = false;
  std::array<bool, 2> has_infinity{};  ///< by sign
  bool are_negative_zeros = true;
};

Specials specials_of(std::span<const Quad> quads, int channel, const FloatFormat& format) {
  const std::uint64_t infinity = low_bits(format.exponent_bits) << format.fraction_bits;
  const std::uint64_t smallest = format == kF16 ? 1 : bit(format.fraction_bits);
  Specials found;
  for (const Quad& quad : quads) {
    for (const Tap& tap : quad) {
      if (!tap.is_used) continue;
      const std::uint64_t magnitude = tap.texel[channel] & low_bits(format.width() - 1);
      const bool is_negative = magnitude != tap.texel[channel];
      found.has_nan |= magnitude > infinity;
      found.has_infinity[is_negative ? 1 : 0] |= magnitude == infinity;
      found.are_negative_zeros &= is_negative && magnitude < smallest;
    }
  }
  return found;
}

/// The result has the precision of the texels. Subnormal numbers are zeros in single precision, but not in half.
float blend_floats(std::span<const Quad> quads, int channel, const FloatFormat& format) {
  const bool is_half = format == kF16;
  const Specials specials = specials_of(quads, channel, format);
  if (specials.has_nan || (specials.has_infinity[0] && specials.has_infinity[1])) {
    return std::bit_cast<float>(is_half ? 0x7fff'e000 : 0x7fff'ffff);
  }
  if (specials.has_infinity[0] || specials.has_infinity[1]) return specials.has_infinity[0] ? INFINITY : -INFINITY;

  const Term sum = aligned_sum(quads, channel, [&](std::uint32_t bits) {
    const auto exponent = static_cast<int>(bits >> format.fraction_bits & low_bits(format.exponent_bits));
    const std::uint64_t fraction = bits & low_bits(format.fraction_bits);
    const std::uint64_t significand = exponent > 0 ? fraction | bit(format.fraction_bits) : is_half ? fraction : 0;
    const auto guarded = static_cast<std::int64_t>(significand << kGuardBits);
    return Term{bits >> (format.width() - 1) != 0 ? -guarded : guarded, std::max(exponent, 1)};
  });
  const int bias = (1 << (format.exponent_bits - 1)) - 1;
  const double magnitude = rounded(static_cast<std::uint64_t>(std::abs(sum.significand)),
                                   sum.exponent - bias - format.fraction_bits - kGuardBits - kFractionBits, format);
  const float flushed = magnitude < 0x1p-126 ? 0 : static_cast<float>(magnitude);
  return sum.significand < 0 || specials.are_negative_zeros ? -flushed : flushed;
}

/// Each run of 8 codes shares an exponent and has significands of 8 bits, with no guard. The result is a half.
float blend_srgb(std::span<const Quad> quads, int channel) {
  const Term sum = aligned_sum(quads, channel, [](std::uint32_t code) {
    const auto largest = static_cast<unsigned>(linear_of_srgb(code | 7));
    const int exponent = std::max(static_cast<int>(std::bit_width(largest)) - 8, 2);
    return Term{linear_of_srgb(code) >> exponent, exponent + 2};
  });
  return static_cast<float>(
      rounded(static_cast<std::uint64_t>(sum.significand), sum.exponent - 2 - 16 - kFractionBits, kF16));
}

/// The result has 16 bits, whatever the texels have.
float blend_normalized(std::span<const Quad> quads, int channel, bool is_signed, int bits) {
  std::int32_t sum = 0;
  for (const Quad& quad : quads) {
    for (const Tap& tap : quad) {
      const std::uint32_t code = tap.texel[channel];
      sum += tap.weight * (is_signed ? sign_extended(code, bits) : static_cast<std::int32_t>(code));
    }
  }
  if (!is_signed) return static_cast<float>(part_of(sum, bits == 8 ? 0x101 : 1)) / 0xffff;
  // Shifts stand in for the scaling by 32767 / (127 * 256).
  const std::int32_t scaled = bits == 8 ? sum + ((sum + (sum >> 12) * 16 + 64) >> 7) : part_of(sum, 1);
  return static_cast<float>(std::max(scaled, -0x7fff)) / 0x7fff;
}

}  // namespace

void weigh(Quad& quad, int weight, int right, int down) {
  const int on_right = part_of(weight, right);
  const int on_left = weight - on_right;
  quad[0].weight = part_of(on_left, kWhole - down);
  quad[2].weight = on_left - quad[0].weight;
  quad[3].weight = part_of(on_right, down);
  quad[1].weight = on_right - quad[3].weight;
  for (std::size_t i = 0; i < quad.size(); ++i) quad[i].is_used = (i % 2 == 0 || right > 0) && (i < 2 || down > 0);
}

std::uint32_t blend(std::span<const Quad> quads, const TexelFormat& format, int channel) {
  const Number number = format.number_in(channel);
  return std::bit_cast<std::uint32_t>(
      number == Number::Float  ? blend_floats(quads, channel, format.bits == 16 ? kF16 : kF32)
      : number == Number::Srgb ? blend_srgb(quads, channel)
                               : blend_normalized(quads, channel, number == Number::Snorm, format.bits));
}

}  // namespace warpsim::exec
