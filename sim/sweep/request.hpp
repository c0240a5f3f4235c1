#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "config/gpu_config.hpp"
#include "support/json_input.hpp"
#include "warpsim/run_options.hpp"

namespace warpsim::sweep {

/// The options of a run that change its results, and that all points of a sweep share.
struct RunChoices {
  bool textbook = false;
  bool cold_caches = false;
  Cycles cycle_limit = Cycles::never();
};

inline constexpr std::array<std::string_view, 3> kRunChoiceKeys{"textbook", "cold_caches", "max_cycles"};

/// From those members of `object`. Throws InputError.
RunChoices read_run_choices(const JsonInput& object);

/// One simulation, in the terms of `warpsim run`.
struct Request {
  std::string workload;
  std::string gpu;
  std::vector<std::string> settings{};    ///< KEY=VALUE
  std::vector<std::string> parameters{};  ///< NAME=VALUE
  RunChoices choices{};
};

/// Throws InputError.
GpuConfig config_of(const Request& request, const PolicyRegistry& policies);

ConfigRequest config_request_of(const Request& request);

}  // namespace warpsim::sweep
