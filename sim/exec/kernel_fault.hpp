#pragma once

#include <cstdint>
#include <string>

#include "warpsim/errors.hpp"

namespace warpsim {

/// The faults that CUDA tells apart.
enum class FaultKind : std::uint8_t { OutOfBounds, Misaligned, IllegalInstruction, Assertion, Other };

/// A fault of one thread.
class KernelFault : public ProgramFault {
 public:
  KernelFault(const std::string& message, FaultKind kind) : ProgramFault(message), kind_(kind) {}

  [[nodiscard]] FaultKind kind() const { return kind_; }

 private:
  FaultKind kind_;
};

}  // namespace warpsim
