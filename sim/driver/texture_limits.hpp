#pragma once

#include <array>
#include <cstdint>

// The largest textures and surfaces of an H100, in texels and then layers. Every simulated GPU has these.
namespace warpsim::driver::largest {

using Size = std::array<std::uint64_t, 3>;

inline constexpr Size kTexture1d{131072};
inline constexpr Size kTexture2d{131072, 65536};
inline constexpr Size kTexture3d{16384, 16384, 16384};
inline constexpr Size kDeepTexture3d{8192, 8192, 32768};
inline constexpr Size kSurface1d{32768};
/// Also of an array for gathers, and of a cubemap's face.
inline constexpr Size kMipmapped{32768, 32768};
inline constexpr Size kLayered{32768, 32768, 2048};
inline constexpr Size kLayeredCubemap{32768, 32768, 2046};
/// The third is the pitch, in bytes.
inline constexpr Size kPitched{131072, 65000, 2097120};

inline constexpr std::uint64_t kLinearBytes = std::uint64_t{1} << 32;
inline constexpr std::uint64_t kLinearTexels = std::uint64_t{1} << 30;

}  // namespace warpsim::driver::largest
