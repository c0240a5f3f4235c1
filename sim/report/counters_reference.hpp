#pragma once

#include <string>

namespace warpsim {

/// docs/counters.md
std::string counters_reference_page();

}  // namespace warpsim
