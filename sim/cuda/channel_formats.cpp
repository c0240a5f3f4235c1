#include "cuda/channel_formats.hpp"

#include <algorithm>

#include "cuda/calls.hpp"

namespace warpsim::cuda {
namespace {

using Number = TexelFormat::Number;

/// A type of channel. A normalised one has three numbers in a row, for 1, 2 and 4 channels.
struct ChannelType {
  Number number;
  int bits;
  int kind;
  std::uint32_t array_format;
};

constexpr auto kChannelTypes = std::to_array<ChannelType>({{Number::Unsigned, 8, 1, 0x01},
                                                           {Number::Unsigned, 16, 1, 0x02},
                                                           {Number::Unsigned, 32, 1, 0x03},
                                                           {Number::Signed, 8, 0, 0x08},
                                                           {Number::Signed, 16, 0, 0x09},
                                                           {Number::Signed, 32, 0, 0x0a},
                                                           {Number::Float, 16, 2, 0x10},
                                                           {Number::Float, 32, 2, 0x20},
                                                           {Number::Unorm, 8, 5, 0xc0},
                                                           {Number::Unorm, 16, 8, 0xc3},
                                                           {Number::Snorm, 8, 11, 0xc6},
                                                           {Number::Snorm, 16, 14, 0xc9}});

const ChannelType& type_of(const TexelFormat& format) {
  return *std::ranges::find_if(
      kChannelTypes, [&](const ChannelType& type) { return type.number == format.number && type.bits == format.bits; });
}

int step_of(const TexelFormat& format) {
  return format.number == Number::Unorm || format.number == Number::Snorm ? format.channels / 2 : 0;
}

template <class Condition>
TexelFormat find_format(Condition is_wanted, Error otherwise) {
  for (const ChannelType& type : kChannelTypes) {
    for (const int channels : {1, 2, 4}) {
      if (const TexelFormat format{type.number, type.bits, channels}; is_wanted(format)) return format;
    }
  }
  throw CallFailed(otherwise);
}

[[noreturn]] void refuse_format() {
  refuse("uses a block-compressed, packed or video format of texels", "use 1, 2 or 4 channels of 8, 16 or 32 bits");
}

}  // namespace

TexelFormat texel_format_of(const ChannelDescription& description) {
  constexpr int kNv12 = 4;
  constexpr int kFirstCompressed = 17;
  constexpr int kLastPacked = 31;
  if (description.kind == kNv12 || (description.kind >= kFirstCompressed && description.kind <= kLastPacked))
    refuse_format();
  return find_format(
      [&](const TexelFormat& format) {
        const ChannelDescription own = channel_description_of(format);
        return own.bits == description.bits && own.kind == description.kind;
      },
      Error::InvalidChannelDescriptor);
}

TexelFormat texel_format_of(const ArrayFormat& format) {
  constexpr std::uint32_t kPacked = 0x50;
  constexpr std::uint32_t kFirstCompressed = 0x91;
  constexpr std::uint32_t kLastVideo = 0xb5;
  if (format.number == kPacked || (format.number >= kFirstCompressed && format.number <= kLastVideo)) refuse_format();
  return find_format(
      [&](const TexelFormat& known) {
        return array_format_of(known).number == format.number && known.channels == format.channels;
      },
      Error::InvalidValue);
}

ChannelDescription channel_description_of(const TexelFormat& format) {
  ChannelDescription description{{}, type_of(format).kind + step_of(format)};
  std::fill_n(description.bits.begin(), format.channels, format.bits);
  return description;
}

ArrayFormat array_format_of(const TexelFormat& format) {
  return {type_of(format).array_format + static_cast<std::uint32_t>(step_of(format)), format.channels};
}

}  // namespace warpsim::cuda
