#pragma once

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <string_view>
#include <system_error>

#include "warpsim/errors.hpp"

namespace warpsim::program {

/// Passes on a system call's result, or throws "cannot `what`" with the system's reason.
inline int checked(int result, std::string_view what) {
  if (result < 0) throw InputError(fmt::format("cannot {}: {}", what, std::generic_category().message(errno)));
  return result;
}

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  [[nodiscard]] int number() const { return number_; }
  /// By which another process can open it.
  [[nodiscard]] std::string path() const { return fmt::format("/proc/{}/fd/{}", getpid(), number_); }

 private:
  int number_;
};

}  // namespace warpsim::program
