#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "program/descriptor.hpp"
#include "support/subprocess.hpp"

namespace warpsim::program {

/// The libraries of sim/guest as files, and what puts them into a program in place of NVIDIA's.
class GuestLibraries {
 public:
  GuestLibraries();

  [[nodiscard]] std::filesystem::path runtime() const;
  [[nodiscard]] std::filesystem::path driver() const;
  /// `channel` is the path of the file that the program shares. Every real GPU is hidden. Valid while this lives.
  [[nodiscard]] Environment environment(const std::string& channel) const;

 private:
  std::vector<std::filesystem::path> files_;
  /// Holds links under the names by which programs ask dlopen for them.
  ScratchFolder links_;
  Descriptor open_links_;
};

}  // namespace warpsim::program
