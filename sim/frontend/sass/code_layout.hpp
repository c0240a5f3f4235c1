#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "frontend/sass/elf_file.hpp"

namespace warpsim::sass {

/// Whether the symbol is a kernel or a device function that the cubin defines.
bool is_function(const ElfFile::Symbol& symbol);
bool is_kernel(const ElfFile::Symbol& symbol);

/// Where functions lie that stand apart from their callers, as they do with -rdc or -G.
///
/// Each kernel's code starts at address 0, and holds its own copy of what it calls. But kernels pass pointers to
/// functions through memory, so a function whose address is taken has one address in them all, past the longest kernel.
class CodeLayout {
 public:
  explicit CodeLayout(const ElfFile& elf);

  struct SharedFunction {
    std::size_t symbol = 0;
    std::uint64_t address = 0;
  };
  /// Those whose address is taken, by section, which is also in order of address.
  [[nodiscard]] const std::map<std::size_t, SharedFunction>& shared_functions() const { return shared_; }
  /// What a pointer to the function holds.
  [[nodiscard]] std::uint64_t address_of(const ElfFile::Symbol& function) const;
  /// The symbols of the kernels given, and of every function that they may reach.
  [[nodiscard]] std::set<std::size_t> reached_from(const ElfFile& elf, std::vector<std::size_t> symbols) const;

 private:
  std::map<std::size_t, SharedFunction> shared_;
  /// The symbols of the functions that each section of code names.
  std::multimap<std::size_t, std::size_t> callees_;
};

}  // namespace warpsim::sass
