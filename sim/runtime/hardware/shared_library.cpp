#include "runtime/hardware/shared_library.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

#include "warpsim/errors.hpp"

namespace warpsim {

std::optional<SharedLibrary> SharedLibrary::open(const std::string& name) {
  void* handle = dlopen(name.c_str(), RTLD_NOW);
  return handle == nullptr ? std::nullopt : std::optional(SharedLibrary(handle));
}

void* SharedLibrary::symbol(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr) throw InputError(fmt::format("{} has no {}; it may be too old", path().string(), name));
  return address;
}

std::filesystem::path SharedLibrary::path() const {
  link_map* entry = nullptr;
  dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&entry));
  return std::filesystem::weakly_canonical(entry->l_name);
}

}  // namespace warpsim
