#pragma once

#include <filesystem>
#include <string>

#include "common/command_fixture.hpp"
#include "frontend_sass/sass_fixture.hpp"

namespace warpsim {

/// Programs are compiled into one cache, which lasts as long as these tests.
struct ExecFixture : CommandFixture {
  ScopedVariable cache{"XDG_CACHE_HOME", shared_cache().path()};

  static const TemporaryFolder& shared_cache() {
    static const TemporaryFolder kCache;
    return kCache;
  }
  static std::string program(const std::string& name) {
    return std::filesystem::absolute("tests/data/programs/" + name);
  }
};

}  // namespace warpsim
