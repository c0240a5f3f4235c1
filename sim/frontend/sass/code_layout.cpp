#include "frontend/sass/code_layout.hpp"

#include <algorithm>

namespace warpsim::sass {

bool is_function(const ElfFile::Symbol& symbol) {
  return ELF64_ST_TYPE(symbol.entry.st_info) == STT_FUNC && symbol.entry.st_shndx != SHN_UNDEF;
}

bool is_kernel(const ElfFile::Symbol& symbol) {
  constexpr int kCudaEntry = 0x10;
  return is_function(symbol) && (symbol.entry.st_other & kCudaEntry) != 0;
}

CodeLayout::CodeLayout(const ElfFile& elf) {
  constexpr std::uint32_t kLowHalfOfAddress = 56;  // R_CUDA_ABS32_LO_32
  for (const ElfFile::Relocation& relocation : elf.relocations) {
    const ElfFile::Symbol& target = elf.symbols[relocation.symbol];
    if (!is_function(target) || is_kernel(target) || target.entry.st_value != 0) continue;
    const std::string_view holder = elf.sections[relocation.section].name;
    const bool in_code = holder.starts_with(".text.");
    if (in_code) callees_.emplace(relocation.section, relocation.symbol);
    // With an addend, it is the address to which a call returns.
    const bool takes_address = in_code ? relocation.type == kLowHalfOfAddress && relocation.addend == 0
                                       : holder.starts_with(".nv.global") || holder.starts_with(".nv.constant");
    if (takes_address) shared_[target.entry.st_shndx] = {relocation.symbol};
  }

  std::uint64_t next = 0;
  for (const ElfFile::Symbol& symbol : elf.symbols) {
    if (is_kernel(symbol)) next = std::max<std::uint64_t>(next, elf.sections[symbol.entry.st_shndx].bytes.size());
  }
  for (auto& [section, function] : shared_) {
    function.address = next;
    next += elf.sections[section].bytes.size();
  }
}

std::uint64_t CodeLayout::address_of(const ElfFile::Symbol& function) const {
  const auto shared = shared_.find(function.entry.st_shndx);
  return (shared == shared_.end() ? 0 : shared->second.address) + function.entry.st_value;
}

std::set<std::size_t> CodeLayout::reached_from(const ElfFile& elf, std::vector<std::size_t> symbols) const {
  for (const auto& [section, function] : shared_) symbols.push_back(function.symbol);
  std::set<std::size_t> reached;
  while (!symbols.empty()) {
    const std::size_t symbol = symbols.back();
    symbols.pop_back();
    if (!reached.insert(symbol).second) continue;
    const auto [first, last] = callees_.equal_range(elf.symbols[symbol].entry.st_shndx);
    for (auto callee = first; callee != last; ++callee) symbols.push_back(callee->second);
  }
  return reached;
}

}  // namespace warpsim::sass
