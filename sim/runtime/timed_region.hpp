#pragma once

#include <vector>

#include "runtime/results.hpp"

namespace warpsim {

/// Makes the results those of the `stretches` alone, which hold all their records, as if each followed the last at
/// once.
void join_stretches(std::vector<TimeSpan> stretches, RunResults& results);

}  // namespace warpsim
