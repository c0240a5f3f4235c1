#include "sweep/plan_check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <system_error>

#include "config/load_config.hpp"
#include "config/presets.hpp"
#include "support/expression.hpp"
#include "support/suggest.hpp"
#include "sweep/amount.hpp"
#include "sweep/scaling.hpp"
#include "warpsim/errors.hpp"
#include "workload/parameters.hpp"

namespace warpsim::sweep {
namespace {

std::string workload_location(const std::string& value, const std::filesystem::path& folder) {
  std::error_code absent;
  const std::filesystem::path path(value);
  const bool is_file = path.has_parent_path() || path.has_extension() || exists(folder / path, absent);
  return is_file ? (folder / path).string() : value;
}

bool has_axis(const Plan& plan, Axis::Kind kind) {
  return std::ranges::find(plan.axes, kind, &Axis::kind) != plan.axes.end();
}

void check_setting(const Axis& axis, GpuConfig scratch, const PolicyRegistry& policies) {
  const Setting root = setting_tree(scratch, policies);
  const Setting* setting = root.find(axis.name);
  if (setting == nullptr) {
    // Which settings a policy has depends on the policy that a point chooses.
    const Setting* owner = root.find(axis.name.substr(0, axis.name.rfind('.')));
    if (owner != nullptr && owner->policy != nullptr) return;
    axis.fail(fmt::format("unknown setting {}{}", in_quotes(axis.name), root.suggestion(axis.name)));
  }
  if (setting->type == Setting::Type::Group) {
    axis.fail(fmt::format("'{}' is a group, so name a setting in it by its dotted key{}", axis.name,
                          setting->suggestion("")));
  }
  for (const std::string& value : axis.values) {
    const auto amount = parse_amount(value);
    if (setting->type == Setting::Type::Text) continue;
    if (!amount || amount->unit != Amount::Unit::Factor) {
      setting->set(JsonInput::from_argument(value, axis.place));
      continue;
    }
    try {
      scaled_value(*setting, amount->value);
    } catch (const InputError& error) {
      axis.fail(error.what());
    }
  }
}

void check_parameter(const Axis& axis, const std::vector<PlannedWorkload>& workloads) {
  std::set<std::string> known;
  for (const PlannedWorkload& workload : workloads)
    known.insert(workload.parameters.begin(), workload.parameters.end());
  if (!known.contains(axis.name)) {
    axis.fail(fmt::format("{} parameter {}{}", workloads.size() == 1 ? "the workload has no" : "no workload has a",
                          in_quotes(axis.name), did_you_mean(axis.name, known)));
  }
  for (const std::string& value : axis.values) {
    const auto amount = parse_amount(value);
    if (amount && amount->unit == Amount::Unit::Bytes) continue;
    if (amount && amount->unit != Amount::Unit::None) {
      axis.fail(fmt::format("a parameter is a number, a size or an expression, and {} is not", in_quotes(value)));
    }
    try {
      refuse_any_power(parse_expression(value));
    } catch (const InputError& error) {
      axis.fail(fmt::format("in {}, {}", in_quotes(value), error.what()));
    }
  }
}

Axis resource_axis() {
  Axis axis{.kind = Axis::Kind::Resource, .name = "resource", .place = "--sensitivity"};
  axis.values.emplace_back(kNoResource);
  for (const Resource& resource : main_resources()) axis.values.emplace_back(resource.name);
  return axis;
}

}  // namespace

PlanInputs complete_and_check(Plan& plan, const PolicyRegistry& policies) {
  if (!has_axis(plan, Axis::Kind::Workload)) throw InputError("the sweep has no workload: name one, or give a --plan");
  PlanInputs inputs;
  bool any_compiled = false;
  for (const std::string& value : plan.axes.front().values) {
    PlannedWorkload& workload = inputs.workloads.emplace_back();
    workload.location = workload_location(value, plan.axes.front().folder);
    const WorkloadFile file = open_workload(workload.location);
    any_compiled = any_compiled || file.has_compiled_kernels;
    for (const DeclaredParameter& parameter : declared_parameters(file)) workload.parameters.insert(parameter.name);
  }

  if (!has_axis(plan, Axis::Kind::Gpu)) {
    plan.set_axis(
        {.kind = Axis::Kind::Gpu, .name = "gpu", .place = "--gpu", .values = {any_compiled ? "h100" : "textbook"}});
  }
  for (const std::string& value : plan.axes[1].values) {
    const std::string location = find_config_file(value, plan.axes[1].folder);
    inputs.gpus.push_back({location, load_config({.gpu = location, .textbook = plan.choices.textbook}, policies)});
  }

  for (const Axis& axis : plan.axes) {
    if (axis.kind == Axis::Kind::Setting) check_setting(axis, inputs.gpus.front().config, policies);
    if (axis.kind == Axis::Kind::Parameter) check_parameter(axis, inputs.workloads);
  }
  if (plan.sensitivity) plan.set_axis(resource_axis());
  return inputs;
}

}  // namespace warpsim::sweep
