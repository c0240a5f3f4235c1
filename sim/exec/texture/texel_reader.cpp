#include "exec/texture/texel_reader.hpp"

#include <fmt/format.h>

#include <cstring>

#include "exec/block.hpp"
#include "exec/memory/bounds.hpp"

namespace warpsim::exec {

const Texture& texture_of(Warp& warp, int lane, std::uint32_t handle) {
  const Texture* const texture = warp.block->memory().textures().find(handle);
  if (texture == nullptr) {
    fault(warp, lane, fmt::format("{:#x} is not a texture or surface object of this GPU", handle));
  }
  return *texture;
}

Texel TexelReader::read(const TiledImage& level, const std::array<int, 3>& place) const {
  const std::uint32_t size = texture.format.bytes();
  const std::uint64_t x = static_cast<std::uint64_t>(place[0]) * size;
  const DeviceAddress address =
      texture.is_tiled ? level.at(x, place[1], place[2]) : level.address + place[1] * texture.pitch + x;
  warp.issued->texels.push_back(address);

  // As on a card, a fetch need not see the stores of its own kernel.
  std::array<std::byte, sizeof(Texel)> stray{};
  const std::byte* bytes = stray.data();
  if (!read_if_stray(warp, lane, address, size, std::span(stray).first(size))) {
    Allocation& buffer = buffer_at(warp, lane, address, size, size, Intent::Read);
    bytes = buffer.touch(address - buffer.address());
  }
  Texel texel{};
  const std::size_t channel_bytes = texture.format.bits / 8;
  for (int i = 0; i < texture.format.channels; ++i) std::memcpy(&texel[i], bytes + i * channel_bytes, channel_bytes);
  return texel;
}

}  // namespace warpsim::exec
