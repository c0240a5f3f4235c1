#include "sweep/request.hpp"

#include "config/load_config.hpp"
#include "runtime/simulation_options.hpp"
#include "support/expression.hpp"

namespace warpsim::sweep {

RunChoices read_run_choices(const JsonInput& object) {
  RunChoices choices;
  if (const auto textbook = object.find("textbook")) choices.textbook = textbook->boolean();
  if (const auto cold = object.find("cold_caches")) choices.cold_caches = cold->boolean();
  if (const auto limit = object.find("max_cycles")) {
    choices.cycle_limit = Cycles(evaluate_integer(*limit, {}, 1, kLargestCycleLimit));
  }
  return choices;
}

ConfigRequest config_request_of(const Request& request) {
  return {.gpu = request.gpu, .textbook = request.choices.textbook, .overrides = request.settings};
}

GpuConfig config_of(const Request& request, const PolicyRegistry& policies) {
  return load_config(config_request_of(request), policies);
}

}  // namespace warpsim::sweep
