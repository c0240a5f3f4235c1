#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cudart/abi.hpp"
#include "cudart/protocol.hpp"

namespace warpsim::cudart {

/// The stand-in library as a file, in the cache.
std::filesystem::path stand_in_library();

/// The user's program, running with the stand-in library and with every real GPU hidden.
class Process {
 public:
  /// It shares warpsim's folder and standard streams, unless `directory` and `output` are given. Throws InputError.
  Process(const std::filesystem::path& program, const std::vector<std::string>& arguments,
          const std::filesystem::path& directory, const std::filesystem::path& output);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  /// Whether `next_request` would return within this time.
  [[nodiscard]] bool speaks_within(std::chrono::milliseconds time) const;
  /// Nothing, once the program has ended or an Interruption is requested.
  std::optional<Request> next_request();
  void reply(std::int32_t error, std::span<const Mapping> mappings, std::string_view printed) const;
  /// Returns when the host function has, or at an Interruption.
  void call_back(const Callback& callback) const;

  /// Of the memory of the process that last called. These throw CallFailed for addresses that it does not have.
  void read(Address address, std::span<std::byte> bytes) const;
  void write(Address address, std::span<const std::byte> bytes) const;
  [[nodiscard]] std::string read_string(Address address) const;

  /// Of the process that last called.
  [[nodiscard]] int threads() const;

  /// The file behind pinned and managed memory.
  [[nodiscard]] int memory_file() const;

  /// Waits for its end. As a shell gives it: 128 and the number, for a signal. An Interruption stops it.
  int exit_status();
  /// Ends it, giving it a moment to flush its output, and passing on the signal of an Interruption.
  void stop();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace warpsim::cudart
