#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "exec/operation.hpp"
#include "isa/program.hpp"

namespace warpsim::exec {

struct Pointer;

/// What a warp that has reached an instruction is sure to do next.
struct Outlook {
  /// How many instructions, from this one on, can run before their issue.
  std::uint16_t private_run = 0;
  // The rest is for the host's cache.
  std::uint8_t bytes_loaded = 0;  ///< for each lane, from global memory
  std::uint8_t rows = 0;
  /// Where the first registers of this instruction and of the run after it lie in Warp::registers.
  std::array<std::uint16_t, 14> row_offsets{};
  std::shared_ptr<const Pointer> global_address;
};

/// Whether an instruction that has been bound is Operation::is_private.
bool is_private(const Instruction& instruction);

std::vector<Outlook> plan_outlooks(const Program& program, std::span<const Operation> operations);

}  // namespace warpsim::exec
