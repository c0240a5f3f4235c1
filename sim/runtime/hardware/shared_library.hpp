#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace warpsim {

/// A library loaded at run time. It is never unloaded, since NVIDIA's start threads of their own.
class SharedLibrary {
 public:
  /// `name` is a path, or a file's name for the system's loader to find. Empty if it cannot be loaded.
  static std::optional<SharedLibrary> open(const std::string& name);

  /// Throws an InputError if the library lacks it.
  [[nodiscard]] void* symbol(const char* name) const;
  /// As `dlopen` gave it.
  [[nodiscard]] void* handle() const { return handle_; }
  /// With links followed.
  [[nodiscard]] std::filesystem::path path() const;

 private:
  explicit SharedLibrary(void* handle) : handle_(handle) {}

  void* handle_;
};

}  // namespace warpsim
