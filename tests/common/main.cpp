#define CATCH_CONFIG_RUNNER
#include <iostream>
#include <string_view>

#include "common/catch.hpp"
#include "frontend/sass/toolchain.hpp"
#include "warpsim/errors.hpp"

int main(int argc, char** argv) {
  using namespace warpsim;
  const bool asks_for_toolkit = argc > 1 && std::string_view(argv[1]).starts_with("[toolkit]");
  if (asks_for_toolkit && sass::environment_variable("WARPSIM_REQUIRE_TOOLKIT").empty()) {
    try {
      for (const char* name : {"nvcc", "ptxas", "nvdisasm"}) sass::Tool{name};
    } catch (const ToolFailure& missing) {
      // CTest shows this as skipped, by its first word. Any other runner sees a failure, and never a pass.
      std::cout << "Skipped: " << missing.what() << '\n';
      return 1;
    }
  }
  return Catch::Session().run(argc, argv);
}
