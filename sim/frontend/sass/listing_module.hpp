#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/sass/listing.hpp"
#include "frontend/sass/module_code.hpp"

namespace warpsim::sass {

/// The first module of a listing.
class ListingModule final : public ModuleCode {
 public:
  explicit ListingModule(std::string_view text);

  [[nodiscard]] int ptx_version() const override;
  [[nodiscard]] const std::vector<std::string>& kernels() const override { return kernels_; }
  [[nodiscard]] std::vector<std::string> managed_variables() const override { return {}; }
  [[nodiscard]] const std::shared_ptr<const Module>& data() const override { return data_; }
  [[nodiscard]] Program header(std::string_view symbol) const override { return listed(symbol).program; }
  [[nodiscard]] Program decode(const std::string& symbol) const override;
  [[nodiscard]] const CompiledKernelSource& source() const override { return source_; }

 private:
  [[nodiscard]] const ListedKernel& listed(std::string_view symbol) const;

  ListedModule module_;
  std::vector<std::string> kernels_;
  std::shared_ptr<const Module> data_;
  CompiledKernelSource source_;
};

}  // namespace warpsim::sass
