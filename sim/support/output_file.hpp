#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <ostream>
#include <string_view>

#include "support/interruption.hpp"
#include "warpsim/units.hpp"

namespace warpsim {

/// A file that appears whole or not at all: it is written under another name beside its place, and renamed by
/// `commit`. "-" is standard output; that, devices and pipes are written directly. All failures are InputErrors.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  /// Without a `commit`, leaves things as they were.
  ~OutputFile();

  [[nodiscard]] std::ostream& stream();
  void commit();

 private:
  [[noreturn]] void fail(int error) const;

  std::optional<SignalHold> hold_;  ///< while there is a draft
  std::filesystem::path path_;
  std::filesystem::path target_;  ///< `path_` with links followed
  std::filesystem::path draft_;   ///< empty when writing directly
  std::unique_ptr<std::ofstream> file_;
};

void write_output_file(const std::filesystem::path& path, std::string_view contents);

/// Makes its parents too, and accepts a folder that exists.
void make_output_folder(const std::filesystem::path& folder);

/// Whether it is written directly: "-", a device, a pipe, or the name of an open descriptor.
bool is_stream(const std::filesystem::path& path);

/// Throws now what writing to `path` would throw later, so that a long run is not lost to a mistyped folder.
void check_writable(const std::filesystem::path& path);

/// Throws if the disk that holds `folder` has less than `needed` free, so that it is not filled in vain.
void check_room(const std::filesystem::path& folder, Bytes needed);

}  // namespace warpsim
