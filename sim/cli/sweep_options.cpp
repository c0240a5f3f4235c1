#include "cli/sweep_options.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/trim.hpp>
#include <set>
#include <utility>

#include "cli/direct_launch.hpp"
#include "cli/simulation.hpp"
#include "warpsim/errors.hpp"

namespace warpsim {
namespace {

using sweep::Axis;

std::pair<std::string, std::string> split_at_equals(const std::string& text, const std::string& place) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos) throw InputError(place + ": expected a name, '=' and a value");
  return {boost::algorithm::trim_copy(text.substr(0, equals)), boost::algorithm::trim_copy(text.substr(equals + 1))};
}

void add_named_axes(sweep::Plan& plan, const Arguments& arguments, const std::string& option, Axis::Kind kind) {
  std::set<std::string> names;
  for (const std::string& text : arguments.values(option)) {
    const std::string place = fmt::format("--{} {}", option, text);
    const auto [name, values] = split_at_equals(text, place);
    Axis axis{.kind = kind, .name = name, .place = place};
    if (!names.insert(name).second) axis.fail(name + " is given twice; list its values with commas between them");
    axis.add_list(values);
    plan.set_axis(std::move(axis));
  }
}

void add_workloads_and_gpus(sweep::Plan& plan, const Arguments& arguments) {
  Axis workloads{.kind = Axis::Kind::Workload, .name = "workload", .place = "the workloads"};
  for (const std::string& name : arguments.values("WORKLOAD")) {
    if (is_kernel_file(name)) {
      throw InputError(name + ": a sweep takes workloads; 'warpsim run --print-workload' makes one of a kernel's file");
    }
    workloads.add_item(name);
  }
  if (!workloads.values.empty()) plan.set_axis(std::move(workloads));
  Axis gpus{.kind = Axis::Kind::Gpu, .name = "gpu", .place = "--gpu"};
  for (const std::string& names : arguments.values("gpu")) gpus.add_list(names);
  if (!gpus.values.empty()) plan.set_axis(std::move(gpus));
}

}  // namespace

OptionGroup sweep_plan_options() {
  OptionGroup group{
      "The plan",
      {{"plan", "FILE", "read the plan from JSON; other options add to it, or replace its axes"},
       {"gpu", "NAME,...", "presets or config files (default: h100 for compiled kernels, else textbook)", true},
       {"set", "KEY=VALUES", "vary a setting, or hold it at one value; 2x is twice the GPU's own", true},
       {"param", "NAME=VALUES", "likewise a parameter, in the workloads that have it", true},
       {"zip", "AXIS,AXIS...", "advance these axes together, in place of crossing them", true},
       {"sensitivity", "", "double each main resource in turn, and rank the gains"},
       {"baseline", "AXIS=VALUE", "compare each point with the one that has this value in place of its own", true},
       {"textbook", "", "use the classroom latencies of 1, 20 and 600 cycles, with no caches"}}};
  for (const Option& option : simulation_options().options) {
    if (option.name == "cold-caches" || option.name == "max-cycles") group.options.push_back(option);
  }
  return group;
}

sweep::Plan chosen_plan(const Arguments& arguments) {
  sweep::Plan plan = arguments.has("plan") ? sweep::read_plan(arguments.value("plan")) : sweep::Plan();
  add_workloads_and_gpus(plan, arguments);
  add_named_axes(plan, arguments, "set", Axis::Kind::Setting);
  add_named_axes(plan, arguments, "param", Axis::Kind::Parameter);
  if (arguments.has("zip")) plan.zips.clear();
  for (const std::string& text : arguments.values("zip")) {
    Axis names{.name = "", .place = "--zip " + text};
    names.add_list(text);
    plan.zips.push_back({names.values, names.place});
  }
  if (arguments.has("baseline")) plan.baseline.clear();
  for (const std::string& text : arguments.values("baseline")) {
    const std::string place = "--baseline " + text;
    const auto [axis, value] = split_at_equals(text, place);
    plan.baseline.push_back({axis, value, place});
  }
  plan.sensitivity |= arguments.has("sensitivity");
  plan.choices.textbook |= arguments.has("textbook");
  plan.choices.cold_caches |= arguments.has("cold-caches");
  plan.choices.cycle_limit = chosen_cycle_limit(arguments).value_or(plan.choices.cycle_limit);
  return plan;
}

}  // namespace warpsim
