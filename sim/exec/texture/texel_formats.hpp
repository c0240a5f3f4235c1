#pragma once

#include <cstdint>

#include "exec/texture/texture.hpp"

// A channel's bits, and the numbers that they stand for.
namespace warpsim::exec {

/// Of a channel of so many bits.
inline std::int32_t sign_extended(std::uint32_t channel, int bits) {
  return static_cast<std::int32_t>(channel << (32 - bits)) >> (32 - bits);
}

/// What a register gets of a texel that is not filtered. Channels that the format lacks are zero.
Texel widened(const Texel& texel, const TexelFormat& format);

/// The border as the texture holds it. `colour` is floats, or integers for a format that is read as such.
Texel border_in(const TexelFormat& format, const Texel& colour);

/// The linear value of an sRGB code, in 65536ths.
int linear_of_srgb(std::uint32_t code);

}  // namespace warpsim::exec
