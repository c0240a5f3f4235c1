#pragma once

#include <vector>

#include "isa/program.hpp"

namespace warpsim {

/// What decides a kernel's branches and addresses, and so its time: a backward slice of its code. The values that the
/// rest computes are only stored.
struct Steering {
  std::vector<bool> has_needed_result;  ///< by pc
  std::vector<bool> parameter_words;    ///< of four bytes; those beyond its size do not steer
  /// What it finds in global memory steers it, or a texture or a clock does.
  bool depends_on_data = false;
  /// An atomic's result does, or a load that may wait for another block's store.
  bool depends_on_other_blocks = false;
  /// A load that steers may find what the launch itself has stored.
  bool may_depend_on_own_stores = false;
};

/// The vectors are by pc, and an empty one stands for all.
struct SteeringQuestion {
  std::vector<bool> executed{};  ///< the others are taken never to have a true guard
  std::vector<bool> steered{};   ///< those whose paths and addresses are asked about
  /// The guards of arithmetic take no time, but decide the count of its operations.
  bool counts_lanes = false;
  /// Otherwise it asks only what decides paths and guards.
  bool asks_for_addresses = true;
  /// Otherwise no load is taken to find what the launch itself has stored to global memory.
  bool reads_own_stores = true;
};

Steering find_steering(const Program& program, const SteeringQuestion& question = {});

/// A program that issues the same instructions with the same lanes and addresses, but leaves out the arithmetic that
/// does not steer. What it stores means nothing, nor do the lanes of arithmetic that is guarded by a value. It is only
/// for the executor: its Usage is not that of the original.
Program without_values(const Program& program, bool reads_own_stores = true);

}  // namespace warpsim
