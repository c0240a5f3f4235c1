#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/sass/compiled_kernel.hpp"
#include "frontend/sass/cubin.hpp"

namespace warpsim::sass {

/// A module as a program hands it to the driver. Libraries hold thousands of kernels and launch few, so only `decode`
/// reads instructions. Failures are InputErrors.
class CubinModule {
 public:
  /// `code` is a cubin, or PTX, which is compiled for `architecture` (GpuConfig::architecture).
  CubinModule(std::string code, const std::string& architecture);

  /// That of the machine code, which for a cubin need not be the one asked for.
  [[nodiscard]] const Architecture& architecture() const { return cubin_.architecture(); }
  [[nodiscard]] int ptx_version() const { return cubin_.ptx_version(); }
  /// The symbols of its kernels, sorted. There may be none.
  [[nodiscard]] const std::vector<std::string>& kernels() const { return kernels_; }
  [[nodiscard]] bool has_kernel(std::string_view symbol) const;
  /// Of its `__managed__` variables.
  [[nodiscard]] std::vector<std::string> managed_variables() const;
  /// The variables and constant banks that its kernels share, with no programs.
  [[nodiscard]] const std::shared_ptr<const Module>& data() const { return data_; }
  /// A kernel's parameters, resources and launch bounds, with no instructions.
  [[nodiscard]] Program header(std::string_view symbol) const;
  /// A whole kernel, for a LoadedModule of `data()`. It comes from the cache on disk if that has it.
  [[nodiscard]] Program decode(const std::string& symbol) const;
  /// The code as a file in the cache.
  [[nodiscard]] const CompiledKernelSource& source() const;

 private:
  /// Until it is asked for, a cubin's has no path.
  mutable CompiledKernelSource source_;
  /// On the heap, so that `cubin_` still sees it after a move.
  std::unique_ptr<const std::string> bytes_;
  Cubin cubin_;
  std::vector<std::string> kernels_;
  std::shared_ptr<const Module> data_;
};

}  // namespace warpsim::sass
