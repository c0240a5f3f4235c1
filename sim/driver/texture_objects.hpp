#pragma once

#include "driver/driver.hpp"

// Makes what kernels see of texture and surface objects. Failures are CallFailed, and refusals InputError.
namespace warpsim::driver {

TexelFormat format_of(Driver& driver, const Resource& resource);

/// Of the current context. Returns the handle.
std::uint64_t create_texture(const Caller& caller, const Resource& resource, const Sampling& sampling,
                             const std::optional<ResourceView>& view);
std::uint64_t create_surface(const Caller& caller, const Resource& resource);

}  // namespace warpsim::driver
