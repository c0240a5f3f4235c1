#pragma once

#include <string_view>

namespace warpsim {

/// The bytes of a file that cmake/EmbedFiles.cmake has compiled in, by its name with no folder. Empty for any other.
std::string_view embedded_file(std::string_view name);

}  // namespace warpsim
