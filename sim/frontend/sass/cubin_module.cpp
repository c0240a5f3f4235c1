#include "frontend/sass/cubin_module.hpp"

#include <algorithm>

#include "frontend/sass/compile_cache.hpp"
#include "frontend/sass/compiler.hpp"
#include "frontend/sass/list_kernels.hpp"
#include "frontend/sass/source_text.hpp"

namespace warpsim::sass {
namespace {

void keep_as_source(std::string_view code, std::string_view extension, CompiledKernelSource& source) {
  source.path = keep_generated_file(code, extension);
  source.directory = source.path.parent_path();
}

std::string machine_code_of(std::string code, CompiledKernelSource& source) {
  if (code.starts_with(ELFMAG)) return code;
  keep_as_source(code.c_str(), ".ptx", source);  // without the zeros that end it in a program's memory
  return cubin_of(source).bytes;
}

}  // namespace

CubinModule::CubinModule(std::string code, const std::string& architecture)
    : source_{.path = {}, .architecture = architecture},
      bytes_(std::make_unique<const std::string>(machine_code_of(std::move(code), source_))),
      cubin_(*bytes_),
      kernels_(cubin_.kernels()),
      data_(std::make_shared<const Module>(cubin_.data())) {}

std::vector<std::string> CubinModule::managed_variables() const {
  constexpr unsigned kManaged = 4;
  std::vector<std::string> names;
  for (const ElfFile elf(*bytes_); const ElfFile::Symbol& symbol : elf.symbols) {
    if (ELF64_ST_TYPE(symbol.entry.st_info) == STT_OBJECT && (symbol.entry.st_other & kManaged) != 0)
      names.emplace_back(symbol.name);
  }
  return names;
}

Program CubinModule::header(std::string_view symbol) const { return cubin_.describe(symbol).program; }

Program CubinModule::decode(const std::string& symbol) const {
  ListedModule listed{std::string(architecture().name), {}, list_code(cubin_, {symbol}, /*is_just_compiled=*/false)};
  attach_source_text(listed, source().path);
  return assemble_kernel(std::move(listed.kernels.front()));
}

const CompiledKernelSource& CubinModule::source() const {
  if (source_.path.empty()) keep_as_source(*bytes_, ".cubin", source_);
  return source_;
}

}  // namespace warpsim::sass
