#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "frontend/sass/compile_cache.hpp"
#include "frontend/sass/compiled_kernel.hpp"

// These take from the cache what it has. A mistake in the source is an InputError that holds the compiler's own words.
namespace warpsim::sass {

/// The cubin of a .cu, .ptx or .cubin file. Throws an InputError for a listing, which has no machine code.
Product cubin_of(const CompiledKernelSource& source);

/// A shared library that takes the place of one of NVIDIA's.
struct StandInLibrary {
  std::string name;  ///< as -l takes it: "cudart"
  /// Its name must change when its contents do, as those from keep_generated_file do.
  std::filesystem::path file;
};

/// The executable that nvcc makes of a .cu file, linked to those of `libraries` that it uses. With none, it
/// has NVIDIA's own runtime, for a card.
Product compile_cuda_program(const CompiledKernelSource& source, const std::vector<StandInLibrary>& libraries);

/// One cubin for `architecture` from units of relocatable device code, each of them PTX or a cubin.
std::string link_device_code(const std::vector<std::string>& units, const std::string& architecture);

}  // namespace warpsim::sass
