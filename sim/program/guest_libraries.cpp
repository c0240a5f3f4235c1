#include "program/guest_libraries.hpp"

#include <fcntl.h>

#include <array>

#include "frontend/sass/compile_cache.hpp"
#include "frontend/sass/toolchain.hpp"
#include "guest/protocol.hpp"

namespace warpsim {

// Written by warpsim_embed_library.
std::string_view guest_bytes();
std::string_view guest_driver_bytes();
std::string_view guest_runtime_12_bytes();
std::string_view guest_runtime_13_bytes();

namespace program {
namespace {

struct Library {
  std::string_view name;
  std::string_view (*bytes)();
};

/// A call with no version goes to the first that has it.
constexpr auto kLibraries = std::to_array<Library>({{"libcudart.so", guest_runtime_13_bytes},
                                                    {"libcuda.so", guest_driver_bytes},
                                                    {"libcudart.so.12", guest_runtime_12_bytes},
                                                    {"libwarpsim_guest.so", guest_bytes}});

/// An empty item would mean the current folder.
std::string extended(const char* variable, const std::string& first, const std::string& last = {}) {
  std::string list;
  for (const std::string& part : {first, sass::environment_variable(variable), last}) {
    if (!part.empty()) list += (list.empty() ? "" : ":") + part;
  }
  return fmt::format("{}={}", variable, list);
}

}  // namespace

GuestLibraries::GuestLibraries()
    : open_links_(checked(open(links_.path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), "open a scratch folder")) {
  for (const auto& [name, bytes] : kLibraries) {
    files_.push_back(std::filesystem::absolute(sass::keep_generated_file(bytes(), ".so")));
    checked(symlink(files_.back().c_str(), (links_ / name).c_str()), "make a link in " + links_.path().string());
  }
}

std::filesystem::path GuestLibraries::runtime() const { return files_[0]; }
std::filesystem::path GuestLibraries::driver() const { return files_[1]; }

Environment GuestLibraries::environment(const std::string& channel) const {
  std::string preloaded;
  for (std::size_t i = 0; i < files_.size(); ++i) {
    // The loader's lists cannot hold every path. One in the cache is better, as background children outlast this.
    const bool can_be_listed = files_[i].string().find_first_of(" :$") == std::string::npos;
    preloaded += i == 0 ? "" : ":";
    preloaded += can_be_listed ? files_[i].string() : fmt::format("{}/{}", open_links_.path(), kLibraries[i].name);
  }
  return environment_with({extended("LD_PRELOAD", {}, preloaded), extended("LD_LIBRARY_PATH", open_links_.path()),
                           // AddressSanitizer otherwise insists on being loaded first.
                           extended("ASAN_OPTIONS", "verify_asan_link_order=0"), "CUDA_VISIBLE_DEVICES=-1",
                           fmt::format("{}={}", guest::kChannelVariable, channel)});
}

}  // namespace program
}  // namespace warpsim
