#include "support/output_file.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <iostream>
#include <random>
#include <system_error>

#include "support/arithmetic.hpp"
#include "support/quantity_text.hpp"
#include "warpsim/errors.hpp"

namespace warpsim {
namespace {

/// Unlike `canonical`, this follows a link to a file that does not exist yet.
std::filesystem::path follow_links(std::filesystem::path path) {
  constexpr int kMostLinks = 40;
  std::error_code absent;
  for (int links = 0; links < kMostLinks && std::filesystem::is_symlink(path, absent); ++links) {
    path = path.parent_path() / std::filesystem::read_symlink(path, absent);
  }
  return path;
}

}  // namespace

bool is_stream(const std::filesystem::path& path) {
  std::error_code absent;
  // /dev/stdout may lead to a file that a shell holds open.
  const bool in_system_folder = path.string().starts_with("/dev/") || path.string().starts_with("/proc/");
  return path == "-" || std::filesystem::is_other(path, absent) ||
         (in_system_folder && std::filesystem::is_symlink(path, absent));
}

OutputFile::OutputFile(std::filesystem::path path) : path_(std::move(path)) {
  if (path_ == "-") return;
  if (is_stream(path_)) {
    file_ = std::make_unique<std::ofstream>(path_, std::ios::binary | std::ios::app);
  } else {
    if (path_.empty()) throw InputError("the name of an output file is empty");
    target_ = follow_links(path_);
    std::error_code absent;
    if (std::filesystem::is_directory(target_, absent)) fail(EISDIR);
    if (::access(target_.c_str(), W_OK) != 0 && errno != ENOENT) fail(errno);
    hold_.emplace();
    draft_ = target_.parent_path() / fmt::format(".warpsim-{}-{:08x}", ::getpid(), std::random_device()());
    file_ = std::make_unique<std::ofstream>(draft_, std::ios::binary);
  }
  if (!*file_) fail(errno);
}

OutputFile::~OutputFile() {
  std::error_code ignored;
  if (!draft_.empty()) std::filesystem::remove(draft_, ignored);
}

std::ostream& OutputFile::stream() { return file_ ? *file_ : std::cout; }

void OutputFile::commit() {
  stream().flush();
  if (file_) file_->close();
  if (!stream()) fail(errno == 0 ? EIO : errno);
  if (draft_.empty()) return;

  std::error_code error;
  const auto replaced = std::filesystem::status(target_, error);
  if (!error) std::filesystem::permissions(draft_, replaced.permissions(), error);
  std::filesystem::rename(draft_, target_, error);
  if (error) fail(error.value());
  draft_.clear();
}

void OutputFile::fail(int error) const {
  throw InputError(fmt::format("{}: cannot write it: {}", path_ != "-" ? path_.string() : "standard output",
                               std::generic_category().message(error)));
}

void write_output_file(const std::filesystem::path& path, std::string_view contents) {
  OutputFile file(path);
  file.stream() << contents;
  file.commit();
}

void make_output_folder(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw InputError(fmt::format("cannot make the folder {}: {}", folder.string(), error.message()));
}

void check_writable(const std::filesystem::path& path) {
  // Opening and closing a pipe would end its reader's input.
  if (!is_stream(path)) const OutputFile trial(path);
}

void check_room(const std::filesystem::path& folder, Bytes needed) {
  std::error_code unknown;
  const std::filesystem::space_info disk = std::filesystem::space(folder, unknown);
  // Some network file systems give no size.
  if (unknown || disk.capacity == 0 || disk.available >= as_size(needed)) return;
  throw InputError(fmt::format("{}: cannot write {} there: the disk has {} free", folder.string(), rounded_text(needed),
                               rounded_text(as_bytes(disk.available))));
}

}  // namespace warpsim
