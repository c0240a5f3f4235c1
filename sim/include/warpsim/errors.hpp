#pragma once

#include <stdexcept>

namespace warpsim {

/// The user asked for something that cannot be done. The message names the place and the cause. Exit status 2.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Another program is missing, or failed for a cause that is not in its input, so another try may succeed. Exit status
/// 2. It is no InputError, so that nothing blames it on a file.
class ToolFailure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The simulated program went wrong: a bad access, a trap, a deadlock. Exit status 1.
class ProgramFault : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace warpsim
