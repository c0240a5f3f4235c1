#include "support/command_files.hpp"

#include <fmt/format.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include <system_error>

#include "support/output_file.hpp"
#include "warpsim/errors.hpp"

namespace warpsim {
namespace {

std::filesystem::path resolved(const std::filesystem::path& path) {
  std::error_code unreachable;
  return weakly_canonical(absolute(path), unreachable);
}

[[noreturn]] void refuse_overwriting(const std::filesystem::path& path, const std::string& writer) {
  throw InputError(fmt::format("{}: {} would overwrite this input", path.string(), writer));
}

}  // namespace

CommandFiles::~CommandFiles() {
  if (notifier_ >= 0) close(notifier_);
}

std::optional<CommandFiles::Identity> CommandFiles::identity_of(const std::filesystem::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return Identity(status.st_dev, status.st_ino);
}

void CommandFiles::note_inputs(const FileList& paths) {
  const std::scoped_lock lock(mutex_);
  for (const std::filesystem::path& path : paths) {
    if (const std::optional<Identity> identity = identity_of(path)) inputs_.insert(*identity);
  }
  for (const auto& [place, output] : outputs_) {
    if (output.earlier && inputs_.contains(*output.earlier)) refuse_overwriting(output.path, output.writer);
  }
}

void CommandFiles::claim_output(const std::filesystem::path& path, const std::string& writer) {
  // Devices such as /dev/null can take any number of outputs.
  if (is_stream(path)) return;
  const std::scoped_lock lock(mutex_);
  const std::optional<Identity> earlier = identity_of(path);
  if (earlier && inputs_.contains(*earlier)) refuse_overwriting(path, writer);
  check_writable(path);
  const auto [entry, is_new] = outputs_.try_emplace(resolved(path), Output{path, writer, earlier});
  if (!is_new && entry->second.writer != writer) {
    throw InputError(fmt::format("{} and {} cannot both write to {}", entry->second.writer, writer, path.string()));
  }
}

void CommandFiles::watch_outputs() {
  const std::scoped_lock lock(mutex_);
  notifier_ = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
  for (auto& [place, output] : outputs_) {
    if (output.earlier) output.watch = inotify_add_watch(notifier_, place.c_str(), IN_OPEN | IN_ONESHOT);
  }
}

bool CommandFiles::was_used(const Output& output) {
  if (notifier_ < 0) return false;
  // An event of a watch on a file carries no name, so all have one size.
  for (inotify_event event{}; read(notifier_, &event, sizeof event) > 0;) fired_watches_.insert(event.wd);
  const std::optional<Identity> now = identity_of(output.path);
  return now && (now != output.earlier || fired_watches_.contains(output.watch));
}

std::filesystem::path CommandFiles::place_for(const std::filesystem::path& path) {
  const std::scoped_lock lock(mutex_);
  const auto found = outputs_.find(resolved(path));
  if (found == outputs_.end() || !was_used(found->second)) return path;
  std::filesystem::path beside = path;
  for (int number = 1; exists(beside); ++number) {
    beside.replace_filename(fmt::format("{}.{}{}", path.stem().string(), number, path.extension().string()));
  }
  diversions_ += fmt::format("{}{} was in use while the program ran, so {} wrote {} instead",
                             diversions_.empty() ? "" : "; ", path.string(), found->second.writer, beside.string());
  return beside;
}

void CommandFiles::require_all_in_place() const {
  const std::scoped_lock lock(mutex_);
  if (!diversions_.empty()) throw InputError(diversions_);
}

void CommandFiles::spare(const std::filesystem::path& path) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = outputs_.find(resolved(path)); found != outputs_.end()) found->second.is_spared = true;
}

void CommandFiles::discard_earlier_outputs() {
  const std::scoped_lock lock(mutex_);
  for (const auto& [place, output] : outputs_) {
    const bool is_untouched = output.earlier && identity_of(place) == output.earlier && !was_used(output);
    std::error_code stays;
    if (is_untouched && !output.is_spared && !inputs_.contains(*output.earlier)) remove(place, stays);
  }
}

}  // namespace warpsim
