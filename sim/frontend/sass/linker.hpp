#pragma once

#include <string>

#include "frontend/sass/cubin.hpp"
#include "frontend/sass/disassembly.hpp"
#include "frontend/sass/listing.hpp"

namespace warpsim::sass {

/// Makes a kernel one run of code that starts at address 0 and holds every function that it may call.
ListedKernel link_kernel(const Cubin& cubin, const Disassembly& disassembly, const std::string& symbol);

}  // namespace warpsim::sass
