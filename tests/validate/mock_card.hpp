#pragma once

#include <fmt/format.h>

#include <filesystem>

#include "cli/run_warpsim.hpp"
#include "frontend_sass/sass_fixture.hpp"
#include "validate/recording.hpp"

namespace warpsim {

/// A machine with the mock driver, the mock CUPTI, and a profiler that is not allowed to run.
struct MockMachine {
  TemporaryFolder folder;
  ScopedVariable cache{"XDG_CACHE_HOME", folder / "cache"};
  ScopedVariable driver{"WARPSIM_CUDA_DRIVER", WARPSIM_MOCK_DRIVER};
  ScopedVariable toolkit{"CUDA_HOME", folder.path()};
  ScopedVariable path{"PATH", fmt::format("{}/bin:{}", folder.path().string(), sass::environment_variable("PATH"))};
  std::string output = folder / "card.json";

  MockMachine() {
    create_directory(folder / "lib64");
    create_symlink(std::filesystem::path(WARPSIM_MOCK_DRIVER), folder / "lib64/libcupti.so");
    folder.write_script("bin/ncu", "echo '==ERROR== ERR_NVGPUCTRPERM'; exit 1\n");
  }

  [[nodiscard]] Recording measure(std::vector<std::string> words, std::string_view warning = "") const {
    words.insert(words.begin(), {"measure", "--repeats", "3", "-o", output});
    const CommandOutcome outcome = run_warpsim(words);
    INFO(outcome.error);
    REQUIRE(outcome.status == 0);
    CHECK_THAT(outcome.error, ContainsSubstring(std::string(warning)));
    return read_recording(JsonInput::read_file(output), folder.path());
  }
};

inline void check_refusal(const std::vector<std::string>& words, int status, const std::string& cause) {
  const CommandOutcome outcome = run_warpsim(words);
  CHECK(outcome.status == status);
  CHECK_THAT(outcome.error, ContainsSubstring(cause));
}

}  // namespace warpsim
