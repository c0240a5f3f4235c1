#include "program/process_view.hpp"

#include <fcntl.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <filesystem>
#include <sstream>

#include "support/arithmetic.hpp"

namespace warpsim::program {
namespace {

int open_entry(int process, std::string_view name) {
  return open(fmt::format("/proc/{}/{}", process, name).c_str(), O_RDONLY | O_CLOEXEC);
}

/// The words of a short entry. Those of a 'stat' start after the program's name, which may hold anything.
std::vector<std::string> words_of(const Descriptor& entry) {
  std::array<char, 1024> bytes{};
  const ssize_t size = pread(entry.number(), bytes.data(), bytes.size(), 0);
  const std::string_view text(bytes.data(), std::max<ssize_t>(size, 0));
  std::istringstream rest{std::string(text.substr(text.rfind(')') + 1))};
  constexpr std::size_t kWordsOfUse = 32;
  std::vector<std::string> words;
  for (std::string word; words.size() < kWordsOfUse && rest >> word;) words.push_back(word);
  return words;
}

// Places among a stat's words, from proc(5).
constexpr std::size_t kState = 0;
constexpr std::size_t kMinorFaults = 7;
constexpr std::size_t kThreads = 17;
constexpr std::size_t kHandledSignals = 31;

bool has_ended(const std::string& state) { return state == "Z" || state == "X"; }

}  // namespace

std::uint64_t page_size() { return static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE)); }

ProcessView::ProcessView(int id) : id_(id), status_(open_entry(id, "stat")), page_table_(open_entry(id, "pagemap")) {}

std::optional<ProcessView::Status> ProcessView::status() const {
  const std::vector<std::string> words = words_of(status_);
  if (words.size() <= kThreads) return std::nullopt;
  const Status status{std::stoll(words[kMinorFaults]), std::stoi(words[kThreads])};
  return has_ended(words[kState]) && status.threads <= 1 ? std::nullopt : std::optional(status);
}

std::vector<ProcessView::Thread> ProcessView::threads() const {
  std::vector<Thread> threads;
  std::error_code gone;
  for (std::filesystem::directory_iterator task(fmt::format("/proc/{}/task", id_), gone); !gone && task != end(task);
       task.increment(gone)) {
    const std::string thread = task->path().filename();
    const std::vector<std::string> words = words_of(Descriptor(open_entry(id_, fmt::format("task/{}/stat", thread))));
    if (words.empty() || has_ended(words[kState])) continue;
    // D is a wait for the disk, which is as much the program's own work as computing.
    threads.push_back({std::stoi(thread), words[kState] == "R" || words[kState] == "D"});
  }
  return threads;
}

bool ProcessView::waits_for_others(int thread) const {
  constexpr std::size_t kTimeout = 4;
  const std::vector<std::string> call = words_of(Descriptor(open_entry(id_, fmt::format("task/{}/syscall", thread))));
  return call.size() > kTimeout && call[0] == std::to_string(SYS_futex) && call[kTimeout] == "0x0";
}

bool ProcessView::may_hear_from_outside() const {
  constexpr std::uint64_t kWaking = 1U << (SIGALRM - 1) | 1U << (SIGUSR1 - 1) | 1U << (SIGUSR2 - 1);
  const std::vector<std::string> words = words_of(status_);
  if (words.size() > kHandledSignals && (std::stoull(words[kHandledSignals]) & kWaking) != 0) return true;
  const std::vector<std::string> children = words_of(Descriptor(open_entry(id_, fmt::format("task/{}/children", id_))));
  return std::ranges::any_of(
      children, [](const std::string& child) { return ProcessView(std::stoi(child)).status().has_value(); });
}

std::vector<AddressRange> ProcessView::mapped_pages(AddressRange range) const {
  constexpr std::uint64_t kPresent = std::uint64_t{1} << 63;
  const std::uint64_t page = page_size();
  const DeviceAddress end = range.end();
  std::vector<AddressRange> runs;
  std::vector<std::uint64_t> entries;
  for (DeviceAddress at = range.address / page * page; at < end;) {
    constexpr std::uint64_t kEntriesAtOnce = 8192;
    entries.assign(std::min(kEntriesAtOnce, round_up(end - at, page) / page), 0);
    const auto offset = static_cast<off_t>(at / page * sizeof(std::uint64_t));
    if (pread(page_table_.number(), entries.data(), entries.size() * sizeof(std::uint64_t), offset) <= 0) break;
    for (const std::uint64_t entry : entries) {
      const DeviceAddress first = std::exchange(at, at + page);
      if ((entry & kPresent) != 0) extend_runs(runs, {first, as_bytes(std::min(at, end) - first)});
    }
  }
  return runs;
}

}  // namespace warpsim::program
