#include "frontend/sass/listing_module.hpp"

#include <algorithm>

#include "frontend/sass/compile_cache.hpp"
#include "frontend/sass/list_kernels.hpp"
#include "isa/architecture.hpp"

namespace warpsim::sass {

ListingModule::ListingModule(std::string_view text)
    : module_(std::move(read_listing(text, "a library's listing").front())),
      data_(std::make_shared<const Module>(module_.data)),
      source_{.path = keep_generated_file(text, ".sass"), .architecture = module_.architecture} {
  for (const ListedKernel& kernel : module_.kernels) kernels_.push_back(kernel.program.symbol);
  std::ranges::sort(kernels_);
}

int ListingModule::ptx_version() const { return find_architecture(module_.architecture).number; }

const ListedKernel& ListingModule::listed(std::string_view symbol) const {
  return *std::ranges::find_if(module_.kernels, [&](const ListedKernel& one) { return one.program.symbol == symbol; });
}

Program ListingModule::decode(const std::string& symbol) const { return assemble_kernel(listed(symbol)); }

}  // namespace warpsim::sass
