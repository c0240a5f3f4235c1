#include "support/data_folder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <system_error>

#include "warpsim/errors.hpp"

namespace warpsim {

/// Written by CMake from cmake/linked_data_folder.cpp.in.
const char* linked_data_folder();

std::filesystem::path data_folder() {
  const char* chosen = std::getenv("WARPSIM_DATA");
  if (chosen != nullptr && *chosen != '\0') return chosen;

  std::error_code absent;
  std::filesystem::path above = std::filesystem::read_symlink("/proc/self/exe", absent).parent_path().parent_path();
  if (std::filesystem::exists(above / "share/warpsim/configs", absent)) return above / "share/warpsim";
  if (std::filesystem::exists(above / "sim/include/warpsim", absent)) return above;
  return linked_data_folder();
}

std::vector<std::filesystem::path> shipped_files(std::string_view folder, std::string_view extension) {
  const std::filesystem::path root = data_folder() / folder;
  std::error_code error;
  std::vector<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(root, error)) {
    if (entry.is_regular_file() && entry.path().extension() == extension) files.push_back(entry.path());
  }
  if (error) {
    throw InputError(fmt::format("{}: {}; set WARPSIM_DATA to the folder that holds configs, workloads and traces",
                                 root.string(), error.message()));
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace warpsim
