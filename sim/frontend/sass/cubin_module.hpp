#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/sass/cubin.hpp"
#include "frontend/sass/module_code.hpp"

namespace warpsim::sass {

/// A module as a program hands it to the driver.
class CubinModule final : public ModuleCode {
 public:
  /// `code` is a cubin, or PTX, which is compiled for `architecture` (GpuConfig::architecture).
  CubinModule(std::string code, const std::string& architecture);

  /// That of the machine code, which for a cubin need not be the one asked for.
  [[nodiscard]] const Architecture& architecture() const { return cubin_.architecture(); }
  [[nodiscard]] int ptx_version() const override { return cubin_.ptx_version(); }
  [[nodiscard]] const std::vector<std::string>& kernels() const override { return kernels_; }
  [[nodiscard]] std::vector<std::string> managed_variables() const override;
  [[nodiscard]] const std::shared_ptr<const Module>& data() const override { return data_; }
  [[nodiscard]] Program header(std::string_view symbol) const override;
  /// It comes from the cache on disk if that has it.
  [[nodiscard]] Program decode(const std::string& symbol) const override;
  [[nodiscard]] const CompiledKernelSource& source() const override;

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
