#include "frontend/sass/compiler.hpp"

#include <elf.h>
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <initializer_list>
#include <vector>

#include "frontend/sass/compiler_inputs.hpp"
#include "frontend/sass/listing.hpp"
#include "frontend/sass/toolchain.hpp"
#include "isa/architecture.hpp"
#include "support/input_file.hpp"
#include "warpsim/errors.hpp"

namespace warpsim::sass {
namespace {

using Words = std::vector<std::string>;

/// One run of a compiler on a user's file.
class Compilation {
 public:
  Compilation(const CompiledKernelSource& source, std::string_view compiler)
      : source_(source),
        compiler_name_(compiler),
        text_(read_binary_file(source.path, Bytes(kMaxFileBytes))),
        compiler_(compiler),
        directory_(source.directory.empty() ? std::filesystem::current_path() : canonical(source.directory)) {
    add_default(fmt::format("-arch={}", find_architecture(source.architecture).name), {"-arch", "--gpu-"});
    add_default("-lineinfo", {"-lineinfo", "--generate-line-info", "-G", "--device-debug"});
  }

  /// Compilers complain of an option that is given twice, so one that the user has set, by any name, is left out.
  void add_default(std::string option, std::initializer_list<std::string_view> names) {
    const auto sets_it = [&](const std::string& flag) {
      return std::ranges::any_of(names, [&](std::string_view name) { return flag.starts_with(name); });
    };
    if (std::ranges::none_of(source_.flags, sets_it)) arguments_.push_back(std::move(option));
  }

  void link_to(const std::vector<StandInLibrary>& libraries) {
    libraries_ = libraries;
    arguments_.insert(arguments_.end(), {"-Xlinker", "--as-needed"});
    for (const StandInLibrary& library : libraries) arguments_.push_back("-l" + library.name);
  }

  /// `key` is what else the result depends on.
  Product output(Words key, bool includes_headers) {
    arguments_.insert(arguments_.end(), source_.flags.begin(), source_.flags.end());
    const std::string file = proximate(absolute(source_.path).parent_path(), directory_) / source_.path.filename();
    arguments_.push_back(file.starts_with("./") && file[2] != '-' ? file.substr(2) : file);
    key.insert(key.end(), {text_, compiler_.identity(), directory_});
    key.insert(key.end(), arguments_.begin(), arguments_.end());
    for (const StandInLibrary& library : libraries_) key.push_back(library.file);
    const CacheEntry entry(key);
    if (auto cached = entry.load()) return *std::move(cached);

    const ScratchFolder scratch;
    const auto start = std::filesystem::file_time_type::clock::now();
    CompilerInputs inputs(source_.flags, directory_);
    // With several sources, each one's rule would replace the last in -MF's file.
    const bool lists_apart = includes_headers && inputs.names_more_sources();
    Words outputs{"-o", scratch / "output"};
    if (includes_headers && !lists_apart)
      outputs.insert(outputs.end(), {"-MD", "-MF", scratch / "rule", "-MT", "output"});
    compile(outputs, scratch);
    inputs.add_file(absolute(source_.path));
    if (includes_headers) inputs.add_headers(lists_apart ? rules() : read_binary_file(scratch / "rule", mebibytes(64)));
    Product product{read_binary_file(scratch / "output", Bytes(kMaxFileBytes)), inputs.files()};
    // The compiler may have read either version of a file that was saved while it ran.
    const auto end = std::filesystem::file_time_type::clock::now();
    const auto saved_meanwhile = [&](const std::filesystem::path& input) {
      std::error_code missing;
      const auto saved = last_write_time(input, missing);
      return saved >= start && saved <= end;
    };
    if (std::ranges::none_of(product.input_files, saved_meanwhile) && !inputs.names_thin_archive()) {
      entry.store(product, inputs.absent_files());
    }
    return product;
  }

 private:
  [[nodiscard]] std::string rules() const {
    Words arguments = arguments_;
    std::erase(arguments, "-cubin");
    arguments.emplace_back("-M");
    ToolOutput output = compiler_.run(arguments, directory_);
    if (!output.succeeded) throw ToolFailure("nvcc could not list the program's headers:\n" + output.errors);
    return std::move(output.out);
  }

  void compile(const Words& outputs, const ScratchFolder& scratch) const {
    Words arguments = arguments_;
    // The folder comes first, so that the toolkit's own libraries are not found.
    if (!libraries_.empty()) arguments.insert(arguments.begin(), "-L" + scratch.path().string());
    for (const StandInLibrary& library : libraries_) {
      create_symlink(absolute(library.file), scratch.path() / fmt::format("lib{}.so", library.name));
    }
    arguments.insert(arguments.end(), outputs.begin(), outputs.end());
    const ToolOutput output = compiler_.run(arguments, directory_);
    std::string printed = output.out + output.errors;
    printed.erase(printed.find_last_not_of('\n') + 1);
    if (!output.succeeded) {
      throw InputError(fmt::format("{} could not compile {}:\n{}", compiler_name_, source_.path.string(), printed));
    }
    if (!printed.empty() && source_.warn) source_.warn(printed);
  }

  const CompiledKernelSource& source_;
  std::string_view compiler_name_;
  std::string text_;
  Tool compiler_;
  std::filesystem::path directory_;
  Words arguments_;
  std::vector<StandInLibrary> libraries_;
};

/// nvcc starts its stages through a shell, with file names in double quotes.
void require_inert_in_shell(const std::filesystem::path& file) {
  if (absolute(file).string().find_first_of("$`\"\\\n") != std::string::npos) {
    throw InputError(fmt::format("{}: nvcc cannot safely take a path with $, `, \" or \\ in it", file.string()));
  }
}

/// Makes a program if it `links`, and otherwise a cubin.
Product run_nvcc(const CompiledKernelSource& source, bool links, const std::vector<StandInLibrary>& libraries = {}) {
  require_inert_in_shell(source.path);
  Compilation compilation(source, "nvcc");
  if (!links) {
    compilation.add_default("-cubin", {"-cubin", "--cubin"});
  } else if (!libraries.empty()) {
    // With -cudart=none, nvcc would not link the device code of -rdc.
    compilation.add_default("-cudart=shared", {"-cudart", "--cudart"});
    compilation.link_to(libraries);
  }
  if (source.path.extension() != ".cu") compilation.add_default("--x=cu", {"-x", "--x"});  // nvcc does not know .CU
  compilation.add_default("-O3", {"-O", "--optimize"});
  compilation.add_default("-std=c++17", {"-std", "--std"});
  Words environment{host_compiler_identity()};
  for (const char* name : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN"}) {
    environment.push_back(environment_variable(name));
  }
  for (const char* name : kSearchPathVariables) environment.push_back(environment_variable(name));
  return compilation.output(environment, /*includes_headers=*/true);
}

}  // namespace

Product cubin_of(const CompiledKernelSource& source) {
  const std::string kind = extension_of(source.path);
  if (kind == ".cu") return run_nvcc(source, /*links=*/false);
  if (kind == ".ptx") return Compilation(source, "ptxas").output({}, /*includes_headers=*/false);
  if (kind == ".cubin") return {read_binary_file(source.path, Bytes(kMaxFileBytes)), {source.path}};
  throw InputError(fmt::format("{}: a card needs the .cu, .ptx or .cubin file, not a listing", source.path.string()));
}

Product compile_cuda_program(const CompiledKernelSource& source, const std::vector<StandInLibrary>& libraries) {
  return run_nvcc(source, /*links=*/true, libraries);
}

std::string link_device_code(const std::vector<std::string>& units, const std::string& architecture) {
  const Tool nvlink("nvlink");
  Words arguments{fmt::format("-arch={}", find_architecture(architecture).name)};
  Words key = units;
  key.insert(key.end(), {nvlink.identity(), arguments.front()});
  const CacheEntry entry(key);
  if (auto cached = entry.load()) return std::move(cached->bytes);

  const ScratchFolder scratch;
  const auto compiled = [&](const char* ptx) {
    const std::filesystem::path file = keep_generated_file(ptx, ".ptx");
    return cubin_of({.path = file, .architecture = architecture, .flags = {"-c"}, .directory = file.parent_path()})
        .bytes;
  };
  for (const std::string& unit : units) {
    arguments.push_back(scratch.write(fmt::format("{}.cubin", arguments.size()),
                                      unit.starts_with(ELFMAG) ? unit : compiled(unit.c_str())));
  }
  arguments.insert(arguments.end(), {"-o", scratch / "output"});
  const ToolOutput output = nvlink.run(arguments);
  if (!output.succeeded) throw InputError("nvlink could not link the device code:\n" + output.errors);
  Product linked{read_binary_file(scratch / "output", Bytes(kMaxFileBytes))};
  entry.store(linked);
  return std::move(linked.bytes);
}

}  // namespace warpsim::sass
