#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "exec/texture/texture.hpp"

namespace warpsim {

/// A GPU's texture and surface objects. None is ever removed, since programs destroy those that queued kernels use.
class TextureTable {
 public:
  /// Returns the handle, which is never zero.
  std::uint32_t add(Texture texture) {
    textures_.push_back(std::move(texture));
    return static_cast<std::uint32_t>(textures_.size());
  }

  [[nodiscard]] const Texture* find(std::uint32_t handle) const {
    return handle - 1 < textures_.size() ? &textures_[handle - 1] : nullptr;
  }

 private:
  std::vector<Texture> textures_;
};

}  // namespace warpsim
