#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/sass/code_layout.hpp"
#include "frontend/sass/elf_file.hpp"
#include "frontend/sass/listing.hpp"
#include "isa/architecture.hpp"

namespace warpsim::sass {

/// All that a cubin holds but its instructions, which only nvdisasm can read. Failures are InputErrors.
class Cubin {
 public:
  /// `bytes` must outlive it.
  explicit Cubin(std::string_view bytes);

  [[nodiscard]] const Architecture& architecture() const { return *architecture_; }
  [[nodiscard]] std::string_view bytes() const { return bytes_; }
  /// What __CUDA_ARCH__ was, over 10. Libraries such as CUB choose their launches by it.
  [[nodiscard]] int ptx_version() const;
  /// The symbols of its kernels, sorted.
  [[nodiscard]] std::vector<std::string> kernels() const;
  /// The indices in the symbol table by which nvdisasm selects these kernels, and all that they may call.
  [[nodiscard]] std::set<std::size_t> code_of(const std::vector<std::string>& kernels) const;
  /// The functions that pointers may name, by the address that they have in every kernel.
  [[nodiscard]] std::map<std::uint64_t, std::string_view> shared_functions() const;
  /// Whether its instructions name lines of a source above PTX.
  [[nodiscard]] bool has_source_lines() const;

  /// A kernel's parameters, resources and own constant banks, with no code yet.
  [[nodiscard]] ListedKernel describe(std::string_view kernel) const;
  /// The variables and constant banks that its kernels share.
  [[nodiscard]] Module data() const;

 private:
  [[nodiscard]] std::size_t symbol_index(std::string_view kernel) const;

  std::string_view bytes_;
  ElfFile elf_;
  CodeLayout layout_;
  const Architecture* architecture_;
};

}  // namespace warpsim::sass
