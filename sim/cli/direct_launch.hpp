#pragma once

#include <string>

#include "cli/command.hpp"
#include "warpsim/workload.hpp"

namespace warpsim {

/// --grid, --block, --arg and the others that launch a kernel with no workload file.
OptionGroup direct_launch_options();

/// Whether the path is that of a .cu, .ptx, .cubin or .sass file.
bool is_kernel_file(const std::string& path);

/// The workload that those options describe: one launch of the kernel in `source`. Its errors name the options.
/// Throws InputError.
WorkloadBuilder direct_launch(const std::string& source, const Arguments& arguments);

}  // namespace warpsim
