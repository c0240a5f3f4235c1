#pragma once

#include <cstdint>

namespace warpsim::guest {

/// This thread has slept until the real clock was `lag` ahead of what its own must now show.
void note_early_waking(std::int64_t lag);

}  // namespace warpsim::guest
