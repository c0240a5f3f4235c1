#pragma once

#include <array>

// Levels of detail, in parts of kWhole, before a sampler's bias and limits.
namespace warpsim::exec {

int stated_level(float level);

/// `gradients` are du/dx, du/dy, dv/dx and dv/dy, and `scale` turns u and v into texels.
int level_of_gradients(const std::array<float, 4>& gradients, const std::array<int, 2>& scale);

}  // namespace warpsim::exec
