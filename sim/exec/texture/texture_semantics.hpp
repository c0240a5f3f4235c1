#pragma once

#include "exec/binder.hpp"

// What the texture and surface instructions share.
namespace warpsim::exec {

/// Takes a handle that is the same for all lanes: a uniform register and a zero, or a constant's bank and word.
Word bind_uniform_handle(Binder& in);

Operation bind_surface_load(Binder& in);
Operation bind_surface_store(Binder& in);

}  // namespace warpsim::exec
