#pragma once

#include <fmt/format.h>

#include <cstring>
#include <filesystem>
#include <string>
#include <vector>

#include "cli/run_warpsim.hpp"
#include "common/catch.hpp"
#include "common/temporary_folder.hpp"

namespace warpsim {

/// Runs the kernels of tests/data/sass/async_copies.cu.
struct AsyncKernels {
  using Words = std::vector<std::string>;
  static constexpr const char* kShareRows = "tests/data/sass/share_rows.json";

  TemporaryFolder folder;
  std::string listing = std::filesystem::absolute("tests/data/sass/async_copies.sass");

  [[nodiscard]] CommandOutcome launch(const std::string& entry, const std::string& grid, int threads,
                                      const Words& arguments, Words options = {}) const {
    options.insert(options.begin(), {"run", listing, "--entry", entry, "--grid", grid, "--block",
                                     std::to_string(threads), "--dump-buffers", folder / "dump"});
    for (const std::string& argument : arguments) options.insert(options.end(), {"--arg", argument});
    return run_warpsim(options);
  }

  /// A buffer's elements after a run that must have succeeded.
  template <class T = std::uint32_t>
  [[nodiscard]] std::vector<T> result_of(const CommandOutcome& outcome, std::size_t count,
                                         const std::string& buffer = "out") const {
    INFO(outcome.error);
    REQUIRE(outcome.status == 0);
    const std::string file = folder.read("dump/" + buffer + ".npy");
    std::vector<T> elements(count);
    std::memcpy(elements.data(), &file.at(file.size() - count * sizeof(T)), count * sizeof(T));
    return elements;
  }

  static void check_failure(const CommandOutcome& outcome, int status, const std::string& cause) {
    CHECK(outcome.status == status);
    CHECK_THAT(outcome.error, ContainsSubstring(cause));
  }
};

}  // namespace warpsim
