#pragma once

#include <string>
#include <vector>

#include "frontend/sass/compiled_kernel.hpp"
#include "frontend/sass/cubin.hpp"
#include "frontend/sass/listing.hpp"

namespace warpsim::sass {

/// The code of `entries`, in that order, or of all the file's kernels if there are none. `source.entry` is not used.
///
/// A cubin has the architecture that it has. Of a listing's, this takes the one asked for; or else the newest older
/// one of its generation, which the card would run too; or else the oldest.
ListedModule list_kernels(const CompiledKernelSource& source, const std::vector<std::string>& entries);

/// Disassembles the kernels with these symbols, or takes them from the cache. If the cubin `is_just_compiled`, a
/// failure is the tools' fault.
std::vector<ListedKernel> list_code(const Cubin& cubin, const std::vector<std::string>& symbols, bool is_just_compiled);

/// Throws an InputError if the instruction is malformed or unknown; the caller adds the place.
Instruction assemble_listed(const ListedKernel& kernel, std::size_t index);

/// These throw an InputError that names the kernel, the source line and the instruction.
Program assemble_kernel(ListedKernel kernel);
Module assemble_module(ListedModule listed);

}  // namespace warpsim::sass
