#pragma once

#include <cstdint>
#include <string_view>

#include "support/enum_array.hpp"

namespace warpsim {

/// The state of a resident warp in one cycle, by Nsight Compute's names.
enum class WarpState : std::uint8_t {
  Selected,
  NotSelected,
  Wait,
  LongScoreboard,
  ShortScoreboard,
  MathPipeThrottle,
  MioThrottle,
  LgThrottle,
  DispatchStall,
  Barrier,
  Membar,
  BranchResolving,
  NoInstruction,
  ImcMiss,
  Gmma,
  Sleeping,
  Drain,
  Count
};

inline constexpr EnumArray<WarpState, std::string_view> kWarpStateNames{
    {"selected", "not_selected", "wait", "long_scoreboard", "short_scoreboard", "math_pipe_throttle", "mio_throttle",
     "lg_throttle", "dispatch_stall", "barrier", "membar", "branch_resolving", "no_instruction", "imc_miss", "gmma",
     "sleeping", "drain"}};

}  // namespace warpsim
