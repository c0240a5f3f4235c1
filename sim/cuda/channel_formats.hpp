#pragma once

#include <array>
#include <cstdint>

#include "exec/texture/texture.hpp"

// The two APIs' names for the formats of texels.
namespace warpsim::cuda {

struct ChannelDescription {  // cudaChannelFormatDesc
  std::array<int, 4> bits;
  int kind;
};

struct ArrayFormat {  // CUarray_format, and the count that always follows it
  std::uint32_t number;
  int channels;
};

// These throw CallFailed, and InputError for a format that is valid but not modelled.
TexelFormat texel_format_of(const ChannelDescription& description);
TexelFormat texel_format_of(const ArrayFormat& format);

ChannelDescription channel_description_of(const TexelFormat& format);
ArrayFormat array_format_of(const TexelFormat& format);

}  // namespace warpsim::cuda
