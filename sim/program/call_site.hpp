#pragma once

#include <string_view>

#include "driver/attribution.hpp"

namespace warpsim::program {

/// From the fields that guest::SiteField describes. Any others are passed over.
driver::CallSite read_call_site(std::string_view fields);

}  // namespace warpsim::program
